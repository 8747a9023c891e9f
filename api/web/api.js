// Calls to the public API. Paths are relative, so the page also works below a proxy's prefix.
import { el } from "./dom.js";
import { ask, notice } from "./widgets.js";

/** @import { Dataset, Problem } from "./types.js" */

const KEY_NAME = "alignd-api-key";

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

/** @param {Problem} problem */
export function sentence({ detail }) {
  return detail.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase()).replace(/([^.?])$/, "$1.");
}

export function apiKey() {
  return sessionStorage.getItem(KEY_NAME) ?? localStorage.getItem(KEY_NAME) ?? "";
}

/** @type {Promise<boolean> | null} */
let keyQuestion = null;

/**
 * Resolves to whether a key was saved. Calls that are refused at the same time share one dialog.
 * @param {string} complaint
 */
export function askForKey(complaint = "") {
  return (keyQuestion ??= showKeyDialog(complaint).finally(() => (keyQuestion = null)));
}

/** @param {string} complaint */
async function showKeyDialog(complaint) {
  // A header can carry nothing else.
  const key = el("input", { type: "password", autocomplete: "off", pattern: "[ -~]*", title: "ASCII characters only" });
  const remember = el("input", { type: "checkbox", checked: localStorage.getItem(KEY_NAME) !== null });
  key.value = apiKey();
  const isSaved = await ask(
    "API key",
    "Use this key",
    complaint && notice("warning", complaint),
    el("label", { class: "field" }, el("span", { class: "label" }, "Key"), key),
    el("label", { class: "check" }, remember, "Remember it in this browser"),
    el("p", { class: "hint" }, "Whoever runs the server hands out keys. A server without keys needs none."),
  );
  if (isSaved) {
    sessionStorage.removeItem(KEY_NAME);
    localStorage.removeItem(KEY_NAME);
    if (key.value.trim()) (remember.checked ? localStorage : sessionStorage).setItem(KEY_NAME, key.value.trim());
  }
  return isSaved;
}

/**
 * @typedef {object} CallOptions
 * @property {string} [method]
 * @property {FormData | Blob} [body]
 * @property {AbortSignal} [signal]
 * @property {(fraction: number) => void} [onSent]
 * @property {number} [mostBytes] A longer reply is given up, with the code "reply_too_large".
 */

/**
 * fetch() cannot report an upload's progress.
 * @param {string} path
 * @param {CallOptions} options
 * @returns {Promise<XMLHttpRequest>}
 */
function send(path, { method = "GET", body, signal, onSent, mostBytes = Infinity }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    signal?.throwIfAborted();
    signal?.addEventListener("abort", abort);
    request.open(method, path);
    request.responseType = "blob";
    if (apiKey()) request.setRequestHeader("Authorization", `Bearer ${apiKey()}`);
    if (onSent) request.upload.onprogress = (event) => onSent(event.loaded / (event.total || 1));
    request.onprogress = (event) => {
      if (Math.max(event.loaded, event.total) <= mostBytes) return;
      reject(new ApiError({ status: 0, code: "reply_too_large", detail: "the result is too large to show here" }));
      abort();
    };
    request.onload = () => resolve(request);
    request.onabort = () => reject(new DOMException("The call was given up", "AbortError"));
    request.onerror = () =>
      reject(
        new ApiError({
          status: 0,
          detail: body
            ? "the upload broke off: the server cannot be reached, or the file is too large or has changed"
            : "the server cannot be reached",
        }),
      );
    request.onloadend = () => signal?.removeEventListener("abort", abort);
    request.send(body);
  });
}

/**
 * The body of a successful reply. Asks for a key when the server wants one.
 * @param {string} path
 * @param {CallOptions} options
 * @returns {Promise<Blob>}
 */
export async function callForBlob(path, options = {}) {
  for (;;) {
    const key = apiKey();
    const reply = await send(path, options);
    if (reply.status >= 200 && reply.status < 300) return reply.response;
    if (reply.status === 401) {
      const complaint = key ? "The server does not know this key." : "This server needs a key.";
      if (key !== apiKey() || (await askForKey(complaint))) continue;
    }
    const isProblem = reply.getResponseHeader("Content-Type")?.startsWith("application/problem+json");
    throw new ApiError(
      isProblem
        ? JSON.parse(await reply.response.text())
        : { status: reply.status, detail: `the server answered with status ${reply.status}` },
    );
  }
}

/**
 * @param {string} path
 * @param {CallOptions} options
 * @returns {Promise<any>} The reply's JSON, or null if it is empty.
 */
export async function call(path, options = {}) {
  return JSON.parse((await (await callForBlob(path, options)).text()) || "null");
}

/**
 * @param {AbortSignal} [signal]
 * @returns {Promise<Dataset[]>}
 */
export async function listDatasets(signal) {
  return (await call("v1/datasets", { signal })).datasets;
}

/** @param {string} id */
export function jobPath(id) {
  return `v1/jobs/${encodeURIComponent(id)}`;
}

/**
 * @param {number} seconds
 * @param {AbortSignal} signal
 */
export async function pause(seconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  signal.throwIfAborted();
}
