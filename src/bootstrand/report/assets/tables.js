// Sortable, searchable tables. Only one page of rows is ever in the document.
// report/page_data.py describes the data. Users' text is only ever set as text, never as HTML.

const ROWS_PER_PAGE = 25;
const LETTERS_SHOWN = 50; // Of a list of names, until the reader asks for more.

const dataOf = (section) => JSON.parse(section.querySelector("script").textContent);
const control = (section, name) => section.querySelector(`[name=${name}]`);
const parseNumbers = (text) => Float64Array.from(text ? text.split(" ") : [], Number);
const count = (number) => number.toLocaleString("en");
// Tree files write underscores for spaces, so either finds both.
const searchable = (text) => text.toLowerCase().replaceAll("_", " ");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function formatNumber(value, digits) {
  if (Number.isNaN(value)) return "–";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "-∞";
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e15)) return value.toExponential(Math.max(2, digits - 2));
  return size >= 10 ** digits ? value.toFixed(0) : String(Number(value.toPrecision(digits)));
}

// A column gives cell(row), finder(word) as a test of rows, and keys() to sort by.

function numberColumn({ numbers, whole }) {
  const values = parseNumbers(numbers);
  const text = (row, digits = 4) => formatNumber(values[row], whole ? 16 : digits);
  return {
    className: "number",
    values,
    length: values.length,
    cell: (row, digits) => [text(row, digits)],
    keys: () => values,
    finder(word) {
      const sought = Number(word);
      const near = (row) => Math.abs(values[row] - sought) <= Math.abs(sought) / 100;
      return (row) => near(row) && Number(text(row)) === sought;
    },
  };
}

function textColumn({ texts }) {
  let folded;
  return {
    className: "text",
    length: texts.length,
    cell: (row) => [texts[row]],
    keys() {
      const sorted = [...new Set(texts)].sort(new Intl.Collator("en", { numeric: true }).compare);
      const ranks = new Map(sorted.map((text, rank) => [text, text ? rank : NaN]));
      return texts.map((text) => ranks.get(text));
    },
    finder(word) {
      folded ??= texts.map(searchable);
      return (row) => folded[row].includes(word);
    },
  };
}

function namesColumn({ names, runs }) {
  const spans = (row) => runs[row].flatMap((edge, i) => (i % 2 ? [[runs[row][i - 1], edge]] : []));
  const listed = (row) => spans(row).flatMap(([start, stop]) => names.slice(start, stop));
  const total = (row, upTo) => spans(row).reduce((sum, [a, b]) => sum + upTo(b) - upTo(a), 0);
  return {
    className: "names",
    length: runs.length,
    cell(row) {
      const all = listed(row);
      let letters = 0;
      const shown = all.findIndex((name) => (letters += name.length + 2) > LETTERS_SHOWN) || 1;
      if (shown < 0 || shown >= all.length - 1) return [all.join(", ")];
      const more = element("button", {}, `and ${count(all.length - shown)} more`);
      more.onclick = () => more.parentNode.replaceChildren(all.join(", "));
      return [all.slice(0, shown).join(", "), " ", more];
    },
    keys: () => runs.map((_, row) => total(row, (place) => place)),
    finder(word) {
      const foundBefore = [0];
      for (const name of names) foundBefore.push(foundBefore.at(-1) + searchable(name).includes(word));
      return (row) => total(row, (place) => foundBefore[place]) > 0;
    },
  };
}

class PagedTable {
  constructor(section) {
    this.section = section;
    this.columns = dataOf(section).map((data) => {
      const make = "runs" in data ? namesColumn : "texts" in data ? textColumn : numberColumn;
      return { name: data.name, ...make(data) };
    });
    this.order = Array.from({ length: this.columns[0]?.length ?? 0 }, (_, row) => row);
    this.headers = this.columns.map((column) => {
      const button = element("button", { title: "Sort" }, column.name);
      const header = element("th", { className: column.className, scope: "col" }, button);
      header.onclick = () => this.sort(column, header);
      return header;
    });
    section.querySelector("thead tr").append(...this.headers);
    section.querySelector(".pages").hidden = this.order.length <= ROWS_PER_PAGE;
    control(section, "search").oninput = () => this.search();
    control(section, "previous").onclick = () => this.show(this.start - ROWS_PER_PAGE);
    control(section, "next").onclick = () => this.show(this.start + ROWS_PER_PAGE);
    this.search();
  }

  // Missing values come last in both directions.
  sort(column, header) {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of this.headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const keys = column.keys();
    const missing = (row) => Number.isNaN(keys[row]);
    this.order.sort((a, b) => missing(a) - missing(b) || sign * (keys[a] - keys[b]) || 0);
    this.search();
  }

  // Keeps the rows in which every word is found, in any column.
  search() {
    const words = control(this.section, "search").value.split(/\s+/).filter(Boolean);
    this.rows = this.order;
    for (const word of words) {
      const finders = this.columns.map((column) => column.finder(searchable(word)));
      this.rows = this.rows.filter((row) => finders.some((finds) => finds(row)));
    }
    this.show(0);
  }

  show(start) {
    this.start = start;
    const rows = this.rows.slice(start, start + ROWS_PER_PAGE);
    const stop = start + rows.length;
    this.section.querySelector("tbody").replaceChildren(...rows.map((row) => this.line(row)));
    this.section.querySelector("output").value = rows.length
      ? `Rows ${count(start + 1)} to ${count(stop)} of ${count(this.rows.length)}`
      : "No rows";
    control(this.section, "previous").disabled = start === 0;
    control(this.section, "next").disabled = stop === this.rows.length;
  }

  line(row) {
    const cells = this.columns.map(({ name, className, cell }) => {
      const usual = /_(se|error)$/.test(name) ? 3 : 4;
      const digits = ["estimate", "lower", "upper"].includes(name) ? this.intervalDigits(row) : usual;
      return element("td", { className }, ...cell(row, digits));
    });
    return element("tr", {}, ...cells);
  }

  // Enough digits to tell the limits of a narrow interval apart.
  intervalDigits(row) {
    const limit = (name) => this.columns.find((column) => column.name === name)?.values?.[row];
    const ratio = Math.abs(limit("upper")) / (limit("upper") - limit("lower"));
    return ratio > 10 && ratio < 1e9 ? Math.ceil(Math.log10(ratio)) + 3 : 4;
  }
}

for (const section of document.querySelectorAll("section.table")) new PagedTable(section);
