// The screen on which a job is set up: its form, examples, and the latest runs.
import { call, callForText, keepFresh, problemOf } from "./api.js";
import { refreshDatasets } from "./catalogue.js";
import { copyRequestAsCurl } from "./curl.js";
import { entry, toast } from "./dialog.js";
import { button, el, fill } from "./dom.js";
import { JobForm } from "./form.js";
import { dotted, moment } from "./format.js";
import { describeInput, describeJob } from "./job-summary.js";
import { jobLink } from "./kinds.js";
import { partsOf, submit } from "./request.js";
import { offer, progressBar } from "./widgets.js";

/** @import { CallOptions } from "./api.js" */
/** @import { Example, KindSpec } from "./fields.js" */
/** @import { Job, JobRequest, View } from "./types.js" */

const REFRESH_SECONDS = 10;
const MOST_RECENT = 5;

/** @typedef {View & {restore: (job: Job, request: JobRequest) => void}} FormView */

/**
 * @param {JobRequest} first
 * @param {JobRequest} second
 */
function isSameRequest(first, second) {
  const [ours, theirs] = [partsOf(first), partsOf(second)];
  const isInTheirs = (/** @type {(typeof ours)[0]} */ [field, value]) =>
    theirs.some((other) => other[0] === field && other[1] === value);
  return ours.length === theirs.length && ours.every(isInTheirs);
}

/** @param {KindSpec} kind */
function recentRuns(kind) {
  const list = el("div", { class: "shortcuts" });
  const element = el("section", { hidden: true }, el("h2", {}, "Recent runs"), list);
  let shown = "";
  /** @param {CallOptions} options */
  async function refresh(options) {
    /** @type {Job[]} */
    const all = (await call("v1/jobs", options)).jobs;
    const jobs = all.filter((job) => job.kind === kind.name).slice(0, MOST_RECENT);
    const state = jobs.map((job) => job.id + job.state).join();
    if (state === shown) return;
    shown = state;
    element.hidden = jobs.length === 0;
    const facts = (/** @type {Job} */ job) => dotted(moment(job.created), job.state !== "succeeded" && job.state);
    fill(list, ...jobs.map((job) => el("a", { href: jobLink(job) }, entry(describeJob(job), facts(job)))));
  }
  return { element, refresh };
}

/**
 * @param {KindSpec} kind
 * @returns {FormView}
 */
export function formView(kind) {
  const origin = el("div", { "aria-live": "polite" });
  const sending = el("div");
  const action = el("button", { class: "primary", title: "Ctrl+Enter" }, kind.action);
  const form = new JobForm(kind, origin, [
    el(
      "div",
      { class: "actions" },
      action,
      button("Copy as curl", copyAsCurl),
      button("Clear", clear, { class: "plain" }),
    ),
    sending,
  ]);
  const recent = recentRuns(kind);
  let leaving = AbortSignal.abort();
  let isSending = false;
  /** What the user had entered when the page last filled the form for them. @type {JobRequest | null} */
  let overwritten = null;
  let isUsersOwn = false;

  /** @param {unknown} error */
  function complain(error) {
    const problem = problemOf(error);
    if (problem) form.complain(problem);
    return problem;
  }

  /**
   * Nothing that the user entered is replaced without a way back.
   * @param {JobRequest} request In the form's own fields.
   * @param {string} what Says where it came from.
   */
  function overwrite(request, what) {
    if (isUsersOwn) overwritten = form.read();
    isUsersOwn = false;
    form.write(request);
    const earlier = overwritten;
    const undo = () => {
      if (earlier) form.write(earlier);
      [overwritten, isUsersOwn] = [null, true];
      fill(origin);
      action.focus({ preventScroll: true });
    };
    fill(
      origin,
      (what || earlier) && offer("plain", what || "Cleared.", earlier && button("Undo", undo, { class: "small" })),
    );
  }

  function clear() {
    overwrite({ kind: kind.name, inputs: {}, settings: {} }, "");
  }

  /** @param {Example} example */
  async function loadExample({ title, source, files, values = {} }) {
    const texts = Object.entries(files).map(async ([name, file]) => [name, await callForText(`web/${file}`)]);
    const inputs = Object.fromEntries(await Promise.all(texts));
    overwrite({ kind: kind.name, inputs, settings: values }, `Example: ${title}. ${source}`);
    action.focus();
  }

  async function copyAsCurl() {
    const request = await form.request();
    if (request) await copyRequestAsCurl(request);
  }

  /** @param {AbortSignal} hasLeft */
  async function send(hasLeft) {
    const request = await form.request();
    if (!request) return;
    const upload = new AbortController();
    const progress = progressBar(() => upload.abort());
    /** @param {number} fraction */
    const onSent = (fraction) => {
      progress.update(fraction < 1 ? "Sending" : "The server is reading it", fraction);
      progress.cancel.disabled = fraction === 1; // By now it is a job, and only the reply says which.
    };
    onSent(0);
    fill(sending, progress.element);
    try {
      await submit(request, hasLeft, { signal: upload.signal, onSent });
      if (!origin.querySelector("button") || isUsersOwn) fill(origin);
    } catch (error) {
      if (complain(error) && leaving.aborted)
        toast(`Your ${kind.title} job did not start.`, el("a", { href: `#/${kind.name}` }, "See why"));
      if (Object.values(request.inputs).some(Array.isArray)) refreshDatasets({ isUnasked: true }).catch(problemOf);
    }
  }

  form.element.addEventListener("input", () => {
    isUsersOwn = true;
    if (!overwritten) fill(origin);
  });
  form.element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isSending) return;
    action.ariaDisabled = String((isSending = true));
    await send(leaving).finally(() => {
      action.ariaDisabled = String((isSending = false));
      fill(sending);
    });
  });

  const examples = kind.examples.map((example) => button(example.title, () => loadExample(example).catch(complain)));
  return {
    element: el(
      "div",
      { class: "workbench" },
      form.element,
      el(
        "aside",
        {},
        el(
          "section",
          { "aria-label": "Examples" },
          el("h2", {}, "Examples"),
          el("div", { class: "shortcuts" }, ...examples),
        ),
        recent.element,
      ),
    ),
    show(signal) {
      leaving = signal;
      // A failure here is told by the banner or by the key's dialog.
      const refresh = (/** @type {CallOptions} */ options) =>
        Promise.all([refreshDatasets(options), recent.refresh(options)]).catch(problemOf);
      keepFresh(refresh, REFRESH_SECONDS, signal);
    },
    restore(job, request) {
      const missing = Object.keys(request.inputs).filter((field) => request.inputs[field] === "");
      kind.toForm?.(request);
      if (isSameRequest(form.read(), request)) isUsersOwn = false;
      overwrite(request, `Filled in from the run of ${moment(job.created)}.`);
      isUsersOwn = true;
      for (const field of missing) {
        const { name, facts } = describeInput(job, field);
        const input = form.inputs.get(kind.aliases?.[field]?.[0] ?? field);
        input?.remind(`That run had ${dotted(name, facts)}. Its letters are not in this browser, so enter them again.`);
      }
    },
  };
}
