// Products as they would run on a gel, beside a ladder.
import { el, svg } from "./dom.js";
import { number, shortened } from "./format.js";

const [LANE, LADDER, TOP, HEIGHT] = [40, 84, 78, 330];
const RUNGS = [10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000, 1_000_000, 10_000_000];
const MOST_NAME_LETTERS = 13;

/** @param {{name: string, sizes: number[]}[]} lanes */
export function gel(lanes) {
  const sizes = lanes.flatMap((lane) => lane.sizes);
  const least = sizes.reduce((a, b) => Math.min(a, b), 100) / 1.3;
  const most = sizes.reduce((a, b) => Math.max(a, b), 2000) * 1.3;
  const width = LADDER + LANE * lanes.length + 6;
  /** @param {number} size */
  const height = (size) => Math.round(TOP + 8 + ((HEIGHT - 16) * Math.log(most / size)) / Math.log(most / least));
  /** @type {(x: number, bands: number[], style: string) => SVGElement} */
  const lane = (x, bands, style) =>
    svg("path", {
      class: style,
      d: [...new Set(bands.map(height))].map((y) => `M${x + 6} ${y}h${LANE - 12}`).join(""),
    });
  const rungs = RUNGS.filter((size) => size > least && size < most);
  return el(
    "figure",
    { class: "gel" },
    svg(
      "svg",
      {
        viewBox: `0 0 ${width + 40} ${TOP + HEIGHT}`,
        width: width + 40,
        role: "img",
        "aria-label": "The products on a gel",
      },
      svg("rect", { x: LADDER - LANE - 2, y: TOP, width: width - LADDER + LANE, height: HEIGHT, rx: 6 }),
      lane(LADDER - LANE, rungs, "rung"),
      ...rungs.map((size) =>
        svg("text", { x: LADDER - LANE - 6, y: height(size), "text-anchor": "end" }, number(size)),
      ),
      ...lanes.flatMap(({ name, sizes: bands }, index) => [
        lane(LADDER + index * LANE, bands, "band"),
        svg(
          "text",
          { transform: `translate(${LADDER + (index + 0.4) * LANE} ${TOP - 8}) rotate(-50)` },
          shortened(name, MOST_NAME_LETTERS),
        ),
      ]),
    ),
  );
}
