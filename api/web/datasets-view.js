// Stored datasets: upload, list, share, delete.
import { call, datasetPath, keepFresh, problemOf } from "./api.js";
import { TYPE_NAMES, knownDatasets, onDatasetsChanged, refreshDatasets } from "./catalogue.js";
import { ask } from "./dialog.js";
import { button, el, fill } from "./dom.js";
import { moment, number } from "./format.js";
import { toastFailure } from "./job-actions.js";
import { onUserKnown, userName } from "./key.js";
import { describeReaders, readersControl } from "./readers-control.js";
import { Table, numeric } from "./table.js";
import { uploadForm } from "./upload-form.js";
import { emptyState, notice, section, tools } from "./widgets.js";
import { inPlainWords } from "./words.js";

/** @import { CallOptions } from "./api.js" */
/** @import { Dataset, View } from "./types.js" */

const REFRESH_SECONDS = 5;

/** @param {Dataset} dataset */
function topologyOf({ type, sequences, circular_sequences: circles }) {
  if (type !== "dna") return "–";
  return circles === 0 ? "Linear" : circles === sequences ? "Circular" : `${number(circles)} circular`;
}

/** @param {Dataset} dataset */
async function remove({ name }) {
  if (await ask({ title: `Delete ${name}?`, agree: "Delete" }, el("p", {}, "Jobs that already use it will finish.")))
    await call(datasetPath(name), { method: "DELETE" }).then(() => refreshDatasets(), toastFailure);
}

/** @param {Dataset} dataset */
function share({ name, readers }) {
  const control = readersControl(readers);
  const act = async () => {
    await call(datasetPath(name), { method: "PATCH", body: JSON.stringify({ readers: control.read() }) }).catch(
      (error) => {
        throw new Error(inPlainWords(problemOf(error)?.detail ?? ""));
      },
    );
    await refreshDatasets();
  };
  ask({ title: `Share ${name}`, agree: "Save", act }, control.element);
}

/** @param {Dataset} dataset */
function showDetails({ name, created, sha256, warnings }) {
  ask(
    { title: name },
    el("p", {}, `Stored on ${moment(created)}.`),
    el("p", {}, "SHA-256 of the uploaded file: ", el("code", {}, sha256)),
    ...warnings.map((text) => notice("warning", inPlainWords(text))),
  );
}

/** @param {Dataset} dataset */
function nameCell({ name, damaged, warnings }) {
  const tag = damaged
    ? el("span", { class: "tag failed" }, "damaged: upload it again")
    : warnings.length > 0 && el("span", { class: "tag caution" }, "has warnings");
  return el("span", {}, el("strong", {}, name), " ", tag);
}

/** @param {Dataset} dataset */
function actionsCell(dataset) {
  /** @type {(label: string, act: (dataset: Dataset) => unknown) => HTMLElement} */
  const action = (label, act) =>
    button(label, () => act(dataset), { class: "small", "aria-label": `${label} ${dataset.name}` });
  const isOurs = userName() === null || dataset.owner === null || dataset.owner === userName();
  return tools(
    isOurs && userName() !== null && action("Share", share),
    isOurs && action("Delete", remove),
    action("Details", showDetails),
  );
}

/** @param {Dataset[]} datasets */
function datasetTable(datasets) {
  const hasKeys = userName() !== null;
  /** @type {Table<Dataset>} */
  const table = new Table(
    "datasets",
    [
      { title: "Name", value: (row) => row.name, cell: nameCell, style: "bare name" },
      { title: "Type", value: (row) => TYPE_NAMES[row.type] },
      { title: "Topology", value: topologyOf },
      numeric("Sequences", (row) => (row.type === "text" ? null : row.sequences)),
      numeric("Letters", (row) => row.letters),
      hasKeys && { title: "Owner", value: (row) => row.owner ?? "–" },
      hasKeys && { title: "Readers", value: (row) => describeReaders(row.readers), style: "wraps" },
      { title: "", cell: actionsCell, style: "bare number" },
    ],
    datasets,
    { searchText: (row) => `${row.name} ${row.owner ?? ""}` },
  );
  return table;
}

/** @returns {View} */
export function datasetsView() {
  const complaint = el("div");
  const list = el("div", { tabindex: -1 });
  /** @type {Table<Dataset> | undefined} */
  let table;

  function draw() {
    const datasets = knownDatasets();
    const hadFocus = list.contains(document.activeElement);
    const [wanted, first] = [table?.filter.value ?? "", table?.first ?? 0];
    table = datasets?.length ? datasetTable(datasets) : undefined;
    if (table && datasets && datasets.length > 1) {
      table.filter.value = wanted;
      table.refilter();
      if (first < table.shown.length) table.turnTo(first);
    }
    const none = emptyState(
      "No datasets yet",
      el("p", {}, "A stored dataset is read once, so searches of it start at once."),
    );
    fill(list, datasets && (table ? section("Stored datasets", table.filter, table.element) : none));
    if (hadFocus) list.focus({ preventScroll: true });
  }

  /** @param {CallOptions} options */
  const refresh = (options) =>
    refreshDatasets(options).then(
      () => fill(complaint),
      (error) => {
        const problem = problemOf(error);
        fill(complaint, problem && notice("error", inPlainWords(problem.detail)));
      },
    );

  onDatasetsChanged(draw);
  onUserKnown(draw);
  return {
    element: el("div", { class: "stack" }, uploadForm(), el("div", { class: "card" }, complaint, list)),
    show: (signal) => keepFresh(refresh, REFRESH_SECONDS, signal),
  };
}
