// The table of all fruit. Its rows wrap, and the browser lays out only those in view.

import { $ } from "./dom.js";
import { drafts } from "./drafts.js";

const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const percent = (share) => (share === null ? "" : `${Math.round(100 * share)}%`);
const PLAIN = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe" }; // NFD leaves these.

export const isReviewed = (row) => row.corrected !== null;
export const isFailed = (row) => row.status?.startsWith("error") ?? false;
export const isDoubtful = (row) => !isReviewed(row) && (row.status?.startsWith("check") ?? false);

const FILTERS = {
  all: () => true,
  doubtful: (row) => isDoubtful(row) || isFailed(row),
  unchecked: (row) => !isReviewed(row),
  saved: isReviewed,
  unsaved: (row) => drafts.isDirty(row.key),
};

/** "ok", "check", "error" or "waiting", and the words to show for it. */
export function describe(status) {
  if (status === null) return ["waiting", "not counted yet"];
  const [, kind, reason] = status.match(/^(\w+):? ?(.*)$/s);
  return [kind, reason || kind];
}

export const reviewedAs = (row) => (row.isConfirmed ? "confirmed" : "corrected");

/** Lower is more in need of a look. */
function doubt(row) {
  const rank = { check: 0, error: 2, ok: 4, waiting: 6 }[describe(row.status)[0]];
  return (isReviewed(row) ? 8 : 0) + rank + (row.agreement ?? 1);
}

/** Text without case or accents. */
function fold(text) {
  const bare = text.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");
  return bare.replace(/[^ -~]/g, (letter) => PLAIN[letter] ?? letter);
}

function cells(row) {
  const [kind, words] = isReviewed(row) ? ["ok", reviewedAs(row)] : describe(row.status);
  const isUnsaved = drafts.isDirty(row.key);
  return [
    [row.file, ""],
    [words, kind],
    [row.count ?? "", "number"],
    isUnsaved ? ["unsaved", "number unsaved"] : [row.corrected ?? "", "number saved"],
    [percent(row.coverage), "number"],
    [percent(row.agreement), "number"],
  ];
}

export class Table {
  rows = [];
  listed = [];
  selected = null;
  #sort = "doubt";
  #sign = 1;
  #held = new Map(); // What rows were sorted by before they were saved.
  #lines = [];
  #body = document.querySelector("tbody");

  constructor(onSelect) {
    for (const header of document.querySelectorAll("th")) {
      header.addEventListener("click", () => {
        this.#sign = header.dataset.sort === this.#sort ? -this.#sign : 1;
        this.#sort = header.dataset.sort;
        this.#restart();
      });
    }
    $("search").addEventListener("input", () => this.#restart());
    $("filter").addEventListener("change", () => {
      this.#restart();
      $("filter").blur(); // The arrow keys are for the fruit.
    });
    // Not on "click", which is lost if new counts move the row while the button is down.
    this.#body.addEventListener("mousedown", (event) => {
      const row = this.rows[event.target.closest("tr")?.dataset.id];
      if (row && event.button === 0) onSelect(row);
    });
  }

  get unsaved() {
    return this.rows.filter(FILTERS.unsaved);
  }

  /** Take in new or changed rows, and list everything afresh. The open fruit stays listed. */
  update(changed = []) {
    for (const row of changed) Object.assign((this.rows[row.id] ??= {}), row);
    const words = fold($("search").value).split(/\s+/).filter(Boolean);
    const isFound = (row) => words.every((word) => fold(`${row.file} ${cells(row)[1][0]}`).includes(word));
    const kept = this.listed.includes(this.selected) && this.selected;
    const compare = this.#sort === "file" ? byName : (a, b) => a - b;
    const listed = this.rows
      .filter((row) => row === kept || (FILTERS[$("filter").value](row) && isFound(row)))
      .map((row) => [this.#value(row), row])
      .sort(([a], [b]) =>
        a === null || b === null ? (a === null) - (b === null) : this.#sign * compare(a, b),
      )
      .map(([, row]) => row);
    const lines = listed.map((row) => this.#line(row));
    const shown = [...this.#body.children];
    if (shown.length !== lines.length || lines.some((line, i) => line !== shown[i])) {
      this.#body.replaceChildren(...lines);
    }
    this.listed = listed;
    for (const header of document.querySelectorAll("th")) {
      const order = this.#sign > 0 ? "ascending" : "descending";
      header.ariaSort = header.dataset.sort === this.#sort ? order : null;
    }
  }

  /** Keep a row in its place, whatever saving does to it, until the table is sorted again. */
  hold(row) {
    this.#held.set(row, this.#value(row));
  }

  select(row) {
    this.selected = row;
    this.update();
    this.#lines[row.id]?.scrollIntoView({ block: "nearest" });
  }

  /** The row that is `step` places below the selected one, if any. */
  neighbour(step) {
    return this.listed[this.listed.indexOf(this.selected) + step];
  }

  /** The next row that can be reviewed and is not yet. New counts may have put it further up. */
  nextToReview() {
    const at = this.listed.indexOf(this.selected);
    const others = [...this.listed.slice(at + 1), ...this.listed.slice(0, Math.max(at, 0))];
    return others.find((row) => !isReviewed(row) && !isFailed(row));
  }

  #value(row) {
    if (this.#held.has(row)) return this.#held.get(row);
    return this.#sort === "doubt" ? doubt(row) : row[this.#sort];
  }

  #restart() {
    this.listed = [];
    this.#held.clear();
    $("scroller").scrollTop = 0;
    this.update();
  }

  #line(row) {
    const line = (this.#lines[row.id] ??= document.createElement("tr"));
    const [content, isCurrent] = [cells(row), row === this.selected];
    const state = JSON.stringify([content, isCurrent]);
    if (line.state === state) return line;
    Object.assign(line, { state, ariaCurrent: isCurrent ? "true" : null }).dataset.id = row.id;
    content.forEach(([textContent, className], i) =>
      Object.assign(line.cells[i] ?? line.insertCell(), { textContent, className }),
    );
    return line;
  }
}
