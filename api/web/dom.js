// Elements are built node by node, never from markup, so text from a user's file stays text.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function is a listener for the event of that name.
 * @param {Child[]} children
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function el(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces the children, leaving out those that are false or absent.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * @param {Child} label
 * @param {(event: MouseEvent) => unknown} click
 * @param {Attributes} attributes
 */
export function button(label, click, attributes = {}) {
  return el("button", { type: "button", click, ...attributes }, label);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

let lastId = 0;

export function newId() {
  return `control-${++lastId}`;
}

/**
 * An element without height that tells when the width of its parent changes. Drawing cannot set it off again.
 * @param {(pixels: number, probe: HTMLElement) => void} onChange
 */
export function widthProbe(onChange) {
  const probe = el("div", { class: "probe", "aria-hidden": "true" });
  new ResizeObserver(() => probe.clientWidth > 0 && onChange(probe.clientWidth, probe)).observe(probe);
  return probe;
}

/**
 * Of one letter, in the font of a probe.
 * @param {HTMLElement} probe
 */
export function letterWidth(probe) {
  return parseFloat(getComputedStyle(probe).textIndent);
}

/**
 * The page's policy forbids the attribute `style`, but not this.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {Record<string, string | number>} properties
 */
export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, String(value));
  return element;
}
