// A plasmid's map: a ring for each pattern or primer pair, and where there is room, a label for each place.
import { el, svg } from "./dom.js";
import { compact, number, shortened } from "./format.js";
import { legend, roundStep } from "./widgets.js";

/** @import { Locus } from "./types.js" */
/** @typedef {{name: string, loci: Locus[]}} Ring */

export const MOST_RINGS = 10;
const [HALF_WIDTH, HALF_HEIGHT] = [400, 262];
const [BACKBONE, RING_STEP, LABEL_RADIUS] = [196, 11, 232];
const [LABEL_HEIGHT, MOST_LABELS_A_SIDE, MOST_NAME_LETTERS] = [15, 32, 14];
/** Marks that fall on the same of so many parts of the circle are drawn once. */
const BINS = 1440;
const LEAST_BINS = 3;

/**
 * Clockwise from the top.
 * @param {number} turns
 * @param {number} radius
 */
function point(turns, radius) {
  return [Math.sin, Math.cos].map((wave, axis) =>
    Number(((axis ? -1 : 1) * radius * wave(2 * Math.PI * turns)).toFixed(1)),
  );
}

/**
 * @param {Locus[]} loci
 * @param {number} length
 * @param {number} radius
 */
function arcs(loci, length, radius) {
  /** By their edges. @type {Map<number, string>} */
  const outlines = new Map();
  for (const { start, end } of loci) {
    const first = Math.round(((start - 1) / length) * BINS);
    const bins = Math.max(LEAST_BINS, Math.round((((end - start + length) % length) / length) * BINS));
    const edges = first * (BINS + 1) + bins;
    if (outlines.has(edges)) continue;
    // In two halves, since one arc cannot be a whole circle.
    const [from, middle, to] = [0, 0.5, 1].map((share) => point((first + share * bins) / BINS, radius));
    outlines.set(edges, `M${from}A${radius} ${radius} 0 0 1 ${middle}A${radius} ${radius} 0 0 1 ${to}`);
  }
  return [...outlines.values()].join("");
}

/** @param {number} length */
function scale(length) {
  const step = roundStep(length, 10);
  const positions = Array.from({ length: Math.ceil((length * 0.97) / step) }, (_, index) => index * step);
  return positions.flatMap((position) => {
    const [x, y] = point(position / length, BACKBONE + 19);
    return [
      svg("path", {
        class: "axis",
        d: `M${point(position / length, BACKBONE)}L${point(position / length, BACKBONE + 6)}`,
      }),
      svg("text", { class: "scale", x, y }, position ? compact(position) : "1"),
    ];
  });
}

/**
 * Heights in the same order, as near to those wanted as they can be without touching.
 * @param {number[]} wanted Rising.
 */
function spreadOut(wanted) {
  const heights = [...wanted];
  for (let at = 1; at < heights.length; at++) heights[at] = Math.max(heights[at], heights[at - 1] + LABEL_HEIGHT);
  for (let at = heights.length - 1; at >= 0; at--)
    heights[at] = Math.min(heights[at], (heights[at + 1] ?? HALF_HEIGHT) - LABEL_HEIGHT);
  return heights;
}

/**
 * For the rings with the fewest places, as far as they fit. Those matter most on a map.
 * @param {Ring[]} rings
 * @param {number} length
 */
function labels(rings, length) {
  const placesOf = (/** @type {Ring} */ { name, loci }, /** @type {number} */ index) =>
    [...new Set(loci.map(({ start }) => start))].map((start) => ({ name, index, start, turns: (start - 1) / length }));
  // A place may have a match on each strand, and there are two sides.
  const isFew = (/** @type {Ring} */ { loci }) => loci.length <= 4 * MOST_LABELS_A_SIDE;
  const all = rings
    .map((ring, index) => (isFew(ring) ? placesOf(ring, index) : []))
    .sort((a, b) => a.length - b.length);
  const sidesOf = (/** @type {number} */ count) =>
    [true, false].map((isRight) =>
      all.slice(0, count).flatMap((places) => places.filter(({ turns }) => turns < 0.5 === isRight)),
    );
  let count = all.length;
  while (sidesOf(count).some((side) => side.length > MOST_LABELS_A_SIDE)) count--;
  return sidesOf(count).flatMap((side, isLeft) => {
    side.sort((a, b) => (isLeft ? b.turns - a.turns : a.turns - b.turns));
    const heights = spreadOut(side.map(({ turns }) => point(turns, LABEL_RADIUS)[1]));
    return side.flatMap(({ name, index, start, turns }, at) => {
      const y = heights[at];
      const x = (isLeft ? -1 : 1) * (Math.sqrt(Math.max(0, (LABEL_RADIUS + 10) ** 2 - y ** 2)) + 14);
      return [
        svg("path", { class: "leader", d: `M${point(turns, BACKBONE)}L${point(turns, BACKBONE + 8)}L${x} ${y}` }),
        svg(
          "text",
          { class: `place series-${index}`, x: x + (isLeft ? -3 : 3), y, "text-anchor": isLeft ? "end" : "start" },
          `${shortened(name, MOST_NAME_LETTERS)} `,
          svg("tspan", {}, number(start)),
        ),
      ];
    });
  });
}

/**
 * @param {{name: string, length: number}} target
 * @param {Ring[]} rings
 */
export function circularMap({ name, length }, rings) {
  const radius = (/** @type {number} */ index) => BACKBONE - RING_STEP * (index + 1);
  return el(
    "figure",
    { class: "circle" },
    svg(
      "svg",
      {
        viewBox: `${-HALF_WIDTH} ${-HALF_HEIGHT} ${2 * HALF_WIDTH} ${2 * HALF_HEIGHT}`,
        preserveAspectRatio: "xMidYMid slice",
        role: "img",
        "aria-label": `Circular map of ${name}`,
      },
      svg("g", { class: "labels" }, ...labels(rings, length)),
      svg("circle", { class: "backbone", r: BACKBONE }),
      ...scale(length),
      ...rings.flatMap(({ name: title, loci }, index) => [
        svg("circle", { class: "guide", r: radius(index) }),
        svg("path", { class: `ring series-${index}`, d: arcs(loci, length, radius(index)) }, svg("title", {}, title)),
      ]),
      svg("text", { class: "middle", y: -9 }, shortened(name, MOST_NAME_LETTERS + 4)),
      svg("text", { class: "scale", y: 11 }, `${number(length)} bp`),
    ),
    legend(rings.map((ring, index) => [`series-${index}`, shortened(ring.name, 2 * MOST_NAME_LETTERS)])),
  );
}
