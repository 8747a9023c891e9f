// The kinds of job that have a form, and what the page calls their fields.
import { NBODY } from "./nbody-form.js";
import { ALIGN, GAPMIS } from "./pair-forms.js";
import { SEARCH } from "./search-form.js";
import { MATCH, PCR } from "./site-forms.js";

/** @import { KindSpec } from "./fields.js" */
/** @import { Settings } from "./types.js" */

export const KINDS = [SEARCH, ALIGN, GAPMIS, MATCH, PCR, NBODY];

/** @param {string} name */
export function findKind(name) {
  return KINDS.find((kind) => kind.name === name);
}

/** @param {string} name */
export function kindTitle(name) {
  return findKind(name)?.title ?? name;
}

/** @param {KindSpec} kind */
export function optionsOf({ inputs, front, folded }) {
  return [...inputs.flatMap(({ option }) => option ?? []), ...front, ...Object.values(folded).flat()];
}

/**
 * @param {KindSpec | undefined} kind
 * @param {string} field The API's name.
 */
export function findOption(kind, field) {
  return kind && optionsOf(kind).find(({ name }) => name === field);
}

/**
 * @param {KindSpec | undefined} kind
 * @param {string} field The API's name.
 */
export function labelOf(kind, field) {
  const spec = findOption(kind, field) ?? kind?.inputs.find(({ name }) => name === field);
  return spec?.label ?? Object.entries(kind?.aliases ?? {}).find(([name]) => name === field)?.[1][1];
}

/**
 * The name of the task that these settings amount to, or "".
 * @param {KindSpec} kind
 * @param {Settings} settings
 */
export function taskOf({ tasks = {} }, settings) {
  const fits = (/** @type {Settings} */ task) =>
    Object.entries(task).every(([name, value]) => (settings[name] ?? "") === value);
  return Object.keys(tasks).find((name) => fits(tasks[name])) ?? "";
}

/**
 * The address at which the page shows a job.
 * @param {{id: string, kind: string}} job
 */
export function jobLink({ id, kind }) {
  return `#/${findKind(kind) ? kind : "jobs"}/${id}`;
}
