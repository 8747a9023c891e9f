// Where matches or products lie along one target, in a strip for a table's row.
import { svg } from "./dom.js";
import { pieces } from "./ranges.js";

/** @import { Locus } from "./types.js" */

const BINS = 1000;

/**
 * Forward ones stand above the line and reverse ones below it.
 * @param {Locus[]} loci
 * @param {number} length The target's.
 * @param {string} label
 */
export function track(loci, length, label) {
  /** @param {boolean} isReverse */
  const blocks = (isReverse) => {
    /** By their edges. @type {Map<number, string>} */
    const outlines = new Map();
    for (const { start, end, strand } of loci) {
      if ((strand === "-") !== isReverse) continue;
      for (const [from, to] of pieces(start, end, length)) {
        const left = Math.round(((from - 1) / length) * BINS);
        const right = Math.round((to / length) * BINS);
        const edges = left * (BINS + 1) + right;
        if (!outlines.has(edges)) outlines.set(edges, `M${left} 1v${isReverse ? 0.9 : -0.9}H${right}V1z`);
      }
    }
    return svg("path", { class: isReverse ? "reverse" : "forward", d: [...outlines.values()].join("") });
  };
  return svg(
    "svg",
    { class: "track", viewBox: `0 0 ${BINS} 2`, preserveAspectRatio: "none", role: "img", "aria-label": label },
    svg("path", { class: "axis", d: `M0 1H${BINS}` }),
    blocks(false),
    blocks(true),
  );
}
