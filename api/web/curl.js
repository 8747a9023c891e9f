// A request as a command for a POSIX shell.
import { apiKey } from "./api.js";

/** Linux refuses an argument of more than 128 KiB. */
const MOST_ARGUMENT_BYTES = 100_000;

/** @param {string} text */
function quote(text) {
  return /^[\w%+,./:=@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * Inside curl's own quotes, a file name's commas and semicolons mean nothing.
 * @param {string} field
 * @param {string} name
 */
function fileArgument(field, name) {
  return `-F ${quote(`${field}=@"${name.replace(/["\\]/g, "\\$&")}"`)}`;
}

/**
 * The key itself stays out, since commands get passed around.
 * @param {string} kind
 * @param {[string, string | File][]} parts
 */
export function curlCommand(kind, parts) {
  const notes = [];
  const lines = [`curl ${quote(new URL(`v1/${kind}`, location.href).href)}`];
  if (apiKey()) lines.push('-H "Authorization: Bearer $ALIGND_API_KEY"');
  for (const [field, value] of parts) {
    if (value instanceof File) {
      lines.push(fileArgument(field, value.name));
    } else if (new Blob([value]).size > MOST_ARGUMENT_BYTES) {
      notes.push(`# Save the ${field} as ${field}.txt first.\n`);
      lines.push(fileArgument(field, `${field}.txt`));
    } else {
      lines.push(`--form-string ${quote(`${field}=${value}`)}`);
    }
  }
  return notes.join("") + lines.join(" \\\n  ");
}
