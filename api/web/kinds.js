// What each kind of job asks for. Names are the API's; a field left empty is not sent, so the server's default holds.

/**
 * @typedef {object} InputSpec
 * @property {string} name
 * @property {string} label
 * @property {string} placeholder
 * @property {string[]} datasetTypes Those that may be picked.
 */

/**
 * @typedef {object} OptionSpec
 * @property {string} name
 * @property {string} label
 * @property {"buttons" | "select" | "text" | "check" | "checks"} control
 * @property {string[][]} [choices] Each a value, its label and, for buttons, a hint.
 * @property {string} [value]
 * @property {string} [placeholder]
 */

/**
 * @typedef {object} KindSpec
 * @property {string} name
 * @property {string} title
 * @property {string} summary
 * @property {string} action
 * @property {InputSpec[]} inputs
 * @property {OptionSpec[]} front
 * @property {OptionSpec[]} folded
 * @property {{title: string, source: string, files: Record<string, string>, values?: Record<string, string>}} example
 */

const SEQUENCES = ["dna", "protein"];
const PASTE = "Paste or drop FASTA, FASTQ, GenBank, EMBL or bare letters";

/** @type {(name: string, label: string, placeholder?: string, datasetTypes?: string[]) => InputSpec} */
const input = (name, label, placeholder = PASTE, datasetTypes = SEQUENCES) => ({
  name,
  label,
  placeholder,
  datasetTypes,
});

/** @type {(name: string, label: string, placeholder: string, value?: string) => OptionSpec} */
const number = (name, label, placeholder, value) => ({ name, label, control: "text", placeholder, value });

/** @type {(name: string, label: string, ...choices: string[][]) => OptionSpec} */
const select = (name, label, ...choices) => ({ name, label, control: "select", choices });

/** @type {(value: string) => OptionSpec} */
const preset = (value) => ({
  name: "preset",
  label: "Scoring preset",
  control: "buttons",
  value,
  choices: [
    ["blast", "BLAST", "BLOSUM62, gaps 12/1; for DNA +2/−3, gaps 7/2"],
    ["emboss", "EMBOSS", "BLOSUM62 or EDNAFULL, gaps 10/0.5"],
    ["ssearch", "SSEARCH", "BLOSUM50, gaps 12/2; for DNA +5/−4, gaps 16/4"],
  ],
});

const MODES = [
  ["local", "Local", "The best-matching stretch of each (Smith–Waterman)"],
  ["global", "Global", "Both from end to end (Needleman–Wunsch)"],
  ["semiglobal", "Semiglobal", "The whole query, anywhere in the target"],
  ["overlap", "Overlap", "End to end, with overhangs free"],
];
const MATRICES = "BLOSUM45 BLOSUM50 BLOSUM62 BLOSUM80 BLOSUM90 PAM30 PAM70 PAM250 EDNAFULL IUPAC".split(" ");
const ALPHABET = select("alphabet", "Alphabet", ["", "Detect"], ["dna", "DNA"], ["protein", "Protein"]);
const STRAND = select("strand", "Strand", ["", "Both, for DNA"], ["forward", "Forward only"]);
const PAIRINGS = [
  ["", "Each with each"],
  ["zip", "In step"],
];
const SCORING = [
  ALPHABET,
  select("matrix", "Matrix", ["", "From the preset"], ...MATRICES.map((name) => [name, name])),
  number("match", "Match score", "From the preset"),
  number("mismatch", "Mismatch score", "From the preset"),
  number("gap_open", "Gap open", "From the preset"),
  number("gap_extend", "Gap extend", "From the preset"),
];
const DETAIL = select("detail", "Detail", ["full", "Alignments"], ["cigar", "Positions"], ["score", "Scores only"]);
const UNIPROT = "Sequences from UniProt (CC BY 4.0).";

/** @type {KindSpec[]} */
export const KINDS = [
  {
    name: "search",
    title: "Search",
    action: "Search",
    summary: "Find each query’s best hits in a database. Every target is scored exactly, so nothing is missed.",
    inputs: [input("query", "Query"), input("target", "Database")],
    front: [preset("blast")],
    folded: [
      number("top", "Hits for each query", "10", "50"),
      number("hits_per_target", "Hits in one target", "1"),
      number("max_evalue", "Largest E-value", "No limit"),
      number("min_score", "Least score", "No limit"),
      select("mode", "Mode", ...MODES),
      STRAND,
      ...SCORING,
      DETAIL,
    ],
    example: {
      title: "Human PAX6 against paired-box and homeobox proteins",
      source: UNIPROT,
      files: { query: "example-pax6.fasta", target: "example-pax-relatives.fasta" },
    },
  },
  {
    name: "align",
    title: "Align",
    action: "Align",
    summary: "The optimal alignment of two sequences, or of many pairs at once.",
    inputs: [input("query", "Query"), input("target", "Target")],
    front: [{ name: "mode", label: "Mode", control: "buttons", value: "local", choices: MODES }, preset("blast")],
    folded: [
      select("pairing", "Pairs", ...PAIRINGS),
      select("strand", "Strand", ["", "Reverse if clearly better"], ["forward", "Forward only"], ["both", "Both"]),
      ...SCORING,
      DETAIL,
      {
        name: "free_ends",
        label: "Free ends, in global mode",
        control: "checks",
        choices: [
          ["query_start", "Query start"],
          ["query_end", "Query end"],
          ["target_start", "Target start"],
          ["target_end", "Target end"],
        ],
      },
    ],
    example: {
      title: "Human haemoglobin, beta chain against alpha",
      source: UNIPROT,
      files: { query: "example-hbb.fasta", target: "example-hba.fasta" },
    },
  },
  {
    name: "gapmis",
    title: "GapMis",
    action: "Align",
    summary: "Extend a read from its first letter, with any number of substitutions and one gap at most.",
    inputs: [input("query", "Query"), input("target", "Target")],
    front: [preset("emboss"), number("max_gap", "Longest gap", "10")],
    folded: [select("pairing", "Pairs", ...PAIRINGS, ["best", "Best target only"]), ...SCORING, DETAIL],
    example: {
      title: "Three edited reads against the start of a phage lambda gene",
      source: "Made from NCBI RefSeq NC_001416.1.",
      files: { query: "example-nu1-reads.fasta", target: "example-nu1.fasta" },
    },
  },
  {
    name: "match",
    title: "Match",
    action: "Find matches",
    summary: "Locate primers, motifs or words, exactly or with mismatches. IUPAC codes work in DNA.",
    inputs: [
      input("patterns", "Patterns", "One pattern a line, or FASTA", []),
      input("target", "Target", PASTE, [...SEQUENCES, "text"]),
    ],
    front: [
      number("max_mismatches", "Mismatches allowed", "0"),
      number("max_positions", "Positions to list", "0", "1000"),
    ],
    folded: [
      STRAND,
      ALPHABET,
      select(
        "algorithm",
        "Algorithm",
        ["", "Automatic"],
        ["quick-search", "Quick Search"],
        ["set-horspool", "Set Horspool"],
      ),
      { name: "as_text", label: "The target is plain text, not sequences", control: "check" },
      { name: "ignore_case", label: "Ignore case in plain text", control: "check" },
    ],
    example: {
      title: "Restriction sites in the genome of phage lambda",
      source: "Genome from NCBI RefSeq NC_001416.1.",
      files: { patterns: "example-enzymes.fasta", target: "example-lambda.fasta" },
    },
  },
  {
    name: "nbody",
    title: "N-body",
    action: "Simulate",
    summary: "Follow point masses under their own gravity, with G = 1.",
    inputs: [input("bodies", "Bodies", '[{"mass": 1, "position": [0, 0, 0], "velocity": [0, 0, 0]}, …]', [])],
    front: [number("dt", "Time step", "Required", "0.01"), number("steps", "Steps", "Required", "1000")],
    folded: [
      number("sample_every", "Steps between samples", "No trajectory", "2"),
      number("softening", "Softening", "0"),
      select("integrator", "Integrator", ["", "Leapfrog"], ["single-step", "Single step"]),
      select("precision", "Precision", ["", "Double"], ["single", "Single"]),
    ],
    example: {
      title: "Three equal masses on a figure eight",
      source: "Chenciner and Montgomery’s orbit, with Simó’s starting values.",
      files: { bodies: "example-figure-eight.json" },
      values: { dt: "0.00632591398", steps: "1000" },
    },
  },
];

/** @param {string} name */
export function kindTitle(name) {
  return KINDS.find((kind) => kind.name === name)?.title ?? name;
}

/**
 * The address at which the page shows a job.
 * @param {{id: string, kind: string}} job
 */
export function jobLink({ id, kind }) {
  return `#/${KINDS.some(({ name }) => name === kind) ? kind : "jobs"}/${id}`;
}
