// One alignment with its figures.
import { wrapped } from "./alignment.js";
import { el, fill } from "./dom.js";
import { counted, number, percent, range, shortened } from "./format.js";
import { evalueCell } from "./hit-columns.js";
import { isTranslated, orientation } from "./hits.js";
import { columnsWithOverhangs, hasOverhangs, overhangsOf, withOverhangs } from "./overhangs.js";
import { figures, legend } from "./widgets.js";

/** @import { FullAlignment } from "./alignment.js" */
/** @import { Child } from "./dom.js" */
/** @import { Alignment, Job, Outcome } from "./types.js" */

const MOST_CIGAR_LETTERS = 2000;
/** Less is not worth the reader's notice. */
const LEAST_BIAS_BITS = 1;

/** @param {Alignment} row */
function describeOverhangs(row) {
  const [query, target] = [overhangsOf(row, "query"), overhangsOf(row, "target")];
  const at = (/** @type {number} */ end) =>
    query[end] ? `${number(query[end])} of the query` : target[end] ? `${number(target[end])} of the target` : "none";
  return [...query, ...target].every((count) => count === 0) ? "None" : `Before: ${at(0)}; after: ${at(1)}`;
}

/**
 * @param {Outcome<unknown>} outcome
 * @param {Alignment} row
 * @returns {([string, Child] | false)[]}
 */
function figuresOf({ job, envelope }, row) {
  const { length = 0, identities = 0, positives, gaps = 0, bias } = row;
  const isWhole = hasOverhangs(job, row);
  const columns = isWhole ? columnsWithOverhangs(row) : length;
  const share = (/** @type {number} */ count, of = columns) =>
    `${number(count)}/${number(of)} (${percent(count / of)})`;
  const isProtein = envelope.scoring?.alphabet === "protein";
  /** @type {([string, Child] | false)[]} */
  const scores = [
    ["Score", number(row.score)],
    typeof row.bits === "number" && ["Bits", row.bits.toFixed(1)],
    typeof bias === "number" && bias >= LEAST_BIAS_BITS && ["Taken off for bias", `${bias.toFixed(1)} bits`],
    typeof row.evalue === "number" && ["E-value", evalueCell(row)],
  ];
  if (length === 0) return scores;
  return [
    ...scores,
    ["Identical", share(identities)],
    isProtein && positives !== undefined && ["Positives", share(positives)],
    ["Gaps", share(gaps + columns - length)],
    (!isProtein || isTranslated(row)) && [isTranslated(row) ? "Frame" : "Strand", orientation(row)],
    ["In query", range(row.query_start, row.query_end)],
    ["In target", range(row.target_start, row.target_end)],
    isWhole && ["Overhangs", describeOverhangs(row)],
    columns > length && ["Identical without overhangs", share(identities, length)],
  ];
}

/**
 * @param {Job} job
 * @param {FullAlignment} row
 */
function letters(job, row) {
  if (!hasOverhangs(job, row)) return wrapped(row);
  const element = el("div");
  const why = `Dots stand for overhanging letters, which this browser does not have.`;
  withOverhangs(job, row).then(({ whole, lacksLetters }) =>
    fill(element, wrapped(whole), lacksLetters && el("p", { class: "hint" }, why)),
  );
  return element;
}

/**
 * @param {Outcome<unknown>} outcome
 * @param {Alignment} row
 * @param {([string, Child] | false)[]} more Further figures.
 */
export function showAlignment(outcome, row, more = []) {
  const { cigar, midline } = row;
  const colours = legend([
    ["same", "Identical"],
    Boolean(midline?.includes(":")) && ["similar", "Similar"],
    ["different", "Different"],
    ["gap", "Gap"],
  ]);
  const turned = row.strand === "-" && !isTranslated(row) && "The query is shown as its reverse complement.";
  return el(
    "div",
    {},
    figures([...figuresOf(outcome, row), ...more]),
    midline && letters(outcome.job, /** @type {FullAlignment} */ (row)),
    midline && el("div", { class: "spread caption" }, colours, turned && el("span", { class: "hint" }, turned)),
    !midline &&
      cigar &&
      el("p", { class: "cigar", title: counted(row.length ?? 0, "column") }, shortened(cigar, MOST_CIGAR_LETTERS)),
    cigar === "" && el("p", { class: "hint" }, "No stretch of these two scores above zero."),
  );
}
