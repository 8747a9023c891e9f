// Files into the page and out of it.
import { toast } from "./dialog.js";
import { button, el } from "./dom.js";

const SAVE_MILLISECONDS = 60_000;

/**
 * Lets a file be dropped on `element`.
 * @param {HTMLElement} element
 * @param {(file: File) => void} take
 */
export function acceptDrops(element, take) {
  element.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    element.classList.add("dropping");
  });
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", (event) => {
    const files = event.dataTransfer?.files;
    element.classList.remove("dropping");
    if (!files?.length) return;
    event.preventDefault();
    if (files.length > 1) toast("Drop one file at a time. A file may hold many sequences.");
    else take(files[0]);
  });
}

/**
 * A button that opens the browser's file dialog.
 * @param {string} label
 * @param {string} name Says what the file is for, to those who cannot see where the button stands.
 * @param {(file: File) => void} take
 */
export function fileButton(label, name, take) {
  const input = el("input", { type: "file", hidden: true });
  input.addEventListener("change", () => {
    if (input.files?.[0]) take(input.files[0]);
    input.value = "";
  });
  return el(
    "span",
    {},
    button(label, () => input.click(), { class: "small", "aria-label": `${label}: ${name}` }),
    input,
  );
}

/**
 * @param {string} name
 * @param {Blob} content
 */
export function saveFile(name, content) {
  const link = el("a", { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), SAVE_MILLISECONDS);
}

/**
 * The start of a file as text, unzipped if it is gzip. Null if it cannot be read, or is compressed in another way.
 * @param {File} file
 * @param {number} mostLetters Reading stops soon after so many.
 * @returns {Promise<{text: string, isWhole: boolean} | null>}
 */
export async function readText(file, mostLetters) {
  let text = "";
  try {
    const magic = String.fromCharCode(...new Uint8Array(await file.slice(0, 4).arrayBuffer()));
    if (["BZh", "\xfd7zX", "(\xb5/\xfd", "P*M\x18"].some((start) => magic.startsWith(start))) return null;
    const bytes = magic.startsWith("\x1f\x8b")
      ? file.stream().pipeThrough(new DecompressionStream("gzip"))
      : file.stream();
    const reader = bytes.pipeThrough(new TextDecoderStream()).getReader();
    while (text.length <= mostLetters) {
      const { done, value } = await reader.read();
      if (done) return { text, isWhole: true };
      text += value;
    }
    await reader.cancel();
  } catch {
    // Browsers stop after the first member of a gzip file, which still tells what the file holds.
  }
  return text ? { text, isWhole: false } : null;
}
