// Results that are rows of alignments: a table, where they cover the query, and the one that is picked.
import { showAlignment } from "./alignment.js";
import { el, fill } from "./dom.js";
import { counted, number, percent, range, significant } from "./format.js";
import { Table } from "./table.js";
import { emptyState, legend, notice, ruler, section } from "./widgets.js";

/** @import { Column } from "./table.js" */
/** @import { Alignment } from "./types.js" */

const MOST_BARS = 40;
/** The least identity of each shade, its class, and its meaning. */
const SHADES = /** @type {const} */ ([
  [0.9, "shade-4", "≥ 90% identical"],
  [0.6, "shade-3", "≥ 60%"],
  [0.4, "shade-2", "≥ 40%"],
  [0, "shade-1", "< 40%"],
]);

/** @param {Alignment} row */
function identity({ identities = 0, length }) {
  return length ? identities / length : null;
}

/**
 * @param {string} title
 * @param {(row: Alignment) => number | null | undefined} value
 * @param {Partial<Column<Alignment>>} more
 * @returns {Column<Alignment>}
 */
function numeric(title, value, more = {}) {
  return { title, value, cell: (row) => number(value(row)), style: "number", ...more };
}

/** @type {Record<string, Column<Alignment>>} */
const COLUMNS = {
  query: {
    title: "Query",
    value: (row) => row.query,
    cell: (row) => el("span", { class: "name", title: row.query }, row.query),
  },
  target: {
    title: "Target",
    value: (row) => row.target,
    style: "grow",
    cell: ({ target, description = "" }) =>
      el(
        "span",
        { title: `${target} ${description}` },
        el("strong", {}, target),
        " ",
        el("span", { class: "soft" }, description),
      ),
  },
  score: numeric("Score", (row) => row.score, { isBestHigh: true }),
  evalue: numeric("E-value", (row) => row.evalue, { cell: (row) => significant(row.evalue) }),
  identity: numeric("Identity", identity, { cell: (row) => percent(identity(row)), isBestHigh: true }),
  strand: { title: "Strand", value: (row) => row.strand, cell: (row) => row.strand?.replace("-", "−"), style: "minor" },
  queryRange: numeric("In query", (row) => row.query_start, {
    cell: (row) => range(row.query_start, row.query_end),
    style: "number minor",
  }),
  targetRange: numeric("In target", (row) => row.target_start, {
    cell: (row) => range(row.target_start, row.target_end),
    style: "number minor",
  }),
};

/**
 * @param {Alignment[]} rows The query's best hits.
 * @param {Alignment} picked
 * @param {(row: Alignment) => void} pick
 */
function coverage(rows, picked, pick) {
  const length = picked.query_length ?? 0;
  const best = rows.slice(0, MOST_BARS);
  const bars = (best.includes(picked) ? best : [...best, picked]).map((row) => {
    const { query_start: start, query_end: end } = row;
    if (!start || !end) return null;
    const shade = SHADES.find(([least]) => (identity(row) ?? 0) >= least)?.[1];
    const bar = el("div", {
      class: `bar ${shade}${row === picked ? " picked" : ""}`,
      title: `${row.target}: ${range(start, end)}, ${percent(identity(row))} identical`,
      click: () => pick(row),
    });
    bar.style.marginLeft = `${((start - 1) / length) * 100}%`;
    bar.style.width = `${((end - start + 1) / length) * 100}%`;
    return bar;
  });
  const title = `${rows.length > MOST_BARS ? `The best ${MOST_BARS} hits` : "Hits"} along ${picked.query}`;
  return section(
    title,
    legend(SHADES.map(([, name, meaning]) => [name, meaning])),
    el(
      "div",
      { class: "coverage", role: "img", "aria-label": `${title}; the table has the same positions` },
      ruler(length),
      ...bars,
    ),
  );
}

/**
 * @param {string} what
 * @param {Alignment[]} rows
 * @param {(Column<Alignment> | false)[]} columns
 * @param {(row: Alignment) => Alignment[]} hitsOfQuery Best first.
 */
function browse(what, rows, columns, hitsOfQuery = () => []) {
  const diagram = el("div");
  const detail = el("div");
  const table = new Table(what, columns, rows, {
    searchText: (row) => `${row.query} ${row.target} ${row.description ?? ""}`,
    onSelect(row) {
      const hits = row.query_length ? hitsOfQuery(row) : [];
      fill(diagram, hits.length > 0 && coverage(hits, row, (other) => table.select(other)));
      fill(detail, showAlignment(row));
    },
  });
  table.select(rows[0]);
  const title = what[0].toUpperCase() + what.slice(1);
  return [diagram, (rows.length > 1 || what === "hits") && section(title, table.filter, table.element), detail];
}

/**
 * Leaves out the columns that would say nothing.
 * @param {Alignment[]} rows
 * @param {boolean} namesQueries
 */
function alignmentColumns(rows, namesQueries) {
  const hasPositions = rows[0].cigar !== undefined;
  return [
    namesQueries && COLUMNS.query,
    COLUMNS.target,
    COLUMNS.score,
    rows.some((row) => typeof row.evalue === "number") && COLUMNS.evalue,
    hasPositions && COLUMNS.identity,
    rows.some((row) => row.strand === "-") && COLUMNS.strand,
    hasPositions && COLUMNS.queryRange,
    hasPositions && COLUMNS.targetRange,
  ];
}

/** @param {{query: string, hits: Alignment[]}[]} queries */
export function showHits(queries) {
  const rows = queries.flatMap(({ hits }) => hits);
  const missed = queries.filter(({ hits }) => hits.length === 0).length;
  if (rows.length === 0) {
    const advice = el("p", {}, "Try a larger E-value, a lower least score, or another preset.");
    return { headline: "No hits", parts: [emptyState("Nothing scored well enough", advice)] };
  }
  return {
    headline: counted(rows.length, "hit") + (queries.length > 1 ? ` for ${number(queries.length)} queries` : ""),
    parts: [
      missed > 0 && notice("plain", `${counted(missed, "query has", "queries have")} no hit.`),
      ...browse("hits", rows, alignmentColumns(rows, queries.length > 1), (row) => queries[row.query_index ?? 0].hits),
    ],
  };
}

/** @param {Alignment[]} rows */
export function showAlignments(rows) {
  return {
    headline: counted(rows.length, "alignment"),
    parts: browse("alignments", rows, alignmentColumns(rows, true)),
  };
}

/** @param {Alignment[]} rows */
export function showSingleGaps(rows) {
  if (rows.length === 0) return { headline: "No alignments", parts: [] };
  const gapColumns =
    rows[0].gap_length === undefined
      ? []
      : [
          numeric("Gap", (row) => row.gap_length),
          {
            title: "Gap in",
            value: (/** @type {Alignment} */ row) => ({ text: "Target", pattern: "Query" })[row.gap_in ?? ""] ?? "–",
            style: "minor",
          },
          numeric("After", (row) => row.gap_position, { style: "number minor" }),
          numeric("Mismatches", (row) => row.mismatches, { style: "number minor" }),
        ];
  return {
    headline: counted(rows.length, "alignment"),
    parts: browse("alignments", rows, [COLUMNS.query, COLUMNS.target, COLUMNS.score, ...gapColumns]),
  };
}
