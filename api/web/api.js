// Calls to the public API. Paths are relative, so the page also works below a proxy's prefix.
import { onMended, watchForServer } from "./connection.js";
import { apiKey, askForKey, keyHeader } from "./key.js";

/** @import { Problem } from "./types.js" */

export class ApiError extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/**
 * What to tell the user of anything that was thrown; null when the page itself gave the call up.
 * @param {unknown} error
 * @returns {Problem | null}
 */
export function problemOf(error) {
  if (error instanceof ApiError) return error.problem;
  if (error instanceof DOMException && error.name === "AbortError") return null;
  reportError(error);
  return { status: 0, detail: String(error) };
}

/**
 * Rethrows what the browser threw for a transfer that broke off, in words.
 * @param {unknown} error
 * @returns {never}
 */
export function throwAsLost(error, detail = "the server cannot be reached") {
  if (error instanceof DOMException && error.name === "AbortError") throw error;
  watchForServer();
  throw new ApiError({ status: 0, detail });
}

/**
 * @typedef {object} CallOptions
 * @property {string} [method]
 * @property {Record<string, string>} [headers]
 * @property {FormData | Blob | string} [body]
 * @property {AbortSignal} [signal]
 * @property {(fraction: number) => void} [onSent]
 * @property {boolean} [isUnasked] The user did not ask for this call, so it does not ask them for a key.
 */

/**
 * fetch() cannot report an upload's progress.
 * @param {string} path
 * @param {CallOptions} options
 * @returns {Promise<Response>}
 */
function upload(path, { method = "POST", headers = {}, body, signal, onSent }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => request.abort());
    request.open(method, path);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onSent?.(event.loaded / (event.total || 1));
    request.onload = () =>
      resolve(
        new Response(request.responseText, {
          status: request.status,
          headers: { "Content-Type": request.getResponseHeader("Content-Type") ?? "" },
        }),
      );
    request.onabort = () => reject(new DOMException("The call was given up", "AbortError"));
    request.onerror = reject;
    request.send(body);
  });
}

/** @param {Response} reply */
async function refusal(reply) {
  const { status } = reply;
  if (status === 401) return { status, detail: "this server needs a key that it knows; enter one under “API key”" };
  if (reply.headers.get("Content-Type")?.startsWith("application/problem+json")) return reply.json();
  watchForServer(); // A proxy has answered in its place.
  return { status, detail: `the server answered with status ${status}` };
}

/**
 * A successful reply. Asks for a key when the server wants one.
 * @param {string} path
 * @param {CallOptions} options
 */
export async function respond(path, options = {}) {
  for (;;) {
    const key = apiKey();
    const keyed = { ...options, headers: { ...options.headers, ...keyHeader() } };
    const reply = await (options.onSent
      ? upload(path, keyed).catch((error) =>
          throwAsLost(error, "it was not sent: the server cannot be reached, or a file is too large or has changed"),
        )
      : fetch(path, keyed).catch(throwAsLost));
    if (reply.ok) return reply;
    const mayRetry =
      reply.status === 401 &&
      !options.isUnasked &&
      (key !== apiKey() ||
        (await askForKey(key ? "The server no longer knows your key." : "This server needs a key.")));
    if (!mayRetry) throw new ApiError(await refusal(reply));
  }
}

/**
 * @param {string} path
 * @param {CallOptions} options
 */
export async function callForText(path, options = {}) {
  return (await respond(path, options)).text().catch(throwAsLost);
}

/**
 * @param {string} path
 * @param {CallOptions} options
 * @returns {Promise<any>} The reply's JSON, or null if it is empty.
 */
export async function call(path, options = {}) {
  return JSON.parse((await callForText(path, options)) || "null");
}

/** @param {string} id */
export function jobPath(id) {
  return `v1/jobs/${encodeURIComponent(id)}`;
}

/** @param {string} name */
export function datasetPath(name) {
  return `v1/datasets/${encodeURIComponent(name)}`;
}

/**
 * @param {number} seconds
 * @param {AbortSignal} signal
 */
export async function pause(seconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  signal.throwIfAborted();
}

/**
 * Keeps a screen up to date: now, at intervals while the page can be seen, and when the user comes back to it.
 * @param {(options: CallOptions) => unknown} refresh
 * @param {number} seconds
 * @param {AbortSignal} signal
 */
export function keepFresh(refresh, seconds, signal) {
  const again = () => document.hidden || refresh({ signal, isUnasked: true });
  const timer = setInterval(again, seconds * 1000);
  signal.addEventListener("abort", () => clearInterval(timer));
  addEventListener("focus", again, { signal });
  onMended(again, signal);
  refresh({ signal });
}
