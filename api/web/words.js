// The server speaks to programs, of fields and routes. This says the same with the labels that the page shows.
import { capitalised } from "./format.js";
import { findOption, labelOf } from "./kinds.js";

/** @import { KindSpec } from "./fields.js" */

/** Advice that only a program can follow, and what to do on the page instead. */
const PHRASES = /** @type {[RegExp, string][]} */ ([
  [/; GET \/v1\/datasets lists those there are/, "; it was deleted, or your key may not read it"],
  [/; GET \/v1\/jobs\/\S+ waits for its end/, ""],
  [/; send it to \/v1\/jobs instead/, ""],
  [/ \(--api-keys-file\)/, ""],
  [/; list it with --cors-origin/, ""],
  [/lower max_positions, or ask for counts only/, "set max_positions to “None, only counts”"],
  [/; readers is either all, or names from the server's file of keys/, "; give the names of keys, with commas between"],
  [/, and If-None-Match asks for a new one/, ""],
  [/give (?:it|the file|them) as target/, "choose DNA or Protein under “Kind of target”"],
  [/\btype=dna\b/g, "the type “DNA”"],
  [/\btype=protein\b/g, "the type “Protein”"],
  [/\btype=text\b/g, "the type “Plain text”"],
  [/prose goes in match's text/, "prose is for Match, as “Plain text”"],
  [/; leave out \?circular= or \?type=text/, ""],
  [/^text is a /, "the target is a "],
  [/\(k - 1\) \* /, "(k − 1) × "],
  [/\bbodies\[(\d+)\]\.(\w+)/g, "the $2 of bodies[$1]"],
  [/\bmatch and mismatch\b/, "“Match score” and mismatch"],
  [/^quick-search /, "Quick Search "],
  [/^set-horspool /, "Set Horspool "],
  [/which max_edits cannot take; use max_mismatches/, "which takes no gaps; set “A difference is” to “A mismatch”"],
  [/\bdna\b(?=[;,.]| the|$)/g, "DNA"],
  [/\ban amplicon/g, "a product"],
  [/\bamplicon(s?)\b/g, "product$1"],
  [/(?:the server's )?\bmax_top\b/g, "the server’s limit on hits"],
  [/\((?:max_(?:\w+_(?:bytes|seconds|memory|length)|json_\w+|bytes_per_key|waiting_jobs))\)/g, "(the server’s limit)"],
  [
    /(?:--)?\bmax[_-](?:result_rows|cells|patterns|bytes_per_key|waiting_jobs|connections|json_\w+|\w+_(?:bytes|seconds|memory|length))\b/g,
    "the server’s limit",
  ],
]);

/** Quotations and records' ids are the user's own words. */
const USERS_TEXT = /("[^"]*"|(?<=record \d+ )\([^)]*\))/;

/** Around a name that is also a plain word, such as "top", these show that the field is meant. */
const BEFORE = /(?:^|\b(?:set|raise|lower|use|give|either|both|needs|unless|smaller|more|whatever|or|and|but) |[;,] )$/;
const AFTER = /^(?:[:,=]| (?:is|must|needs|takes|settles|says|was|holds)\b|$)/;
const ORDER = /\b(?:set|raise|lower|use|give|either|both|needs|smaller|more) $/;

/** Values that the page sends by leaving the field empty. */
const USUAL_VALUES = ["auto", "local", "all", "double", "leapfrog", "both"];

/**
 * @param {string} text
 * @param {KindSpec} kind
 */
function relabel(text, kind) {
  /** @type {string[][]} */
  let choices = [];
  let valuesUntil = 0;
  return text.replace(/\b[a-z]+(?:[_-][a-z]+)*\b=?/g, (found, at) => {
    const word = found.replace("=", "");
    const [before, after] = [text.slice(0, at), text.slice(at + word.length)];
    const choice = choices.find(([value]) => value === word) ?? (USUAL_VALUES.includes(word) ? choices[0] : undefined);
    if (choice && /^ ?(?:is |to |or |as )?$/.test(text.slice(valuesUntil, at))) {
      valuesUntil = at + found.length;
      return `“${choice[1]}”`;
    }
    const option = findOption(kind, word);
    const hasValue = option?.choices?.some(([value]) => value && after.startsWith(` ${value}`));
    const isMeant =
      /_|^iterations$|^dt$/.test(word) ||
      (option && (ORDER.test(before) || hasValue || (BEFORE.test(before) && AFTER.test(after))));
    const label = isMeant && labelOf(kind, word);
    if (!label) return found;
    choices = option?.choices ?? [];
    valuesUntil = at + found.length;
    return found === word ? `“${label}”` : `“${label}” set to `;
  });
}

/**
 * A warning or an error's detail as a sentence of the page.
 * @param {string} message
 * @param {KindSpec} [kind] The form whose labels it should use.
 */
export function inPlainWords(message, kind) {
  const [, field = "", rest = message] = /^([a-z_]+): (.*)$/s.exec(message) ?? [];
  const label = labelOf(kind, field);
  const reworded = (label ? rest : message)
    .replace(/pairing "(zip|best)"/g, "pairing $1")
    .replace('precision "single"', "precision single")
    .split(USERS_TEXT)
    .map((part, index) => {
      if (index % 2) return part;
      const plain = PHRASES.reduce((text, [phrase, replacement]) => text.replace(phrase, replacement), part);
      const counted = plain.replace(/\bbodies\[(\d+)\]/g, (_, body) => `body ${Number(body) + 1}`);
      return kind ? relabel(counted, kind) : counted;
    })
    .join("");
  const sentence = label ? `${label}: ${reworded}` : reworded.replace(/^[a-z]+ /, capitalised);
  return sentence.replace(/([^.?])$/, "$1.");
}
