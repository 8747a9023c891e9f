// The targets that the user has ticked, and their download as FASTA.
import { entry, menu, toast } from "./dialog.js";
import { button, el } from "./dom.js";
import { saveFile } from "./files.js";
import { counted, number } from "./format.js";
import { isTranslated } from "./hits.js";
import { toastFailure } from "./job-actions.js";
import { asFasta, reverseComplement, wholeSequences } from "./sequences.js";
import { notice } from "./widgets.js";

/** @import { Target } from "./hits.js" */
/** @import { Column } from "./table.js" */
/** @import { Alignment, Job } from "./types.js" */

/**
 * The target's letters in a hit, on the aligned strand.
 * @param {Alignment} hit
 */
function alignedPart(hit) {
  const letters = hit.aligned_target?.replaceAll("-", "") ?? "";
  const isReverse = isTranslated(hit) ? (hit.target_frame ?? 0) < 0 : hit.strand === "-";
  const place = `${hit.target}:${hit.target_start}-${hit.target_end}${isReverse ? ":-" : ""}`;
  return {
    title: [place, hit.description, `[query=${hit.query}]`].filter(Boolean).join(" "),
    letters: isReverse && !isTranslated(hit) ? reverseComplement(letters) : letters,
  };
}

export class PickedHits {
  /** @type {Set<Target>} */
  picked = new Set();
  /** @type {WeakMap<Target, HTMLInputElement>} */
  boxes = new WeakMap();

  /**
   * @param {Job} job
   * @param {Target[]} targets
   * @param {() => Target[]} listed Those that the filter leaves.
   * @param {() => void} onChange
   */
  constructor(job, targets, listed, onChange) {
    this.job = job;
    this.targets = targets;
    this.listed = listed;
    this.onChange = onChange;
    this.all = el("input", { type: "checkbox", "aria-label": "Pick all listed targets" });
    this.all.addEventListener("change", () => this.set(listed(), this.all.checked));
    this.menu = menu("", () => this.choices(), { class: "small" });
  }

  /** @returns {Column<Target>} */
  column() {
    /** @param {Target} target */
    const cell = (target) => {
      const box = el("input", { type: "checkbox", tabindex: -1, "aria-label": `Pick ${target.best.target}` });
      box.checked = this.picked.has(target);
      box.addEventListener("change", () => this.set([target], box.checked));
      this.boxes.set(target, box);
      return el("label", {}, box);
    };
    return { title: "Pick", head: this.all, cell, style: "bare pick" };
  }

  /**
   * @param {Target[]} targets
   * @param {boolean} isPicked
   */
  set(targets, isPicked) {
    for (const target of targets) {
      this.picked[isPicked ? "add" : "delete"](target);
      const box = this.boxes.get(target);
      if (box) box.checked = isPicked;
    }
    this.refresh();
    this.onChange();
  }

  refresh() {
    const listed = this.listed();
    const count = listed.filter((target) => this.picked.has(target)).length;
    this.all.checked = count > 0 && count === listed.length;
    this.all.indeterminate = count > 0 && count < listed.length;
    this.menu.firstElementChild?.replaceChildren(
      `FASTA of ${this.picked.size ? number(this.picked.size) : "the"} picked`,
    );
  }

  /** Best first. */
  inOrder() {
    return this.targets.filter((target) => this.picked.has(target));
  }

  choices() {
    const targets = this.inOrder();
    const hits = targets.flatMap((target) => target.hits);
    if (targets.length === 0) return [notice("plain", "Tick some targets in the table first.")];
    const parts = `${counted(hits.length, "hit")}, ${hits[0].target_frame ? "translated" : "on the aligned strand"}`;
    return [
      button(entry("Whole sequences", counted(targets.length, "target")), () =>
        this.saveWhole(targets).catch(toastFailure),
      ),
      hits[0].aligned_target !== undefined &&
        button(entry("Aligned parts", parts), () => this.save("parts", hits.map(alignedPart))),
    ];
  }

  /** @param {Target[]} targets */
  async saveWhole(targets) {
    const bests = targets.map(({ best }) => best);
    const records = (await wholeSequences(this.job, "target", bests)).filter((record) => record !== undefined);
    if (records.length === targets.length) this.save("targets", records);
    else toast("Whole sequences need the database: a stored dataset that is unchanged, or FASTA that this page sent.");
  }

  /**
   * @param {string} what
   * @param {{title: string, letters: string}[]} records
   */
  save(what, records) {
    saveFile(`search-${this.job.id}-${what}.fasta`, new Blob([asFasta(records)]));
  }
}
