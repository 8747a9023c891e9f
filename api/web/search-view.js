// A search's result: the queries with their best hits, and below them the one that is chosen.
import { cutNotice } from "./cut-list.js";
import { button, el, fill } from "./dom.js";
import { counted, dotted, number, total } from "./format.js";
import { evalueCell, percentage } from "./hit-columns.js";
import { byTarget, coverage, identity, isChance } from "./hits.js";
import { Table, numeric } from "./table.js";
import { showTargets } from "./targets-view.js";
import { emptyState, section, subject, tools } from "./widgets.js";

/** @import { Alignment, Outcome, Presenter, QueryHits } from "./types.js" */

/**
 * What the list of queries needs. The hits stay as bytes until their query is chosen.
 * @typedef {object} QuerySummary
 * @property {string} id
 * @property {Alignment} [best]
 * @property {Alignment} [last]
 * @property {number | null} cover Of the query, by the best target.
 * @property {number} hits
 * @property {number} chanceHits
 * @property {number} targets
 * @property {boolean} isCut Or may be.
 * @property {boolean} isSurelyCut
 * @property {() => QueryHits} load
 */

/** @type {Presenter<QueryHits, QuerySummary>["digest"]} */
function digest({ query, hits, truncated }, load) {
  const targets = byTarget(hits);
  return {
    ...{ id: query, best: hits[0], last: hits.at(-1), cover: targets[0] ? coverage(targets[0].hits, "query") : null },
    ...{ hits: hits.length, chanceHits: hits.filter(isChance).length, targets: targets.length },
    ...{ isCut: truncated !== false && truncated !== undefined, isSurelyCut: truncated === true, load },
  };
}

/** @param {QueryHits} query */
function describeRounds({ rounds, converged }) {
  if (!rounds || (rounds === 1 && !converged)) return "";
  return converged ? `converged in round ${rounds}` : `${counted(rounds, "round")}, not yet converged`;
}

/**
 * @param {Outcome<QuerySummary>} outcome
 * @param {QuerySummary} summary
 * @param {HTMLElement} heading
 * @param {HTMLElement} body
 */
function showQuery(outcome, summary, heading, body) {
  const query = summary.load();
  const facts = dotted(
    summary.best?.query_length && counted(summary.best.query_length, "letter"),
    summary.hits > 0 && `${counted(summary.hits, "hit")} in ${counted(summary.targets, "target")}`,
    summary.chanceHits > 0 && `${number(summary.chanceHits)} no better than chance`,
    describeRounds(query),
  );
  const advice = el("p", {}, "No target scores well enough. A larger E-value shows weaker hits.");
  fill(heading, el("h2", {}, summary.id), el("p", { class: "hint" }, facts));
  fill(
    body,
    cutNotice(outcome, summary),
    ...(summary.hits > 0 ? showTargets(outcome, query.hits) : [emptyState("No hits for this query", advice)]),
  );
}

/**
 * @param {QuerySummary[]} queries
 * @param {import("./table.js").Behaviour<QuerySummary>} behaviour
 */
function queryTable(queries, behaviour) {
  const bests = queries.flatMap(({ best }) => best ?? []);
  const hasPositions = bests[0]?.cigar !== undefined;
  /** @param {QuerySummary} query */
  const targets = ({ targets, isCut }) =>
    el("span", {}, isCut && el("span", { class: "tag caution" }, "cut"), isCut && " ", number(targets));
  return new Table(
    "queries",
    [
      { title: "Query", value: ({ id }) => id, cell: ({ id }) => el("strong", {}, id), style: "bare name" },
      {
        title: "Best hit",
        value: ({ best }) => best?.target,
        cell: ({ best }) => (best ? subject(best.target, best.description) : el("span", { class: "soft" }, "No hits")),
        style: "grow",
      },
      bests.some(({ evalue }) => typeof evalue === "number")
        ? numeric("E-value", ({ best }) => best?.evalue, { cell: ({ best }) => (best ? evalueCell(best) : "–") })
        : numeric("Score", ({ best }) => best?.score, { isBestHigh: true }),
      hasPositions && percentage("Identity", ({ best }) => best && identity(best)),
      hasPositions && percentage("Query cover", ({ cover }) => cover),
      numeric("Targets", (query) => query.targets, { cell: targets, isBestHigh: true }),
    ],
    queries,
    {
      searchText: ({ id, best }) => `${id} ${best ? `${best.target} ${best.description}` : "No hits"}`,
      rowClass: ({ best }) => Boolean(best && isChance(best)) && "chance",
      ...behaviour,
    },
  );
}

/** @param {Outcome<QuerySummary>} outcome */
function showQueries(outcome) {
  const { digests: queries } = outcome;
  const [heading, body] = [el("div"), el("div")];
  const head = el("div", { class: "part-head" }, heading);
  const chosen = el("section", { class: "part query", "aria-label": "Chosen query" }, head, body);
  if (queries.length === 1) return (showQuery(outcome, queries[0], heading, body), [chosen]);
  const table = queryTable(queries, {
    onSelect(query) {
      chosen.hidden = !query;
      if (query) showQuery(outcome, query, heading, body);
      else for (const part of [heading, body]) fill(part);
    },
    onOpen: () => chosen.scrollIntoView(),
  });
  const step = (/** @type {string} */ label, /** @type {number} */ by) =>
    button(label, () => table.step(by), { class: "small" });
  head.append(tools(step("Previous query", -1), step("Next query", 1)));
  table.turnTo(0);
  const without = queries.filter(({ hits }) => hits === 0).length;
  const cut = queries.filter(({ isCut }) => isCut).length;
  const facts = dotted(without > 0 && `${number(without)} without hits`, cut > 0 && `${number(cut)} with a cut list`);
  return [section("Queries", tools(el("span", { class: "hint" }, facts), table.filter), table.element), chosen];
}

/** @type {Presenter<QueryHits, QuerySummary>} */
export const HITS = {
  digest,
  mostBytes: 1_500_000_000,
  show(outcome) {
    const { digests: queries } = outcome;
    const hits = total(queries, (query) => query.hits);
    const cut = queries.some(({ isCut }) => isCut);
    return {
      headline:
        (hits ? counted(hits, "hit") : "No hits") +
        (queries.length > 1 ? ` for ${number(queries.length)} queries` : ""),
      parts: showQueries(outcome),
      shortfall: cut ? "These hold the listed hits. For more, use “Get the rest” first." : undefined,
    };
  },
};
