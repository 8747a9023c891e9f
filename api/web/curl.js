// A request as a command for a POSIX shell.
import { jobPath } from "./api.js";
import { copy } from "./dialog.js";
import { apiKey } from "./key.js";
import { partsOf, requestOf } from "./request.js";

/** @import { Job, JobRequest } from "./types.js" */

/** Linux refuses an argument of more than 128 KiB, and a character may take three bytes. */
const MOST_ARGUMENT_LETTERS = 40_000;
const MOST_SPELLED_OUT_BYTES = 1_000_000;
const FIRST_FREE_DESCRIPTOR = 3;

/** @param {string} text */
function quote(text) {
  return /^[\w%+,./:=@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * The key itself stays out, since commands get passed around.
 * @param {string} path
 */
function opening(path) {
  const start = `curl ${quote(new URL(path, location.href).href)}`;
  return apiKey() ? [start, '-H "Authorization: Bearer $ALIGND_API_KEY"'] : [start];
}

/**
 * Null unless the file is short, plain text.
 * @param {File} file
 */
async function plainContent(file) {
  const text = file.size > 0 && file.size <= MOST_SPELLED_OUT_BYTES ? await file.text().catch(() => "") : "";
  return text && !text.includes("\0") && !text.includes("\ufffd") ? text : null;
}

/** @param {JobRequest} request */
async function curlCommand(request) {
  const parts = partsOf(request);
  const lines = opening(`v1/${request.kind}`);
  const documents = [];
  const remarks = new Set();
  for (const [field, source] of parts) {
    // A browser does not tell a file's folder, so two files of one name cannot both be named.
    const hasNamesake =
      source instanceof File &&
      parts.some(([, other]) => other instanceof File && other !== source && other.name === source.name);
    const value = hasNamesake ? await plainContent(source) : source;
    if (value === null) {
      const variable = `${field.toUpperCase()}_FILE`;
      lines.push(`-F "${field}=@\\"\${${variable}:?set it to the path of that file}\\""`);
      remarks.add(`Set ${variable} to the path of the ${field}.`);
    } else if (value instanceof File) {
      // Inside curl's own quotes, a name's commas and semicolons mean nothing.
      lines.push(`-F ${quote(`${field}=@"${value.name.replace(/["\\]/g, "\\$&")}"`)}`);
      remarks.add("Run it in the folder that holds your files.");
    } else if (value.length <= MOST_ARGUMENT_LETTERS) {
      lines.push(`--form-string ${quote(`${field}=${value}`)}`);
    } else {
      const descriptor = FIRST_FREE_DESCRIPTOR + documents.length;
      let end = "END";
      while (value.includes(end)) end += `_${end.length}`;
      lines.push(`-F '${field}=</dev/fd/${descriptor}' ${descriptor}<<'${end}'`);
      documents.push(`\n${value.replace(/\n$/, "")}\n${end}`);
    }
  }
  return { command: lines.join(" \\\n  ") + documents.join(""), remark: [...remarks].join(" ") };
}

/** @param {JobRequest} request */
export async function copyRequestAsCurl(request) {
  const { command, remark } = await curlCommand(request);
  await copy("command", command, remark);
}

/**
 * The command that runs the job again or, where its inputs cannot be named, the one that fetches its result.
 * @param {Job} job
 */
export function copyJobAsCurl(job) {
  const request = requestOf(job);
  for (const [field, { file }] of Object.entries(job.request?.inputs ?? {}))
    if (file) request.inputs[field] ||= new File([], file);
  if (job.request && !Object.values(request.inputs).includes("")) return copyRequestAsCurl(request);
  const remark = "It fetches this result, since the job’s letters are not in this browser.";
  return copy("command", opening(`${jobPath(job.id)}/result`).join(" \\\n  "), remark);
}
