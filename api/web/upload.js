// One file on its way to becoming a dataset. Each has its own line, so several can run at once.
import { ApiError, call, datasetPath, problemOf } from "./api.js";
import { describeDataset, findDataset, refreshDatasets } from "./catalogue.js";
import { ask } from "./dialog.js";
import { button, el, fill } from "./dom.js";
import { moment } from "./format.js";
import { notice, offer, progressBar } from "./widgets.js";
import { inPlainWords } from "./words.js";

/** @import { CallOptions } from "./api.js" */
/** @import { Dataset, Settings } from "./types.js" */

const NAME_IS_TAKEN = 412;

/** @param {string} name */
function mayReplace(name) {
  const stored = findDataset(name);
  const what = stored ? `It holds ${describeDataset(stored)}, stored on ${moment(stored.created)}.` : "";
  return ask({ title: `Replace ${name}?`, agree: "Replace" }, el("p", {}, `A dataset of this name exists. ${what}`));
}

/**
 * Nothing is replaced unasked. The list spares a long upload; the server's own check covers what is stored meanwhile.
 * @param {string} name
 * @param {Settings} parameters
 * @param {CallOptions} options
 * @returns {Promise<Dataset | null>} Null if the user keeps the old one.
 */
async function store(name, parameters, options) {
  /** @param {Record<string, string>} headers */
  const put = (headers) =>
    call(`${datasetPath(name)}?${new URLSearchParams(parameters)}`, { ...options, method: "PUT", headers });
  await refreshDatasets();
  try {
    if (!findDataset(name)) return await put({ "If-None-Match": "*" });
  } catch (error) {
    if (!(error instanceof ApiError) || ![NAME_IS_TAKEN, 0].includes(error.problem.status)) throw error;
    // A browser may report a refusal that comes before the end of its upload as a lost connection.
    await refreshDatasets();
    if (error.problem.status !== NAME_IS_TAKEN && !findDataset(name)) throw error;
  }
  return (await mayReplace(name)) ? put({}) : null;
}

/**
 * @param {File} file
 * @param {string} name
 * @param {Settings} parameters
 * @returns {{element: HTMLElement, isStored: Promise<boolean>}}
 */
export function startUpload(file, name, parameters) {
  const stop = new AbortController();
  const progress = progressBar(() => stop.abort());
  const element = el("div", { "data-upload": name }, progress.element);
  const dismiss = button("Dismiss", () => element.remove(), { class: "small" });
  /** @param {number} fraction */
  const onSent = (fraction) => {
    progress.update(`${name}: ${fraction < 1 ? "sending" : "the server is reading it"}`, fraction);
    progress.cancel.disabled = fraction === 1;
  };

  async function run() {
    onSent(0);
    try {
      const stored = await store(name, parameters, { body: file, signal: stop.signal, onSent });
      if (!stored) return (element.remove(), false);
      const warnings = stored.warnings.map((text) => notice("warning", inPlainWords(text)));
      fill(element, offer("plain", `Stored ${name}: ${describeDataset(stored)}.`, dismiss), ...warnings);
      refreshDatasets().catch(problemOf);
      return true;
    } catch (error) {
      const problem = problemOf(error);
      fill(element, problem && notice("error", `${file.name} was not stored. ${inPlainWords(problem.detail)}`));
      return false;
    }
  }

  return { element, isStored: run() };
}
