// The columns that tables of alignments share.
import { el } from "./dom.js";
import { percent, range, significant } from "./format.js";
import { identity, isChance, isTranslated, orientation } from "./hits.js";
import { numeric } from "./table.js";

/** @import { Column } from "./table.js" */
/** @import { Alignment, Side } from "./types.js" */

/** @param {Alignment} hit */
export function evalueCell(hit) {
  const tag = isChance(hit) && el("span", { class: "tag", title: "Chance alone gives hits as good as this" }, "chance");
  return el("span", {}, tag, tag && " ", significant(hit.evalue));
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null | undefined} fraction
 * @param {Partial<Column<Row>>} more
 */
export function percentage(title, fraction, more = {}) {
  return numeric(title, fraction, { cell: (row) => percent(fraction(row)), isBestHigh: true, ...more });
}

/**
 * Each is false where it would say nothing of these rows.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => Alignment} pick The alignment that speaks for a row.
 * @returns {Record<string, Column<Row> | false>}
 */
export function alignmentColumns(rows, pick) {
  const all = rows.map(pick);
  const hasPositions = all[0].cigar !== undefined;
  const hasEvalues = all.some((row) => typeof row.evalue === "number");
  /** @type {(title: string, side: Side) => Column<Row> | false} */
  const positions = (title, side) =>
    hasPositions &&
    numeric(title, (row) => pick(row)[`${side}_start`], {
      cell: (row) => range(pick(row)[`${side}_start`], pick(row)[`${side}_end`]),
      isOn: true,
    });
  return {
    score: numeric("Score", (row) => pick(row).score, { isBestHigh: true, isOn: !hasEvalues }),
    bits:
      hasEvalues &&
      numeric("Bits", (row) => pick(row).bits, {
        cell: (row) => pick(row).bits?.toFixed(1),
        isBestHigh: true,
        isOn: true,
      }),
    evalue: hasEvalues && numeric("E-value", (row) => pick(row).evalue, { cell: (row) => evalueCell(pick(row)) }),
    identity: hasPositions && percentage("Identity", (row) => identity(pick(row)), { isOn: true }),
    columns: hasPositions && numeric("Columns", (row) => pick(row).length, { isBestHigh: true, isOn: false }),
    mismatches: hasPositions && numeric("Mismatches", (row) => pick(row).mismatches, { isOn: false }),
    gaps: hasPositions && numeric("Gap letters", (row) => pick(row).gaps, { isOn: false }),
    strand: all.some((row) => row.strand === "-" || isTranslated(row)) && {
      title: isTranslated(all[0]) ? "Frame" : "Strand",
      value: (row) => orientation(pick(row)),
      style: "number",
      isOn: true,
    },
    inQuery: positions("In query", "query"),
    inTarget: positions("In target", "target"),
    targetLength: hasPositions && numeric("Target length", (row) => pick(row).target_length, { isOn: false }),
  };
}
