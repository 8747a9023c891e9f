// One stored job: its progress, and then its result.
import { ApiError, apiKey, call, callForBlob, jobPath, pause, problemOf, sentence } from "./api.js";
import { button, el, fill } from "./dom.js";
import { compact, duration, significant, size } from "./format.js";
import { showAlignments, showHits, showSingleGaps } from "./hits.js";
import { jobLink } from "./kinds.js";
import { showMatches } from "./matches.js";
import { showOrbits } from "./orbits.js";
import { copy, emptyState, notice, toast } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Job, Result } from "./types.js" */

/** Parsing more JSON than this would stall the page. */
const MOST_SHOWN_BYTES = 64_000_000;
const RECONNECT_SECONDS = 2;

/** @type {Record<string, (results: any) => {headline: string, parts: Child[]}>} */
const RENDERERS = {
  search: showHits,
  align: showAlignments,
  gapmis: showSingleGaps,
  match: showMatches,
  nbody: showOrbits,
};

/** @param {Job} job */
export function isUnfinished({ state }) {
  return state === "queued" || state === "running";
}

/** @param {unknown} error */
export function toastFailure(error) {
  const problem = problemOf(error);
  if (problem) toast(sentence(problem));
}

/** @param {string} id */
export function cancelJob(id) {
  return call(`${jobPath(id)}/cancel`, { method: "POST" }).catch(toastFailure);
}

/** @param {() => unknown} onCancel */
export function progressBox(onCancel) {
  const label = el("h2");
  const bar = el("progress", { max: 1, "aria-label": "Progress" });
  const share = el("p", { class: "hint" });
  const cancel = button("Cancel", onCancel);
  /** @type {(text: string, fraction: number) => void} */
  const update = (text, fraction) => {
    label.textContent = text;
    bar.value = fraction;
    share.textContent = `${Math.floor(fraction * 100)}%`;
  };
  return { element: el("div", { class: "empty waiting" }, label, bar, share, cancel), cancel, update };
}

/**
 * @param {Job} job
 * @param {string} format
 */
function downloadLink(job, format) {
  const href = `${jobPath(job.id)}/result?format=${encodeURIComponent(format)}`;
  const download = `${job.kind}-${job.id}.${format === "pair" ? "txt" : format}`;
  /** @param {MouseEvent} event A plain link streams to the disk, but cannot carry a key. */
  const click = (event) => {
    if (!apiKey()) return;
    event.preventDefault();
    callForBlob(href).then((blob) => {
      const link = el("a", { href: URL.createObjectURL(blob), download });
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    }, toastFailure);
  };
  const name = format === "pair" ? "Pair" : format.toUpperCase();
  return el("a", { href, download, click, "aria-label": `Download ${name}`, title: `Download ${name}` }, name);
}

/**
 * @param {Job} job
 * @param {string} headline
 * @param {string} facts
 */
function resultHead(job, headline, facts) {
  return el(
    "div",
    { class: "result-head" },
    el("div", {}, el("h2", {}, headline), el("p", { class: "hint" }, facts)),
    el(
      "div",
      { class: "tools" },
      el(
        "div",
        { class: "downloads" },
        el("span", {}, "Download"),
        ...job.formats.map((format) => downloadLink(job, format)),
      ),
      button("Copy link", () => copy("link", new URL(jobLink(job), location.href).href), { class: "small" }),
    ),
  );
}

/** @param {Result} result */
function describeRun({ scoring, stats }) {
  const work = stats.cells ? `${compact(stats.cells)} cells` : stats.bytes && size(stats.bytes);
  return [
    scoring &&
      `${scoring.matrix ?? `Scores ${scoring.match}/${scoring.mismatch}`}, gaps ${scoring.gap_open}/${scoring.gap_extend}`,
    `${work ? `${work} in` : "Took"} ${duration(stats.seconds)}`,
    stats.gcups && stats.gcups >= 1 && `${significant(stats.gcups, 3)} GCUPS`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 * @returns {Promise<Child[]>}
 */
async function renderResult(job, signal) {
  const render = Object.hasOwn(RENDERERS, job.kind) && RENDERERS[job.kind];
  if (!render) return [resultHead(job, "Finished", `The page has no picture for ${job.kind}.`)];
  try {
    /** @type {Result} */
    const result = await call(`${jobPath(job.id)}/result`, { signal, mostBytes: MOST_SHOWN_BYTES });
    const { headline, parts } = render(result.results);
    return [
      resultHead(job, headline, describeRun(result)),
      ...result.warnings.map((text) => notice("warning", text)),
      ...parts,
    ];
  } catch (error) {
    if (!(error instanceof ApiError) || error.problem.code !== "reply_too_large") throw error;
    return [
      resultHead(job, "Finished", ""),
      emptyState("Too large to show", el("p", {}, "Download the result, or ask for fewer hits or less detail.")),
    ];
  }
}

/**
 * Resolves to the job once it has ended. Jobs outlast a restart of the server, and so does this.
 * @param {HTMLElement} panel
 * @param {string} id
 * @param {AbortSignal} signal
 */
async function follow(panel, id, signal) {
  /** @type {Job} */
  let job = await call(jobPath(id), { signal });
  const box = progressBox(() => cancelJob(id));
  if (isUnfinished(job)) fill(panel, box.element);
  while (isUnfinished(job)) {
    box.update(job.state === "queued" ? "Waiting for its turn" : "Running", job.progress);
    try {
      job = await call(`${jobPath(id)}?wait=1`, { signal });
    } catch (error) {
      if (!(error instanceof ApiError) || ![0, 502, 503, 504].includes(error.problem.status)) throw error;
      box.update("Reconnecting", job.progress);
      await pause(RECONNECT_SECONDS, signal);
    }
  }
  return job;
}

/**
 * @param {HTMLElement} panel
 * @param {string} id
 * @param {AbortSignal} signal
 */
export async function showJob(panel, id, signal) {
  fill(panel);
  try {
    const job = await follow(panel, id, signal);
    const content =
      job.state === "succeeded"
        ? await renderResult(job, signal)
        : job.state === "cancelled"
          ? [emptyState("Cancelled", el("p", {}, "This job was stopped before it had a result."))]
          : [emptyState("The job failed", job.error && notice("error", sentence(job.error)))];
    if (!signal.aborted) fill(panel, ...content);
  } catch (error) {
    const problem = problemOf(error);
    if (!problem || signal.aborted) return;
    fill(
      panel,
      problem.status === 404
        ? emptyState("No such job", el("p", {}, "It was deleted, has expired, or belongs to another API key."))
        : emptyState(
            "The job cannot be shown",
            notice("error", sentence(problem)),
            button("Try again", () => showJob(panel, id, signal)),
          ),
    );
  }
}
