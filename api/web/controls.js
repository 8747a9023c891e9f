// The fields of a form. Each has a place beside it for the server's complaint.
import { button, el, fill, newId } from "./dom.js";
import { counted, size } from "./format.js";
import { acceptDrops, fileButton } from "./widgets.js";

/** @import { InputSpec, OptionSpec } from "./kinds.js" */
/** @import { Dataset } from "./types.js" */

/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {() => string | File | Dataset} read
 * @property {(value: string) => void} write
 * @property {(message: string) => void} complain An empty message takes the complaint away.
 */

/** A text area lays out all that it holds, which for a pasted genome takes seconds. */
const MOST_PASTED_LETTERS = 200_000;

/**
 * @param {HTMLElement} element
 * @param {HTMLElement} described What a screen reader ties the complaint to.
 */
function complaints(element, described) {
  const line = element.appendChild(el("p", { class: "complaint", id: newId(), role: "alert" }));
  described.setAttribute("aria-describedby", line.id);
  /** @param {string} message */
  const complain = (message) => {
    line.textContent = message;
    described.setAttribute("aria-invalid", String(message !== ""));
    if (!message) return;
    element.closest("details")?.setAttribute("open", "");
    /** @type {HTMLElement[]} */ ([...element.querySelectorAll("textarea, input, select, .chip button")])
      .findLast((candidate) => candidate.offsetParent)
      ?.focus();
    line.scrollIntoView({ block: "nearest" });
  };
  element.addEventListener("input", () => complain(""));
  return complain;
}

/**
 * Radio buttons or check boxes.
 * @param {OptionSpec} spec
 * @returns {Control}
 */
function groupControl({ name, label, control, choices = [["true", label]] }) {
  const type = control === "buttons" ? "radio" : "checkbox";
  const boxes = choices.map(([value]) => el("input", { type, name, value }));
  const hint = el("p", { class: "hint" });
  const showHint = () => fill(hint, choices[boxes.findIndex((box) => box.checked)]?.[2]);
  const element = el(
    "fieldset",
    { class: "field wide", change: showHint },
    control !== "check" && el("legend", { class: "label" }, label),
    el(
      "div",
      { class: type === "radio" ? "segments" : "checks" },
      ...boxes.map((box, index) => el("label", { class: "check" }, box, choices[index][1])),
    ),
    type === "radio" && hint,
  );
  return {
    element,
    complain: complaints(element, element),
    read: () =>
      boxes
        .filter((box) => box.checked)
        .map((box) => box.value)
        .join(","),
    write(value) {
      for (const box of boxes) box.checked = box.value === value;
      showHint();
    },
  };
}

/**
 * @param {OptionSpec} spec
 * @returns {Control}
 */
export function optionControl(spec) {
  const { name, label, control, choices, placeholder } = spec;
  if (control !== "text" && control !== "select") return groupControl(spec);
  const id = newId();
  // Not type="number", which hides a mistyped value from the server and so would run with the default.
  const box = choices
    ? el("select", { id, name }, ...choices.map(([value, text]) => el("option", { value }, text)))
    : el("input", { id, name, placeholder, autocomplete: "off", spellcheck: "false" });
  const element = el("div", { class: "field" }, el("label", { class: "label", for: id }, label), box);
  return {
    element,
    complain: complaints(element, box),
    read: () => box.value.trim(),
    write: (value) => void (box.value = value || (choices?.[0][0] ?? "")),
  };
}

/** @param {Dataset} dataset */
export function describeDataset({ type, sequences, letters }) {
  return type === "text"
    ? `${size(letters)} of text`
    : `${counted(sequences, `${type === "dna" ? "DNA" : type} sequence`)}, ${counted(letters, "letter")}`;
}

/**
 * Pasted text, a file, or a stored dataset.
 * @param {InputSpec} spec
 * @returns {Control & {offer: (datasets: Dataset[]) => void}}
 */
export function inputControl({ name, label, placeholder, datasetTypes }) {
  /** @type {File | Dataset | null} */
  let chosen = null;
  /** @type {Dataset[]} */
  let offered = [];
  const area = el("textarea", { id: newId(), name, placeholder, rows: 5, spellcheck: "false", autocapitalize: "off" });
  const chip = el("div", { class: "chip", hidden: true });
  const picker = el("select", { class: "small", "aria-label": `Stored dataset: ${label}`, hidden: true });
  const element = el(
    "div",
    { class: "field wide", "data-input": name },
    el(
      "div",
      { class: "label-line" },
      el("label", { class: "label", for: area.id }, label),
      picker,
      fileButton("Choose file", label, choose),
    ),
    area,
    chip,
  );
  const complain = complaints(element, area);

  /** @param {File | Dataset | null} source */
  function choose(source) {
    chosen = source;
    area.hidden = source !== null;
    chip.hidden = source === null;
    picker.value = "";
    complain("");
    if (!source) return;
    fill(
      chip,
      el(
        "div",
        {},
        el("strong", {}, source.name),
        el("span", { class: "hint" }, source instanceof File ? size(source.size) : describeDataset(source)),
      ),
      button("Remove", () => (choose(null), area.focus()), { class: "small", "aria-label": `Remove: ${label}` }),
    );
  }

  acceptDrops(element, choose);
  picker.addEventListener("change", () => choose(offered.find((dataset) => dataset.name === picker.value) ?? null));
  area.addEventListener("paste", (event) => {
    const pasted = event.clipboardData?.getData("text") ?? "";
    if (pasted.length <= MOST_PASTED_LETTERS) return;
    event.preventDefault();
    choose(
      new File(
        [area.value.slice(0, area.selectionStart), pasted, area.value.slice(area.selectionEnd)],
        `pasted-${name}.txt`,
      ),
    );
  });
  return {
    element,
    complain,
    read: () => chosen ?? area.value,
    write(value) {
      choose(null);
      area.value = value;
    },
    offer(datasets) {
      offered = datasets.filter(({ type }) => datasetTypes.includes(type));
      picker.hidden = offered.length === 0;
      fill(
        picker,
        el("option", { value: "" }, "Dataset…"),
        ...offered.map((dataset) => el("option", { value: dataset.name }, dataset.name)),
      );
    },
  };
}
