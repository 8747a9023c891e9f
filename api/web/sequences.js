// Whole sequences of a job's inputs. A result has only their aligned parts, so they come from the stored dataset, or
// from what this browser sent.
import { ApiError, call, callForText, datasetPath } from "./api.js";
import { readText } from "./files.js";
import { pieces } from "./ranges.js";
import { requestOf } from "./request.js";

/** @import { Alignment, Job, Locus, Side } from "./types.js" */
/** @typedef {{id: string, title: string, letters: string}} FastaRecord */

const MOST_FILE_LETTERS = 200_000_000;
/** Of a sent target, to read it when the user has not asked for that. */
const MOST_GLANCED_LETTERS = 10_000_000;
const [BASES, COMPLEMENTS] = ["ACGTURYKMBVDHacgturykmbvdh", "TGCAAYRMKVBHDtgcaayrmkvbhd"];

/** @param {string} letters Gaps stay gaps. */
export function reverseComplement(letters) {
  return Array.from(letters, (letter) => COMPLEMENTS[BASES.indexOf(letter)] ?? letter)
    .reverse()
    .join("");
}

/** @param {{title: string, letters: string}[]} records */
export function asFasta(records) {
  return records.map(({ title, letters }) => `>${title}\n${letters.replace(/.{1,80}/g, "$&\n")}`).join("");
}

/**
 * Those with letters, which are the ones that the server counts.
 * @param {string} text
 * @param {string} bareId What the server calls letters without a header.
 * @returns {FastaRecord[]}
 */
function parseFasta(text, bareId) {
  const fasta = /^\s*>/.test(text) ? text : `>${bareId}\n${text}`;
  return `\n${fasta.trimStart()}`
    .split(/[\r\n]>/)
    .map((record) => {
      const [title] = record.split(/[\r\n]/, 1);
      const letters = record.slice(title.length).replace(/[^a-z*]+/gi, "");
      return { id: title.trim().split(/\s/, 1)[0], title: title.trim(), letters };
    })
    .filter(({ letters }) => letters);
}

/** Asked for page after page of a table. @type {WeakMap<Job, Partial<Record<Side, Promise<FastaRecord[]>>>>} */
const parsed = new WeakMap();

/**
 * @param {Job} job
 * @param {Side} side
 * @param {string | File} source
 */
function sentRecords(job, side, source) {
  const read = async () => (source instanceof File ? (await readText(source, MOST_FILE_LETTERS))?.text : source);
  const sides = parsed.get(job) ?? {};
  parsed.set(job, sides);
  return (sides[side] ??= read().then((text) => parseFasta(text ?? "", `${side}1`)));
}

/**
 * For each id its record, unless different ones share the id or the dataset has been replaced since the job.
 * @param {Job} job
 * @param {string} name
 * @param {string[]} ids
 */
async function storedRecords(job, name, ids) {
  /** @type {Map<string, FastaRecord | undefined>} */
  const found = new Map();
  if (ids.length === 0) return found;
  const { created } = await call(datasetPath(name)).catch((error) => {
    if (error instanceof ApiError && error.problem.status === 404) return {};
    throw error;
  });
  if (!(Date.parse(created) <= Date.parse(job.created))) return found;
  const body = JSON.stringify({ ids: [...new Set(ids)], skip_missing: true });
  for (const record of parseFasta(await callForText(`${datasetPath(name)}/sequences`, { method: "POST", body }), ""))
    found.set(
      record.id,
      !found.has(record.id) || found.get(record.id)?.letters === record.letters ? record : undefined,
    );
  return found;
}

/**
 * For each row that side's record, or undefined where it cannot be had for certain.
 * @param {Job} job
 * @param {Side} side
 * @param {Partial<Alignment>[]} rows
 * @returns {Promise<(FastaRecord | undefined)[]>}
 */
export async function wholeSequences(job, side, rows) {
  const source = requestOf(job).inputs[side] ?? "";
  /** @type {(row: Partial<Alignment>, record?: FastaRecord) => FastaRecord | undefined} */
  const checked = (row, record) =>
    record && record.id === row[side] && record.letters.length === (row[`${side}_length`] ?? record.letters.length)
      ? record
      : undefined;
  if (!Array.isArray(source)) {
    const records = await sentRecords(job, side, source);
    return rows.map((row) => checked(row, records[row[`${side}_index`] ?? 0]));
  }
  const home = (/** @type {Partial<Alignment>} */ row) => (side === "target" && row.dataset) || source[0];
  const idsIn = (/** @type {string} */ name) => rows.filter((row) => home(row) === name).map((row) => row[side] ?? "");
  const found = await Promise.all(source.map((name) => storedRecords(job, name, idsIn(name))));
  return rows.map((row) => checked(row, found[source.indexOf(home(row))].get(row[side] ?? "")));
}

/**
 * The target's letters at each locus, on its strand; likewise undefined where they cannot be had.
 * @param {Job} job
 * @param {Locus[]} loci
 */
export async function lettersAt(job, loci) {
  const source = requestOf(job).inputs.target;
  if (Array.isArray(source)) {
    const ids = loci.map(({ target, start, end, strand }) => `${target}:${start}-${end}${strand === "-" ? ":-" : ""}`);
    const found = await storedRecords(job, source[0], ids);
    return ids.map((id) => found.get(id)?.letters);
  }
  if ((job.request?.inputs.target?.letters ?? Infinity) > MOST_GLANCED_LETTERS) return [];
  const records = await wholeSequences(job, "target", loci);
  return loci.map(({ start, end, strand, target_length: length }, at) => {
    const letters = pieces(start, end, length)
      .map(([from, to]) => records[at]?.letters.slice(from - 1, to))
      .join("");
    return (strand === "-" ? reverseComplement(letters) : letters) || undefined;
  });
}
