// What Align and GapMis ask for.
import * as fields from "./fields.js";
import { choices, input, number, select } from "./fields.js";

/** @import { KindSpec } from "./fields.js" */

/** A task is what these fields say together, so it holds only while the preset's scores are not overridden. */
const PLAIN = {
  ...{ mode: "", free_ends: "", strand: "", translate: "" },
  ...{ preset: "", matrix: "", match: "", mismatch: "", gap_open: "", gap_extend: "" },
};
const EMBOSS = { ...PLAIN, preset: "emboss", strand: "forward", translate: "none" };
const PAIR = [input("query", "Query"), input("target", "Target")];
const GLOBINS = { query: "example-hbb.fasta", target: "example-hba.fasta" };

/** @type {KindSpec} */
export const ALIGN = {
  name: "align",
  title: "Align",
  action: "Align",
  summary: "The optimal alignment of two sequences, or of many pairs at once.",
  inputs: PAIR,
  tasks: {
    local: PLAIN,
    water: EMBOSS,
    needle: { ...EMBOSS, mode: "overlap" },
    read: { ...PLAIN, mode: "semiglobal", strand: "both" },
    global: { ...PLAIN, mode: "global" },
  },
  front: [
    {
      name: "task",
      label: "Task",
      control: "buttons",
      hint: "Settings of your own, under More options.",
      choices: [
        ["local", "Best local match", "The stretch in which they agree best, with BLAST’s scoring."],
        ["water", "Like water", "The best stretch, with the scoring of EMBOSS water, on the strands as given."],
        ["needle", "Like needle", "Both whole, with overhangs free: the score and identity of EMBOSS needle."],
        ["read", "Find a read", "The whole query, at its best place on either strand of the target."],
        ["global", "End to end", "Both whole, and gaps at the ends cost as much as any other."],
      ],
    },
  ],
  folded: {
    Alignment: [
      fields.MODE,
      select("strand", "Strand", choices({ "": "Reverse if clearly better", forward: "Forward only", both: "Both" })),
      select("pairing", "Pairs", choices(fields.PAIRINGS)),
      fields.DETAIL,
      fields.TRANSLATE,
      fields.GENETIC_CODE,
      fields.ALPHABET,
      fields.FREE_ENDS,
    ],
    Scoring: fields.scoringFields("blast"),
  },
  examples: [
    { title: "Human haemoglobin, beta chain against alpha", source: fields.UNIPROT, files: GLOBINS },
    {
      title: "Haemoglobin beta against alpha, like needle",
      source: fields.UNIPROT,
      files: GLOBINS,
      values: { ...EMBOSS, mode: "overlap" },
    },
    {
      title: "Find three reads in phage lambda",
      source: fields.LAMBDA,
      files: { query: "example-nu1-reads.fasta", target: "example-lambda.fasta" },
      values: { mode: "semiglobal", strand: "both" },
    },
  ],
};

export const USUAL_LONGEST_GAP = 10;

/** @type {KindSpec} */
export const GAPMIS = {
  name: "gapmis",
  title: "GapMis",
  action: "Align",
  summary: "Extend a read from its first letter, with any number of substitutions and one gap at most.",
  inputs: PAIR,
  front: [
    number("max_gap", "Longest gap", String(USUAL_LONGEST_GAP)),
    select("pairing", "Pairs", choices({ ...fields.PAIRINGS, best: "Best target only" })),
  ],
  folded: { Scoring: fields.scoringFields("emboss"), Alignment: [fields.ALPHABET, fields.DETAIL] },
  examples: [
    {
      title: "Three edited reads against the start of a phage lambda gene",
      source: fields.LAMBDA,
      files: { query: "example-nu1-reads.fasta", target: "example-nu1.fasta" },
    },
  ],
};
