// Numbers and times as people read them. What is absent is a dash.

/** @typedef {number | null | undefined} Maybe */

const ABSENT = "–";
const WHOLE = new Intl.NumberFormat("en-US");
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {Maybe} value */
export function number(value) {
  return typeof value === "number" ? WHOLE.format(value) : ABSENT;
}

/** @param {number} value */
export function compact(value) {
  return COMPACT.format(value);
}

/**
 * @param {number} count
 * @param {string} one
 */
export function counted(count, one, many = `${one}s`) {
  return `${number(count)} ${count === 1 ? one : many}`;
}

/** @param {Maybe} value */
export function significant(value, digits = 2) {
  if (typeof value !== "number") return ABSENT;
  const isPlain = value === 0 || (Math.abs(value) >= 0.001 && Math.abs(value) < 1e6);
  return isPlain ? String(Number(value.toPrecision(digits))) : value.toExponential(digits - 1);
}

/**
 * Only what is whole reads 100%.
 * @param {Maybe} fraction
 */
export function percent(fraction) {
  return typeof fraction === "number" ? `${Math.min(fraction * 100, fraction < 1 ? 99.9 : 100).toFixed(1)}%` : ABSENT;
}

/**
 * @param {Maybe} start
 * @param {Maybe} end
 */
export function range(start, end) {
  return typeof start === "number" ? `${number(start)}–${number(end)}` : ABSENT;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 0.995) return `${significant(seconds * 1000)} ms`;
  if (seconds < 120) return `${significant(seconds, 3)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${significant(seconds / 3600)} h`;
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${significant(bytes / 1000 ** power, 3)} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {string} time */
export function moment(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/**
 * With a true minus sign, and a plus for what is positive.
 * @param {number} value
 */
export function signed(value) {
  return value < 0 ? `−${-value}` : `+${value}`;
}

/** @param {string} text */
export function capitalised(text) {
  return text.replace(/^[a-z]/, (letter) => letter.toUpperCase());
}

/**
 * @param {string} text
 * @param {number} most
 */
export function shortened(text, most) {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/**
 * The parts that are there, with a dot between.
 * @param {...(string | number | false | null | undefined)} parts
 */
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} count
 */
export function total(items, count) {
  return items.reduce((sum, item) => sum + count(item), 0);
}
