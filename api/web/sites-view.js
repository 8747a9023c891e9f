// What the results of Match and PCR share: a table of patterns or primer pairs, with maps of one target.
import { MOST_RINGS, circularMap } from "./circular-map.js";
import { el, fill } from "./dom.js";
import { capitalised, counted, number, total } from "./format.js";
import { track } from "./linear-map.js";
import { Table, numeric } from "./table.js";
import { legend, notice, ruler, section, switcher, tools } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Column } from "./table.js" */
/** @import { Job, Locus } from "./types.js" */

/**
 * A pattern or a primer pair.
 * @template {Locus} L
 * @typedef {object} Group
 * @property {string} name
 * @property {number} count
 * @property {boolean} truncated The job listed fewer than it counted.
 * @property {L[]} loci Those that the page has read.
 */

/**
 * @template {Locus} L
 * @typedef {object} SiteKind
 * @property {[string, string]} group What one is called, and many.
 * @property {[string, string]} locus Likewise.
 * @property {(Column<Group<L>> | false)[]} columns After the name and the count.
 * @property {(group: Group<L>) => Child} detail
 * @property {(groups: Group<L>[]) => Child} [picture] Of those on the table's page.
 * @property {boolean} hasStrands
 */

/** @typedef {{name: string, index: number, length: number, count: number, wraps: boolean}} MappedTarget */

/** Of one group, that the page reads. */
export const MOST_LOCI = 250_000;
const MOST_OFFERED_TARGETS = 500;

/**
 * Those with the most first.
 * @param {Group<Locus>[]} groups
 */
function mappedTargets(groups) {
  /** @type {Map<number, MappedTarget>} */
  const targets = new Map();
  for (const { loci } of groups) {
    for (const { target: name, target_index: index, target_length: length, start, end } of loci) {
      const target = targets.get(index) ?? { name, index, length, count: 0, wraps: false };
      target.count++;
      target.wraps ||= end < start;
      targets.set(index, target);
    }
  }
  return [...targets.values()].sort((a, b) => b.count - a.count);
}

/**
 * Of a file with circles and lines, a job does not say which is which.
 * @param {Job} job
 * @returns {"all" | "some" | "none"}
 */
function circlesOf({ request }) {
  const { sequences, circular_sequences: circles } = request?.inputs.target ?? {};
  if (request?.settings.circular !== undefined) return request.settings.circular ? "all" : "none";
  return !circles ? "none" : circles === sequences ? "all" : "some";
}

/**
 * The columns of a table of loci.
 * @template {Locus} L
 * @param {boolean} hasStrands
 * @returns {(Column<L> | false)[]}
 */
export function locusColumns(hasStrands) {
  /** @param {L} locus */
  const endCell = ({ start, end }) =>
    el("span", {}, end < start && el("span", { class: "tag" }, "past the origin"), ` ${number(end)}`);
  return [
    { title: "Target", value: (locus) => locus.target, style: "bare name" },
    numeric("Start", (locus) => locus.start),
    numeric("End", (locus) => locus.end, { cell: endCell }),
    hasStrands && { title: "Strand", value: (locus) => locus.strand.replace("-", "−"), style: "number" },
  ];
}

/**
 * Says so if the page has fewer of a group's loci than were counted.
 * @param {Group<Locus>} group
 */
export function partialNotice({ count, loci, truncated }) {
  if (loci.length === count) return null;
  const which =
    loci.length > 0 ? `These are the first ${number(loci.length)} of ${number(count)}.` : "None are listed.";
  return notice(
    "warning",
    `${which} ${truncated ? "To list all, edit the job and run it again." : "The downloads have all."}`,
  );
}

/**
 * @template {Locus} L
 * @param {Job} job
 * @param {Group<L>[]} groups
 * @param {SiteKind<L>} kind
 * @returns {import("./types.js").Presentation}
 */
export function showSites(job, groups, kind) {
  const targets = mappedTargets(groups);
  const circles = circlesOf(job);
  const picker = el(
    "select",
    { class: "small", "aria-label": "Target on the map", change: () => redraw() },
    ...targets.slice(0, MOST_OFFERED_TARGETS).map(({ name, count }) => el("option", {}, `${name} (${number(count)})`)),
  );
  const mapped = () => targets[Math.max(0, picker.selectedIndex)];
  const here = (/** @type {Group<L>} */ group) => group.loci.filter((locus) => locus.target_index === mapped().index);
  const [title, scale, pictures, detail] = [el("span"), el("div"), el("div", { class: "pictures" }), el("div")];
  let isRound = circles === "all" || Boolean(targets[0]?.wraps);
  /** @param {Group<L>} group */
  const trackCell = (group) => {
    const loci = here(group);
    return track(loci, mapped().length, `${counted(loci.length, ...kind.locus)} of ${group.name} in ${mapped().name}`);
  };
  /** @type {Table<Group<L>>} */
  const table = new Table(
    kind.group[1],
    [
      {
        title: capitalised(kind.group[0]),
        value: ({ name }) => name,
        cell: ({ name }) => el("strong", {}, name),
        style: "bare name",
      },
      numeric(capitalised(kind.locus[1]), ({ count }) => count, { isBestHigh: true }),
      ...kind.columns,
      targets.length > 0 && { title: "Map", head: scale, cell: trackCell, style: "bare map" },
    ],
    groups,
    {
      searchText: ({ name }) => name,
      onSelect: (group) => fill(detail, group && group.count > 0 && kind.detail(group)),
      onOpen: () => detail.scrollIntoView({ block: "nearest" }),
      onPage() {
        const page = table.page().slice(0, MOST_RINGS);
        if (targets.length === 0 || page.length === 0) return fill(pictures);
        const rings = page
          .map((group) => ({ name: group.name, loci: here(group) }))
          .filter(({ loci }) => loci.length > 0);
        fill(pictures, isRound && circularMap(mapped(), rings), kind.picture?.(page));
      },
    },
  );

  function redraw() {
    fill(title, targets.length > 0 ? `Along ${mapped().name}` : capitalised(kind.group[1]));
    fill(scale, targets.length > 0 && ruler(mapped().length));
    table.draw(table.first);
  }

  redraw();
  table.select(groups.find(({ count }) => count > 0) ?? groups[0]);
  const shapes = switcher(
    "Map",
    ["Linear", "Circular"],
    Number(isRound),
    (index) => ((isRound = index === 1), redraw()),
  );
  const strands = legend([
    ["forward", "Forward"],
    ["reverse", "Reverse"],
  ]);
  const isMapped = targets.length > 0;
  const isPartial = groups.some(({ loci, count }) => loci.length < count);
  const count = total(groups, (group) => group.count);
  const spread = `The map shows one of ${counted(targets.length, "target")} with ${kind.locus[1]}; the counts are of all.`;
  return {
    headline: `${count ? counted(count, ...kind.locus) : `No ${kind.locus[1]}`} of ${counted(groups.length, ...kind.group)}`,
    shortfall: groups.some(({ truncated }) => truncated)
      ? `This job counted more ${kind.locus[1]} than it listed. The downloads hold only those listed.`
      : undefined,
    parts: [
      section(
        title,
        tools(targets.length > 1 && picker, isMapped && circles !== "none" && shapes, table.filter),
        isMapped && isPartial && notice("warning", `The maps lack some ${kind.locus[1]}; the counts are whole.`),
        pictures,
        table.element,
        el(
          "div",
          { class: "spread caption" },
          isMapped && kind.hasStrands && strands,
          targets.length > 1 && el("p", { class: "hint" }, spread),
        ),
      ),
      detail,
    ],
  };
}
