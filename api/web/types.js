// What the API answers with, as far as the page reads it, and what the page's parts hand each other.
// Only the type checker loads this file.

/**
 * @typedef {object} Problem
 * @property {number} status 0 when the server was not reached.
 * @property {string} detail
 * @property {string} [code]
 * @property {string} [pointer]
 */

/**
 * @typedef {object} Info
 * @property {string} version
 * @property {string | null} key_name
 * @property {Record<string, number>} limits
 */

/**
 * @typedef {object} JobInput
 * @property {string} [dataset]
 * @property {string[]} [datasets]
 * @property {string} [file]
 * @property {string[]} [first_ids]
 * @property {number} [sequences]
 * @property {number} [circular_sequences]
 * @property {number} [letters]
 * @property {number} [bytes]
 * @property {number} [items]
 */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} kind
 * @property {"queued" | "running" | "succeeded" | "failed" | "cancelled"} state
 * @property {number} progress
 * @property {string} created
 * @property {string | null} started
 * @property {string | null} finished
 * @property {Problem | null} error
 * @property {string[]} formats
 * @property {string[]} warnings
 * @property {{settings: Record<string, unknown>, inputs: Record<string, JobInput>} | null} request
 */

/** @typedef {"dna" | "protein" | "text"} ContentType */

/**
 * @typedef {object} Dataset
 * @property {string} name
 * @property {ContentType} type
 * @property {number} sequences
 * @property {number} circular_sequences
 * @property {number} letters
 * @property {string} sha256
 * @property {string | null} owner
 * @property {"all" | string[]} readers
 * @property {string} created
 * @property {boolean} damaged
 * @property {string[]} warnings
 */

/**
 * A row of align, search or gapmis. What is optional depends on the kind and on `detail`.
 * @typedef {object} Alignment
 * @property {string} query
 * @property {string} target
 * @property {number} query_index
 * @property {number} target_index
 * @property {number} score
 * @property {string} [description]
 * @property {string} [dataset]
 * @property {number | null} [bits]
 * @property {number | null} [bias]
 * @property {number | null} [evalue]
 * @property {number | null} [round]
 * @property {"+" | "-"} [strand]
 * @property {number | null} [query_start]
 * @property {number | null} [query_end]
 * @property {number | null} [target_start]
 * @property {number | null} [target_end]
 * @property {number | null} [query_frame]
 * @property {number | null} [target_frame]
 * @property {number} [query_length]
 * @property {number} [target_length]
 * @property {string} [cigar]
 * @property {number} [length]
 * @property {number} [identities]
 * @property {number} [positives]
 * @property {number} [mismatches]
 * @property {number} [gaps]
 * @property {string} [aligned_query]
 * @property {string} [aligned_target]
 * @property {string} [midline]
 * @property {number} [gap_length]
 * @property {string | null} [gap_in]
 * @property {number | null} [gap_position]
 */

/** @typedef {"query" | "target"} Side */
/** @typedef {{query: string, hits: Alignment[], truncated?: boolean | null, rounds?: number, converged?: boolean}} QueryHits */

/**
 * @typedef {object} Locus
 * @property {string} target
 * @property {number} target_index
 * @property {number} target_length
 * @property {number} start
 * @property {number} end Less than `start` across the origin of a circle.
 * @property {"+" | "-"} strand
 */

/** @typedef {Locus & {mismatches: number, edits?: number, cigar?: string}} Match */
/** @typedef {{pattern: string, count: number, matches: Match[], truncated: boolean}} PatternMatches */

/**
 * @typedef {object} Product
 * @property {number} size
 * @property {number} forward_mismatches
 * @property {number} reverse_mismatches
 * @property {"both" | "forward" | "reverse"} primed_by
 * @property {string} sequence
 */

/** @typedef {Locus & Product} Amplicon */
/** @typedef {{primers: string, count: number, amplicons: Amplicon[], truncated: boolean}} PairAmplicons */

/** @typedef {{mass: number, position: number[], velocity: number[]}} Body */
/** @typedef {{step: number, time: number, positions: number[][]}} Sample */

/**
 * @typedef {object} Orbits
 * @property {Body[]} bodies
 * @property {{initial: number, final: number}} energy
 * @property {number | null} collision_time
 * @property {Sample[] | null} [trajectory]
 */

/**
 * @typedef {object} Scoring
 * @property {"dna" | "protein"} alphabet
 * @property {string | null} matrix
 * @property {number} match
 * @property {number} mismatch
 * @property {number} gap_open
 * @property {number} gap_extend
 */

/**
 * @typedef {object} Envelope
 * @property {Scoring | null} scoring
 * @property {any} results Empty if they are a list, which is read entry by entry.
 * @property {string[]} warnings
 * @property {{seconds: number, cells?: number, bytes?: number, gcups?: number}} stats
 */

/** @typedef {string | File | string[]} Source Pasted text, a file, or the names of stored datasets. */
/** @typedef {Record<string, string>} Settings */
/** @typedef {{kind: string, inputs: Record<string, Source>, settings: Settings}} JobRequest */

/**
 * A finished job, as its view gets it.
 * @template Digest
 * @typedef {object} Outcome
 * @property {Job} job
 * @property {Envelope} envelope
 * @property {Digest[]} digests One for each entry of the results.
 * @property {(request: JobRequest) => Promise<void>} rerun Runs it, or opens the form if an input is missing.
 */

/**
 * How one kind's result is shown.
 * @template Entry, Digest
 * @typedef {object} Presenter
 * @property {(entry: Entry, load: () => Entry) => Digest} digest What stays in memory of an entry. One that keeps
 *   `load` keeps the entry's bytes, to parse them again.
 * @property {number} [mostItems] Of an entry's own list, such as a pattern's matches. The rest are passed over.
 * @property {number} [mostBytes] Of a result that it can show.
 * @property {(outcome: Outcome<Digest>) => Presentation | Promise<Presentation>} show
 */

/**
 * @typedef {object} Presentation
 * @property {string} headline
 * @property {import("./dom.js").Child[]} parts
 * @property {string} [shortfall] What the downloads lack of the headline's count.
 */

/**
 * One screen of the page.
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(signal: AbortSignal) => void} show The signal fires when the user leaves it.
 */

export {};
