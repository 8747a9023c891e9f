// Patterns with their counts, a map of their matches along one target, and the positions of the one that is picked.
import { el, fill, svg } from "./dom.js";
import { counted, number } from "./format.js";
import { Table } from "./table.js";
import { legend, notice, ruler, section } from "./widgets.js";

/** @import { Match, PatternResult } from "./types.js" */
/** @typedef {{name: string, index: number, length: number, count: number}} Target */

const TRACK_BINS = 1000;
const MOST_OFFERED_TARGETS = 500;

/**
 * Those with the most matches first.
 * @param {PatternResult[]} patterns
 */
function matchedTargets(patterns) {
  /** @type {Map<number, Target>} */
  const targets = new Map();
  for (const { matches = [] } of patterns) {
    for (const { target: name, target_index: index, target_length: length } of matches) {
      const target = targets.get(index) ?? { name, index, length, count: 0 };
      target.count++;
      targets.set(index, target);
    }
  }
  return [...targets.values()].sort((a, b) => b.count - a.count).slice(0, MOST_OFFERED_TARGETS);
}

/**
 * Forward matches stand above the line and reverse ones below it.
 * @param {PatternResult} result
 * @param {Target} target
 */
function track({ pattern, matches = [] }, { index, length }) {
  const here = matches.filter((match) => match.target_index === index);
  /** @param {boolean} isReverse */
  const ticks = (isReverse) => {
    const bins = new Set(
      here
        .filter(({ strand }) => (strand === "-") === isReverse)
        .map(({ start, end }) => Math.round(((start + end - 1) / 2 / length) * TRACK_BINS)),
    );
    const d = [...bins].map((bin) => `M${bin} 1v${isReverse ? 1 : -1}`).join("");
    return svg("path", { class: isReverse ? "reverse" : "forward", d });
  };
  return svg(
    "svg",
    {
      class: "track",
      viewBox: `0 0 ${TRACK_BINS} 2`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": `${counted(here.length, "match", "matches")} of ${pattern} here`,
    },
    svg("path", { class: "axis", d: `M0 1H${TRACK_BINS}` }),
    ticks(false),
    ticks(true),
  );
}

/** @param {PatternResult} result */
function positions({ pattern, count, matches = [] }) {
  if (matches.length === 0) return null;
  /** @type {Table<Match>} */
  const table = new Table(
    "matches",
    [
      { title: "Target", value: (match) => match.target, style: "grow" },
      { title: "Start", value: (match) => match.start, cell: (match) => number(match.start), style: "number" },
      { title: "End", value: (match) => match.end, cell: (match) => number(match.end), style: "number minor" },
      { title: "Strand", value: (match) => match.strand, cell: (match) => match.strand?.replace("-", "−") },
      { title: "Mismatches", value: (match) => match.mismatches, style: "number" },
    ],
    matches,
    { searchText: (match) => match.target },
  );
  return section(
    `Matches of ${pattern}`,
    table.filter,
    matches.length < count && notice("plain", `These are the first ${number(matches.length)} of ${number(count)}.`),
    table.element,
  );
}

/**
 * @param {PatternResult[]} patterns
 * @param {Target | undefined} target
 * @param {HTMLElement} detail
 */
function patternTable(patterns, target, detail) {
  /** @type {Table<PatternResult>} */
  const table = new Table(
    "patterns",
    [
      {
        title: "Pattern",
        value: (row) => row.pattern,
        style: target ? "" : "grow",
        cell: (row) => el("strong", { class: "name", title: row.pattern }, row.pattern),
      },
      {
        title: "Count",
        value: (row) => row.count,
        cell: (row) => number(row.count),
        style: "number",
        isBestHigh: true,
      },
      target !== undefined && {
        title: "Map",
        head: ruler(target.length),
        cell: (row) => track(row, target),
        style: "map",
      },
    ],
    patterns,
    { searchText: (row) => row.pattern, onSelect: (row) => fill(detail, positions(row)) },
  );
  table.select(patterns.find(({ count }) => count > 0) ?? patterns[0]);
  return table;
}

/** @param {PatternResult[]} patterns */
export function showMatches(patterns) {
  const total = patterns.reduce((sum, { count }) => sum + count, 0);
  const targets = matchedTargets(patterns);
  const picker = el(
    "select",
    { class: "small", "aria-label": "Target on the map", hidden: targets.length < 2 },
    ...targets.map(({ name, count }) => el("option", {}, `${name} (${number(count)})`)),
  );
  const overview = el("div");
  const detail = el("div");
  const draw = () => {
    const target = targets.at(picker.selectedIndex);
    const table = patternTable(patterns, target, detail);
    fill(
      overview,
      section(
        target ? `Matches along ${target.name}` : "Patterns",
        el(
          "div",
          { class: "tools" },
          target &&
            legend([
              ["forward", "Forward"],
              ["reverse", "Reverse"],
            ]),
          picker,
          table.filter,
        ),
        target &&
          patterns.some(({ truncated }) => truncated) &&
          notice("plain", "The map shows only the positions that were asked for; the counts are whole."),
        table.element,
      ),
    );
  };
  picker.addEventListener("change", () => (draw(), picker.focus()));
  draw();
  return {
    headline: `${counted(total, "match", "matches")} of ${counted(patterns.length, "pattern")}`,
    parts: [overview, detail],
  };
}
