// A kind's form, beside the job that it started.
import { call, listDatasets, problemOf } from "./api.js";
import { button, el, fill } from "./dom.js";
import { JobForm } from "./form.js";
import { progressBox, showJob } from "./job.js";
import { jobLink } from "./kinds.js";
import { emptyState } from "./widgets.js";

/** @import { KindSpec } from "./kinds.js" */
/** @import { View } from "./types.js" */

/**
 * @param {KindSpec} kind
 * @returns {View}
 */
export function kindView(kind) {
  const form = new JobForm(kind, { run, runExample });
  const job = el("div");
  const sending = el("div");
  const panel = el("section", { class: "card outcome", "aria-label": "Result", tabindex: -1 }, sending, job);
  let isSending = false;

  /** @param {unknown} error */
  function complain(error) {
    const problem = problemOf(error);
    if (problem) form.complain(problem);
  }

  async function run() {
    if (isSending || !form.checkInputs()) return;
    const upload = new AbortController();
    const box = progressBox(() => upload.abort());
    box.update("Sending", 0);
    fill(sending, box.element);
    isSending = job.hidden = true;
    try {
      const onSent = (/** @type {number} */ fraction) => {
        box.update("Sending", fraction);
        box.cancel.disabled = fraction === 1; // By now it is a job, and only the reply says which.
      };
      location.hash = jobLink(
        await call("v1/jobs", { method: "POST", body: form.body(), signal: upload.signal, onSent }),
      );
      fill(job);
      panel.focus({ preventScroll: true });
      if (panel.offsetTop > form.element.offsetTop || panel.getBoundingClientRect().top < 0) panel.scrollIntoView();
    } catch (error) {
      complain(error);
    }
    fill(sending);
    isSending = job.hidden = false;
  }

  function runExample() {
    form.loadExample().then(run, complain);
  }

  return {
    element: el("div", { class: "workbench" }, form.element, panel),
    show(jobId, signal) {
      listDatasets(signal).then((datasets) => form.offer(datasets), complain);
      if (jobId) showJob(job, jobId, signal);
      else
        fill(
          job,
          emptyState(
            "Results appear here",
            el("p", {}, "Fill in the form, or start with an example:"),
            button(kind.example.title, runExample, { class: "suggestion" }),
            el("p", { class: "hint" }, kind.example.source),
          ),
        );
    },
  };
}
