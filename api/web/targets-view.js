// One query's hits: a diagram, the table of targets, and the chosen target's alignments or a multiple alignment.
import { showAlignment } from "./alignment-view.js";
import { el, fill } from "./dom.js";
import { counted, dotted, number } from "./format.js";
import { alignmentColumns, percentage } from "./hit-columns.js";
import { alongTarget, geneMap, shadeLegend, targetRows } from "./hit-diagrams.js";
import { byTarget, coverage, isChance } from "./hits.js";
import { multipleAlignment } from "./multiple-alignment.js";
import { PickedHits } from "./picked-hits.js";
import { Table, numeric } from "./table.js";
import { pager, section, subject, switcher, tools } from "./widgets.js";

/** @import { Target } from "./hits.js" */
/** @import { Alignment, Outcome } from "./types.js" */

const ALIGNMENTS_A_PAGE = 10;
const [LEAST_DIAGRAM_ROWS, MOST_DIAGRAM_ROWS] = [30, 50];

/** It holds for the next query too. */
let showsMultiple = false;

/** @param {Target[]} targets */
function targetColumns(targets) {
  const shared = alignmentColumns(targets, ({ best }) => best);
  const hasPositions = targets[0].best.cigar !== undefined;
  /** @typedef {(target: Target) => number | null | undefined} Measure */
  /** @type {(title: string, value: Measure, isOn: boolean) => import("./table.js").Column<Target>} */
  const count = (title, value, isOn) => numeric(title, value, { isBestHigh: true, isOn });
  /** @type {(import("./table.js").Column<Target> | false)[]} */
  const columns = [
    {
      title: "Target",
      value: ({ best }) => best.target,
      cell: ({ best }) => subject(best.target, best.description),
      style: "bare grow",
    },
    Boolean(targets[0].best.dataset) && { title: "Dataset", value: ({ best }) => best.dataset, isOn: true },
    targets.some(({ hits }) => hits.length > 1) && count("Hits", ({ hits }) => hits.length, true),
    targets.some(({ best }) => (best.round ?? 1) > 1) && count("Round", ({ best }) => best.round, true),
    ...[shared.score, shared.bits, shared.evalue, shared.identity],
    hasPositions && percentage("Query cover", ({ hits }) => coverage(hits, "query"), { isOn: true }),
    hasPositions && percentage("Target cover", ({ hits }) => coverage(hits, "target"), { isOn: false }),
    ...[shared.columns, shared.mismatches, shared.gaps, shared.strand, shared.inQuery, shared.inTarget],
    shared.targetLength,
  ];
  return columns;
}

/**
 * All the alignments with one target.
 * @param {Outcome<unknown>} outcome
 * @param {Target} target
 */
function targetDetail(outcome, { best, hits }) {
  const list = el("div");
  const pages = pager("alignments", turnTo);

  /** @param {number} index */
  function turnTo(index) {
    const first = index - (index % ALIGNMENTS_A_PAGE);
    const title = (/** @type {number} */ offset) =>
      hits.length > 1 && el("h4", {}, `Hit ${number(first + offset + 1)} of ${number(hits.length)}`);
    const page = hits.slice(first, first + ALIGNMENTS_A_PAGE);
    fill(list, ...page.map((hit, offset) => el("div", { class: "hit" }, title(offset), showAlignment(outcome, hit))));
    pages.update(first, ALIGNMENTS_A_PAGE, hits.length);
  }

  /** @param {Alignment} hit */
  function reveal(hit) {
    turnTo(hits.indexOf(hit));
    list.children[hits.indexOf(hit) % ALIGNMENTS_A_PAGE].scrollIntoView({ block: "nearest" });
  }

  turnTo(0);
  const facts = dotted(best.description, best.dataset, best.target_length && counted(best.target_length, "letter"));
  const element = el(
    "div",
    {},
    el("p", { class: "description" }, facts),
    best.cigar !== undefined && alongTarget(hits, reveal),
    el("div", { class: "table-foot" }, pages.element),
    list,
  );
  return { element, reveal };
}

/**
 * @param {Outcome<unknown>} outcome
 * @param {Alignment[]} hits Best first.
 */
export function showTargets(outcome, hits) {
  const targets = byTarget(hits);
  const hasPositions = hits[0].cigar !== undefined;
  const hasLetters = hits[0].midline !== undefined;
  let showsGenes = Boolean(hits[0].query_frame);
  /** @type {(hit: Alignment) => void} */
  let reveal = () => {};
  const [diagram, detail, detailTitle] = [el("div"), el("div"), el("span")];
  const picks = new PickedHits(
    outcome.job,
    targets,
    () => table.shown,
    () => showsMultiple && drawDetail(),
  );
  /** @type {Table<Target>} */
  const table = new Table("targets", [picks.column(), ...targetColumns(targets)], targets, {
    searchText: ({ best }) => `${best.target} ${best.description} ${best.dataset ?? ""}`,
    rowClass: ({ best }) => isChance(best) && "chance",
    onSelect: () => (drawDiagram(), drawDetail()),
    onPage: () => (picks.refresh(), drawDiagram(), showsMultiple && drawDetail()),
    onOpen: () => detailPart.scrollIntoView({ block: "nearest" }),
  });

  /** @param {Alignment} hit */
  function open(hit) {
    table.select(/** @type {Target} */ (targets.find(({ best }) => best.target_index === hit.target_index)));
    reveal(hit);
  }

  /** The diagrams show what the table lists, so a filter or an order holds for all. */
  function nearPage() {
    const rows = Math.min(MOST_DIAGRAM_ROWS, Math.max(LEAST_DIAGRAM_ROWS, table.pageSize));
    const first = table.first - (table.first % rows);
    return { first, shown: table.shown.slice(first, first + rows) };
  }

  function drawDiagram() {
    diagramPart.hidden = !hasPositions || table.shown.length === 0;
    if (diagramPart.hidden) return fill(diagram);
    if (showsGenes) return fill(diagram, geneMap(table.shown, table.selected, open));
    const { first, shown } = nearPage();
    const which = `Targets ${number(first + 1)}–${number(first + shown.length)} of ${number(table.shown.length)}, as in the table.`;
    fill(
      diagram,
      targetRows(shown, table.selected, open),
      shown.length < table.shown.length && el("p", { class: "hint" }, which),
    );
  }

  function drawDetail() {
    const { selected } = table;
    detailPart.hidden = !selected;
    reveal = () => {};
    if (!selected) return (fill(detail), fill(detailTitle));
    if (showsMultiple && hasLetters) {
      const arePicked = picks.picked.size > 0;
      fill(detailTitle, `${selected.best.query} with the ${arePicked ? "picked" : "listed"} targets`);
      return fill(
        detail,
        multipleAlignment(arePicked ? picks.inOrder() : table.shown, selected.best, outcome.envelope),
      );
    }
    const view = targetDetail(outcome, selected);
    reveal = view.reveal;
    fill(detailTitle, `${selected.best.query} against ${selected.best.target}`);
    fill(detail, view.element);
  }

  const diagramChoice = switcher(
    "Diagram",
    ["Genes", "By target"],
    0,
    (index) => ((showsGenes = index === 0), drawDiagram()),
  );
  const diagramPart = section("Along the query", tools(shadeLegend(hits), showsGenes && diagramChoice), diagram);
  const detailChoice = switcher("Alignments", ["Pairwise", "Multiple alignment"], Number(showsMultiple), (index) => {
    showsMultiple = index === 1;
    drawDetail();
  });
  const detailPart = section(detailTitle, hasLetters && detailChoice, detail);
  table.turnTo(0);
  return [
    diagramPart,
    section("Targets", tools(table.filter, table.columnMenu(), picks.menu), table.element),
    detailPart,
  ];
}
