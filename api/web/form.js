// The form of one kind of job.
import { callForBlob, sentence } from "./api.js";
import { inputControl, optionControl } from "./controls.js";
import { curlCommand } from "./curl.js";
import { button, el, fill } from "./dom.js";
import { copy, notice } from "./widgets.js";

/** @import { Control } from "./controls.js" */
/** @import { KindSpec } from "./kinds.js" */
/** @import { Dataset, Problem } from "./types.js" */

export class JobForm {
  /**
   * @param {KindSpec} kind
   * @param {{run: () => void, runExample: () => void}} actions
   */
  constructor(kind, { run, runExample }) {
    this.kind = kind;
    /** @type {Map<string, Control>} */
    this.controls = new Map();
    this.inputs = kind.inputs.map((spec) => this.register(spec.name, inputControl(spec)));
    const [front, folded] = [kind.front, kind.folded].map((specs) =>
      specs.map((spec) => this.register(spec.name, optionControl(spec)).element),
    );
    this.source = el("p", { class: "hint wide source" });
    this.complaint = el("div");
    this.element = el(
      "form",
      { class: "card job-form", novalidate: true, "aria-label": kind.title },
      el("div", { class: "label-line" }, el("h1", {}, kind.title), button("Example", runExample, { class: "small" })),
      el("p", { class: "lede" }, kind.summary),
      el("div", { class: "fields" }, ...this.inputs.map(({ element }) => element), this.source, ...front),
      el("details", {}, el("summary", {}, "More options"), el("div", { class: "fields" }, ...folded)),
      this.complaint,
      el(
        "div",
        { class: "actions" },
        el("button", { class: "primary", title: "Ctrl+Enter" }, kind.action),
        button("Copy as curl", () => this.checkInputs() && copy("command", curlCommand(kind.name, this.parts()))),
      ),
    );
    this.element.addEventListener("submit", (event) => {
      event.preventDefault();
      run();
    });
    this.element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      run();
    });
    for (const { element } of this.inputs) element.addEventListener("input", () => fill(this.source));
    this.resetOptions({});
  }

  /**
   * @template {Control} C
   * @param {string} name
   * @param {C} control
   */
  register(name, control) {
    this.controls.set(name, control);
    return control;
  }

  /** @param {Record<string, string>} values */
  resetOptions(values) {
    for (const { name, value } of [...this.kind.front, ...this.kind.folded])
      this.controls.get(name)?.write(values[name] ?? value ?? "");
  }

  async loadExample() {
    const { title, source, files, values = {} } = this.kind.example;
    await Promise.all(
      Object.entries(files).map(async ([name, file]) =>
        this.controls.get(name)?.write(await (await callForBlob(`web/${file}`)).text()),
      ),
    );
    this.resetOptions(values);
    fill(this.source, `${title}. ${source}`);
  }

  /** @param {Dataset[]} datasets */
  offer(datasets) {
    for (const input of this.inputs) input.offer(datasets);
  }

  /** Takes old complaints away, and is true if every input holds something. */
  checkInputs() {
    fill(this.complaint);
    for (const control of this.controls.values()) control.complain("");
    const empty = this.inputs.find((input) => input.read() === "");
    empty?.complain("This is empty. Paste something, or choose a file.");
    return !empty;
  }

  /** @returns {[string, string | File][]} */
  parts() {
    const isText = Boolean(this.controls.get("as_text")?.read());
    /** @type {[string, string | File][]} */
    const parts = [];
    for (const [name, control] of this.controls) {
      const value = control.read();
      if (value === "" || name === "as_text") continue;
      if (typeof value === "string" || value instanceof File)
        parts.push([isText && name === "target" ? "text" : name, value]);
      else parts.push([`${value.type === "text" ? "text" : name}_dataset`, value.name]);
    }
    return parts;
  }

  /** The body for POST /v1/jobs. */
  body() {
    const body = new FormData();
    body.append("kind", this.kind.name);
    // A browser turns each line feed of a plain value into two bytes, which would shift positions in text.
    for (const [name, value] of this.parts())
      body.append(name, typeof value === "string" && value.includes("\n") ? new Blob([value]) : value);
    return body;
  }

  /** @param {Problem} problem */
  complain(problem) {
    const field = problem.pointer?.split("/")[1]?.replace(/_dataset$/, "") ?? "";
    const control = this.controls.get(field === "text" ? "target" : field);
    // Beside the field, its name need not be said.
    const detail = problem.detail.startsWith(`${field}: `) ? problem.detail.slice(field.length + 2) : problem.detail;
    if (control) control.complain(sentence({ ...problem, detail }));
    else fill(this.complaint, notice("error", sentence(problem)));
  }
}
