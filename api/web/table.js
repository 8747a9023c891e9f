// A table that sorts, filters and pages, so that only a few of its rows are ever in the document.
import { button, el, fill } from "./dom.js";
import { pager } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null | undefined} [value] What it sorts by; without it, it does not sort.
 * @property {(row: Row) => Child} [cell] What it shows, if not the value.
 * @property {string} [style] Classes for its cells: "number", "grow", and "minor" to leave it out on a narrow screen.
 * @property {boolean} [isBestHigh] The first click sorts it downwards.
 * @property {Node} [head] Shown instead of the title.
 */

const PAGE_SIZES = [8, 50, 250];
const COLLATOR = new Intl.Collator(undefined, { numeric: true });

/**
 * Stable, with absent values last in either direction.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>} column
 * @param {number} direction
 */
function sorted(rows, column, direction) {
  return rows
    .map((row) => ({ row, key: column.value?.(row) ?? null }))
    .sort(({ key: a }, { key: b }) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return direction * (typeof a === "number" && typeof b === "number" ? a - b : COLLATOR.compare(`${a}`, `${b}`));
    })
    .map(({ row }) => row);
}

/** @template Row */
export class Table {
  /**
   * @param {string} what The rows' name, in the plural.
   * @param {(Column<Row> | false)[]} columns
   * @param {Row[]} rows
   * @param {{onSelect?: (row: Row) => void, searchText?: (row: Row) => string}} behaviour
   */
  constructor(what, columns, rows, { onSelect, searchText } = {}) {
    this.columns = columns.filter((column) => column !== false);
    this.onSelect = onSelect;
    this.searchText = searchText;
    this.rows = this.shown = rows;
    this.first = 0;
    this.pageSize = PAGE_SIZES[0];
    /** @type {Row | null} */
    this.selected = null;
    this.heads = this.columns.map((column, index) =>
      el(
        "th",
        { scope: "col", class: column.style },
        column.head ?? (column.value ? button(column.title, () => this.sort(index)) : column.title),
      ),
    );
    this.body = el("tbody");
    this.pager = pager(what, (first) => this.draw(first));
    this.filter = el("input", {
      type: "search",
      class: "small",
      placeholder: "Filter",
      "aria-label": `Filter ${what}`,
      input: () => this.refilter(),
    });
    this.filter.hidden = !searchText || rows.length <= this.pageSize;
    const sizes = el(
      "select",
      { class: "small", "aria-label": `Rows on a page of ${what}` },
      ...PAGE_SIZES.map((value) => el("option", { value }, `${value} rows`)),
    );
    sizes.addEventListener("change", () => {
      this.pageSize = Number(sizes.value);
      this.draw(this.first);
    });
    this.element = el(
      "div",
      {},
      el(
        "div",
        { class: "scroller" },
        el("table", { "aria-label": what }, el("thead", {}, el("tr", {}, ...this.heads)), this.body),
      ),
      rows.length > this.pageSize && el("div", { class: "table-foot" }, sizes, this.pager.element),
    );
    this.draw(0);
  }

  /** @param {number} index */
  sort(index) {
    const was = this.heads[index].getAttribute("aria-sort");
    const isDescending = was ? was === "ascending" : this.columns[index].isBestHigh;
    for (const head of this.heads) head.removeAttribute("aria-sort");
    this.heads[index].setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    this.rows = sorted(this.rows, this.columns[index], isDescending ? -1 : 1);
    this.refilter();
  }

  refilter() {
    const wanted = this.filter.value.trim().toLowerCase();
    this.shown = wanted ? this.rows.filter((row) => this.searchText?.(row).toLowerCase().includes(wanted)) : this.rows;
    this.draw(0);
  }

  /**
   * Shows the page that holds row `position`.
   * @param {number} position
   */
  draw(position) {
    this.first = position - (position % this.pageSize);
    const page = this.shown.slice(this.first, this.first + this.pageSize);
    const tabStop = page.find((row) => row === this.selected) ?? page[0];
    fill(
      this.body,
      ...page.map((row, index) => this.drawRow(row, this.first + index, row === tabStop)),
      page.length === 0 &&
        el("tr", {}, el("td", { class: "hint", colspan: this.columns.length }, "Nothing fits the filter.")),
    );
    this.pager.update(this.first, this.pageSize, this.shown.length);
  }

  /**
   * @param {Row} row
   * @param {number} position
   * @param {boolean} isTabStop
   */
  drawRow(row, position, isTabStop) {
    const cells = this.columns.map(({ value, cell, style }) =>
      el("td", { class: style }, cell ? cell(row) : String(value?.(row) ?? "")),
    );
    if (!this.onSelect) return el("tr", {}, ...cells);
    /** @param {KeyboardEvent} event */
    const keydown = (event) => {
      const last = this.shown.length - 1;
      const next = { ArrowDown: position + 1, ArrowUp: position - 1, Home: 0, End: last, Enter: position }[event.key];
      if (next === undefined) return;
      event.preventDefault();
      this.select(this.shown[Math.max(0, Math.min(last, next))], true);
    };
    const click = () => document.getSelection()?.isCollapsed !== false && this.select(row, true);
    return el(
      "tr",
      { tabindex: isTabStop ? 0 : -1, "aria-current": row === this.selected && "true", click, keydown },
      ...cells,
    );
  }

  /** @param {Row} row */
  select(row, takesFocus = false) {
    const position = this.shown.indexOf(row);
    this.selected = row;
    this.draw(position < 0 ? this.first : position);
    if (takesFocus) /** @type {HTMLElement | undefined} */ (this.body.children[position - this.first])?.focus();
    this.onSelect?.(row);
  }
}
