// An N-body run as seen along the z axis, with a slider through time.
import { button, el, svg } from "./dom.js";
import { counted, number, significant } from "./format.js";
import { figures, notice, section } from "./widgets.js";

/** @import { Orbits, Sample } from "./types.js" */

const [WIDTH, HEIGHT, MARGIN] = [800, 420, 24];
const MOST_DOTS = 1000;
const MOST_TRAILS = 24;
const MOST_SAMPLES = 1000;
const COLOURS = 6;
const PLAY_MILLISECONDS = 6000;

/**
 * A function from a position to a point of the plot, which fits all samples at one scale for both axes.
 * @param {number[][][]} frames
 * @returns {(position: number[]) => number[]}
 */
function projection(frames) {
  const low = [Infinity, Infinity];
  const high = [-Infinity, -Infinity];
  for (const positions of frames) {
    for (const position of positions) {
      for (const axis of [0, 1]) {
        low[axis] = Math.min(low[axis], position[axis]);
        high[axis] = Math.max(high[axis], position[axis]);
      }
    }
  }
  const unit = Math.max((high[0] - low[0]) / (WIDTH - 2 * MARGIN), (high[1] - low[1]) / (HEIGHT - 2 * MARGIN)) || 1;
  return ([x, y]) => [
    WIDTH / 2 + (x - (low[0] + high[0]) / 2) / unit,
    HEIGHT / 2 - (y - (low[1] + high[1]) / 2) / unit,
  ];
}

/**
 * @param {Sample[]} samples
 * @param {(index: number) => void} show
 */
function player(samples, show) {
  const last = samples.length - 1;
  const slider = el("input", { type: "range", min: 0, max: last, value: last, "aria-label": "Time" });
  const clock = el("span", { class: "hint" });
  const play = button("Play", () => setPlaying(frame === 0), { class: "small" });
  let frame = 0;

  function update() {
    show(slider.valueAsNumber);
    clock.textContent = `t = ${significant(samples[slider.valueAsNumber].time, 4)}`;
  }

  /** @param {boolean} isPlaying */
  function setPlaying(isPlaying) {
    const start = performance.now() - ((slider.valueAsNumber % last) / last) * PLAY_MILLISECONDS;
    const advance = () => {
      slider.valueAsNumber = ((performance.now() - start) / PLAY_MILLISECONDS) * last;
      update();
      if (slider.isConnected && slider.valueAsNumber < last) frame = requestAnimationFrame(advance);
      else setPlaying(false);
    };
    cancelAnimationFrame(frame);
    frame = isPlaying ? requestAnimationFrame(advance) : 0;
    play.textContent = isPlaying ? "Pause" : "Play";
  }

  slider.addEventListener("input", () => (setPlaying(false), update()));
  update();
  return el("div", { class: "player" }, play, slider, clock);
}

/** @param {Orbits} orbits */
export function showOrbits({ bodies, energy, collision_time: collisionTime, trajectory }) {
  const stride = Math.ceil((trajectory?.length ?? 0) / MOST_SAMPLES);
  const samples = (trajectory ?? []).filter((_, index, all) => index % stride === 0 || index === all.length - 1);
  const frames = (
    samples.length > 1 ? samples.map(({ positions }) => positions) : [bodies.map(({ position }) => position)]
  ).map((positions) => positions.slice(0, MOST_DOTS));
  const project = projection(frames);
  const dots = frames[0].map((_, body) =>
    svg("circle", { class: `body-${body % COLOURS}`, r: bodies.length > MOST_TRAILS ? 2.5 : 8 }),
  );
  const trails = frames[0].slice(0, MOST_TRAILS).map((_, body) => svg("polyline", { class: `body-${body % COLOURS}` }));
  const points = trails.map((_, body) =>
    frames.map((positions) => project(positions[body]).map((value) => value.toFixed(1))),
  );
  const paths = points.map((path) => svg("polyline", { class: "path", points: path.join(" ") }));
  /** @param {number} index */
  const show = (index) => {
    const tail = Math.max(0, index - Math.ceil(frames.length / 4));
    trails.forEach((trail, body) => trail.setAttribute("points", points[body].slice(tail, index + 1).join(" ")));
    dots.forEach((dot, body) => dot.setAttribute("transform", `translate(${project(frames[index][body])})`));
  };
  show(frames.length - 1);
  return {
    headline: counted(bodies.length, "body", "bodies"),
    parts: [
      section(
        "Orbits in the x–y plane",
        null,
        bodies.length > MOST_DOTS && notice("plain", `The plot shows the first ${number(MOST_DOTS)} bodies.`),
        svg(
          "svg",
          { class: "orbits", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Orbits" },
          ...paths,
          ...trails,
          ...dots,
        ),
        samples.length > 1 && player(samples, show),
      ),
      section(
        "Energy",
        null,
        figures([
          ["At the start", significant(energy.initial, 9)],
          ["At the end", significant(energy.final, 9)],
          energy.initial !== 0 && ["Relative drift", significant(Math.abs(energy.final / energy.initial - 1))],
          ["Collision time", collisionTime === null ? "∞" : significant(collisionTime, 4)],
        ]),
      ),
    ],
  };
}
