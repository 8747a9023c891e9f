// An input of a form: pasted text, a file, or stored datasets.
import { describeDataset, findDataset, knownDatasets, onDatasetsChanged } from "./catalogue.js";
import { complaints } from "./controls.js";
import { entry, menu } from "./dialog.js";
import { button, el, fill, newId } from "./dom.js";
import { acceptDrops, fileButton } from "./files.js";
import { counted, shortened, size } from "./format.js";
import { notice } from "./widgets.js";

/** @import { InputSpec } from "./fields.js" */
/** @import { Source } from "./types.js" */

/** A text area lays out all that it holds, which for a pasted genome takes seconds. */
const MOST_PASTED_LETTERS = 200_000;
const PREVIEW_LETTERS = 60;

/** @param {string} name A dataset's. */
function isLost(name) {
  return knownDatasets() !== null && !findDataset(name);
}

/** @param {InputSpec} spec */
export function inputControl({ name, label, placeholder, datasetTypes, takesSeveral }) {
  /** What stands in place of the text area, which keeps its own text meanwhile. @type {Source | null} */
  let held = null;
  const area = el("textarea", { id: newId(), name, placeholder, rows: 8, spellcheck: "false", autocapitalize: "off" });
  const chips = el("div", { class: "chips" });
  const reminder = el("div");
  const picker = menu("Dataset", listChoices, { class: "small", "aria-label": `Dataset: ${label}` });
  const element = el(
    "div",
    { class: "field", "data-input": name },
    el(
      "div",
      { class: "label-line" },
      el("label", { class: "label", for: area.id }, label),
      datasetTypes.length > 0 && picker,
      fileButton("Choose file", label, choose),
    ),
    area,
    chips,
    reminder,
  );
  const complain = complaints(element, area);
  const picked = () => (Array.isArray(held) ? held : []);

  function listChoices() {
    const offered = (knownDatasets() ?? []).filter(({ type }) => datasetTypes.includes(type));
    const kept = takesSeveral ? picked().filter(findDataset) : [];
    /** Datasets of two types cannot be searched together. @param {string} type */
    const beside = (type) => kept.filter((other) => findDataset(other)?.type === type);
    return [
      ...offered
        .filter((dataset) => !kept.includes(dataset.name))
        .map((dataset) =>
          button(entry(dataset.name, describeDataset(dataset)), () => choose([...beside(dataset.type), dataset.name])),
        ),
      el("a", { href: "#/datasets" }, entry("Store a dataset…", "Upload once, then pick it by name")),
    ];
  }

  /**
   * @param {string} title
   * @param {string} facts
   * @param {Source | null} rest What is left without it.
   */
  function chip(title, facts, rest, style = "chip") {
    const remove = () => (choose(rest), (held ? picker.querySelector("button") : area)?.focus());
    return el(
      "div",
      { class: style },
      el("div", {}, el("strong", {}, title), el("span", { class: "hint" }, facts)),
      button("Remove", remove, { class: "small", "aria-label": `Remove ${title} from ${label}` }),
    );
  }

  /** @param {string} wanted */
  function datasetChip(wanted) {
    const dataset = findDataset(wanted);
    const others = picked().filter((other) => other !== wanted);
    const facts = dataset ? describeDataset(dataset) : isLost(wanted) ? "No longer stored" : "Stored dataset";
    return chip(wanted, facts, others.length > 0 ? others : null, isLost(wanted) ? "chip lost" : "chip");
  }

  function draw() {
    area.hidden = held !== null;
    chips.hidden = held === null;
    if (held instanceof File) fill(chips, chip(held.name, size(held.size), null));
    else if (typeof held !== "string") fill(chips, ...picked().map(datasetChip));
    else {
      const start = shortened(held.slice(0, 2 * PREVIEW_LETTERS).split("\n")[0], PREVIEW_LETTERS);
      fill(chips, chip("Pasted text", `${counted(held.length, "character")}: ${start}`, null));
    }
  }

  /** @param {Source | null} source */
  function choose(source) {
    held = source;
    draw();
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  acceptDrops(element, choose);
  onDatasetsChanged(() => Array.isArray(held) && draw());
  element.addEventListener("input", () => fill(reminder));
  area.addEventListener("paste", (event) => {
    const pasted = event.clipboardData?.getData("text") ?? "";
    if (pasted.length <= MOST_PASTED_LETTERS) return;
    event.preventDefault();
    choose(area.value.slice(0, area.selectionStart) + pasted + area.value.slice(area.selectionEnd));
    chips.querySelector("button")?.focus();
  });
  draw();
  return {
    element,
    complain,
    /** @returns {Source} */
    read: () => held ?? area.value,
    /** False, with a complaint, while there is nothing to send. */
    settle() {
      const lost = picked().find(isLost);
      const isEmpty = held === null && area.value === "";
      if (lost) complain(`The dataset ${lost} was deleted, or your key may no longer read it. Remove it.`);
      if (isEmpty) complain("This is empty. Paste something, or choose a file.");
      return !lost && !isEmpty;
    },
    /** @param {Source} source */
    write(source) {
      const fits = typeof source === "string" && source.length <= MOST_PASTED_LETTERS;
      held = fits ? null : source;
      area.value = fits ? source : "";
      fill(reminder);
      draw();
    },
    /** Until something is entered. @param {string} text */
    remind: (text) => fill(reminder, notice("warning", text)),
  };
}
