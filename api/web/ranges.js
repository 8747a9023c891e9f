// Ranges of positions, which count from 1 and include both ends. On a circle, one may end before it starts.

/** @typedef {[start: number, end: number]} Range */

/**
 * One range, or two for one that crosses the origin.
 * @param {number} start
 * @param {number} end
 * @param {number} length Of the sequence.
 * @returns {Range[]}
 */
export function pieces(start, end, length) {
  return start <= end
    ? [[start, end]]
    : [
        [start, length],
        [1, end],
      ];
}

/**
 * How many positions lie in at least one of them.
 * @param {Range[]} ranges
 */
export function covered(ranges) {
  let [count, reached] = [0, 0];
  for (const [start, end] of ranges.toSorted((a, b) => a[0] - b[0])) {
    count += Math.max(0, end - Math.max(reached, start - 1));
    reached = Math.max(reached, end);
  }
  return count;
}

/**
 * @param {Range} first
 * @param {Range} second
 */
export function overlap(first, second) {
  return Math.max(0, Math.min(first[1], second[1]) - Math.max(first[0], second[0]) + 1);
}

/**
 * Where a range lies in a box that stands for the whole sequence.
 * @param {Range} range
 * @param {number} length
 */
export function placement([start, end], length) {
  return { left: `${((start - 1) / length) * 100}%`, width: `${((end - start + 1) / length) * 100}%` };
}
