// The form of one kind of job: what it shows, and the request that it stands for.
import { onDatasetsChanged } from "./catalogue.js";
import { onMended } from "./connection.js";
import { contentControl } from "./content-control.js";
import { typeOfSource } from "./content-type.js";
import { optionControl } from "./controls.js";
import { el, fill } from "./dom.js";
import { dotted } from "./format.js";
import { inputControl } from "./input-control.js";
import { describeSetting } from "./job-summary.js";
import { labelOf, optionsOf, taskOf } from "./kinds.js";
import { notice } from "./widgets.js";
import { inPlainWords } from "./words.js";

/** @import { Control } from "./controls.js" */
/** @import { Child } from "./dom.js" */
/** @import { KindSpec, OptionSpec } from "./fields.js" */
/** @import { ContentType, JobRequest, Problem, Settings } from "./types.js" */

export class JobForm {
  /**
   * @param {KindSpec} kind
   * @param {Child} lead Stands below the title.
   * @param {Child[]} tail Stands at the end.
   */
  constructor(kind, lead, tail) {
    this.kind = kind;
    this.inputs = new Map(kind.inputs.map((spec) => [spec.name, inputControl(spec)]));
    /** @type {Map<string, Control>} */
    this.controls = new Map();
    /** By the input that each speaks of. @type {Map<string, ReturnType<typeof contentControl>>} */
    this.contents = new Map();
    /** @type {Record<string, ContentType | null>} */
    this.types = {};
    /** Ends when the types are those of what the inputs now hold. */
    this.looking = Promise.resolve();
    this.forecast = el("p", { class: "forecast" });
    this.foldedSummary = el("span", { class: "changed" });
    this.complaint = el("div");
    const sides = kind.inputs.map(({ name, option }) =>
      el("div", { class: "stack" }, this.inputs.get(name)?.element, option && this.addOption(option, name)),
    );
    /** @param {OptionSpec[]} specs */
    const grid = (specs) => el("div", { class: "fields" }, ...specs.map((spec) => this.addOption(spec)));
    this.element = el(
      "form",
      { class: "card job-form", novalidate: true, "aria-label": kind.title },
      el("h1", {}, kind.title),
      el("p", { class: "lede" }, kind.summary),
      lead,
      el("div", { class: "inputs" }, ...sides),
      this.forecast,
      grid(kind.front),
      el(
        "details",
        {},
        el("summary", {}, "More options", this.foldedSummary),
        ...Object.entries(kind.folded).flatMap(([heading, specs]) => [el("h2", {}, heading), grid(specs)]),
      ),
      this.complaint,
      ...tail,
    );
    this.listen();
    this.write({ kind: kind.name, inputs: {}, settings: {} });
  }

  listen() {
    const task = this.controls.get("task");
    task?.element.addEventListener("input", () => {
      for (const [name, value] of Object.entries(this.kind.tasks?.[task.read()] ?? {}))
        this.controls.get(name)?.write(value);
    });
    for (const { element } of this.inputs.values()) element.addEventListener("input", () => this.lookAtInputs());
    // One field can mend what was said of another, so any change takes every complaint away.
    this.element.addEventListener("input", () => (this.clearComplaints(), this.refresh()));
    this.element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.element.requestSubmit();
    });
    onMended(() => this.clearComplaints());
    onDatasetsChanged(() => {
      for (const input of this.inputs.values()) if (Array.isArray(input.read())) input.complain("");
      this.lookAtInputs();
    });
  }

  /**
   * @param {OptionSpec} spec
   * @param {string} input The one that it stands below.
   */
  addOption(spec, input = "") {
    const content = spec.control === "content" ? contentControl(spec.label) : null;
    if (content) this.contents.set(input, content);
    const control = content ?? optionControl(spec);
    this.controls.set(spec.name, control);
    return control.element;
  }

  lookAtInputs() {
    this.looking = this.looking.then(async () => {
      for (const [name, input] of this.inputs) {
        const source = input.read();
        const type = await typeOfSource(source);
        if (source !== input.read()) continue; // A later look is on its way.
        this.types[name] = type;
        this.contents.get(name)?.observe(type, Array.isArray(source) && type !== null);
      }
      this.refresh();
    });
  }

  /** @returns {Settings} Of the fields that are shown and not empty. */
  settings() {
    const values = Object.fromEntries([...this.controls].map(([name, control]) => [name, control.read()]));
    const counting = optionsOf(this.kind).filter(({ name, when }) => values[name] && (when?.(values) ?? true));
    return Object.fromEntries(counting.flatMap(({ name }) => (name === "task" ? [] : [[name, values[name]]])));
  }

  /** Brings up to date what depends on other fields. */
  refresh() {
    const { kind } = this;
    const settings = this.settings();
    for (const { name, when, placeholder } of optionsOf(kind)) {
      const { element } = /** @type {Control} */ (this.controls.get(name));
      element.hidden = !(when?.(settings) ?? true);
      if (typeof placeholder === "function")
        element.querySelector("input")?.setAttribute("placeholder", placeholder(settings));
    }
    this.controls.get("task")?.write(taskOf(kind, settings));
    const changed = Object.values(kind.folded)
      .flat()
      .filter(({ name, value }) => settings[name] && settings[name] !== value);
    fill(this.foldedSummary, dotted(...changed.map(({ name }) => describeSetting(kind, name, settings[name]))));
    fill(this.forecast, kind.foretell?.(this.types, settings));
  }

  /** @returns {JobRequest} In the form's own fields. */
  read() {
    const inputs = Object.fromEntries([...this.inputs].map(([name, input]) => [name, input.read()]));
    return { kind: this.kind.name, inputs, settings: this.settings() };
  }

  /** @param {JobRequest} request In the form's own fields. Those that it lacks go back to their defaults. */
  write({ inputs, settings }) {
    for (const [name, input] of this.inputs) input.write(inputs[name] ?? "");
    for (const { name, value = "" } of optionsOf(this.kind)) this.controls.get(name)?.write(settings[name] ?? value);
    this.clearComplaints();
    this.refresh();
    this.lookAtInputs();
  }

  /** The request for the API; null, with a complaint, if the form is not ready. */
  async request() {
    await this.looking;
    this.clearComplaints();
    if (![...this.inputs.values(), ...this.contents.values()].every((control) => control.settle())) return null;
    const request = this.read();
    this.kind.toApi?.(request);
    return request;
  }

  clearComplaints() {
    fill(this.complaint);
    for (const control of [...this.inputs.values(), ...this.controls.values()]) control.complain("");
  }

  /** @param {Problem} problem */
  complain({ pointer = "", detail }) {
    const field = pointer.split("/")[1]?.replace(/_dataset$/, "") ?? "";
    const name = this.kind.aliases?.[field]?.[0] ?? field;
    const control = this.inputs.get(name) ?? this.controls.get(name);
    if (!control || control.element.hidden) {
      fill(this.complaint, notice("error", inPlainWords(detail, this.kind)));
      return;
    }
    // Beside the field, its name need not be said.
    const isNamed = labelOf(this.kind, field) && detail.startsWith(`${field}: `);
    control.complain(inPlainWords(isNamed ? detail.slice(field.length + 2) : detail, this.kind));
  }
}
