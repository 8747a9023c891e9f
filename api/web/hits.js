// What follows from an alignment's members, and a query's hits grouped by target.
import { signed } from "./format.js";
import { covered, pieces } from "./ranges.js";

/** @import { Alignment, Side } from "./types.js" */

/**
 * @typedef {object} Target
 * @property {Alignment} best
 * @property {Alignment[]} hits Best first.
 */

/** The server's default for what is significant. */
export const CHANCE_EVALUE = 0.05;

/** @param {Alignment} hit */
export function isChance({ evalue }) {
  return typeof evalue === "number" && evalue > CHANCE_EVALUE;
}

/** @param {Alignment} row */
export function identity({ identities = 0, length }) {
  return length ? identities / length : null;
}

/** @param {Alignment} row */
export function isTranslated(row) {
  return Boolean(row.query_frame || row.target_frame);
}

/**
 * Whether that side's positions fall along the alignment.
 * @param {Alignment} row
 * @param {Side} side
 */
export function countsDown(row, side) {
  return isTranslated(row) ? (row[`${side}_frame`] ?? 0) < 0 : side === "query" && row.strand === "-";
}

/**
 * The strand, or the frames of a translated alignment.
 * @param {Alignment} row
 */
export function orientation(row) {
  const frames = [row.query_frame, row.target_frame].flatMap((frame) => (frame ? [signed(frame)] : []));
  return frames.join("/") || row.strand?.replace("-", "−");
}

/**
 * @param {Alignment} row
 * @param {Side} side
 */
export function rangesOf(row, side) {
  const [start, end] = [row[`${side}_start`], row[`${side}_end`]];
  return start && end ? pieces(start, end, row[`${side}_length`] ?? end) : [];
}

/**
 * The share of one sequence that these alignments of it cover together.
 * @param {Alignment[]} rows
 * @param {Side} side
 */
export function coverage(rows, side) {
  const length = rows[0][`${side}_length`];
  return length ? covered(rows.flatMap((row) => rangesOf(row, side))) / length : null;
}

/**
 * In the order of their best hits.
 * @param {Alignment[]} hits Best first.
 */
export function byTarget(hits) {
  /** @type {Map<number, Target>} */
  const targets = new Map();
  for (const hit of hits) {
    const target = targets.get(hit.target_index) ?? { best: hit, hits: [] };
    targets.set(hit.target_index, target);
    target.hits.push(hit);
  }
  return [...targets.values()];
}
