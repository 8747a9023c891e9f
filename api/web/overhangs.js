// EMBOSS needle shows the free ends of an alignment as gaps, and counts their columns in its identity.
import { countsDown, isTranslated } from "./hits.js";
import { reverseComplement, wholeSequences } from "./sequences.js";

/** @import { FullAlignment } from "./alignment.js" */
/** @import { Alignment, Job, Side } from "./types.js" */

const UNKNOWN_LETTER = "·";

/**
 * @param {Job} job
 * @param {Alignment} row
 */
export function hasOverhangs(job, row) {
  return job.kind === "align" && job.request?.settings.mode === "overlap" && Boolean(row.length) && !isTranslated(row);
}

/**
 * How many letters of that side lie before the alignment and after it, as it is drawn.
 * @param {Alignment} row
 * @param {Side} side
 */
export function overhangsOf(row, side) {
  const length = row[`${side}_length`] ?? 0;
  const ends = [(row[`${side}_start`] ?? 1) - 1, length - (row[`${side}_end`] ?? 0)];
  return countsDown(row, side) ? ends.reverse() : ends;
}

/** @param {Alignment} row */
export function columnsWithOverhangs(row) {
  return [...overhangsOf(row, "query"), ...overhangsOf(row, "target")].reduce(
    (sum, count) => sum + count,
    row.length ?? 0,
  );
}

/**
 * The row from end to end of both sequences. Letters that the page cannot get are dots.
 * @param {Job} job
 * @param {FullAlignment} row
 * @returns {Promise<{whole: FullAlignment, lacksLetters: boolean}>}
 */
export async function withOverhangs(job, row) {
  /** @param {Side} side */
  const endsOf = async (side) => {
    const [before, after] = overhangsOf(row, side);
    const [record] = before + after > 0 ? await wholeSequences(job, side, [row]).catch(() => []) : [];
    const given = record?.letters ?? UNKNOWN_LETTER.repeat(before + after);
    const letters = countsDown(row, side) ? reverseComplement(given) : given;
    return [letters.slice(0, before), letters.slice(letters.length - after)];
  };
  const [query, target] = await Promise.all([endsOf("query"), endsOf("target")]);
  const gaps = (/** @type {string} */ letters) => "-".repeat(letters.length);
  const [before, after] = [0, 1].map((end) => query[end].length + target[end].length);
  const whole = {
    ...row,
    ...{ query_start: 1, query_end: row.query_length, target_start: 1, target_end: row.target_length },
    aligned_query: query[0] + gaps(target[0]) + row.aligned_query + query[1] + gaps(target[1]),
    aligned_target: gaps(query[0]) + target[0] + row.aligned_target + gaps(query[1]) + target[1],
    midline: " ".repeat(before) + row.midline + " ".repeat(after),
    inner: [before, before + row.midline.length],
  };
  return { whole, lacksLetters: [...query, ...target].some((end) => end.includes(UNKNOWN_LETTER)) };
}
