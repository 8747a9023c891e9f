// What appears above the page: dialogs, menus and toasts.
import { button, byId, el, fill, newId, styled } from "./dom.js";
import { notice } from "./widgets.js";

/** @import { Attributes, Child } from "./dom.js" */

const TOAST_MILLISECONDS = 3000;
const MENU_MARGIN_PIXELS = 8;
let toastTimer = 0;

/**
 * @param {string} text
 * @param {HTMLAnchorElement} [link] Keeps the toast for longer.
 */
export function toast(text, link) {
  const element = byId("toast");
  fill(element, text, link && " ", link);
  link?.addEventListener("click", () => fill(element));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), (link ? 5 : 1) * TOAST_MILLISECONDS + 40 * text.length);
}

/**
 * Resolves to whether the user agreed.
 * @param {object} question
 * @param {string} question.title
 * @param {string} [question.agree] The button's label.
 * @param {() => Promise<void>} [question.act] Runs on agreement. If it fails, the dialog stays and shows the message.
 * @param {...Child} content
 * @returns {Promise<boolean>}
 */
export function ask({ title, agree, act }, ...content) {
  const titleId = newId();
  const dialog = el("dialog", { "aria-labelledby": titleId });
  const complaint = el("div");
  const actions = el(
    "div",
    { class: "actions" },
    button(agree ? "Cancel" : "Close", () => dialog.close()),
    agree && el("button", { class: "primary" }, agree),
  );
  const form = el("form", { input: () => fill(complaint) }, el("h2", { id: titleId }, title), ...content);
  form.append(complaint, actions);
  dialog.append(form);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      await act?.();
      dialog.close("agreed");
    } catch (error) {
      fill(complaint, notice("error", error instanceof Error ? error.message : String(error)));
    }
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
export async function copy(what, text, remark = "") {
  try {
    await navigator.clipboard.writeText(text);
    toast(`Copied the ${what}. ${remark}`);
  } catch {
    const area = el("textarea", { readonly: true, rows: 8, "aria-label": what }, text);
    ask({ title: `Copy the ${what}` }, remark && el("p", {}, remark), area);
    area.select();
  }
}

/**
 * A button that opens a panel. Using a link or a button in the panel closes it.
 * @param {string} label
 * @param {() => Child[]} build
 * @param {Attributes} attributes The button's.
 */
export function menu(label, build, attributes = {}) {
  const panel = el("div", { class: "menu-panel", hidden: true, tabindex: -1 });
  const opener = button(label, () => setOpen(Boolean(panel.hidden)), { "aria-expanded": "false", ...attributes });
  const element = el("div", { class: "menu" }, opener, panel);
  /** @param {Event} event */
  const closeFromOutside = ({ target }) => element.contains(/** @type {Node} */ (target)) || setOpen(false);

  /** @param {boolean} isOpen */
  function setOpen(isOpen) {
    if (!isOpen && panel.contains(document.activeElement)) opener.focus();
    panel.hidden = !isOpen;
    opener.setAttribute("aria-expanded", String(isOpen));
    for (const type of ["pointerdown", "focusin"])
      document[isOpen ? "addEventListener" : "removeEventListener"](type, closeFromOutside);
    window[isOpen ? "addEventListener" : "removeEventListener"]("resize", keepOnScreen);
    if (!isOpen) return;
    fill(panel, ...build());
    keepOnScreen();
  }

  function keepOnScreen() {
    const { left } = styled(panel, { translate: "0" }).getBoundingClientRect();
    styled(panel, { translate: `${Math.max(0, MENU_MARGIN_PIXELS - left)}px` });
  }

  panel.addEventListener(
    "click",
    ({ target }) => /** @type {Element} */ (target).closest("a, button") && setOpen(false),
    {
      capture: true,
    },
  );
  element.addEventListener("keydown", (event) => {
    const stops = [opener, .../** @type {NodeListOf<HTMLElement>} */ (panel.querySelectorAll("a, :enabled"))];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") setOpen(false);
    if (!step || panel.hidden) return;
    event.preventDefault();
    stops.at((stops.findIndex((stop) => stop === document.activeElement) + step) % stops.length)?.focus();
  });
  return element;
}

/**
 * A menu's entry: its name above a line that explains it.
 * @param {string} name
 * @param {string} meaning
 */
export function entry(name, meaning) {
  return el("span", { class: "entry" }, el("strong", {}, name), " ", el("span", { class: "hint" }, meaning));
}
