// What can be done to a stored job, from its own screen or from the list.
import { call, jobPath, problemOf } from "./api.js";
import { ask, toast } from "./dialog.js";
import { el } from "./dom.js";
import { describeJob } from "./job-summary.js";
import { forgetInputs } from "./kept-inputs.js";
import { inPlainWords } from "./words.js";

/** @import { Job } from "./types.js" */

/** @param {Job} job */
export function isUnfinished({ state }) {
  return state === "queued" || state === "running";
}

/** @param {unknown} error */
export function toastFailure(error) {
  const problem = problemOf(error);
  if (problem) toast(inPlainWords(problem.detail));
}

/** @param {Job} job */
export function cancelJob({ id }) {
  return call(`${jobPath(id)}/cancel`, { method: "POST" }).catch(toastFailure);
}

/** @param {Job} job */
export async function deleteJob(job) {
  const question = [el("p", {}, describeJob(job)), el("p", {}, "Its result goes too, and links to it stop working.")];
  if (!(await ask({ title: "Delete this job?", agree: "Delete" }, ...question))) return;
  await call(jobPath(job.id), { method: "DELETE" }).then(() => forgetInputs(job.id), toastFailure);
}
