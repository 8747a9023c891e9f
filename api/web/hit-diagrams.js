// Where hits lie: by target along the query, as genes along a contig, and as copies along one target.
// The tables hold the same positions, so to a screen reader each of these is one picture.
import { el, styled } from "./dom.js";
import { counted, dotted, percent, range, significant } from "./format.js";
import { CHANCE_EVALUE, identity, isChance, orientation, rangesOf } from "./hits.js";
import { overlap, placement } from "./ranges.js";
import { legend, ruler } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Target } from "./hits.js" */
/** @import { Alignment, Side } from "./types.js" */
/** @typedef {(hit: Alignment) => void} Open */

/** Bars that fall on the same thousandths of a lane are drawn once. */
const LANE_BINS = 1000;
const MOST_GENES = 1000;
/** The least identity of each shade, its class, and its meaning. */
const SHADES = /** @type {const} */ ([
  [0.9, "shade-4", "≥ 90% identical"],
  [0.6, "shade-3", "≥ 60%"],
  [0.4, "shade-2", "≥ 40%"],
  [0, "shade-1", "< 40%"],
]);

/** @param {Alignment[]} hits */
export function shadeLegend(hits) {
  const chance = hits.some(isChance) && ["by-chance", `Chance: E-value above ${CHANCE_EVALUE}`];
  return legend([...SHADES.map(([, name, meaning]) => [name, meaning]), chance]);
}

/**
 * @param {Alignment} hit
 * @param {Side} side
 * @param {Open} open
 */
function bars(hit, side, open) {
  const shade = isChance(hit) ? "by-chance" : SHADES.find(([least]) => (identity(hit) ?? 0) >= least)?.[1];
  const title = dotted(
    `${hit.target} ${hit.description ?? ""}`.trim(),
    `${range(hit[`${side}_start`], hit[`${side}_end`])} (${orientation(hit)})`,
    `${percent(identity(hit))} identical`,
    typeof hit.evalue === "number" && `E-value ${significant(hit.evalue)}`,
  );
  return rangesOf(hit, side).map((piece) =>
    styled(
      el("div", {
        class: `bar ${shade} ${hit.strand === "-" ? "leftward" : "rightward"}`,
        title,
        click: () => open(hit),
      }),
      placement(piece, hit[`${side}_length`] ?? 1),
    ),
  );
}

/**
 * The better hit lies on top.
 * @param {Alignment[]} hits Best first.
 * @param {Side} side
 * @param {Open} open
 */
function laneOfBars(hits, side, open) {
  const bin = (/** @type {number} */ position) => Math.round((position / (hits[0][`${side}_length`] ?? 1)) * LANE_BINS);
  const distinct = new Map(hits.toReversed().map((hit) => [String(rangesOf(hit, side).flat().map(bin)), hit]));
  const drawn = new Set(distinct.values());
  const best = hits.filter((hit) => drawn.has(hit)).slice(0, 2 * LANE_BINS);
  return el("div", { class: "lane" }, ...best.reverse().flatMap((hit) => bars(hit, side, open)));
}

/**
 * @param {string} style
 * @param {string} label
 * @param {number} length
 * @param {[Child, HTMLElement][]} rows Each a name and a lane.
 */
function diagram(style, label, length, rows) {
  return el(
    "div",
    { class: `diagram ${style}`, role: "img", "aria-label": label },
    ...[el("span"), ruler(length)],
    ...rows.flatMap(([name, lane]) => [name instanceof Node ? name : el("span", { class: "lane-name" }, name), lane]),
  );
}

/**
 * A row for each target, whose hits a thin line joins.
 * @param {Target[]} targets
 * @param {Target | null} selected
 * @param {Open} open
 */
export function targetRows(targets, selected, open) {
  const length = targets[0].best.query_length ?? 1;
  /** @type {(target: Target) => [Child, HTMLElement]} */
  const row = (target) => {
    const lane = laneOfBars(target.hits, "query", open);
    const ranges = target.hits.flatMap((hit) => rangesOf(hit, "query"));
    const [start, end] = ranges.reduce((all, one) => [Math.min(all[0], one[0]), Math.max(all[1], one[1])], [length, 1]);
    const name = el("span", { class: "lane-name", click: () => open(target.best) }, target.best.target);
    if (ranges.length > 1) lane.prepend(styled(el("div", { class: "joint" }), placement([start, end], length)));
    for (const part of [name, lane]) part.classList.toggle("selected", target === selected);
    return [name, lane];
  };
  return diagram(
    "by-target",
    `The hits of ${counted(targets.length, "target")} along the query`,
    length,
    targets.map(row),
  );
}

/**
 * The best hit of each region of the query, in a lane for each frame.
 * @param {Target[]} targets
 * @param {Target | null} selected Its hits are drawn in any case.
 * @param {Open} open
 */
export function geneMap(targets, selected, open) {
  const length = targets[0].best.query_length ?? 1;
  const hits = targets.flatMap((target) => target.hits).sort((a, b) => (b.bits ?? b.score) - (a.bits ?? a.score));
  /** @type {{hit: Alignment, place: import("./ranges.js").Range}[]} */
  const genes = [];
  for (const hit of hits) {
    const [place] = rangesOf(hit, "query");
    if (!place) continue;
    const isNew = () => genes.every((gene) => 2 * overlap(gene.place, place) <= place[1] - place[0]);
    if (genes.length < MOST_GENES && (isNew() || hit.target_index === selected?.best.target_index))
      genes.push({ hit, place });
  }
  /** @param {{hit: Alignment}} gene */
  const arrow = ({ hit }) => {
    const [bar] = bars({ ...hit, strand: (hit.query_frame ?? 0) < 0 ? "-" : "+" }, "query", () => open(hit));
    const name = el("span", { class: "gene-name" }, hit.target.split("|").at(-1));
    const gene = styled(el("div", { class: "gene" }, name, bar), { left: bar.style.left, width: bar.style.width });
    gene.classList.toggle("selected", hit.target_index === selected?.best.target_index);
    return (styled(bar, { left: 0, width: "100%" }), gene);
  };
  /** @type {(frame: number) => [Child, HTMLElement]} */
  const row = (frame) => [
    `Frame ${orientation({ ...hits[0], query_frame: frame, target_frame: null })}`,
    el("div", { class: "lane" }, ...genes.filter(({ hit }) => hit.query_frame === frame).map(arrow)),
  ];
  return el(
    "div",
    {},
    diagram("genes", `${counted(genes.length, "gene")} along the query`, length, [1, 2, 3, -1, -2, -3].map(row)),
    el(
      "p",
      { class: "hint" },
      `The best hit of each region${genes.length < MOST_GENES ? "" : `, up to ${counted(MOST_GENES, "region")}`}.`,
    ),
  );
}

/**
 * One target's hits, in a lane for each strand that has any.
 * @param {Alignment[]} hits
 * @param {Open} open
 */
export function alongTarget(hits, open) {
  const isReverse = (/** @type {Alignment} */ hit) =>
    hit.target_frame ? hit.target_frame < 0 : !hit.query_frame && hit.strand === "-";
  const strands = [hits.filter((hit) => !isReverse(hit)), hits.filter(isReverse)];
  /** @type {[Child, HTMLElement][]} */
  const rows = strands.flatMap((own, index) => {
    const name = strands[1].length === 0 ? "In the target" : ["Forward", "Reverse"][index];
    return own.length > 0 ? [[name, laneOfBars(own, "target", open)]] : [];
  });
  return diagram("copies", `${counted(hits.length, "hit")} along ${hits[0].target}`, hits[0].target_length ?? 1, rows);
}
