// The choice between DNA, protein and plain text. It follows the content until the user chooses, and then checks the
// choice against the content, so that neither can be wrong unseen.
import { TYPE_NAMES } from "./catalogue.js";
import { optionControl } from "./controls.js";
import { button, el, fill } from "./dom.js";
import { offer } from "./widgets.js";

/** @import { Control } from "./controls.js" */
/** @import { ContentType } from "./types.js" */

const MEANINGS = {
  dna: "Both strands count, and IUPAC codes work. Headers and line ends are not searched.",
  protein: "Motifs such as N-{P}-[ST]-{P} work. Headers and line ends are not searched.",
  text: "Byte for byte, with any headers and line ends.",
};
const IN_A_SENTENCE = { dna: "DNA", protein: "protein", text: "plain text" };

/**
 * @typedef {object} ContentChecks
 * @property {(type: ContentType | null, isCertain: boolean) => void} observe What the input now seems to hold.
 * @property {() => boolean} isUsersChoice
 * @property {() => boolean} settle False, with a complaint, while there is no choice or an unconfirmed odd one.
 */

/**
 * @param {string} label
 * @param {Record<ContentType, string>} meanings
 * @returns {Control & ContentChecks}
 */
export function contentControl(label, meanings = MEANINGS) {
  const buttons = optionControl({
    name: "content",
    label,
    control: "buttons",
    hint: "Follows what you enter.",
    choices: Object.entries(TYPE_NAMES).map(([type, name]) => [
      type,
      name,
      meanings[/** @type {ContentType} */ (type)],
    ]),
  });
  const doubt = buttons.element.appendChild(el("div", { "aria-live": "polite" }));
  /** @type {ContentType | null} */
  let found = null;
  let isChosen = false;
  let isConfirmed = false;

  const isOdd = () => found !== null && buttons.read() !== found && !isConfirmed;

  /** @param {string} type */
  function resolve(type) {
    buttons.write(type);
    buttons.element.dispatchEvent(new Event("input", { bubbles: true }));
    isChosen = isConfirmed = type !== found;
    draw();
    /** @type {HTMLElement | null} */ (buttons.element.querySelector(":checked"))?.focus();
  }

  function draw() {
    const [seen, chosen] = [found, /** @type {ContentType} */ (buttons.read())];
    fill(
      doubt,
      seen &&
        isOdd() &&
        offer(
          "warning",
          `This looks like ${IN_A_SENTENCE[seen]}, not ${IN_A_SENTENCE[chosen]}.`,
          button(`Read it as ${IN_A_SENTENCE[seen]}`, () => resolve(seen), { class: "small" }),
          button(`Keep ${IN_A_SENTENCE[chosen]}`, () => resolve(chosen), { class: "small" }),
        ),
    );
  }

  buttons.element.addEventListener("change", () => {
    [isChosen, isConfirmed] = [true, false];
    draw();
  });
  return {
    ...buttons,
    write(value) {
      [found, isChosen, isConfirmed] = [null, value !== "", false];
      buttons.write(value);
      draw();
    },
    observe(type, isCertain) {
      if (type !== found) isConfirmed = false;
      if (isCertain || (found === null && type === buttons.read())) isChosen = false;
      found = type;
      if (!isChosen) buttons.write(type ?? "");
      draw();
    },
    isUsersChoice: () => isChosen,
    settle() {
      if (!buttons.read()) buttons.complain("The page cannot look into this file. Say what it holds.");
      else if (isOdd()) buttons.complain("Say which is right before you go on.");
      return Boolean(buttons.read()) && !isOdd();
    },
  };
}
