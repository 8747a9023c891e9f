// The menu that saves a job's whole result, in each format that it has.
import { jobPath, respond, throwAsLost } from "./api.js";
import { ask, entry, menu, toast } from "./dialog.js";
import { button, el } from "./dom.js";
import { saveFile } from "./files.js";
import { toastFailure } from "./job-actions.js";
import { apiKey } from "./key.js";
import { notice } from "./widgets.js";

/** @import { Job } from "./types.js" */

/** In the menu's order: each format's name, its files' ending, and what it holds. */
const FORMATS = {
  tsv: ["Table", "tsv", "Tab-separated, for a spreadsheet"],
  bed: ["BED", "bed", "For a genome browser; a range across the origin takes two lines"],
  fasta: ["FASTA", "fasta", "The targets’ letters in each range"],
  "blast-text": ["BLAST report", "txt", "Alignments to read"],
  pair: ["EMBOSS pairs", "txt", "Alignments to read"],
  "blast-xml": ["BLAST XML", "xml", "For Biopython and its like"],
  a3m: ["A3M", "a3m", "Each query with its hits, aligned"],
  stockholm: ["Stockholm", "sto", "Each query with its hits, for HMMER or Jalview"],
  sam: ["SAM", "sam", "For samtools"],
  paf: ["PAF", "paf", "As minimap2 writes it"],
  vcf: ["VCF", "vcf", "Each query’s differences from its target"],
  json: ["JSON", "json", "Everything, for programs"],
};

/** By BLAST's names, which head the table. The first twelve are its usual ones. */
const TABLE_COLUMNS = Object.entries({
  ...{ qseqid: "Query", sseqid: "Target", pident: "Identity", length: "Columns", mismatch: "Mismatches" },
  ...{ gapopen: "Gap openings", qstart: "Query start", qend: "Query end", sstart: "Target start", send: "Target end" },
  ...{ evalue: "E-value", bitscore: "Bits", score: "Score", stitle: "Target description", sacc: "Target accession" },
  ...{ qlen: "Query length", slen: "Target length", qcovs: "Query cover", scovs: "Target cover", ppos: "Positives" },
  ...{ gaps: "Gap letters", sstrand: "Strand", frames: "Frames", dataset: "Dataset", qseq: "Query letters" },
  ...{ sseq: "Target letters", cigar: "CIGAR" },
});
const USUAL_COLUMNS = 12;
let chosenColumns = TABLE_COLUMNS.slice(0, USUAL_COLUMNS).map(([name]) => name);

/**
 * @param {Job} job
 * @param {string} query
 * @param {string} ending
 */
function link(job, query, ending) {
  const href = `${jobPath(job.id)}/result?${query}`;
  const download = `${job.kind}-${job.id}.${ending}`;
  /** @param {MouseEvent} event A plain link streams to the disk, but cannot carry a key. */
  const click = (event) => {
    if (!apiKey()) return;
    event.preventDefault();
    toast("Fetching the download…");
    respond(href)
      .then((reply) => reply.blob().catch(throwAsLost))
      .then((blob) => saveFile(download, blob), toastFailure);
  };
  return el("a", { href, download, click });
}

/** @param {Job} job */
function chooseColumns(job) {
  const boxes = TABLE_COLUMNS.map(([value]) =>
    el("input", { type: "checkbox", value, checked: chosenColumns.includes(value) }),
  );
  const act = async () => {
    const columns = boxes.filter((box) => box.checked).map((box) => box.value);
    if (columns.length === 0) throw new Error("Choose at least one column.");
    chosenColumns = columns;
    link(job, `format=tsv&header=true&columns=${columns}`, "tsv").click();
  };
  const labels = boxes.map((box, index) => el("label", { class: "check" }, box, TABLE_COLUMNS[index][1]));
  ask({ title: "Columns of the table", agree: "Download", act }, el("div", { class: "checks" }, ...labels));
}

/**
 * @param {Job} job
 * @param {string} [shortfall] What the downloads lack of the headline's count.
 */
export function downloadMenu(job, shortfall) {
  const hasColumns = (job.kind === "search" || job.kind === "align") && job.request !== null;
  const entries = () =>
    Object.entries(FORMATS).flatMap(([format, [name, ending, meaning]]) => {
      if (!job.formats.includes(format)) return [];
      const anchor = link(job, `format=${format}`, ending);
      if (format !== "tsv" || !hasColumns) return (anchor.append(entry(name, meaning)), [anchor]);
      anchor.append(entry(name, "BLAST’s twelve columns, without a header"));
      return [anchor, button(entry("Choose columns…", "A table with a header"), () => chooseColumns(job))];
    });
  return menu("Download", () => [shortfall && notice("warning", shortfall), ...entries()]);
}
