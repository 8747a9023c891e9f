// Who may read a dataset besides its owner.
import { optionControl } from "./controls.js";
import { el } from "./dom.js";

/** @import { Dataset } from "./types.js" */

/** @param {Dataset["readers"]} readers */
export function describeReaders(readers) {
  return readers === "all" ? "Everyone" : readers.join(", ") || "Owner alone";
}

/** @param {Dataset["readers"]} readers */
export function readersControl(readers) {
  const scope = optionControl({
    name: "readers",
    label: "Readers",
    control: "buttons",
    choices: [
      ["owner", "Only me", "To others it does not exist."],
      ["some", "Named keys", "They can use it, but not replace or delete it."],
      ["all", "Everyone", "Anyone with a key can use it, but not replace or delete it."],
    ],
  });
  const names = optionControl({
    name: "names",
    label: "Names of keys",
    control: "text",
    placeholder: "With commas between",
  });
  const refresh = () => (names.element.hidden = scope.read() !== "some");
  /** @param {Dataset["readers"]} value */
  function write(value) {
    scope.write(value === "all" ? "all" : value.length > 0 ? "some" : "owner");
    names.write(value === "all" ? "" : value.join(", "));
    refresh();
  }
  write(readers);
  return {
    element: el("div", { class: "stack wide", change: refresh }, scope.element, names.element),
    write,
    /** @returns {Dataset["readers"]} */
    read: () =>
      scope.read() === "all"
        ? "all"
        : scope.read() === "some"
          ? names
              .read()
              .split(/[\s,]+/)
              .filter(Boolean)
          : [],
  };
}
