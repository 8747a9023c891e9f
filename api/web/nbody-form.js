// What an N-body run asks for.
import { choices, input, number, select } from "./fields.js";

/** @import { KindSpec } from "./fields.js" */
/** @import { JobRequest } from "./types.js" */

/** In a trajectory: as many as the page reads and draws with ease. */
const MOST_POSITIONS = 150_000;
const LEAST_BYTES_A_BODY = 40;

/** @param {JobRequest} request */
function usualSampling({ inputs: { bodies }, settings: { steps } }) {
  const count =
    bodies instanceof File ? bodies.size / LEAST_BYTES_A_BODY : String(bodies).split('"mass"').length - 1 || 1;
  return String(Math.max(1, Math.min(Number(steps), Math.ceil((Number(steps) * count) / MOST_POSITIONS))) || 1);
}

/** @type {KindSpec} */
export const NBODY = {
  name: "nbody",
  title: "N-body",
  action: "Simulate",
  summary: "Follow point masses under their own gravity, with G = 1.",
  inputs: [
    input("bodies", "Bodies", {
      placeholder: '[{"mass": 1, "position": [0, 0, 0], "velocity": [0, 0, 0]}, …]',
      datasetTypes: [],
    }),
  ],
  front: [
    number("dt", "Time step", "Required", { value: "0.01" }),
    number("steps", "Steps", "Required", { value: "1000" }),
  ],
  folded: {
    Simulation: [
      number("sample_every", "Steps between samples", "As few as fit", { hint: "0 for no orbits" }),
      number("softening", "Softening", "0"),
      select("integrator", "Integrator", choices({ "": "Leapfrog", "single-step": "Single step" })),
      select("precision", "Precision", choices({ "": "Double", single: "Single" })),
    ],
  },
  toApi(request) {
    request.settings.sample_every ??= usualSampling(request);
  },
  toForm(request) {
    if (request.settings.sample_every === usualSampling(request)) delete request.settings.sample_every;
  },
  examples: [
    {
      title: "Three equal masses on a figure eight",
      source: "Chenciner and Montgomery’s orbit, with Simó’s starting values.",
      files: { bodies: "example-figure-eight.json" },
      values: { dt: "0.00632591398", steps: "1000" },
    },
  ],
};
