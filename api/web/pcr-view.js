// The result of PCR.
import { copy } from "./dialog.js";
import { button, el, fill } from "./dom.js";
import { counted, number, range, shortened } from "./format.js";
import { gel } from "./gel.js";
import { asFasta } from "./sequences.js";
import { MOST_LOCI, locusColumns, partialNotice, showSites } from "./sites-view.js";
import { Table, numeric } from "./table.js";
import { section } from "./widgets.js";

/** @import { Group } from "./sites-view.js" */
/** @import { Amplicon, PairAmplicons, Presenter } from "./types.js" */

const MOST_NAMED_SIZES = 3;
const MOST_SHOWN_LETTERS = 20_000;
const PRIMED_BY = { both: "Both", forward: "Forward alone", reverse: "Reverse alone" };

/** @param {Group<Amplicon>} pair */
function sizesOf({ loci }) {
  return [...new Set(loci.map(({ size }) => size))].sort((a, b) => a - b);
}

/** @param {Group<Amplicon>} pair */
function describeSizes(pair) {
  const sizes = sizesOf(pair);
  return sizes.length > MOST_NAMED_SIZES ? range(sizes[0], sizes.at(-1)) : sizes.map(number).join(" · ") || "–";
}

/** @param {Amplicon} product */
function productDetail({ target, start, end, strand, size, sequence }) {
  const title = `${target}:${start}-${end}${strand === "-" ? ":-" : ""}`;
  const copyFasta = () => copy("product", asFasta([{ title, letters: sequence }]));
  return section(
    `Product of ${counted(size, "base")} at ${range(start, end)} of ${target}`,
    button("Copy as FASTA", copyFasta, { class: "small" }),
    el("p", { class: "sequence" }, shortened(sequence, MOST_SHOWN_LETTERS)),
    el("p", { class: "hint caption" }, "The template’s own letters, from the forward primer on."),
  );
}

/** @param {Group<Amplicon>} pair */
function products(pair) {
  const detail = el("div");
  /** @type {Table<Amplicon>} */
  const table = new Table(
    "products",
    [
      ...locusColumns(true),
      numeric("Size", (product) => product.size),
      numeric("Forward mismatches", (product) => product.forward_mismatches),
      numeric("Reverse mismatches", (product) => product.reverse_mismatches),
      { title: "Primers", value: (product) => PRIMED_BY[product.primed_by] },
    ],
    pair.loci,
    { searchText: (product) => product.target, onSelect: (product) => fill(detail, product && productDetail(product)) },
  );
  table.turnTo(0);
  return el(
    "div",
    {},
    section(`Products of ${pair.name}`, table.filter, partialNotice(pair), pair.loci.length > 0 && table.element),
    detail,
  );
}

/** @type {Presenter<PairAmplicons, Group<Amplicon>>} */
export const PRODUCTS = {
  mostItems: MOST_LOCI,
  digest: ({ primers, count, truncated, amplicons }) => ({ name: primers, count, truncated, loci: amplicons }),
  show: ({ job, digests }) =>
    showSites(job, digests, {
      group: ["primer pair", "primer pairs"],
      locus: ["product", "products"],
      columns: [numeric("Sizes", (pair) => sizesOf(pair)[0], { cell: describeSizes })],
      detail: products,
      picture: (pairs) => gel(pairs.map((pair) => ({ name: pair.name, sizes: sizesOf(pair) }))),
      hasStrands: true,
    }),
};
