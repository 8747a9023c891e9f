// What the API answers with, as far as the page reads it. Only the type checker loads this file.

/**
 * @typedef {object} Problem
 * @property {number} status 0 when the server was not reached.
 * @property {string} detail
 * @property {string} [code]
 * @property {string} [pointer]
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
 */

/**
 * @typedef {object} Dataset
 * @property {string} name
 * @property {"dna" | "protein" | "text"} type
 * @property {number} sequences
 * @property {number} letters
 * @property {string} sha256
 * @property {boolean} damaged
 * @property {string[]} warnings
 */

/**
 * A row of align, search or gapmis. What is optional depends on the kind and on `detail`.
 * @typedef {object} Alignment
 * @property {string} query
 * @property {string} target
 * @property {number} score
 * @property {number} [query_index]
 * @property {string} [description]
 * @property {number | null} [bits]
 * @property {number | null} [evalue]
 * @property {"+" | "-"} [strand]
 * @property {number | null} [query_start]
 * @property {number | null} [query_end]
 * @property {number | null} [target_start]
 * @property {number | null} [target_end]
 * @property {number} [query_length]
 * @property {string} [cigar]
 * @property {number} [length]
 * @property {number} [identities]
 * @property {number} [mismatches]
 * @property {number} [gaps]
 * @property {string} [aligned_query]
 * @property {string} [aligned_target]
 * @property {string} [midline]
 * @property {number} [gap_length]
 * @property {string | null} [gap_in]
 * @property {number | null} [gap_position]
 */

/**
 * @typedef {object} Match
 * @property {string} target
 * @property {number} target_index
 * @property {number} target_length
 * @property {number} start
 * @property {number} end
 * @property {"+" | "-" | null} strand
 * @property {number} mismatches
 */

/** @typedef {{pattern: string, count: number, matches?: Match[], truncated: boolean}} PatternResult */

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
 * @property {string | null} [matrix]
 * @property {number} [match]
 * @property {number} [mismatch]
 * @property {number} gap_open
 * @property {number} gap_extend
 */

/**
 * @typedef {object} Result
 * @property {string} kind
 * @property {Scoring | null} scoring
 * @property {any} results Its shape depends on `kind`.
 * @property {string[]} warnings
 * @property {{seconds: number, cells?: number, bytes?: number, gcups?: number}} stats
 */

/**
 * One screen of the page.
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(jobId: string, signal: AbortSignal) => void} show The signal fires when the address changes again.
 */

export {};
