// The form that stores a file as a dataset.
import { findDataset, onDatasetsChanged } from "./catalogue.js";
import { onMended } from "./connection.js";
import { contentControl } from "./content-control.js";
import { typeOfSource } from "./content-type.js";
import { complaints, optionControl } from "./controls.js";
import { el, fill } from "./dom.js";
import { TOPOLOGY } from "./fields.js";
import { acceptDrops, fileButton } from "./files.js";
import { size } from "./format.js";
import { onUserKnown, userName } from "./key.js";
import { readersControl } from "./readers-control.js";
import { startUpload } from "./upload.js";

const NAME = /^\w[\w.+-]{0,127}$/;

/** @param {string} fileName */
function suggestName(fileName) {
  return fileName
    .replace(/(\.[a-z]\w*)?(\.(gz|xz|bz2|zst))?$/i, "")
    .replace(/[^\w.+-]+/g, "-")
    .replace(/^\W+/, "")
    .slice(0, 64);
}

export function uploadForm() {
  /** @type {File | null} */
  let file = null;
  let suggested = "";
  let areReadersChosen = false;
  let looking = Promise.resolve();
  const name = optionControl({ name: "name", label: "Name", control: "text", placeholder: "Such as swissprot" });
  const type = contentControl("Type", {
    dna: "",
    protein: "",
    text: "For Match: words to search in, patterns or primers.",
  });
  const topology = optionControl(TOPOLOGY);
  const readers = readersControl([]);
  const chosen = el("div");
  const zone = el(
    "div",
    { class: "drop-zone" },
    chosen,
    fileButton("Choose file", "Dataset", (picked) => (choose(picked), changed())),
  );
  const fileField = el("div", { class: "field wide" }, zone);
  const complainOfFile = complaints(fileField, zone);
  const uploads = el("div", { class: "uploads", "aria-live": "polite" });

  /** @param {File | null} picked */
  function choose(picked) {
    file = picked;
    // Only a name that the page made up is the page's to change.
    if (name.read() === suggested || !name.read()) name.write((suggested = suggestName(picked?.name ?? "")));
    fill(
      chosen,
      el("strong", {}, picked?.name ?? "Drop a file here"),
      el("span", { class: "hint" }, picked ? size(picked.size) : "FASTA, FASTQ, GenBank, EMBL or text; zipped or not"),
    );
    type.write("");
    looking = typeOfSource(picked ?? "").then(
      (found) => void (file === picked && (type.observe(found, false), refresh())),
    );
    refresh();
  }

  function refresh() {
    topology.element.hidden = type.read() === "protein" || type.read() === "text";
    readers.element.hidden = userName() === null;
    if (!areReadersChosen) readers.write(findDataset(name.read())?.readers ?? []);
  }

  function clearErrors() {
    for (const complain of [name.complain, type.complain, complainOfFile]) complain("");
    for (const error of uploads.querySelectorAll(".error")) error.parentElement?.remove();
  }

  function changed() {
    clearErrors();
    refresh();
  }

  async function upload() {
    await looking;
    clearErrors();
    const [body, wanted] = [file, name.read()];
    if (!body) return complainOfFile("Choose a file first.");
    if (!NAME.test(wanted)) return name.complain("Use letters, digits and . _ + - and start with a letter or digit.");
    if (type.read() && !type.settle()) return;
    const given = {
      type: type.isUsersChoice() || type.read() === "text" ? type.read() : "",
      circular: topology.element.hidden ? "" : topology.read(),
    };
    const parameters = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
    if (areReadersChosen) parameters.readers = String(readers.read());
    const { element, isStored } = startUpload(body, wanted, parameters);
    const [madeUp, chosenReaders, hadChosen] = [suggested, readers.read(), areReadersChosen];
    uploads.append(element);
    // Nothing sticks to the next file. If this one fails and no other has been begun, it all comes back.
    areReadersChosen = false;
    for (const control of [name, topology]) control.write("");
    choose(null);
    if ((await isStored) || file || name.read()) return;
    choose(body);
    [suggested, areReadersChosen] = [madeUp, hadChosen];
    name.write(wanted);
    topology.write(given.circular);
    readers.write(chosenReaders);
    if (given.type) type.write(given.type);
  }

  readers.element.addEventListener("input", () => (areReadersChosen = true));
  acceptDrops(zone, (picked) => (choose(picked), changed()));
  onDatasetsChanged(refresh);
  onUserKnown(refresh);
  onMended(changed);
  topology.write("");
  choose(null);
  return el(
    "form",
    {
      class: "card job-form",
      "aria-label": "Upload",
      input: changed,
      submit: (event) => (event.preventDefault(), upload()),
    },
    el("h1", {}, "Datasets"),
    el("p", { class: "lede" }, "Upload a database or a genome once, then pick it by name in any job."),
    el(
      "div",
      { class: "upload" },
      fileField,
      el("div", { class: "fields" }, name.element, topology.element, type.element, readers.element),
    ),
    el("div", { class: "actions" }, el("button", { class: "primary" }, "Upload")),
    uploads,
  );
}
