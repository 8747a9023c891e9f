// The stored jobs, kept up to date while the view is open.
import { call, pause, problemOf } from "./api.js";
import { onMended } from "./connection.js";
import { button, el, fill } from "./dom.js";
import { duration, moment } from "./format.js";
import { cancelJob, deleteJob, isUnfinished, toastFailure } from "./job-actions.js";
import { describeJob, describeSettings } from "./job-summary.js";
import { findKind, jobLink, kindTitle } from "./kinds.js";
import { emptyState, notice } from "./widgets.js";
import { inPlainWords } from "./words.js";

/** @import { Job, View } from "./types.js" */

const BUSY_REFRESH_SECONDS = 1;
const IDLE_REFRESH_SECONDS = 5;
const JOBS_A_PAGE = 50;

/**
 * @param {Job} job
 * @param {() => void} refresh
 */
function jobRow(job, refresh) {
  const [label, act] = isUnfinished(job) ? ["Cancel", cancelJob] : ["Delete", deleteJob];
  const seconds = job.started && job.finished && (Date.parse(job.finished) - Date.parse(job.started)) / 1000;
  const what = describeJob(job);
  const failure = job.state === "failed" && job.error && inPlainWords(job.error.detail, findKind(job.kind));
  return el(
    "li",
    { "data-job": `${job.id} ${job.state}` },
    el("span", { class: "eyebrow" }, kindTitle(job.kind)),
    el(
      "div",
      { class: "what" },
      el("a", { href: jobLink(job) }, what),
      el("p", { class: "hint" }, describeSettings(job)),
      failure && el("p", { class: "complaint" }, failure),
    ),
    el(
      "span",
      { class: "hint when" },
      el("span", {}, moment(job.created)),
      typeof seconds === "number" && el("span", {}, `Took ${duration(seconds)}`),
    ),
    el(
      "span",
      {},
      el("span", { class: `tag ${job.state}` }, job.state),
      job.state === "running" && el("progress", { max: 1, "aria-label": "Progress" }),
    ),
    button(label, () => act(job).then(refresh), { class: "small", "aria-label": `${label} ${what}` }),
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
  const hadFocus = body.contains(document.activeElement);
  const focused = [...body.children].findIndex((row) => row.contains(document.activeElement));
  for (const row of present.values()) if (!rows.includes(row)) row.remove();
  rows.forEach((row, index) => {
    if (body.children[index] !== row) body.insertBefore(row, body.children[index] ?? null);
    row.querySelector("progress")?.setAttribute("value", String(jobs[index].progress));
  });
  if (hadFocus && !body.contains(document.activeElement)) (rows[focused] ?? rows.at(-1))?.querySelector("a")?.focus();
}

/**
 * @param {HTMLElement} panel
 * @param {AbortSignal} signal
 */
async function showList(panel, signal) {
  /** The cursors of the pages after the first, up to the one shown. @type {string[]} */
  const trail = [];
  let next = "";
  const body = el("ul", { class: "job-list", "aria-label": "Jobs" });
  const complaint = el("div");
  let isRefused = false;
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
      /** @type {{jobs: Job[], next: string | null, missing_nodes?: string[]}} */
      const page = await call(`v1/jobs?limit=${JOBS_A_PAGE}${cursor ? `&cursor=${encodeURIComponent(cursor)}` : ""}`, {
        signal,
        isUnasked: isRefused,
      });
      if (cursor !== trail.at(-1)) return BUSY_REFRESH_SECONDS;
      next = page.next ?? "";
      updateRows(body, page.jobs, refresh);
      const missing = "Some servers of the cluster do not answer, and their jobs are not listed.";
      fill(complaint, Boolean(page.missing_nodes?.length) && notice("warning", missing));
      none.hidden = page.jobs.length > 0 || trail.length > 0;
      newer.hidden = trail.length === 0;
      older.hidden = !next;
      return page.jobs.some(isUnfinished) ? BUSY_REFRESH_SECONDS : IDLE_REFRESH_SECONDS;
    } catch (error) {
      const problem = problemOf(error);
      fill(complaint, problem && notice("error", inPlainWords(problem.detail)));
      isRefused = problem?.status === 401;
      return IDLE_REFRESH_SECONDS;
    }
  }

  fill(
    panel,
    el("h1", {}, "Jobs"),
    el("p", { class: "lede" }, "A job goes on when you close the page, and its link brings you back to it."),
    complaint,
    none,
    body,
    el("div", { class: "table-foot" }, el("div", { class: "pager" }, newer, older)),
  );
  onMended(refresh, signal);
  for (;;) await pause(await refresh(), signal);
}

/** @returns {View} */
export function jobsView() {
  const element = el("section", { class: "card" });
  return { element, show: (signal) => void showList(element, signal).catch(toastFailure) };
}
