// Small pieces that several views share.
import { button, el, newId, styled } from "./dom.js";
import { number } from "./format.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {"error" | "warning" | "plain"} tone
 * @param {...Child} content
 */
export function notice(tone, ...content) {
  return el("p", { class: `notice ${tone}`, role: tone === "error" ? "alert" : undefined }, ...content);
}

/**
 * A notice with buttons that do something about it.
 * @param {"warning" | "plain"} tone
 * @param {string} text
 * @param {...Child} actions
 */
export function offer(tone, text, ...actions) {
  return el("div", { class: `notice ${tone} spread` }, el("span", {}, text), tools(...actions));
}

/** @param {...Child} controls */
export function tools(...controls) {
  return el("div", { class: "tools" }, ...controls);
}

/**
 * A few ways to look at something, of which one is on.
 * @param {string} name
 * @param {string[]} labels
 * @param {number} chosen
 * @param {(index: number) => void} choose
 */
export function switcher(name, labels, chosen, choose) {
  const group = newId();
  const radio = (/** @type {number} */ index) =>
    el("input", { type: "radio", name: group, checked: index === chosen, change: () => choose(index) });
  return el(
    "div",
    { class: "segments small", role: "radiogroup", "aria-label": name },
    ...labels.map((label, index) => el("label", { class: "check" }, radio(index), label)),
  );
}

/**
 * An id with its description, for a table's widest column.
 * @param {Child} name
 * @param {string} [description]
 */
export function subject(name, description = "") {
  return el(
    "div",
    { class: "subject", title: description || undefined },
    el("strong", {}, name),
    " ",
    el("span", { class: "soft" }, description),
  );
}

/** @param {() => unknown} onCancel */
export function progressBar(onCancel) {
  const label = el("span", { class: "progress-label" });
  const bar = el("progress", { max: 1, "aria-label": "Progress" });
  const cancel = button("Cancel", onCancel, { class: "small" });
  /** @type {(text: string, fraction: number) => void} */
  const update = (text, fraction) => {
    label.textContent = `${text} · ${Math.floor(fraction * 100)}%`;
    bar.value = fraction;
  };
  return { element: el("div", { class: "progress" }, label, bar, cancel), cancel, update };
}

/**
 * @param {string} title
 * @param {...Child} content
 */
export function emptyState(title, ...content) {
  return el("div", { class: "empty" }, el("h2", {}, title), ...content);
}

/**
 * @param {Child} title
 * @param {Child} aside Stands at the far end of the heading's line.
 * @param {...Child} content
 */
export function section(title, aside, ...content) {
  return el("section", { class: "part" }, el("div", { class: "part-head" }, el("h3", {}, title), aside), ...content);
}

/** @param {([string, Child] | false)[]} pairs Each a name and its value. */
export function figures(pairs) {
  return el(
    "dl",
    { class: "figures" },
    ...pairs.map((pair) => pair && el("div", {}, el("dt", {}, pair[0]), el("dd", {}, pair[1]))),
  );
}

/** @param {(string[] | false)[]} entries Each a class that sets `--swatch`, and its meaning. */
export function legend(entries) {
  return el("div", { class: "legend" }, ...entries.map((entry) => entry && el("span", { class: entry[0] }, entry[1])));
}

/**
 * A round distance that cuts `length` into at most `parts`.
 * @param {number} length
 * @param {number} parts
 */
export function roundStep(length, parts) {
  const magnitude = 10 ** Math.max(0, Math.floor(Math.log10(length / parts)));
  return ([1, 2, 5].find((factor) => length / (factor * magnitude) <= parts) ?? 10) * magnitude;
}

/**
 * A scale from 1 to `length`, as wide as its parent.
 * @param {number} length
 */
export function ruler(length) {
  const step = roundStep(length, 5);
  const element = el("div", { class: "ruler", "aria-hidden": "true" }, el("span", {}, "1"));
  for (let position = step; position < length * 0.84; position += step)
    element.append(styled(el("span", { class: "tick" }, number(position)), { left: `${(position / length) * 100}%` }));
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
    const focused = document.activeElement;
    back.disabled = first === 0;
    forward.disabled = first + size >= total;
    // A disabled button would drop the focus.
    if (focused === back && back.disabled) forward.focus();
    if (focused === forward && forward.disabled) back.focus();
  };
  return { element, update };
}
