// The stored jobs, kept up to date while the view is open.
import { call, jobPath, pause, problemOf, sentence } from "./api.js";
import { button, el, fill } from "./dom.js";
import { duration, moment } from "./format.js";
import { cancelJob, isUnfinished, showJob, toastFailure } from "./job.js";
import { jobLink, kindTitle } from "./kinds.js";
import { ask, emptyState, notice } from "./widgets.js";

/** @import { Job, View } from "./types.js" */

const BUSY_REFRESH_SECONDS = 1;
const IDLE_REFRESH_SECONDS = 5;
const HEADS = [
  ["Job", "grow"],
  ["State", ""],
  ["Submitted", "minor"],
  ["Took", "number minor"],
  ["", ""],
];

/**
 * @param {Job} job
 * @param {() => void} refresh
 */
function jobRow(job, refresh) {
  const remove = async () => {
    if (await ask("Delete this job?", "Delete", el("p", {}, "Its result goes too, and links to it stop working.")))
      await call(jobPath(job.id), { method: "DELETE" }).then(refresh, toastFailure);
  };
  const [label, act] = isUnfinished(job) ? ["Cancel", () => cancelJob(job.id).then(refresh)] : ["Delete", remove];
  const seconds = job.started && job.finished && (Date.parse(job.finished) - Date.parse(job.started)) / 1000;
  return el(
    "tr",
    { "data-job": `${job.id} ${job.state}` },
    el("td", { class: "grow" }, el("a", { href: jobLink(job) }, kindTitle(job.kind)), " ", el("code", {}, job.id)),
    el(
      "td",
      {},
      el("span", { class: `state ${job.state}`, title: job.error?.detail }, job.state),
      job.state === "running" && el("progress", { max: 1, "aria-label": "Progress" }),
    ),
    el("td", { class: "minor" }, moment(job.created)),
    el("td", { class: "number minor" }, typeof seconds === "number" ? duration(seconds) : "–"),
    el("td", { class: "number" }, button(label, act, { class: "small", "aria-label": `${label} job ${job.id}` })),
  );
}

/**
 * Rows that have not changed stay in place, so that a refresh takes neither the focus nor a click.
 * @param {HTMLElement} body
 * @param {Job[]} jobs
 * @param {() => void} refresh
 */
function updateRows(body, jobs, refresh) {
  const present = new Map([...body.children].map((row) => [row.getAttribute("data-job"), row]));
  const rows = jobs.map((job) => present.get(`${job.id} ${job.state}`) ?? jobRow(job, refresh));
  for (const row of present.values()) if (!rows.includes(row)) row.remove();
  rows.forEach((row, index) => {
    if (body.children[index] !== row) body.insertBefore(row, body.children[index] ?? null);
    row.querySelector("progress")?.setAttribute("value", String(jobs[index].progress));
  });
}

/**
 * @param {HTMLElement} panel
 * @param {AbortSignal} signal
 */
async function showList(panel, signal) {
  /** The cursors of the pages after the first, up to the one shown. @type {string[]} */
  const trail = [];
  let next = "";
  const body = el("tbody");
  const complaint = el("div");
  const table = el(
    "table",
    { "aria-label": "jobs", hidden: true },
    el("thead", {}, el("tr", {}, ...HEADS.map(([title, style]) => el("th", { scope: "col", class: style }, title)))),
    body,
  );
  const none = el(
    "div",
    { hidden: true },
    emptyState(
      "No jobs yet",
      el("p", {}, "Run a ", el("a", { href: "#/search" }, "search"), " and it will be listed here."),
    ),
  );
  const newer = button("Newer", () => (trail.pop(), refresh()), { class: "small", hidden: true });
  const older = button("Older", () => (trail.push(next), refresh()), { class: "small", hidden: true });

  /** Resolves to the seconds until the next refresh. */
  async function refresh() {
    const cursor = trail.at(-1);
    try {
      /** @type {{jobs: Job[], next: string | null}} */
      const page = await call(`v1/jobs${cursor ? `?cursor=${encodeURIComponent(cursor)}` : ""}`, { signal });
      if (cursor !== trail.at(-1)) return BUSY_REFRESH_SECONDS;
      next = page.next ?? "";
      updateRows(body, page.jobs, refresh);
      fill(complaint);
      table.hidden = page.jobs.length === 0;
      none.hidden = !table.hidden || trail.length > 0;
      newer.hidden = trail.length === 0;
      older.hidden = !next;
      return page.jobs.some(isUnfinished) ? BUSY_REFRESH_SECONDS : IDLE_REFRESH_SECONDS;
    } catch (error) {
      const problem = problemOf(error);
      fill(complaint, problem && notice("error", sentence(problem)));
      return problem?.status === 401 ? Infinity : IDLE_REFRESH_SECONDS;
    }
  }

  fill(
    panel,
    el("h1", {}, "Jobs"),
    el("p", { class: "lede" }, "A job goes on when you close the page, and its link brings you back to it."),
    complaint,
    none,
    el("div", { class: "scroller" }, table),
    el("div", { class: "table-foot" }, el("div", { class: "pager" }, newer, older)),
  );
  for (let seconds = await refresh(); seconds < Infinity; seconds = await refresh()) await pause(seconds, signal);
}

/** @returns {View} */
export function jobsView() {
  const element = el("section", { class: "card single" });
  return {
    element,
    show: (jobId, signal) =>
      void (jobId ? showJob(element, jobId, signal) : showList(element, signal).catch(toastFailure)),
  };
}
