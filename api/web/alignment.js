// One alignment, wrapped to the width at hand. A long one is shown a page at a time, under a strip of its whole length.
import { el, fill, letterWidth, svg, widthProbe } from "./dom.js";
import { countsDown } from "./hits.js";
import { pager } from "./widgets.js";

/** @import { Alignment } from "./types.js" */
/**
 * `inner` is given when overhangs are shown: the columns between them.
 * @typedef {Alignment & {aligned_query: string, aligned_target: string, midline: string, inner?: number[]}} FullAlignment
 */

const BLOCKS_A_PAGE = 20;
const STRIP_BINS = 400;

/** To tens, which are easy to count in; a phone has no room for that. @param {number} letters */
const roundedDown = (letters) => letters - (letters % (letters < 40 ? 5 : 10));

/**
 * @param {FullAlignment} row
 * @param {number} column
 */
function columnClass({ aligned_query: query, aligned_target: target, midline, inner }, column) {
  if (inner && (column < inner[0] || column >= inner[1])) return "overhang";
  if (query[column] === "-" || target[column] === "-") return "gap";
  return { "|": "same", ":": "similar" }[midline[column]] ?? "different";
}

/** @param {string} text */
function lettersIn(text) {
  return text.replaceAll("-", "").length;
}

/**
 * @param {FullAlignment} row
 * @param {"query" | "target"} side
 * @param {number} offset From that side's first aligned letter; in bases if it is translated.
 */
function positionAt(row, side, offset) {
  const length = row[`${side}_length`] ?? 1;
  const position = countsDown(row, side) ? (row[`${side}_end`] ?? 0) - offset : (row[`${side}_start`] ?? 1) + offset;
  return ((((position - 1) % length) + length) % length) + 1; // A circle's may pass the origin.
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
  const step = row[`${side}_frame`] ? 3 : 1;
  const before = step * lettersIn(text.slice(0, first));
  const within = step * lettersIn(text.slice(first, end));
  /** @param {number} offset */
  const position = (offset) => within > 0 && String(positionAt(row, side, offset));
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
export function wrapped(row) {
  const total = row.midline.length;
  const digits = String(Math.max(row.query_length ?? total, row.target_length ?? total)).length;
  const blocks = el("div", { class: "blocks" });
  const strip = identityStrip(row.midline);
  const pages = pager("columns", draw);
  const slider = el("input", { type: "range", min: 0, "aria-label": "Place in the alignment" });
  const overview = el("div", { hidden: true }, strip.element, el("div", { class: "player" }, slider, pages.element));
  let width = 0;
  let shownFirst = row.inner?.[0] ?? 0;

  /** @param {number} column */
  function draw(column) {
    const pageSize = width * BLOCKS_A_PAGE;
    shownFirst = column - (column % pageSize);
    fill(blocks);
    for (let first = shownFirst; first < Math.min(total, shownFirst + pageSize); first += width)
      blocks.append(block(row, first, Math.min(total, first + width)));
    pages.update(shownFirst, pageSize, total);
    Object.assign(slider, { max: Math.ceil(total / pageSize) - 1, value: shownFirst / pageSize });
    overview.hidden = total <= pageSize;
    strip.window.setAttribute("x", String((shownFirst / total) * STRIP_BINS));
    strip.window.setAttribute("width", String((pageSize / total) * STRIP_BINS));
  }

  slider.addEventListener("input", () => draw(slider.valueAsNumber * width * BLOCKS_A_PAGE));
  strip.element.addEventListener("click", (event) => {
    const { left, width: pixels } = strip.element.getBoundingClientRect();
    draw(Math.max(0, Math.min(total - 1, Math.floor(((event.clientX - left) / pixels) * total))));
  });
  blocks.style.setProperty("--digits", String(digits));
  const probe = widthProbe((pixels, element) => {
    const fitting = Math.max(10, roundedDown(pixels / letterWidth(element) - 2 * digits - 8));
    if (fitting === width) return;
    width = fitting;
    draw(shownFirst);
  });
  return el("div", { class: "alignment" }, probe, overview, blocks);
}
