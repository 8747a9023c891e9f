// Hits stacked on their query, a column for each of its letters. What a hit has in between is marked, not shown.
import { el, fill, letterWidth, styled, widthProbe } from "./dom.js";
import { counted, number, range } from "./format.js";
import { countsDown, isChance, isTranslated } from "./hits.js";
import { reverseComplement } from "./sequences.js";
import { legend, pager } from "./widgets.js";

/** @import { Target } from "./hits.js" */
/** @import { Alignment, Envelope } from "./types.js" */

/**
 * @typedef {object} Row
 * @property {Alignment} hit
 * @property {number} first Its first column.
 * @property {string} query The query's letters from there on.
 * @property {string} letters The target's in the same columns.
 * @property {Map<number, string>} insertions By the column that each precedes.
 */

const MOST_ROWS = 40;
const COLUMNS_A_PAGE = 420;
const NUMBER_EVERY = 10;
/** Each group's class, its meaning, and its letters. */
const GROUPS = {
  protein: [
    ["hydrophobic", "Hydrophobic", "AILMFWVC"],
    ["basic", "Basic", "KR"],
    ["acidic", "Acidic", "DE"],
    ["polar", "Polar", "NQST"],
    ["aromatic", "H, Y", "HY"],
    ["glycine", "G", "G"],
    ["proline", "P", "P"],
  ],
  dna: [
    ["polar", "A", "A"],
    ["hydrophobic", "C", "C"],
    ["glycine", "G", "G"],
    ["basic", "T", "TU"],
  ],
};

/**
 * Columns rise along the query as it reads: its letters, or the codons of one frame.
 * @param {Alignment} hit
 */
function axisOf({ query_frame: frame, query_length: length = 0 }) {
  const [step, offset] = frame ? [3, Math.abs(frame)] : [1, 1];
  const along = (/** @type {number} */ position) => ((frame ?? 0) < 0 ? length + 1 - position : position);
  return {
    column: (/** @type {number} */ position) => (along(position) - offset) / step,
    position: (/** @type {number} */ column) => along(column * step + offset),
  };
}

/**
 * @param {Alignment} hit
 * @returns {Row}
 */
function anchored(hit) {
  const isFlipped = countsDown(hit, "query") && !isTranslated(hit);
  const [query, target] = [hit.aligned_query ?? "", hit.aligned_target ?? ""].map((line) =>
    (isFlipped ? reverseComplement(line) : line).toUpperCase(),
  );
  const first = axisOf(hit).column(((hit.query_frame ?? 0) < 0 ? hit.query_end : hit.query_start) ?? 1);
  const insertions = new Map();
  let letters = "";
  for (let at = 0; at < query.length; at++) {
    const column = first + letters.length;
    if (query[at] === "-") insertions.set(column, (insertions.get(column) ?? "") + target[at]);
    else letters += target[at];
  }
  return { hit, first, query: query.replaceAll("-", ""), letters, insertions };
}

/**
 * @param {string} text
 * @param {(at: number) => string} classAt
 * @param {(at: number) => string | undefined} insertionAt
 */
function colouredRuns(text, classAt, insertionAt) {
  const runs = [];
  for (let from = 0, to = 1; from < text.length; from = to++) {
    while (to < text.length && classAt(to) === classAt(from) && !insertionAt(to)) to++;
    const inserted = insertionAt(from);
    const title = inserted && `${counted(inserted.length, "letter")} more before this: ${inserted.slice(0, 60)}`;
    runs.push(el("span", { class: `${classAt(from)}${inserted ? " inserted" : ""}`, title }, text.slice(from, to)));
  }
  return runs;
}

/**
 * One block, of the rows that reach into it.
 * @param {Row[]} all
 * @param {string[][]} groups
 * @param {number} first
 * @param {number} width
 */
function sheet(all, groups, first, width) {
  const rows = all.filter((row) => row.first < first + width && row.first + row.letters.length > first);
  if (rows.length === 0) return null;
  const columns = Array.from({ length: width }, (_, at) => first + at);
  const query = columns.map((column) => rows.map((row) => row.query[column - row.first]).find(Boolean) ?? " ").join("");
  const lines = rows.map((row) => columns.map((column) => row.letters[column - row.first] ?? " ").join(""));
  const groupOf = (/** @type {string} */ letter) => groups.find(([, , letters]) => letters.includes(letter))?.[0] ?? "";
  const queryGroups = [...query].map(groupOf);
  const { position } = axisOf(rows[0].hit);
  /** @type {(name: HTMLElement, text: string, row?: Row) => HTMLElement[]} */
  const line = (name, text, row) => {
    const classes = [...text].map((letter, at) => (groupOf(letter) === queryGroups[at] ? queryGroups[at] : ""));
    const runs = colouredRuns(
      text,
      (at) => classes[at],
      (at) => row?.insertions.get(first + at),
    );
    return [name, el("span", { class: "residues" }, ...runs)];
  };
  const agreement = columns.map((_, at) => {
    const present = lines.filter((text) => text[at] !== " ");
    const share = present.filter((text) => text[at] === query[at]).length / (present.length || 1);
    return styled(el("span"), { height: `${share * 100}%` });
  });
  const numbers = columns.filter((_, at) => at % NUMBER_EVERY === 0);
  /** @param {Alignment} hit */
  const nameOf = (hit) => {
    const title = `${hit.target} ${range(hit.target_start, hit.target_end)} ${hit.description}`;
    return el("span", { class: `lane-name${isChance(hit) ? " chance" : ""}`, title }, hit.target);
  };
  return el(
    "div",
    { class: "sheet" },
    ...[el("span", { class: "lane-name" }, "Identical"), el("span", { class: "agreement" }, ...agreement)],
    el("span"),
    el("span", { class: "soft" }, numbers.map((column) => String(position(column)).padEnd(NUMBER_EVERY)).join("")),
    ...line(el("strong", { class: "lane-name" }, rows[0].hit.query), query),
    ...rows.flatMap((row, index) => line(nameOf(row.hit), lines[index], row)),
  );
}

/**
 * @param {Target[]} targets
 * @param {Alignment} chosen It opens where this starts, and of a translated query it shows this frame.
 * @param {Envelope} envelope
 */
export function multipleAlignment(targets, chosen, { scoring }) {
  const all = targets.flatMap((target) => target.hits);
  const anchor = all.includes(chosen) ? chosen : all[0];
  const [from, to] = [anchor.query_start ?? 0, anchor.query_end ?? 0];
  const isBeside = (/** @type {Alignment} */ hit) =>
    hit.query_frame === anchor.query_frame && (hit.query_start ?? 0) <= to && (hit.query_end ?? 0) >= from;
  const hits = anchor.query_frame ? all.filter(isBeside) : all;
  const rows = hits.slice(0, MOST_ROWS).map(anchored);
  const start = Math.min(...rows.map((row) => row.first));
  const count = Math.max(...rows.map((row) => row.first + row.letters.length)) - start;
  const groups = GROUPS[scoring?.alphabet ?? "protein"];
  const sheets = el("div");
  const pages = pager("columns", draw);
  const slider = el("input", { type: "range", min: 0, "aria-label": "Place in the alignment" });
  let [width, shown] = [0, Math.max(0, Math.min(count - 1, anchored(anchor).first - start))];

  /** @param {number} offset */
  function draw(offset) {
    const size = width * Math.ceil(COLUMNS_A_PAGE / width);
    shown = offset - (offset % size);
    fill(sheets);
    for (let from = shown; from < Math.min(count, shown + size); from += width)
      sheets.append(sheet(rows, groups, start + from, Math.min(width, count - from)) ?? "");
    if (sheets.children.length === 0) fill(sheets, el("p", { class: "notice" }, "None of these hits reaches here."));
    pages.update(shown, size, count);
    Object.assign(slider, {
      max: size * Math.floor((count - 1) / size),
      step: size,
      value: shown,
      hidden: count <= size,
    });
  }

  slider.addEventListener("input", () => draw(slider.valueAsNumber));
  const probe = widthProbe((pixels, element) => {
    width = Math.max(NUMBER_EVERY, NUMBER_EVERY * Math.floor(pixels / letterWidth(element) / NUMBER_EVERY));
    draw(shown);
  });
  const which = [
    hits.length > rows.length &&
      `The first ${number(rows.length)} of ${counted(hits.length, "hit")}; pick targets to see others.`,
    anchor.query_frame && `The hits at ${range(from, to)} of the query, in that frame.`,
    "A letter is coloured where it is of the query’s group.",
  ];
  return el(
    "div",
    { class: "multiple" },
    legend([...groups, ["inserted", "Insertion"]]),
    el("div", { class: "player" }, slider, pages.element),
    probe,
    sheets,
    el("p", { class: "hint" }, which.filter(Boolean).join(" ")),
  );
}
