// The server does not hand a job's letters back, so the browser keeps those of the jobs that it sent: files and long
// pastes while the page is open, and short pastes for as long as the user's key, up to a week.
import { userStorage } from "./key.js";

/** @import { Source } from "./types.js" */
/** @typedef {{id: string, time: number, texts: Record<string, string>}} Stored */

const ITEM = "alignd-inputs";
const MOST_JOBS = 50;
const MOST_STORED_LETTERS = 2_000_000;
const MOST_LETTERS_AN_INPUT = 500_000;
const MOST_MILLISECONDS = 7 * 24 * 3600 * 1000;

/** @type {Map<string, Record<string, Source>>} */
const inMemory = new Map();
let parsed = { text: "", jobs: /** @type {Stored[]} */ ([]) };

/** The newest first. */
function stored() {
  const text = userStorage().getItem(ITEM) ?? "[]";
  if (text !== parsed.text) parsed = { text, jobs: JSON.parse(text) };
  return parsed.jobs.filter(({ time }) => time > Date.now() - MOST_MILLISECONDS);
}

/** @param {Stored[]} jobs */
function store(jobs) {
  let letters = 0;
  const fitting = jobs.filter(({ texts }) => (letters += Object.values(texts).join("").length) <= MOST_STORED_LETTERS);
  try {
    userStorage().setItem(ITEM, JSON.stringify(fitting.slice(0, MOST_JOBS)));
  } catch {
    userStorage().removeItem(ITEM); // The browser's storage is full. The page does without.
  }
}

/**
 * @param {string} id
 * @param {Record<string, Source>} inputs
 */
export function keepInputs(id, inputs) {
  inMemory.set(id, inputs);
  for (const old of [...inMemory.keys()].slice(0, -MOST_JOBS)) inMemory.delete(old);
  const short = Object.entries(inputs).flatMap(([field, source]) =>
    typeof source === "string" && source.length <= MOST_LETTERS_AN_INPUT ? [[field, source]] : [],
  );
  store([{ id, time: Date.now(), texts: Object.fromEntries(short) }, ...stored()]);
}

/**
 * @param {string} id
 * @returns {Record<string, Source>}
 */
export function keptInputs(id) {
  return inMemory.get(id) ?? stored().find((job) => job.id === id)?.texts ?? {};
}

/** @param {string} id */
export function forgetInputs(id) {
  inMemory.delete(id);
  store(stored().filter((job) => job.id !== id));
}
