// Stored datasets: upload, list, delete.
import { call, listDatasets, problemOf, sentence } from "./api.js";
import { describeDataset, optionControl } from "./controls.js";
import { button, el, fill } from "./dom.js";
import { number, size } from "./format.js";
import { toastFailure } from "./job.js";
import { Table } from "./table.js";
import { acceptDrops, ask, emptyState, fileButton, notice, section } from "./widgets.js";

/** @import { Dataset, View } from "./types.js" */

const TYPE_NAMES = { dna: "DNA", protein: "Protein", text: "Text" };

/** @param {string} name */
function datasetPath(name) {
  return `v1/datasets/${encodeURIComponent(name)}`;
}

/** @param {string} fileName */
function suggestName(fileName) {
  return fileName
    .replace(/(\.[a-z]+)?(\.gz)?$/i, "")
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[^a-z0-9]+/i, "")
    .slice(0, 64);
}

/**
 * @param {(name: string) => boolean} isTaken
 * @param {() => void} onStored
 */
function uploadForm(isTaken, onStored) {
  /** @type {File | null} */
  let file = null;
  const name = optionControl({ name: "name", label: "Name", control: "text", placeholder: "swissprot" });
  const type = optionControl({
    name: "type",
    label: "Type",
    control: "select",
    choices: [["", "Detect"], ...Object.entries(TYPE_NAMES)],
  });
  const chosen = el("div");
  const status = el("div", { "aria-live": "polite" });
  const submit = el("button", { class: "primary" }, "Upload");
  const zone = el("div", { class: "drop-zone wide" }, chosen, fileButton("Choose file", "Dataset", choose));

  /** @param {File | null} picked */
  function choose(picked) {
    file = picked;
    submit.disabled = !file;
    name.write(suggestName(file?.name ?? ""));
    fill(
      chosen,
      el("strong", {}, file?.name ?? "Drop a file here"),
      el("span", { class: "hint" }, file ? size(file.size) : "FASTA, FASTQ, GenBank, EMBL or text, or gzip"),
    );
  }

  /**
   * @param {File} body
   * @param {string} wanted
   */
  async function upload(body, wanted) {
    if (
      isTaken(wanted) &&
      !(await ask(`Replace ${wanted}?`, "Replace", el("p", {}, "A dataset of this name is stored already.")))
    )
      return;
    const stop = new AbortController();
    const bar = el("progress", { max: 1, value: 0, "aria-label": "Upload" });
    fill(
      status,
      el(
        "div",
        { class: "player" },
        bar,
        button("Cancel", () => stop.abort(), { class: "small" }),
      ),
    );
    submit.disabled = true;
    try {
      /** @type {Dataset} */
      const stored = await call(datasetPath(wanted) + (type.read() && `?type=${type.read()}`), {
        method: "PUT",
        body,
        signal: stop.signal,
        onSent: (fraction) => (bar.value = fraction),
      });
      fill(
        status,
        notice("plain", `Stored ${stored.name}: ${describeDataset(stored)}.`),
        ...stored.warnings.map((text) => notice("warning", text)),
      );
      if (file === body) choose(null);
      onStored();
    } catch (error) {
      const problem = problemOf(error);
      const isAboutName = problem?.pointer === "/name";
      fill(status, problem && !isAboutName && notice("error", sentence(problem)));
      if (isAboutName) name.complain(sentence(problem));
      submit.disabled = false;
    }
  }

  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    if (!name.read()) name.complain("Give the dataset a name.");
    else if (file) upload(file, String(name.read()));
  }

  acceptDrops(zone, choose);
  choose(null);
  return el(
    "form",
    { class: "card job-form", "aria-label": "Upload", submit: onSubmit },
    el("h1", {}, "Datasets"),
    el("p", { class: "lede" }, "Upload a database or a genome once, then pick it by name in any job."),
    el("div", { class: "fields" }, zone, name.element, type.element),
    status,
    el("div", { class: "actions" }, submit),
  );
}

/** @returns {View} */
export function datasetsView() {
  const panel = el("section", { class: "card outcome", "aria-label": "Stored datasets" });
  /** @type {Dataset[]} */
  let datasets = [];

  /** @param {Dataset} dataset */
  async function remove({ name }) {
    if (await ask(`Delete ${name}?`, "Delete", el("p", {}, "Jobs that already use it will finish.")))
      await call(datasetPath(name), { method: "DELETE" }).then(refresh, toastFailure);
  }

  function list() {
    /** @type {Table<Dataset>} */
    const table = new Table(
      "datasets",
      [
        { title: "Name", value: (row) => row.name, cell: (row) => el("strong", {}, row.name), style: "grow" },
        {
          title: "Type",
          value: (row) => TYPE_NAMES[row.type],
          cell: (row) =>
            row.damaged
              ? el("span", { class: "state failed", title: "Upload it again" }, "damaged")
              : TYPE_NAMES[row.type],
        },
        {
          title: "Sequences",
          value: (row) => row.sequences,
          cell: (row) => number(row.sequences),
          style: "number minor",
        },
        { title: "Letters", value: (row) => row.letters, cell: (row) => number(row.letters), style: "number" },
        { title: "SHA-256", cell: (row) => el("code", { title: row.sha256 }, row.sha256.slice(0, 12)), style: "minor" },
        {
          title: "",
          cell: (row) => button("Delete", () => remove(row), { class: "small", "aria-label": `Delete ${row.name}` }),
        },
      ],
      datasets,
      { searchText: (row) => row.name },
    );
    return section("Stored datasets", table.filter, table.element);
  }

  async function refresh() {
    try {
      datasets = await listDatasets();
      fill(
        panel,
        datasets.length > 0
          ? list()
          : emptyState(
              "No datasets yet",
              el("p", {}, "A stored dataset is read once, so searches of it start at once."),
            ),
      );
    } catch (error) {
      const problem = problemOf(error);
      fill(panel, problem && emptyState("Datasets cannot be listed", notice("error", sentence(problem))));
    }
  }

  const form = uploadForm((wanted) => datasets.some(({ name }) => name === wanted), refresh);
  return { element: el("div", { class: "workbench" }, form, panel), show: refresh };
}
