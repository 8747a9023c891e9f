// What Match and PCR ask for.
import { TYPE_NAMES } from "./catalogue.js";
import * as fields from "./fields.js";
import { check, choices, input, number, rename, select } from "./fields.js";

/** @import { KindSpec } from "./fields.js" */
/** @import { Settings } from "./types.js" */

const LISTING = [
  ["all", "All"],
  ["0", "None, only counts"],
];

/** @param {Settings} values */
const isText = (values) => values.alphabet === "text";
/** @param {Settings} values */
const mayBeDna = (values) => !isText(values) && values.alphabet !== "protein";

/** @type {KindSpec} */
export const MATCH = {
  name: "match",
  title: "Match",
  action: "Find matches",
  summary: "Locate sites, primers, guides, motifs or words: exactly, or with mismatches and gaps.",
  inputs: [
    input("patterns", "Patterns", {
      placeholder: "One a line, a table of names and sequences, or FASTA\n\nGAATTC\nGTYRAC\nN-{P}-[ST]-{P}",
      datasetTypes: ["text"],
    }),
    input("target", "Target", {
      placeholder: "Paste or drop sequences in any common format, or plain text",
      datasetTypes: [...fields.SEQUENCES, "text"],
      option: { name: "alphabet", label: "Kind of target", control: "content", choices: choices(TYPE_NAMES) },
    }),
  ],
  front: [
    number("max_mismatches", "Differences allowed", "0"),
    select("differences", "A difference is", choices({ "": "A mismatch", edits: "A mismatch or a gap" })),
    number("fixed_start", "Fixed start", "0", { hint: "First letters that must match" }),
    number("fixed_end", "Fixed end", "0", { hint: "Last ones, as a PAM or a 3′ end" }),
    { ...fields.TOPOLOGY, when: mayBeDna },
    { ...fields.STRAND, when: mayBeDna },
    check("ignore_case", "Ignore case", { when: isText }),
    check("whole_words", "Whole words only", { when: isText }),
  ],
  folded: {
    Result: [
      select("max_positions", "Positions to list", LISTING),
      select(
        "algorithm",
        "Algorithm",
        choices({ "": "Automatic", "quick-search": "Quick Search", "set-horspool": "Set Horspool" }),
      ),
    ],
  },
  aliases: { text: ["target", "Plain text"], max_edits: ["max_mismatches", "Mismatches or gaps allowed"] },
  toApi({ inputs, settings }) {
    if (settings.differences) rename(settings, "max_mismatches", "max_edits");
    delete settings.differences;
    if (isText(settings) && rename(inputs, "target", "text")) delete settings.alphabet;
  },
  toForm({ inputs, settings }) {
    if (rename(settings, "max_edits", "max_mismatches")) settings.differences = "edits";
    if (rename(inputs, "text", "target")) settings.alphabet = "text";
  },
  examples: [
    {
      title: "Restriction sites in the genome of phage lambda",
      source: "Genome from NCBI RefSeq NC_001416.1.",
      files: { patterns: "example-enzymes.fasta", target: "example-lambda.fasta" },
    },
    {
      title: "Restriction sites on a circular map of phage lambda",
      source: "Genome from NCBI RefSeq NC_001416.1.",
      files: { patterns: "example-enzymes.fasta", target: "example-lambda.fasta" },
      values: { circular: "true" },
    },
    {
      title: "Motifs in paired-box and homeobox proteins",
      source: fields.UNIPROT,
      files: { patterns: "example-motifs.fasta", target: "example-pax-relatives.fasta" },
    },
  ],
};

/** @type {KindSpec} */
export const PCR = {
  name: "pcr",
  title: "PCR",
  action: "Amplify",
  summary: "Find every product that a primer pair, or thousands of them, would give.",
  inputs: [
    input("primers", "Primers", {
      placeholder:
        "A pair on each line: name, forward and reverse, both 5′ to 3′\n\n16S GTGYCAGCMGCCGCGGTAA GGACTACNVGGGTWTCTAAT",
      datasetTypes: ["text"],
    }),
    input("target", "Template", { datasetTypes: ["dna"] }),
  ],
  front: [
    number("max_mismatches", "Mismatches in a primer", "2"),
    number("fixed_end", "Fixed 3′ end", "3", { hint: "Letters that must match" }),
    number("max_size", "Largest product", "5000"),
    fields.TOPOLOGY,
  ],
  folded: {
    Result: [number("min_size", "Smallest product", "0"), select("max_amplicons", "Products to list", LISTING)],
  },
  examples: [
    {
      title: "Five primer pairs on phage lambda",
      source: fields.LAMBDA,
      files: { primers: "example-primers.csv", target: "example-lambda.fasta" },
      values: { circular: "true" },
    },
  ],
};
