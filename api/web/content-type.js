// What an input seems to hold, by its first lines. The server has the last word; this keeps a form from contradicting it.
import { findDataset } from "./catalogue.js";
import { readText } from "./files.js";

/** @import { ContentType, Source } from "./types.js" */

const SAMPLE_LETTERS = 30_000;
const BLOCK_LETTERS = 10;
const LEAST_LINE_LETTERS = 20;

/**
 * @param {string} text
 * @param {RegExp} pattern
 */
function count(text, pattern) {
  return text.length - text.replace(pattern, "").length;
}

/**
 * Sequences come in long lines, in blocks of ten, or in codons.
 * @param {string[]} runs Of letters.
 */
function isInWords(runs) {
  const isBlock = (/** @type {string} */ run) => run.length === BLOCK_LETTERS || /^[ACGTU]{3}$/.test(run);
  const odd = runs.slice(0, -1).filter((run) => run.length < LEAST_LINE_LETTERS && !isBlock(run));
  return odd.length > (runs.length - 1) / 2;
}

/**
 * @param {string} body The lines that would hold letters.
 * @param {boolean} hasHeaders
 * @returns {ContentType}
 */
function typeOfLetters(body, hasHeaders) {
  const letters = count(body, /[a-z]/gi);
  const bases = count(body, /[acgtunx]/gi);
  const runs = body.replace(/[-.~*]/g, "").match(/[a-z]+/gi) ?? [];
  if (letters === 0 || count(body, /[^-.~*\w\s]/g) > letters / 8) return "text";
  if (bases >= 0.9 * letters && (hasHeaders || letters >= LEAST_LINE_LETTERS)) return "dna";
  if (isInWords(runs) && (!hasHeaders || count(body, / /g) > letters / 8)) return "text";
  if (!/[efjlopqz*]/i.test(body) && bases >= (2 / 3) * letters) return "dna";
  return !hasHeaders && letters < 2 * LEAST_LINE_LETTERS && /[a-z]/.test(body) ? "text" : "protein";
}

/**
 * @param {string} text
 * @returns {ContentType}
 */
export function typeOfText(text) {
  const head = text.slice(0, SAMPLE_LETTERS).trimStart();
  const lines = head.split(/\r\n?|\n/);
  const without = (/** @type {RegExp} */ pattern) => lines.filter((line) => !pattern.test(line)).join("\n");
  const entry = /^(?:LOCUS|ID) .*\d (bp|aa)\b/im.exec(head);
  if (entry) return entry[1].toLowerCase() === "bp" ? "dna" : "protein";
  if (head.startsWith("ABIF") && head.includes("\0")) return "dna";
  if (/^>[PF]1;/.test(head)) return "protein";
  if (/^@.*\r?\n[a-z.\r\n]+\+/i.test(head)) return typeOfLetters(lines[1], true);
  if (/^(?:CLUSTAL|MUSCLE|Kalign|# STOCKHOLM)/.test(head))
    return typeOfLetters(without(/^(?:CLUSTAL|MUSCLE|Kalign|[#/\s])/).replace(/^\S+ */gm, ""), true);
  const firstHeader = lines.slice(0, 10).findIndex((line) => line.startsWith(">"));
  if (firstHeader < 0) return typeOfLetters(head, false);
  lines.splice(0, firstHeader);
  return typeOfLetters(without(/^[>;#]/), true);
}

/**
 * Null for an input that is empty, or that the page cannot look into.
 * @param {Source} source
 * @returns {Promise<ContentType | null>}
 */
export async function typeOfSource(source) {
  if (Array.isArray(source)) return findDataset(source[0])?.type ?? null;
  const text = source instanceof File ? (await readText(source, SAMPLE_LETTERS))?.text : source;
  return text && /\S/.test(text) ? typeOfText(text) : null;
}
