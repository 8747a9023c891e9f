// A table that sorts, filters and pages, so that only a few of its rows are ever in the document.
// Where its columns do not fit side by side, each row becomes a card, and nothing is left out.
import { menu } from "./dialog.js";
import { button, el, fill, widthProbe } from "./dom.js";
import { number } from "./format.js";
import { pager } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null | undefined} [value] What it sorts by; without it, it does not sort.
 * @property {(row: Row) => Child} [cell] What it shows, if not the value.
 * @property {string} [style] Classes for its cells: "number", "grow", and "bare" for one that needs no title on a card.
 * @property {boolean} [isBestHigh] The first click sorts it downwards.
 * @property {Node} [head] Shown instead of the title.
 * @property {boolean} [isOn] Given for a column that the user may turn on and off.
 */

/**
 * @template Row
 * @typedef {object} Behaviour
 * @property {(row: Row | null) => void} [onSelect] Null when the filter leaves no row.
 * @property {() => void} [onOpen] After a click or Enter on the selected row.
 * @property {() => void} [onPage] After the page, the filter or the order has changed.
 * @property {(row: Row) => string} [searchText]
 * @property {(row: Row) => string | false} [rowClass]
 */

const PAGE_SIZES = [10, 50, 250];
const COLLATOR = new Intl.Collator(undefined, { numeric: true });

/** What the user chose, by the rows' name, for the next table of such rows. */
const pageSizes = /** @type {Map<string, number>} */ (new Map());
const columnChoices = /** @type {Map<string, boolean>} */ (new Map());

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null | undefined} value
 * @param {Partial<Column<Row>>} more
 * @returns {Column<Row>}
 */
export function numeric(title, value, more = {}) {
  return { title, value, cell: (row) => number(value(row)), style: "number", ...more };
}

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
   * One that reports its page or its selection stays empty until turnTo() or select(), so that its owner is ready.
   * @param {string} what The rows' name, in the plural.
   * @param {(Column<Row> | false)[]} columns
   * @param {Row[]} rows
   * @param {Behaviour<Row>} behaviour
   */
  constructor(what, columns, rows, behaviour = {}) {
    this.what = what;
    this.behaviour = behaviour;
    this.columns = columns.filter((column) => column !== false);
    this.rows = this.shown = rows;
    this.first = 0;
    this.pageSize = pageSizes.get(what) ?? PAGE_SIZES[0];
    /** @type {Row | null} */
    this.selected = null;
    this.heads = this.columns.map((column, index) =>
      el(
        "th",
        { scope: "col", class: column.style },
        column.head ?? (column.value ? button(column.title, () => this.sort(index)) : column.title),
      ),
    );
    this.headRow = el("tr");
    this.body = el("tbody");
    this.table = el("table", { "aria-label": what }, el("thead", {}, this.headRow), this.body);
    this.pager = pager(what, (first) => this.turnTo(first));
    this.filter = el("input", {
      type: "search",
      class: "small",
      placeholder: "Filter",
      "aria-label": `Filter ${what}`,
      hidden: !behaviour.searchText || rows.length < 2,
      input: () => this.refilter(),
    });
    this.element = el(
      "div",
      { class: "table" },
      widthProbe(() => this.fit()),
      this.table,
      rows.length > PAGE_SIZES[0] && el("div", { class: "table-foot" }, this.sizePicker(), this.pager.element),
    );
    if (!behaviour.onSelect && !behaviour.onPage) this.draw(0);
  }

  sizePicker() {
    const picker = el(
      "select",
      { class: "small", "aria-label": `Rows on a page of ${this.what}` },
      ...PAGE_SIZES.map((value) => el("option", { value, selected: value === this.pageSize }, `${value} rows`)),
    );
    picker.addEventListener("change", () => {
      pageSizes.set(this.what, (this.pageSize = Number(picker.value)));
      this.draw(this.selected ? this.shown.indexOf(this.selected) : this.first);
    });
    return picker;
  }

  /** @param {Column<Row>} column */
  isOn({ title, isOn }) {
    return isOn === undefined || (columnChoices.get(`${this.what} ${title}`) ?? isOn);
  }

  columnMenu() {
    /** @param {Column<Row>} column */
    const choice = (column) => {
      const box = el("input", { type: "checkbox", checked: this.isOn(column) });
      box.addEventListener("change", () => {
        columnChoices.set(`${this.what} ${column.title}`, box.checked);
        this.draw(this.first);
      });
      return el("label", { class: "check" }, box, column.title);
    };
    return menu("Columns", () => this.columns.filter(({ isOn }) => isOn !== undefined).map(choice), { class: "small" });
  }

  fit() {
    if (!this.element.isConnected) return;
    this.table.classList.remove("cards");
    this.table.classList.toggle("cards", this.table.offsetWidth > this.element.clientWidth + 1);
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
    const fits = (/** @type {Row} */ row) => this.behaviour.searchText?.(row).toLowerCase().includes(wanted);
    this.shown = wanted ? this.rows.filter(fits) : this.rows;
    this.turnTo(0);
  }

  page() {
    return this.shown.slice(this.first, this.first + this.pageSize);
  }

  /**
   * The selected row is always one that can be seen, so that what is shown of it belongs to the table.
   * @param {number} position
   */
  turnTo(position) {
    const was = this.selected;
    this.first = position - (position % this.pageSize);
    if (!was || !this.page().includes(was)) this.selected = this.page()[0] ?? null;
    this.draw(position);
    if (this.selected !== was) this.behaviour.onSelect?.(this.selected);
  }

  /**
   * Shows the page that holds row `position`.
   * @param {number} position
   */
  draw(position) {
    this.first = position - (position % this.pageSize);
    const columns = this.columns.filter((column) => this.isOn(column));
    const heads = this.heads.filter((_, index) => columns.includes(this.columns[index]));
    // Putting the same headings back would take the focus from one of them.
    if (heads.length !== this.headRow.children.length) fill(this.headRow, ...heads);
    fill(
      this.body,
      ...this.page().map((row, index) => this.drawRow(row, this.first + index, columns)),
      this.shown.length === 0 &&
        el("tr", {}, el("td", { class: "hint bare", colspan: columns.length }, "Nothing fits the filter.")),
    );
    this.showSelection();
    this.pager.update(this.first, this.pageSize, this.shown.length);
    this.fit();
    this.behaviour.onPage?.();
  }

  /**
   * @param {Row} row
   * @param {number} position
   * @param {Column<Row>[]} columns
   */
  drawRow(row, position, columns) {
    const element = el(
      "tr",
      { class: this.behaviour.rowClass?.(row) },
      ...columns.map(({ title, value, cell, style }) =>
        el("td", { class: style, "data-title": title }, cell ? cell(row) : String(value?.(row) ?? "")),
      ),
    );
    if (!this.behaviour.onSelect) return element;
    element.addEventListener("keydown", (event) => {
      const targets = {
        ...{ ArrowDown: position + 1, PageDown: position + this.pageSize, End: Infinity, Enter: position },
        ...{ ArrowUp: position - 1, PageUp: position - this.pageSize, Home: 0, " ": position },
      };
      const next = /** @type {Record<string, number>} */ (targets)[event.key];
      if (next === undefined || event.target !== element) return;
      event.preventDefault();
      this.select(this.shown[Math.max(0, Math.min(this.shown.length - 1, next))], true);
      if (event.key === " ") element.querySelector("input")?.click();
      if (event.key === "Enter") this.behaviour.onOpen?.();
    });
    element.addEventListener("click", ({ target }) => {
      if (/** @type {Element} */ (target).closest("label, input") || document.getSelection()?.isCollapsed === false)
        return;
      this.select(row, true);
      this.behaviour.onOpen?.();
    });
    return element;
  }

  showSelection() {
    if (!this.behaviour.onSelect) return;
    const page = this.page();
    const tabStop = Math.max(
      0,
      page.findIndex((row) => row === this.selected),
    );
    page.forEach((row, index) => {
      this.body.children[index].setAttribute("tabindex", index === tabStop ? "0" : "-1");
      this.body.children[index].setAttribute("aria-current", String(row === this.selected));
    });
  }

  /**
   * Selects a neighbour of the selected row, going round at the ends.
   * @param {number} by
   */
  step(by) {
    const next = this.selected && this.shown.at((this.shown.indexOf(this.selected) + by) % this.shown.length);
    if (next) this.select(next);
  }

  /**
   * Brings the row onto the page, lifting the filter if that hides it.
   * @param {Row} row
   */
  select(row, takesFocus = false) {
    const isHidden = !this.shown.includes(row);
    if (isHidden) [this.filter.value, this.shown] = ["", this.rows];
    const position = this.shown.indexOf(row);
    const was = this.selected;
    this.selected = row;
    if (isHidden || this.body.rows.length === 0 || !this.page().includes(row)) this.draw(position);
    else this.showSelection();
    if (row !== was) this.behaviour.onSelect?.(row);
    if (takesFocus) /** @type {HTMLElement} */ (this.body.children[position - this.first]).focus();
  }
}
