// The stored datasets, as last heard. Everything that shows one looks it up here by name, so nothing goes stale alone.
import { call } from "./api.js";
import { counted, size } from "./format.js";

/** @import { CallOptions } from "./api.js" */
/** @import { Dataset } from "./types.js" */

export const TYPE_NAMES = { dna: "DNA", protein: "Protein", text: "Plain text" };

/** @type {Dataset[] | null} */
let datasets = null;
/** @type {(() => void)[]} */
const listeners = [];
let asked = 0;
let heard = 0;

/** Null until the server has answered. */
export function knownDatasets() {
  return datasets;
}

/** @param {string} name */
export function findDataset(name) {
  return datasets?.find((dataset) => dataset.name === name);
}

/** @param {() => void} listener */
export function onDatasetsChanged(listener) {
  listeners.push(listener);
}

/** @param {CallOptions} [options] */
export async function refreshDatasets(options) {
  const turn = ++asked;
  const fresh = (await call("v1/datasets", options)).datasets;
  if (turn < heard) return;
  heard = turn;
  if (JSON.stringify(fresh) === JSON.stringify(datasets)) return;
  datasets = fresh;
  for (const listener of listeners) listener();
}

/** @param {Dataset} dataset */
export function describeDataset({ type, sequences, circular_sequences: circles, letters }) {
  if (type === "text") return `${size(letters)} of text`;
  const what = `${circles === sequences ? "circular " : ""}${type === "dna" ? "DNA" : type} sequence`;
  return `${counted(sequences, what)}, ${counted(letters, "letter")}`;
}
