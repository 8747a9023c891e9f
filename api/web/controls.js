// The settings of a form. Each has a place beside it for a complaint.
import { el, fill, newId } from "./dom.js";
import { shortened } from "./format.js";

/** @import { OptionSpec } from "./fields.js" */

/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {() => string} read
 * @property {(value: string) => void} write
 * @property {(message: string) => void} complain An empty message takes the complaint away.
 */

const MOST_CHOICE_LETTERS = 30;

/**
 * @param {HTMLElement} element
 * @param {HTMLElement} described What a screen reader ties the complaint to.
 */
export function complaints(element, described) {
  const line = element.appendChild(el("p", { class: "complaint", id: newId(), role: "alert" }));
  described.setAttribute("aria-describedby", line.id);
  /** @param {string} message */
  return (message) => {
    line.textContent = message;
    described.setAttribute("aria-invalid", String(message !== ""));
    if (!message) return;
    element.closest("details")?.setAttribute("open", "");
    /** @type {HTMLElement[]} */ ([...element.querySelectorAll("textarea, input, select, .chip button")])
      .find((candidate) => candidate.offsetParent)
      ?.focus();
    line.scrollIntoView({ block: "nearest" });
  };
}

/**
 * Radio buttons or check boxes.
 * @param {OptionSpec} spec
 * @returns {Control}
 */
function groupControl({ label, control, hint = "", choices = [["true", label]] }) {
  const type = control === "check" || control === "checks" ? "checkbox" : "radio";
  const name = newId();
  const boxes = choices.map(([value]) => el("input", { type, name, value }));
  const explanation = el("p", { class: "hint" });
  const explain = () => fill(explanation, choices[boxes.findIndex((box) => box.checked)]?.[2] ?? hint);
  const element = el(
    "fieldset",
    { class: `field ${control === "check" ? "lone" : "wide"}`, change: explain },
    control !== "check" && el("legend", { class: "label" }, label),
    el(
      "div",
      { class: type === "radio" ? "segments" : "checks" },
      ...boxes.map((box, index) => el("label", { class: "check" }, box, choices[index][1])),
    ),
    explanation,
  );
  return {
    element,
    complain: complaints(element, element),
    read: () => boxes.flatMap((box) => (box.checked ? [box.value] : [])).join(","),
    write(value) {
      for (const box of boxes) box.checked = value.split(",").includes(box.value);
      explain();
    },
  };
}

/**
 * @param {OptionSpec} spec
 * @returns {Control}
 */
export function optionControl(spec) {
  const { name, label, control, choices, placeholder, hint } = spec;
  if (control !== "text" && control !== "select") return groupControl(spec);
  const id = newId();
  const options = choices?.map(([value, text]) => el("option", { value }, text)) ?? [];
  // Not type="number", which hides a mistyped value from the server and so would run with the default.
  const box = choices
    ? el("select", { id, name }, ...options)
    : el("input", { id, name, autocomplete: "off", spellcheck: "false" });
  if (typeof placeholder === "string") box.setAttribute("placeholder", placeholder);
  const element = el(
    "div",
    { class: "field" },
    el("label", { class: "label", for: id }, label),
    box,
    hint && el("p", { class: "hint" }, hint),
  );
  return {
    element,
    complain: complaints(element, box),
    read: () => box.value.trim(),
    write(value) {
      // A job that a program made may have a value that the list lacks.
      const isListed = options.some((option) => option.value === value);
      if (choices) fill(box, ...options, !isListed && el("option", { value }, shortened(value, MOST_CHOICE_LETTERS)));
      box.value = value;
    },
  };
}
