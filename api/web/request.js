// Requests on their way to the server, and back out of a job.
import { call } from "./api.js";
import { toast } from "./dialog.js";
import { el } from "./dom.js";
import { keepInputs, keptInputs } from "./kept-inputs.js";
import { jobLink, kindTitle } from "./kinds.js";

/** @import { CallOptions } from "./api.js" */
/** @import { Job, JobRequest } from "./types.js" */

/**
 * The fields of a multipart form, but for `kind`.
 * @param {JobRequest} request
 * @returns {[string, string | File][]}
 */
export function partsOf({ inputs, settings }) {
  /** @type {[string, string | File][]} */
  const parts = [];
  for (const [field, source] of Object.entries(inputs)) {
    if (Array.isArray(source)) for (const name of source) parts.push([`${field}_dataset`, name]);
    else parts.push([field, source]);
  }
  return [...parts, ...Object.entries(settings)];
}

/**
 * What the job was asked. An input whose letters this browser does not have is "".
 * @param {Job} job
 * @returns {JobRequest}
 */
export function requestOf({ id, kind, request }) {
  const kept = keptInputs(id);
  const inputs = Object.entries(request?.inputs ?? {}).map(([field, { dataset, datasets }]) => [
    field,
    datasets ?? (dataset ? [dataset] : (kept[field] ?? "")),
  ]);
  const settings = Object.entries(request?.settings ?? {}).map(([name, value]) => [name, String(value)]);
  return { kind, inputs: Object.fromEntries(inputs), settings: Object.fromEntries(settings) };
}

/**
 * Makes a job, and opens it unless the user has gone elsewhere meanwhile.
 * @param {JobRequest} request
 * @param {AbortSignal} leaving Fires when the user leaves the screen that sent it.
 * @param {CallOptions} options
 */
export async function submit(request, leaving, options = {}) {
  const body = new FormData();
  body.append("kind", request.kind);
  for (const [name, value] of partsOf(request)) {
    // A browser turns each line feed of a plain value into two bytes, which would shift positions in text.
    if (typeof value === "string" && /[\r\n]/.test(value)) body.append(name, new Blob([value]), "");
    else body.append(name, value);
  }
  /** @type {Job} */
  const job = await call("v1/jobs", { method: "POST", body, ...options });
  keepInputs(job.id, request.inputs);
  if (leaving.aborted)
    return toast(`Your ${kindTitle(job.kind)} job has started.`, el("a", { href: jobLink(job) }, "Open it"));
  location.hash = jobLink(job);
  // Until the screen has changed, a second click could still reach the button that sent this.
  await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
}
