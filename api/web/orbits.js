// An N-body run as seen along the z axis, with a slider through time.
import { button, el, svg } from "./dom.js";
import { counted, number, significant } from "./format.js";
import { figures, notice, section } from "./widgets.js";

/** @import { Orbits, Presenter, Sample } from "./types.js" */

const [WIDTH, HEIGHT, MARGIN] = [800, 420, 24];
const MOST_DOTS = 1000;
const MOST_TRAILS = 24;
const MOST_TAIL_SAMPLES = 250;
/** Two samples are joined if they are this near on the plot, or if the path hardly turns at them. */
const [MOST_JOINED_DISTANCE, LEAST_STRAIGHT_COSINE] = [4, 0.94];
const CANVAS_SCALE = 2;
const PATH_COLOUR = "#86938f";
const COLOURS = 6;
const PLAY_MILLISECONDS = 6000;

/**
 * A function from a position to a point of the plot, which fits all samples at one scale for both axes.
 * @param {number[][][]} frames
 * @returns {(position: number[]) => number[]}
 */
function projection(frames) {
  const low = [Infinity, Infinity];
  const high = [-Infinity, -Infinity];
  for (const positions of frames) {
    for (const position of positions) {
      for (const axis of [0, 1]) {
        low[axis] = Math.min(low[axis], position[axis]);
        high[axis] = Math.max(high[axis], position[axis]);
      }
    }
  }
  const unit = Math.max((high[0] - low[0]) / (WIDTH - 2 * MARGIN), (high[1] - low[1]) / (HEIGHT - 2 * MARGIN)) || 1;
  return ([x, y]) => [
    WIDTH / 2 + (x - (low[0] + high[0]) / 2) / unit,
    HEIGHT / 2 - (y - (low[1] + high[1]) / 2) / unit,
  ];
}

/**
 * @param {Sample[]} samples
 * @param {(index: number) => void} show
 */
function player(samples, show) {
  const last = samples.length - 1;
  const slider = el("input", { type: "range", min: 0, max: last, value: last, "aria-label": "Time" });
  const clock = el("span", { class: "hint" });
  const play = button("Play", () => setPlaying(frame === 0), { class: "small" });
  let frame = 0;

  function update() {
    show(slider.valueAsNumber);
    clock.textContent = `t = ${significant(samples[slider.valueAsNumber].time, 4)}`;
  }

  /** @param {boolean} isPlaying */
  function setPlaying(isPlaying) {
    const start = performance.now() - ((slider.valueAsNumber % last) / last) * PLAY_MILLISECONDS;
    const advance = () => {
      slider.valueAsNumber = ((performance.now() - start) / PLAY_MILLISECONDS) * last;
      update();
      if (slider.isConnected && slider.valueAsNumber < last) frame = requestAnimationFrame(advance);
      else setPlaying(false);
    };
    cancelAnimationFrame(frame);
    frame = isPlaying ? requestAnimationFrame(advance) : 0;
    play.textContent = isPlaying ? "Pause" : "Play";
  }

  slider.addEventListener("input", () => (setPlaying(false), update()));
  update();
  return el("div", { class: "player" }, play, slider, clock);
}

/**
 * For each sample, whether a straight line from the one before is a fair picture of the way there. With few samples a
 * revolution, such lines would cross the orbit and fill it in.
 * @param {number[][]} points
 */
function joints(points) {
  const steps = points.map(([x, y], at) => (at ? [x - points[at - 1][0], y - points[at - 1][1]] : [0, 0]));
  /** @type {(a: number[], b?: number[]) => boolean} */
  const isStraight = (a, b) =>
    !b || a[0] * b[0] + a[1] * b[1] >= LEAST_STRAIGHT_COSINE * Math.hypot(...a) * Math.hypot(...b);
  return steps.map(
    (step, at) =>
      at > 0 &&
      (Math.hypot(...step) <= MOST_JOINED_DISTANCE ||
        (isStraight(step, steps[at - 1]) && isStraight(step, steps[at + 1]))),
  );
}

/** @typedef {{points: number[][], isJoined: boolean[]}} Path */

/**
 * A sample that is not joined shows as a dot.
 * @param {Path} path
 * @param {number} first
 * @param {number} end
 */
function outline({ points, isJoined }, first, end) {
  const step = (/** @type {number[]} */ point, /** @type {number} */ at) => {
    const place = point.map((value) => value.toFixed(1));
    return at > 0 && isJoined[first + at] ? `L${place}` : `M${place}h0.1`;
  };
  return points.slice(first, end).map(step).join("");
}

/**
 * Every sample of the run. A canvas is drawn once, however often the bodies above it move.
 * @param {Path[]} paths
 */
function backdrop(paths) {
  const canvas = el("canvas", { width: WIDTH * CANVAS_SCALE, height: HEIGHT * CANVAS_SCALE });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(CANVAS_SCALE, CANVAS_SCALE);
  Object.assign(pen, { strokeStyle: PATH_COLOUR, lineCap: "round", lineWidth: 1 });
  // In short strokes: the time to draw one grows faster than its length where it crosses itself.
  for (const path of paths)
    for (let first = 0; first < path.points.length; first += MOST_TAIL_SAMPLES)
      pen.stroke(new Path2D(outline(path, first, first + MOST_TAIL_SAMPLES + 1)));
  return canvas;
}

/** @param {Orbits} orbits */
function showOrbits({ bodies, energy, collision_time: collisionTime, trajectory }) {
  const samples = trajectory ?? [];
  const frames = (
    samples.length > 1 ? samples.map(({ positions }) => positions) : [bodies.map(({ position }) => position)]
  ).map((positions) => positions.slice(0, MOST_DOTS));
  const project = projection(frames);
  const dots = frames[0].map((_, body) =>
    svg("circle", { class: `series-${body % COLOURS}`, r: bodies.length > MOST_TRAILS ? 2.5 : 8 }),
  );
  const paths = frames[0].slice(0, MOST_TRAILS).map((_, body) => {
    const points = frames.map((positions) => project(positions[body]));
    return { points, isJoined: joints(points) };
  });
  const trails = paths.map((_, body) => svg("path", { class: `series-${body % COLOURS}` }));
  const isCoarse = paths.some(({ isJoined }) => isJoined.filter(Boolean).length < 0.9 * (isJoined.length - 1));
  /** @param {number} index */
  const show = (index) => {
    const tail = Math.max(0, index - Math.min(MOST_TAIL_SAMPLES, Math.ceil(frames.length / 4)));
    trails.forEach((trail, body) => trail.setAttribute("d", outline(paths[body], tail, index + 1)));
    dots.forEach((dot, body) => dot.setAttribute("transform", `translate(${project(frames[index][body])})`));
  };
  const coarse =
    "Where samples are too far apart to tell the way between them, they are dots. Fewer steps between samples give lines.";
  show(frames.length - 1);
  return {
    headline: counted(bodies.length, "body", "bodies"),
    parts: [
      section(
        "Orbits in the x–y plane",
        el("span", { class: "hint" }, counted(samples.length, "sample")),
        bodies.length > MOST_DOTS && notice("plain", `The plot shows the first ${number(MOST_DOTS)} bodies.`),
        isCoarse && notice("plain", coarse),
        el(
          "div",
          { class: "orbits", role: "img", "aria-label": "Orbits" },
          backdrop(paths),
          svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}` }, ...trails, ...dots),
        ),
        samples.length > 1 && player(samples, show),
      ),
      section(
        "Energy",
        null,
        figures([
          ["At the start", significant(energy.initial, 9)],
          ["At the end", significant(energy.final, 9)],
          energy.initial !== 0 && ["Relative drift", significant(Math.abs(energy.final / energy.initial - 1))],
          ["Collision time", collisionTime === null ? "∞" : significant(collisionTime, 4)],
        ]),
      ),
    ],
  };
}

/** @type {Presenter<unknown, unknown>} */
export const ORBITS = {
  digest: (entry) => entry,
  mostBytes: 100_000_000,
  show: ({ envelope }) => showOrbits(envelope.results),
};
