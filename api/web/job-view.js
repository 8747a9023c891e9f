// The screen of one stored job: what was run on what, its progress, and then its result.
import { ApiError, call, jobPath, pause, problemOf } from "./api.js";
import { onMended } from "./connection.js";
import { copyJobAsCurl } from "./curl.js";
import { copy } from "./dialog.js";
import { button, el, fill } from "./dom.js";
import { downloadMenu } from "./downloads.js";
import { compact, duration, moment, signed, size } from "./format.js";
import { cancelJob, isUnfinished, toastFailure } from "./job-actions.js";
import { describeInput, describeJob, describeSettings, inputFields } from "./job-summary.js";
import { findKind, jobLink, kindTitle } from "./kinds.js";
import { MATCHES } from "./match-view.js";
import { ORBITS } from "./orbits.js";
import { PAIRS } from "./pairs-view.js";
import { PRODUCTS } from "./pcr-view.js";
import { requestOf, submit } from "./request.js";
import { readResult } from "./result-reader.js";
import { HITS } from "./search-view.js";
import { emptyState, notice, progressBar, tools } from "./widgets.js";
import { inPlainWords } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @import { Envelope, Job, JobRequest, Presentation, Presenter, View } from "./types.js" */

const RECONNECT_SECONDS = 2;
const PASSING_STATUSES = [0, 502, 503, 504];

/** @type {Record<string, Presenter<any, any> | undefined>} */
const PRESENTERS = { search: HITS, align: PAIRS, gapmis: PAIRS, match: MATCHES, pcr: PRODUCTS, nbody: ORBITS };

/**
 * @param {Job} job
 * @param {Envelope} envelope
 */
function describeScoring({ request }, { scoring }) {
  if (!scoring) return "";
  const isProfile = Number(request?.settings.iterations) > 1 || request?.inputs.query_alignment;
  const scores = scoring.matrix ?? `Match ${signed(scoring.match)}, mismatch ${signed(scoring.mismatch)}`;
  return `${isProfile ? "A profile based on: " : ""}${scores}, gap open ${scoring.gap_open}, extend ${scoring.gap_extend}`;
}

/**
 * @param {Job} job
 * @param {Envelope} [envelope]
 */
function whatWasRun(job, envelope) {
  /** @type {(label: string, title: Child, facts: Child) => HTMLElement} */
  const item = (label, title, facts) =>
    el("div", {}, el("dt", {}, label), el("dd", {}, title), facts && el("dd", { class: "hint" }, facts));
  const inputs = inputFields(job).map((field) => describeInput(job, field));
  const { seconds = 0, cells, bytes } = envelope?.stats ?? {};
  const work = cells ? `${compact(cells)} cells` : bytes && size(bytes);
  return el(
    "dl",
    { class: "run", "aria-label": "What was run" },
    ...inputs.map(({ label, title, facts }) => item(label, title, facts)),
    item(
      "Settings",
      job.request ? describeSettings(job) || "Defaults" : "Not recorded",
      envelope && describeScoring(job, envelope),
    ),
    item("Run", moment(job.created), envelope && `${work ? `${work} in` : "Took"} ${duration(seconds)}`),
  );
}

/**
 * Resolves to the job once it has ended. Jobs outlast a restart of the server, and so does this.
 * @param {Job} job
 * @param {ReturnType<typeof progressBar>} progress
 * @param {AbortSignal} signal
 */
async function follow(job, progress, signal) {
  while (isUnfinished(job)) {
    progress.update(job.state === "queued" ? "Waiting for its turn" : "Running", job.progress);
    try {
      job = await call(`${jobPath(job.id)}?wait=1`, { signal });
    } catch (error) {
      if (!(error instanceof ApiError) || !PASSING_STATUSES.includes(error.problem.status)) throw error;
      progress.update("Reconnecting", job.progress);
      await pause(RECONNECT_SECONDS, signal);
    }
  }
  return job;
}

/**
 * @param {string} id
 * @param {(job: Job, request: JobRequest) => void} edit Opens the job's form with that request in it.
 * @returns {View}
 */
export function jobView(id, edit) {
  const element = el("article", { class: "card job", "data-job": id });

  /**
   * @param {Job} job
   * @param {Presentation} presentation
   * @param {Envelope} [envelope]
   */
  function draw(job, { headline, parts, shortfall }, envelope) {
    const kind = findKind(job.kind);
    const hadFocus = element.contains(document.activeElement);
    const heading = el("h1", { tabindex: -1 }, headline);
    document.title = `${headline} · ${describeJob(job)} · alignd`;
    fill(
      element,
      el(
        "header",
        { class: "job-head" },
        el("div", {}, el("p", { class: "eyebrow" }, kindTitle(job.kind)), heading),
        tools(
          kind && job.request && button("Edit and run again", () => edit(job, requestOf(job)), { class: "primary" }),
          job.state === "succeeded" && downloadMenu(job, shortfall),
          button("Copy link", () => copy("link", new URL(jobLink(job), location.href).href)),
          button("Copy as curl", () => copyJobAsCurl(job)),
        ),
      ),
      whatWasRun(job, envelope),
      ...(envelope ?? job).warnings.map((text) => notice("warning", inPlainWords(text, kind))),
      ...parts,
    );
    if (hadFocus) heading.focus({ preventScroll: true });
  }

  /**
   * @param {Job} job
   * @param {AbortSignal} signal
   */
  async function drawResult(job, signal) {
    const presenter = PRESENTERS[job.kind];
    if (!presenter)
      return draw(job, { headline: "Finished", parts: [notice("plain", "Download the result to see it.")] });
    const status = el("p", { class: "waiting hint", role: "status" }, "Reading the result");
    draw(job, { headline: "Finished", parts: [status] });
    const result = await readResult(job.id, presenter, signal, (bytes) =>
      fill(status, `Reading the result: ${size(bytes)}`),
    );
    signal.throwIfAborted();
    const advice = "Download the result, which is whole, or run it again and ask for less.";
    if (!result) return draw(job, { headline: "Too large to show", parts: [notice("plain", advice)] });
    /** @param {JobRequest} request */
    const rerun = async (request) =>
      Object.values(request.inputs).includes("") ? edit(job, request) : submit(request, signal).catch(toastFailure);
    const presentation = await presenter.show({ job, ...result, rerun });
    signal.throwIfAborted();
    draw(job, presentation, result.envelope);
  }

  /** @param {AbortSignal} signal */
  async function drawJob(signal) {
    /** @type {Job} */
    let job = await call(jobPath(id), { signal });
    const progress = progressBar(() => cancelJob(job));
    const goesOn = el("p", { class: "hint" }, "It goes on if you leave, and this address brings you back to it.");
    if (isUnfinished(job))
      draw(job, { headline: "In progress", parts: [el("div", { class: "waiting" }, progress.element, goesOn)] });
    job = await follow(job, progress, signal);
    if (job.state === "succeeded") await drawResult(job, signal);
    else if (!job.error || job.state === "cancelled")
      draw(job, { headline: "Cancelled", parts: [notice("plain", "This job was stopped before it had a result.")] });
    else
      draw(job, { headline: "Failed", parts: [notice("error", inPlainWords(job.error.detail, findKind(job.kind)))] });
  }

  /** @param {AbortSignal} signal */
  async function show(signal) {
    try {
      await drawJob(signal);
    } catch (error) {
      const problem = problemOf(error);
      if (!problem || signal.aborted) return;
      const retrying = new AbortController();
      const retry = () => (retrying.abort(), show(signal));
      onMended(retry, AbortSignal.any([signal, retrying.signal]));
      fill(
        element,
        problem.status === 404
          ? emptyState("No such job", el("p", {}, "It was deleted, has expired, or belongs to another key."))
          : emptyState(
              "The job cannot be shown",
              notice("error", inPlainWords(problem.detail)),
              button("Try again", retry),
            ),
      );
    }
  }

  return { element, show };
}
