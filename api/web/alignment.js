// One alignment, wrapped to the width at hand. A long one is shown a page at a time, under a strip of its whole length.
import { el, fill, svg } from "./dom.js";
import { number, percent, range, significant } from "./format.js";
import { figures, legend, pager, section } from "./widgets.js";

/** @import { Alignment } from "./types.js" */
/** @typedef {Alignment & {aligned_query: string, aligned_target: string, midline: string}} FullAlignment */

const BLOCKS_A_PAGE = 20;
const STRIP_BINS = 400;
const MOST_CIGAR_LETTERS = 2000;

/**
 * @param {FullAlignment} row
 * @param {number} column
 */
function columnClass({ aligned_query: query, aligned_target: target, midline }, column) {
  if (query[column] === "-" || target[column] === "-") return "gap";
  return { "|": "same", ":": "similar" }[midline[column]] ?? "different";
}

/** @param {string} text */
function lettersIn(text) {
  return text.replaceAll("-", "").length;
}

/**
 * One sequence's line of a block: its name, its first position, its letters in runs of one colour, its last position.
 * @param {FullAlignment} row
 * @param {"query" | "target"} side
 * @param {number} first
 * @param {number} end
 */
function sequenceLine(row, side, first, end) {
  const text = row[`aligned_${side}`];
  const runs = [];
  for (let from = first, to = first; from < end; from = to) {
    while (to < end && columnClass(row, to) === columnClass(row, from)) to++;
    runs.push(el("span", { class: columnClass(row, from) }, text.slice(from, to)));
  }
  const before = lettersIn(text.slice(0, first));
  const within = lettersIn(text.slice(first, end));
  const isReversed = side === "query" && row.strand === "-";
  /** @param {number} offset */
  const position = (offset) =>
    within > 0 && String(isReversed ? (row.query_end ?? 0) - offset : (row[`${side}_start`] ?? 1) + offset);
  return [
    el("span", { class: "side" }, side === "query" ? "Query" : "Target"),
    el("span", { class: "position" }, position(before)),
    el("span", { class: "letters" }, ...runs, el("span", { class: "position last" }, position(before + within - 1))),
  ];
}

/**
 * @param {FullAlignment} row
 * @param {number} first
 * @param {number} end
 */
function block(row, first, end) {
  return el(
    "div",
    { class: "block" },
    ...sequenceLine(row, "query", first, end),
    el("span", { class: "midline", "aria-hidden": "true" }, row.midline.slice(first, end)),
    ...sequenceLine(row, "target", first, end),
  );
}

/**
 * The share of identical columns along the whole alignment.
 * @param {string} midline
 */
function identityStrip(midline) {
  let outline = "M0 1";
  for (let bin = 0; bin < STRIP_BINS; bin++) {
    const piece = midline.slice((bin * midline.length) / STRIP_BINS, ((bin + 1) * midline.length) / STRIP_BINS);
    outline += `V${1 - (piece.split("|").length - 1) / (piece.length || 1)}h1`;
  }
  const window = svg("rect", { class: "window", height: 1 });
  const element = svg(
    "svg",
    { class: "strip", viewBox: `0 0 ${STRIP_BINS} 1`, preserveAspectRatio: "none" },
    svg("title", {}, "Identity along the alignment. Click to go there."),
    svg("path", { d: `${outline}V1z` }),
    window,
  );
  return { element, window };
}

/** @param {FullAlignment} row */
function wrapped(row) {
  const total = row.midline.length;
  const digits = String(Math.max(row.query_end ?? total, row.target_end ?? total)).length;
  const blocks = el("div", { class: "blocks" });
  const probe = el("span", { class: "probe", "aria-hidden": "true" });
  const strip = identityStrip(row.midline);
  const pages = pager("columns", draw);
  const overview = el("div", {}, strip.element, el("div", { class: "table-foot" }, pages.element));
  const element = el("div", { class: "alignment" }, probe, overview, blocks);
  let width = 0;
  let shownFirst = 0;

  /** @param {number} column */
  function draw(column) {
    const pageSize = width * BLOCKS_A_PAGE;
    shownFirst = column - (column % pageSize);
    fill(blocks);
    for (let first = shownFirst; first < Math.min(total, shownFirst + pageSize); first += width)
      blocks.append(block(row, first, Math.min(total, first + width)));
    pages.update(shownFirst, pageSize, total);
    overview.hidden = total <= pageSize;
    strip.window.setAttribute("x", String((shownFirst / total) * STRIP_BINS));
    strip.window.setAttribute("width", String((pageSize / total) * STRIP_BINS));
  }

  strip.element.addEventListener("click", (event) => {
    const { left, width: pixels } = strip.element.getBoundingClientRect();
    draw(Math.max(0, Math.min(total - 1, Math.floor(((event.clientX - left) / pixels) * total))));
  });
  blocks.style.setProperty("--digits", String(digits));
  // The probe is as wide as the alignment and has no height, so drawing cannot set this off again.
  new ResizeObserver(() => {
    const letterWidth = parseFloat(getComputedStyle(probe).textIndent);
    const fitting = Math.max(10, Math.floor((probe.clientWidth / letterWidth - 2 * digits - 8) / 10) * 10);
    if (!probe.clientWidth || fitting === width) return;
    width = fitting;
    draw(shownFirst);
  }).observe(probe);
  return element;
}

/** @param {Alignment} row */
function summary(row) {
  const { length = 0, identities = 0 } = row;
  return figures([
    ["Score", number(row.score)],
    typeof row.bits === "number" && ["Bits", row.bits.toFixed(1)],
    typeof row.evalue === "number" && ["E-value", significant(row.evalue)],
    length > 0 && ["Identical", `${number(identities)}/${number(length)} (${percent(identities / length)})`],
    length > 0 && ["Gaps", number(row.gaps)],
    length > 0 && ["Query", range(row.query_start, row.query_end) + (row.strand === "-" ? ", reversed" : "")],
    length > 0 && ["Target", range(row.target_start, row.target_end)],
  ]);
}

/** @param {Alignment} row */
export function showAlignment(row) {
  const { cigar, midline } = row;
  const colours =
    midline &&
    legend([
      ["same", "Identical"],
      ["similar", "Similar"],
      ["different", "Different"],
      ["gap", "Gap"],
    ]);
  const shortCigar = cigar && (cigar.length > MOST_CIGAR_LETTERS ? `${cigar.slice(0, MOST_CIGAR_LETTERS)}…` : cigar);
  return section(
    `${row.query} against ${row.target}`,
    colours,
    row.description && el("p", { class: "description" }, row.description),
    summary(row),
    midline
      ? wrapped(/** @type {FullAlignment} */ (row))
      : shortCigar
        ? el("p", { class: "cigar" }, shortCigar)
        : cigar === "" && el("p", { class: "hint" }, "No stretch of these two scores above zero."),
  );
}
