// How a kind's form is declared, and the fields that several kinds share.
// Names are the API's. A field left empty is not sent, so the server's default holds.

/** @import { ContentType, JobRequest, Settings } from "./types.js" */

/**
 * @typedef {object} InputSpec
 * @property {string} name
 * @property {string} label
 * @property {string} placeholder
 * @property {ContentType[]} datasetTypes Those that may be picked.
 * @property {boolean} [takesSeveral] Of datasets.
 * @property {OptionSpec} [option] Stands below it.
 */

/**
 * @typedef {object} OptionSpec
 * @property {string} name
 * @property {string} label
 * @property {"buttons" | "select" | "text" | "check" | "checks" | "content"} control
 * @property {string[][]} [choices] Each a value, its label and, for buttons, a hint.
 * @property {string} [value] What a new form has.
 * @property {string | ((values: Settings) => string)} [placeholder]
 * @property {string} [hint]
 * @property {(values: Settings) => boolean} [when] Otherwise it is neither shown nor sent.
 */

/** @typedef {{title: string, source: string, files: Record<string, string>, values?: Settings}} Example */

/**
 * @typedef {object} KindSpec
 * @property {string} name
 * @property {string} title
 * @property {string} summary
 * @property {string} action
 * @property {InputSpec[]} inputs
 * @property {OptionSpec[]} front
 * @property {Record<string, OptionSpec[]>} folded By heading.
 * @property {Example[]} examples
 * @property {Record<string, Settings>} [tasks] What each choice of the field `task` sets.
 * @property {Record<string, [string, string]>} [aliases] For a field of the API that has no control of its own name:
 *   the control that stands for it, and its label.
 * @property {(types: Record<string, ContentType | null>, values: Settings) => string} [foretell] What a run would do.
 * @property {(request: JobRequest) => void} [toApi] Rewrites the form's own fields as the API's.
 * @property {(request: JobRequest) => void} [toForm] The reverse.
 */

/** @type {ContentType[]} */
export const SEQUENCES = ["dna", "protein"];
export const UNIPROT = "Sequences from UniProt (CC BY 4.0).";
export const LAMBDA = "Made from NCBI RefSeq NC_001416.1.";
const PASTE = "Paste or drop FASTA, FASTQ, GenBank, EMBL or bare letters";

/** @type {(name: string, label: string, more?: Partial<InputSpec>) => InputSpec} */
export const input = (name, label, more) => ({ name, label, placeholder: PASTE, datasetTypes: SEQUENCES, ...more });

/** @type {(name: string, label: string, placeholder: OptionSpec["placeholder"], more?: Partial<OptionSpec>) => OptionSpec} */
export const number = (name, label, placeholder, more) => ({ name, label, control: "text", placeholder, ...more });

/** @type {(name: string, label: string, choices: string[][], more?: Partial<OptionSpec>) => OptionSpec} */
export const select = (name, label, choices, more) => ({
  ...{ name, label, control: "select", choices, value: choices[0][0] },
  ...more,
});

/** @type {(name: string, label: string, more?: Partial<OptionSpec>) => OptionSpec} */
export const check = (name, label, more) => ({ name, label, control: "check", ...more });

/**
 * Choices, from their labels by value.
 * @param {Record<string, string>} labels
 */
export const choices = (labels) => Object.entries(labels);

/**
 * Gives a member another name, if it is there, and tells whether it was.
 * @template T
 * @param {Record<string, T>} members
 * @param {string} from
 * @param {string} to
 */
export function rename(members, from, to) {
  if (!(from in members)) return false;
  members[to] = members[from];
  return delete members[from];
}

const MATRICES = "BLOSUM45 BLOSUM50 BLOSUM62 BLOSUM80 NCBI-BLOSUM80 BLOSUM90 PAM30 PAM70 PAM250 EDNAFULL IUPAC".split(
  " ",
);
const GENETIC_CODES = {
  2: "Vertebrate mitochondrial",
  3: "Yeast mitochondrial",
  4: "Mould mitochondrial, Mycoplasma",
  5: "Invertebrate mitochondrial",
  6: "Ciliate nuclear",
  9: "Echinoderm mitochondrial",
  10: "Euplotid nuclear",
  11: "Bacterial, archaeal, plastid",
  12: "Alternative yeast nuclear",
  13: "Ascidian mitochondrial",
  14: "Alternative flatworm mitochondrial",
  15: "Blepharisma nuclear",
  16: "Chlorophycean mitochondrial",
  21: "Trematode mitochondrial",
  22: "Scenedesmus mitochondrial",
  23: "Thraustochytrium mitochondrial",
  24: "Rhabdopleuridae mitochondrial",
  25: "SR1 and Gracilibacteria",
  26: "Pachysolen nuclear",
  27: "Karyorelict nuclear",
  28: "Condylostoma nuclear",
  29: "Mesodinium nuclear",
  30: "Peritrich nuclear",
  31: "Blastocrithidia nuclear",
  32: "Balanophoraceae plastid",
  33: "Cephalodiscidae mitochondrial",
};
const PRESETS = { blast: "BLAST", emboss: "EMBOSS", ssearch: "SSEARCH" };

/** The scores of each preset, for protein and for DNA. */
const PRESET_VALUES = /** @type {Record<string, Settings>} */ ({
  blast: { match: "+2 for DNA", mismatch: "−3 for DNA", gap_open: "12, or 7 for DNA", gap_extend: "1, or 2 for DNA" },
  emboss: { gap_open: "10", gap_extend: "0.5" },
  ssearch: {
    match: "+5 for DNA",
    mismatch: "−4 for DNA",
    gap_open: "12, or 16 for DNA",
    gap_extend: "2, or 4 for DNA",
  },
});

/** @param {keyof typeof PRESETS} usual The preset of a request that names none. */
export function scoringFields(usual) {
  /** @type {(name: string, label: string, hint?: string) => OptionSpec} */
  const score = (name, label, hint) =>
    number(name, label, ({ preset }) => PRESET_VALUES[preset || usual]?.[name] ?? "From the matrix", { hint });
  return [
    select("preset", "Preset", choices({ "": `Default (${PRESETS[usual]})`, ...PRESETS })),
    select("matrix", "Matrix", [["", "From the preset"], ...MATRICES.map((name) => [name, name])]),
    score("gap_open", "Gap open", "The cost of a gap’s first letter"),
    score("gap_extend", "Gap extend", "Of each further letter"),
    score("match", "Match score"),
    score("mismatch", "Mismatch score"),
  ];
}

export const ALPHABET = select("alphabet", "Alphabet", choices({ "": "Detect", dna: "DNA", protein: "Protein" }));
export const STRAND = select("strand", "Strand", choices({ "": "Both, for DNA", forward: "Forward only" }));
export const PAIRINGS = { "": "Each with each", zip: "In step" };
export const DETAIL = select(
  "detail",
  "Detail",
  choices({ full: "Alignments", cigar: "Positions only", score: "Scores only" }),
);
export const TOPOLOGY = select(
  "circular",
  "Topology",
  choices({ "": "As the file says", true: "Circular", false: "Linear" }),
);
export const TRANSLATE = select(
  "translate",
  "Translate",
  choices({
    "": "As needed",
    none: "Nothing",
    query: "The query (blastx)",
    target: "The target (tblastn)",
    both: "Both (tblastx)",
  }),
);
export const GENETIC_CODE = select(
  "genetic_code",
  "Genetic code",
  [["", "1 Standard"], ...Object.entries(GENETIC_CODES).map(([table, name]) => [table, `${table} ${name}`])],
  { when: ({ translate }) => translate !== "none" },
);
export const MODE = select(
  "mode",
  "Mode",
  choices({ "": "Local", global: "Global", semiglobal: "Semiglobal", overlap: "Overlap" }),
);

/** @type {OptionSpec} */
export const FREE_ENDS = {
  name: "free_ends",
  label: "Free ends",
  control: "checks",
  choices: choices({
    query_start: "Query start",
    query_end: "Query end",
    target_start: "Target start",
    target_end: "Target end",
  }),
  when: ({ mode }) => mode === "global",
};
