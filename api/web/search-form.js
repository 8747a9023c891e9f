// What a search asks for.
import * as fields from "./fields.js";
import { choices, input, number, rename, select } from "./fields.js";

/** @import { KindSpec } from "./fields.js" */

/** @type {Record<string, string>} */
const PROGRAMS = {
  "protein protein": "Protein against protein, like blastp.",
  "dna dna": "DNA against DNA, like blastn.",
  "dna protein": "DNA against protein: the query is translated, like blastx.",
  "protein dna": "Protein against DNA: the database is translated, like tblastn.",
};

/** @type {KindSpec} */
export const SEARCH = {
  name: "search",
  title: "Search",
  action: "Search",
  summary: "Find each query’s relatives in a database. Every target is scored exactly, so nothing is missed.",
  inputs: [
    input("query", "Query", {
      datasetTypes: [...fields.SEQUENCES, "text"],
      option: {
        name: "query_form",
        label: "The query is",
        control: "buttons",
        value: "",
        choices: [
          ["", "Sequences", "Each is searched on its own."],
          ["alignment", "One multiple alignment", "Aligned FASTA, A3M, Stockholm or Clustal, searched as a profile."],
        ],
      },
    }),
    input("target", "Database", { takesSeveral: true }),
  ],
  front: [
    number("max_evalue", "Largest E-value", (values) =>
      values.top || values.max_targets || values.min_score || values.mode ? "No limit" : "0.05",
    ),
    number("iterations", "Rounds", "1", { hint: "More find remote relatives" }),
    number("inclusion_evalue", "E-value to enter a round", "0.003", {
      when: (values) => Number(values.iterations) > 1,
    }),
    fields.TRANSLATE,
    fields.GENETIC_CODE,
  ],
  folded: {
    "Which hits": [
      number("max_targets", "Targets for each query", ({ top }) => (top ? "No limit" : "500")),
      number("top", "Hits for each query", (values) => (values.mode && !values.max_targets ? "10" : "No limit")),
      number("hits_per_target", "Hits in one target", "Every significant one"),
      number("cull", "Hits for one region", "25 if translated", { hint: "0 for no limit" }),
      number("min_score", "Least score", "No limit"),
      number("min_identity", "Least identity, %", "No limit"),
      number("min_query_coverage", "Least query coverage, %", "No limit"),
      number("min_target_coverage", "Least target coverage, %", "No limit"),
    ],
    Scoring: [
      ...fields.scoringFields("blast"),
      select("composition", "Biased composition", choices({ "": "Correct for it", false: "Do not correct" })),
    ],
    Alignment: [fields.MODE, fields.STRAND, fields.TOPOLOGY, fields.ALPHABET, fields.DETAIL, fields.FREE_ENDS],
  },
  aliases: { query_alignment: ["query", "Query alignment"] },
  foretell({ query, target }, { translate, alphabet }) {
    if (translate === "both") return "Both sides are translated, like tblastx.";
    return translate || alphabet ? "" : (PROGRAMS[`${query} ${target}`] ?? "");
  },
  toApi({ inputs, settings }) {
    if (settings.query_form) rename(inputs, "query", "query_alignment");
    delete settings.query_form;
  },
  toForm({ inputs, settings }) {
    if (rename(inputs, "query_alignment", "query")) settings.query_form = "alignment";
  },
  examples: [
    {
      title: "Human PAX6 against paired-box and homeobox proteins",
      source: fields.UNIPROT,
      files: { query: "example-pax6.fasta", target: "example-pax-relatives.fasta" },
    },
    {
      title: "Many queries: homeobox proteins, all against all",
      source: fields.UNIPROT,
      files: { query: "example-pax-relatives.fasta", target: "example-pax-relatives.fasta" },
    },
    {
      title: "Translated: genes along phage lambda",
      source: fields.LAMBDA,
      files: { query: "example-lambda.fasta", target: "example-lambda-proteins.fasta" },
      values: { genetic_code: "11" },
    },
  ],
};
