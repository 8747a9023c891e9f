// The result of Align or GapMis: a table of the pairs, and the alignment of the one that is chosen.
import { showAlignment } from "./alignment-view.js";
import { button, el, fill } from "./dom.js";
import { counted, number } from "./format.js";
import { alignmentColumns, percentage } from "./hit-columns.js";
import { identity } from "./hits.js";
import { columnsWithOverhangs, hasOverhangs } from "./overhangs.js";
import { USUAL_LONGEST_GAP } from "./pair-forms.js";
import { requestOf } from "./request.js";
import { Table, numeric } from "./table.js";
import { offer, section, tools } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Column } from "./table.js" */
/** @import { Alignment, Job, Outcome, Presenter } from "./types.js" */

/** @param {Job} job */
function longestGap({ request }) {
  return request ? Number(request.settings.max_gap ?? USUAL_LONGEST_GAP) : NaN;
}

/** @type {(job: Job, row: Alignment) => boolean} */
const meetsLimit = (job, row) => Boolean(row.gap_length) && row.gap_length === longestGap(job);

/** The sequence that gets the dashes. @param {Alignment} row */
const gapSide = (row) => ({ text: "Target", pattern: "Query" })[row.gap_in ?? ""];

/**
 * @param {Alignment} row
 * @returns {[string, Child][]}
 */
function gapFigures(row) {
  if (row.gap_length === undefined) return [];
  if (row.gap_length === 0) return [["Gap length", "No gap"]];
  return [
    ["Gap length", number(row.gap_length)],
    ["Gap in", `${gapSide(row)}: the query has ${row.gap_in === "text" ? "an insertion" : "a deletion"}`],
    ["Gap position", row.gap_position ? `After letter ${number(row.gap_position)}` : "At the start"],
  ];
}

/**
 * @param {Outcome<Alignment>} outcome
 * @param {Alignment} row
 */
function pairDetail(outcome, row) {
  const limit = longestGap(outcome.job);
  const widen = () => {
    const request = requestOf(outcome.job);
    request.settings.max_gap = String(4 * limit);
    action.disabled = true;
    outcome.rerun(request).then(() => (action.disabled = false));
  };
  const action = button(`Allow ${number(4 * limit)}`, widen, { class: "small" });
  const warning = `The gap has met its limit of ${counted(limit, "letter")}. A longer one may fit better.`;
  return section(
    `${row.query} against ${row.target}`,
    null,
    meetsLimit(outcome.job, row) && offer("warning", warning, action),
    showAlignment(outcome, row, gapFigures(row)),
  );
}

/**
 * @param {Outcome<Alignment>} outcome
 * @returns {(Column<Alignment> | false)[]}
 */
function pairColumns({ job, digests: rows }) {
  const shared = alignmentColumns(rows, (row) => row);
  /** @param {Alignment} row */
  const wholeIdentity = (row) =>
    hasOverhangs(job, row) ? (row.identities ?? 0) / columnsWithOverhangs(row) : identity(row);
  /** @param {Alignment} row */
  const gapCell = (row) =>
    el(
      "span",
      {},
      meetsLimit(job, row) && el("span", { class: "tag caution" }, "at limit"),
      ` ${number(row.gap_length)}`,
    );
  /** @type {(Column<Alignment> | false)[]} */
  const names = [
    { title: "Query", value: (row) => row.query, cell: (row) => el("strong", {}, row.query), style: "bare name" },
    { title: "Target", value: (row) => row.target, style: "bare name" },
    shared.score && { ...shared.score, isOn: undefined },
    shared.identity && percentage("Identity", wholeIdentity, { isOn: true }),
  ];
  if (rows[0].gap_length === undefined)
    return [...names, shared.columns, shared.mismatches, shared.gaps, shared.strand, shared.inQuery, shared.inTarget];
  return [
    ...names,
    numeric("Mismatches", (row) => row.mismatches),
    numeric("Gap length", (row) => row.gap_length, { cell: gapCell }),
    { title: "Gap in", value: gapSide, cell: (row) => gapSide(row) ?? "–" },
    numeric("After letter", (row) => row.gap_position),
  ];
}

/** @type {Presenter<Alignment, Alignment>} */
export const PAIRS = {
  digest: (row) => row,
  show(outcome) {
    const { digests: rows } = outcome;
    const headline = rows.length > 0 ? counted(rows.length, "alignment") : "No alignments";
    if (rows.length < 2) return { headline, parts: rows.map((row) => pairDetail(outcome, row)) };
    const detail = el("div");
    const table = new Table("pairs", pairColumns(outcome), rows, {
      searchText: (row) => `${row.query} ${row.target}`,
      onSelect: (row) => fill(detail, row && pairDetail(outcome, row)),
      onOpen: () => detail.scrollIntoView({ block: "nearest" }),
    });
    table.turnTo(0);
    const columns = rows[0].cigar !== undefined && outcome.job.kind === "align" && table.columnMenu();
    return { headline, parts: [section("Pairs", tools(table.filter, columns), table.element), detail] };
  },
};
