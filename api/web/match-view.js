// The result of Match.
import { el, fill } from "./dom.js";
import { shortened } from "./format.js";
import { lettersAt } from "./sequences.js";
import { MOST_LOCI, locusColumns, partialNotice, showSites } from "./sites-view.js";
import { Table, numeric } from "./table.js";
import { section } from "./widgets.js";

/** @import { Group } from "./sites-view.js" */
/** @import { Job, Match, PatternMatches, Presenter } from "./types.js" */
/** @typedef {Group<Match> & {places: number | null}} Pattern */

const MOST_SHOWN_LETTERS = 120;

/**
 * How many different ranges they lie on. Those with one start stand together.
 * @param {Match[]} matches
 */
function countPlaces(matches) {
  let places = 0;
  let first = 0;
  matches.forEach(({ target_index: target, start, end }, at) => {
    if (start !== matches[at - 1]?.start || target !== matches[at - 1].target_index) first = at;
    let same = first;
    while (matches[same].end !== end) same++;
    if (same === at) places++;
  });
  return places;
}

/**
 * @param {Job} job
 * @param {Match[]} matches
 * @param {{hasStrands: boolean, hasLetters: boolean}} what
 */
function matchTable(job, matches, { hasStrands, hasLetters }) {
  const hasEdits = matches[0]?.edits !== undefined;
  /** @type {Map<Match, HTMLElement>} */
  const cells = new Map();
  const lettersCell = (/** @type {Match} */ match) => cells.set(match, el("span", { class: "sequence" })).get(match);

  async function fillLetters() {
    const waiting = [...cells];
    cells.clear();
    const letters = await lettersAt(
      job,
      waiting.map(([match]) => match),
    ).catch(() => []);
    waiting.forEach(([, cell], at) => fill(cell, shortened(letters[at] ?? "–", MOST_SHOWN_LETTERS)));
  }

  /** @type {Table<Match>} */
  const table = new Table(
    "matches",
    [
      ...locusColumns(hasStrands),
      hasEdits && numeric("Edits", (match) => match.edits),
      numeric("Mismatches", (match) => match.mismatches),
      hasEdits && { title: "CIGAR", value: (match) => match.cigar },
      hasLetters && { title: "Letters", cell: lettersCell, style: "wraps" },
    ],
    matches,
    { searchText: (match) => match.target, onPage: () => hasLetters && fillLetters() },
  );
  table.turnTo(0);
  return table;
}

/**
 * @param {Job} job
 * @param {Pattern} pattern
 * @param {{hasStrands: boolean, hasLetters: boolean}} what
 */
function positions(job, pattern, what) {
  const { name, count, places, loci } = pattern;
  const table = matchTable(job, loci, what);
  const twice = "A site that reads the same on both strands is one place and two matches.";
  return section(
    `Matches of ${name}`,
    table.filter,
    partialNotice(pattern),
    loci.length > 0 && table.element,
    places !== null && places < count && el("p", { class: "hint caption" }, twice),
  );
}

/** @type {Presenter<PatternMatches, Pattern>} */
export const MATCHES = {
  mostItems: MOST_LOCI,
  digest: ({ pattern, count, truncated, matches }) => ({
    ...{ name: pattern, count, truncated, loci: matches },
    places: matches.length === count ? countPlaces(matches) : null,
  }),
  async show({ job, digests: patterns }) {
    const sample = patterns.find(({ loci }) => loci.length > 0)?.loci.slice(0, 1) ?? [];
    const hasLetters = (await lettersAt(job, sample).catch(() => [])).some(Boolean);
    const hasStrands =
      job.request?.settings.alphabet === "dna" ||
      patterns.some(({ loci }) => loci.some(({ strand }) => strand === "-"));
    const placesOf = (/** @type {Group<Match>} */ pattern) => /** @type {Pattern} */ (pattern).places;
    return showSites(job, patterns, {
      group: ["pattern", "patterns"],
      locus: ["match", "matches"],
      columns: [
        patterns.some(({ places, count }) => (places ?? count) < count) &&
          numeric("Places", placesOf, { isBestHigh: true }),
      ],
      detail: (pattern) => positions(job, /** @type {Pattern} */ (pattern), { hasStrands, hasLetters }),
      hasStrands,
    });
  },
};
