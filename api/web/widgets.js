// Small pieces that several views share.
import { button, byId, el, fill, newId } from "./dom.js";
import { number } from "./format.js";

/** @import { Child } from "./dom.js" */

const TOAST_MILLISECONDS = 3000;
let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  const element = byId("toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), TOAST_MILLISECONDS + 40 * text.length);
}

/**
 * Resolves to whether the user agreed.
 * @param {string} title
 * @param {string} agreeLabel
 * @param {...Child} content
 * @returns {Promise<boolean>}
 */
export function ask(title, agreeLabel, ...content) {
  const titleId = newId();
  const dialog = el("dialog", { "aria-labelledby": titleId });
  const actions = el(
    "div",
    { class: "actions" },
    button("Close", () => dialog.close()),
    agreeLabel && el("button", { class: "primary" }, agreeLabel),
  );
  const form = el("form", {}, el("h2", { id: titleId }, title), ...content, actions);
  dialog.append(form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    dialog.close("agreed");
  });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "agreed");
    }),
  );
}

/**
 * Browsers keep the clipboard from pages on plain HTTP beyond localhost; there the text is shown, selected.
 * @param {string} what
 * @param {string} text
 */
export async function copy(what, text) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`Copied the ${what}`);
  } catch {
    const area = el("textarea", { readonly: true, rows: 8, "aria-label": what }, text);
    ask(`Copy the ${what}`, "", area);
    area.select();
  }
}

/**
 * @param {"error" | "warning" | "plain"} tone
 * @param {...Child} content
 */
export function notice(tone, ...content) {
  return el("p", { class: `notice ${tone}`, role: tone === "error" ? "alert" : undefined }, ...content);
}

/**
 * @param {string} title
 * @param {...Child} content
 */
export function emptyState(title, ...content) {
  return el("div", { class: "empty" }, el("h2", {}, title), ...content);
}

/**
 * @param {string} title
 * @param {Child} aside Stands at the far end of the heading's line.
 * @param {...Child} content
 */
export function section(title, aside, ...content) {
  return el("section", { class: "part" }, el("div", { class: "part-head" }, el("h3", {}, title), aside), ...content);
}

/** @param {([string, string] | false)[]} pairs Each a name and its value. */
export function figures(pairs) {
  return el(
    "dl",
    { class: "figures" },
    ...pairs.map((pair) => pair && el("div", {}, el("dt", {}, pair[0]), el("dd", {}, pair[1]))),
  );
}

/** @param {[string, string][]} entries Each a class that sets `--swatch`, and its meaning. */
export function legend(entries) {
  return el("div", { class: "legend" }, ...entries.map(([name, label]) => el("span", { class: name }, label)));
}

/**
 * A scale from 1 to `length`, as wide as its parent.
 * @param {number} length
 */
export function ruler(length) {
  const magnitude = 10 ** Math.max(0, Math.floor(Math.log10(length / 5)));
  const step = ([1, 2, 5].find((factor) => length / (factor * magnitude) <= 5) ?? 10) * magnitude;
  const element = el("div", { class: "ruler", "aria-hidden": "true" }, el("span", {}, "1"));
  for (let position = step; position < length * 0.84; position += step) {
    const tick = element.appendChild(el("span", { class: "tick" }, number(position)));
    tick.style.left = `${(position / length) * 100}%`;
  }
  element.append(el("span", {}, number(length)));
  return element;
}

/**
 * Buttons that move through pages; hidden while there is only one.
 * @param {string} what
 * @param {(first: number) => void} go
 */
export function pager(what, go) {
  const shown = { first: 0, size: 1 };
  const label = el("span", { "aria-live": "polite" });
  const back = button("‹", () => go(shown.first - shown.size), { "aria-label": `Previous ${what}` });
  const forward = button("›", () => go(shown.first + shown.size), { "aria-label": `Next ${what}` });
  const element = el("div", { class: "pager" }, label, back, forward);
  /** @type {(first: number, size: number, total: number) => void} */
  const update = (first, size, total) => {
    Object.assign(shown, { first, size });
    element.hidden = total <= size;
    label.textContent = `${number(first + 1)}–${number(Math.min(total, first + size))} of ${number(total)} ${what}`;
    back.disabled = first === 0;
    forward.disabled = first + size >= total;
  };
  return { element, update };
}

/**
 * Lets a file be dropped on `element`.
 * @param {HTMLElement} element
 * @param {(file: File) => void} take
 */
export function acceptDrops(element, take) {
  element.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    element.classList.add("dropping");
  });
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", (event) => {
    const files = event.dataTransfer?.files;
    element.classList.remove("dropping");
    if (!files?.length) return;
    event.preventDefault();
    if (files.length > 1) toast("Drop one file at a time. A file may hold many sequences.");
    else take(files[0]);
  });
}

/**
 * A button that opens the browser's file dialog.
 * @param {string} label
 * @param {string} name Says what the file is for, to those who cannot see where the button stands.
 * @param {(file: File) => void} take
 */
export function fileButton(label, name, take) {
  const input = el("input", { type: "file", hidden: true });
  input.addEventListener("change", () => {
    if (input.files?.[0]) take(input.files[0]);
    input.value = "";
  });
  return el(
    "span",
    {},
    button(label, () => input.click(), { class: "small", "aria-label": `${label}: ${name}` }),
    input,
  );
}
