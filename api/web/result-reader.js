// Reads a job's result as it arrives, one entry of `results` at a time, so that hundreds of megabytes neither stall the
// page nor have to become objects all at once.
import { jobPath, respond, throwAsLost } from "./api.js";

/** @import { Envelope, Presenter } from "./types.js" */

const MOST_ENTRIES = 250_000;
const USUAL_MOST_BYTES = 300_000_000;
const BUSY_MILLISECONDS = 25;
const SLICE_BYTES = 65_536;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = new TextEncoder().encode(
  '"\\,[]{}',
);
/** How many brackets are open inside each. */
const [IN_RESULTS, IN_ENTRY, IN_ITEMS] = [2, 3, 4];

const decoder = new TextDecoder();

/** @param {Uint8Array[]} pieces A character may lie across two. */
function textOf(pieces) {
  return pieces.map((piece, at) => decoder.decode(piece, { stream: at < pieces.length - 1 })).join("");
}

/** Deals the bytes of a result out to its envelope and its entries. */
class Splitter {
  /** @type {Uint8Array[]} */
  envelope = [];
  /** Where bytes now go; null drops them. @type {Uint8Array[] | null} */
  sink = this.envelope;
  /** @type {Uint8Array[]} */
  entry = [];
  keptBytes = 0;
  depth = 0;
  items = 0;
  isInResults = false;
  isInString = false;
  isEscaped = false;

  /**
   * @param {number} mostItems
   * @param {(pieces: Uint8Array[]) => void} onEntry
   */
  constructor(mostItems, onEntry) {
    this.mostItems = mostItems;
    this.onEntry = onEntry;
  }

  /** @param {Uint8Array} bytes */
  add(bytes) {
    let from = 0;
    /** @type {(end: number, next: Uint8Array[] | null) => void} */
    const switchAt = (end, next) => {
      this.sink?.push(bytes.subarray(from, end));
      if (this.sink) this.keptBytes += end - from;
      [from, this.sink] = [end, next];
    };
    let { isInString, isEscaped } = this;
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at];
      if (isInString) {
        if (isEscaped) isEscaped = false;
        else if (byte === BACKSLASH) isEscaped = true;
        else if (byte === QUOTE) isInString = false;
      } else if (byte === QUOTE) isInString = true;
      else if (byte === COMMA) {
        if (this.depth === IN_ITEMS && this.isInResults && ++this.items === this.mostItems) switchAt(at, null);
      } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) this.open(byte, at, switchAt);
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) this.close(at, switchAt);
    }
    Object.assign(this, { isInString, isEscaped });
    switchAt(bytes.length, this.sink);
  }

  /** @typedef {(end: number, next: Uint8Array[] | null) => void} Switch */

  /** @type {(byte: number, at: number, switchAt: Switch) => void} */
  open(byte, at, switchAt) {
    if (++this.depth === IN_RESULTS && byte === OPEN_LIST) {
      switchAt(at + 1, this.envelope);
      this.isInResults = /"results":\s*\[$/.test(textOf(this.envelope));
      if (this.isInResults) this.sink = null;
    } else if (this.isInResults && this.depth === IN_ENTRY) switchAt(at, (this.entry = []));
    else if (this.depth === IN_ITEMS) this.items = 0;
  }

  /** @type {(at: number, switchAt: Switch) => void} */
  close(at, switchAt) {
    const left = this.depth--;
    if (!this.isInResults) return;
    if (left === IN_ITEMS) switchAt(at, this.entry);
    else if (left === IN_ENTRY) {
      switchAt(at + 1, null);
      this.onEntry(this.entry);
    } else if (left === IN_RESULTS) {
      switchAt(at, this.envelope);
      this.isInResults = false;
    }
  }
}

/** Lets the browser draw and take input. A timer would crawl in a tab that is not in front. */
function breathe() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/**
 * Null for a result that is too large for the page.
 * @template Entry, Digest
 * @param {string} id
 * @param {Presenter<Entry, Digest>} presenter
 * @param {AbortSignal} signal
 * @param {(bytes: number) => void} onRead
 * @returns {Promise<{envelope: Envelope, digests: Digest[]} | null>}
 */
export async function readResult(id, presenter, signal, onRead) {
  const { digest, mostBytes = USUAL_MOST_BYTES, mostItems = Infinity } = presenter;
  /** @type {Digest[]} */
  const digests = [];
  const splitter = new Splitter(mostItems, (pieces) => {
    const parse = () => JSON.parse(textOf(pieces));
    digests.push(digest(parse(), parse));
  });
  const { body } = await respond(`${jobPath(id)}/result`, { signal });
  const reader = /** @type {NonNullable<typeof body>} */ (body).getReader();
  for (let bytes = 0, rested = performance.now(); ;) {
    const { done, value } = await reader.read().catch(throwAsLost);
    if (done) return { envelope: JSON.parse(textOf(splitter.envelope)), digests };
    for (let from = 0; from < value.length; from += SLICE_BYTES) {
      splitter.add(value.subarray(from, from + SLICE_BYTES));
      if (splitter.keptBytes > mostBytes || digests.length > MOST_ENTRIES) return reader.cancel().then(() => null);
      if (performance.now() - rested < BUSY_MILLISECONDS) continue;
      onRead(bytes + from);
      await breathe();
      rested = performance.now();
    }
    bytes += value.length;
  }
}
