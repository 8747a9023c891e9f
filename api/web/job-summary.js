// What a job ran on what, in the words of its form.
import { counted, dotted, number, shortened, size } from "./format.js";
import { keptInputs } from "./kept-inputs.js";
import { findKind, findOption, labelOf, taskOf } from "./kinds.js";
import { requestOf } from "./request.js";

/** @import { KindSpec, OptionSpec } from "./fields.js" */
/** @import { Job } from "./types.js" */

const MOST_NAME_LETTERS = 60;
const SHOWN_NAMES = 3;
const LISTS = ["patterns", "primers"];

/**
 * @param {KindSpec | undefined} kind
 * @param {string} field
 * @param {string} value
 */
export function describeSetting(kind, field, value) {
  const option = findOption(kind, field);
  const label = labelOf(kind, field) ?? field;
  if (option?.control === "check") return value === "true" ? label : "";
  const words = option?.choices
    ? value.split(",").map((part) => option.choices?.find(([choice]) => choice === part)?.[1] ?? part)
    : [value];
  return `${label}: ${shortened(words.join(", "), MOST_NAME_LETTERS)}`;
}

/** @type {(option: OptionSpec | undefined, value: string) => boolean} */
const isUsualChoice = (option, value) => option?.control === "select" && option.value === value;

/**
 * The settings that differ from a new form's. A task stands for those that it makes.
 * @param {Job} job
 */
export function describeSettings(job) {
  const kind = findKind(job.kind);
  const { settings } = requestOf(job);
  const task = kind && job.request ? taskOf(kind, settings) : "";
  const told = Object.entries(settings).filter(
    ([field, value]) =>
      !isUsualChoice(findOption(kind, field), value) && !(task && field in (kind?.tasks?.[task] ?? {})),
  );
  return dotted(
    task && describeSetting(kind, "task", task),
    ...told.map(([field, value]) => describeSetting(kind, field, value)),
  );
}

/**
 * @param {string[]} names
 * @param {number} count
 */
function firstNames(names, count) {
  const shown = names.slice(0, SHOWN_NAMES).map((name) => shortened(name, MOST_NAME_LETTERS));
  return shown.join(", ") + (count > shown.length ? ` and ${number(count - shown.length)} more` : "");
}

/**
 * The first cell of each line, or the ids of FASTA.
 * @param {string} text
 */
function namesInList(text) {
  const lines = text.trim().split(/[\r\n]+/);
  const rows = lines[0].startsWith(">") ? lines.filter((line) => line.startsWith(">")) : lines;
  const names = rows.map((row) => /^>(\S*)|^(\w+)[\t,;]/.exec(row)?.slice(1).join("") ?? row);
  return /^(name|id)$/i.test(names[0]) && names.length > 1 ? names.slice(1) : names;
}

/**
 * @param {Job} job
 * @param {string} field
 */
export function describeInput(job, field) {
  const input = job.request?.inputs[field] ?? {};
  const { dataset, datasets, file, first_ids: ids = [], sequences = 0, letters = 0, bytes, items } = input;
  const kept = keptInputs(job.id)[field];
  const listed = LISTS.includes(field) && typeof kept === "string" ? namesInList(kept) : [];
  const isNamed = ids.length > 0 && ids[0] !== `${field}1`;
  const amount = sequences
    ? `${counted(sequences, input.circular_sequences === sequences ? "circular sequence" : "sequence")}, ${counted(letters, "letter")}`
    : items === undefined
      ? size(bytes ?? 0)
      : field === "bodies"
        ? counted(items, "body", "bodies")
        : counted(items, "item");
  const stored = datasets?.join(", ") ?? dataset;
  const pasted = isNamed ? firstNames(ids, sequences) : firstNames(listed, listed.length);
  const name = stored ?? file ?? pasted;
  return {
    label: labelOf(findKind(job.kind), field) ?? field,
    name:
      name ||
      (field === "bodies"
        ? amount
        : `${field.replace("_", " ")} (${sequences === 1 ? counted(letters, "letter") : amount})`),
    facts: dotted(
      stored && "Stored dataset",
      file && isNamed && firstNames(ids, sequences),
      listed.length === 0 && amount,
    ),
    title: name || "Pasted",
  };
}

/**
 * In the order of the form.
 * @param {Job} job
 */
export function inputFields(job) {
  const isSearched = (/** @type {string} */ field) => Number(field === "target" || field === "text");
  return Object.keys(job.request?.inputs ?? {}).sort((a, b) => isSearched(a) - isSearched(b));
}

/** @param {Job} job */
export function describeJob(job) {
  const joint = { match: " in ", pcr: " on " }[job.kind] ?? " against ";
  const names = inputFields(job).map((field) => describeInput(job, field).name);
  return names.join(joint) || "Inputs not recorded";
}
