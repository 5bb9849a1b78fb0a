// Joins the table, the two views and the server.

import { request } from "./api.js";
import { $, hint, say } from "./dom.js";
import { drafts } from "./drafts.js";
import { areSame, Edits } from "./edits.js";
import { fetchFruit, prefetch } from "./fruit.js";
import { removeLabels, saveLabels } from "./saving.js";
import { download, showSummary } from "./summary.js";
import { Table } from "./table.js";
import { makePanes, panes, showMarks, showSkin, showStatus } from "./views.js";

const STALE = "The scan has changed since you edited it, so those unsaved edits no longer apply.";
const MOST_FAILURES = 3;

let open = null; // The fruit on show: {row, fruit, edits}.
let saving = null; // The promise of the writes that are under way.
let hasBegun = false; // Whether the user has touched the page.

const table = new Table(openRow);

async function load(row) {
  const fruit = await fetchFruit(row.id);
  const { status, predicted, saved } = fruit;
  Object.assign(row, { status, count: predicted.length, corrected: saved?.length ?? null });
  row.isConfirmed = saved !== null && (fruit.isConfirmed || areSame(saved, predicted));
  return { row, fruit, edits: new Edits(row.key, fruit) };
}

async function openRow(row) {
  if (!row) return;
  open = null;
  table.select(row);
  if (hasBegun) history.replaceState(null, "", `#${row.key}`);
  $("name").textContent = row.file;
  $("fruit").ariaBusy = "true";
  showStatus("waiting: opening…");
  say("notice", "");
  showFruit();
  // Someone who holds an arrow key down should not queue every fruit on the way.
  await new Promise((resolve) => setTimeout(resolve, 50));
  if (saving?.rows.includes(row)) await saving; // Its labels are about to change.
  if (table.selected !== row) return;
  const loaded = await load(row).catch((error) => ({ error }));
  if (table.selected !== row) return;
  $("fruit").ariaBusy = "false";
  if (loaded.error) return showStatus(`error: ${loaded.error.message}`);
  open = loaded;
  showStatus(open.fruit.status);
  say("notice", open.edits.isStale ? STALE : open.fruit.notice, { mild: true });
  showFruit();
  if (table.neighbour(1)) prefetch(table.neighbour(1).id);
}

function showFruit() {
  showSkin(open);
  showEdits();
}

function showEdits() {
  showMarks(open, !!saving);
  showRows();
}

function showRows(changed = []) {
  table.update(changed);
  showSummary(table, !!saving);
}

function edit(action, ...values) {
  if (!open) return;
  open.edits[action](...values);
  showEdits();
}

function onClick(target) {
  if (!open || !target) return;
  if (!$("show-marks").checked) hint("Show the marks to edit them.");
  else if (target.mark?.kind === "removed") edit("add", target.mark.point);
  else if (target.mark) edit("remove", [target.mark.point]);
  else if (open.fruit.globe.sees(target.position))
    edit("add", open.fruit.globe.toScan(target.position));
  else hint("That is not on the skin of this fruit.");
}

function onClear(marks) {
  document.body.classList.remove("clearing");
  $("clear").ariaPressed = false;
  const points = marks.filter((mark) => mark.kind !== "removed").map((mark) => mark.point);
  edit("remove", points);
}

/** Apply `write` to each of these rows, and say whether all went well. */
async function change(rows, write) {
  if (saving || !rows.length) return false;
  const failures = [];
  async function writeAll() {
    for (const row of rows) {
      table.hold(row);
      try {
        await write(open?.row === row ? open : await load(row));
      } catch (error) {
        const isShown = open?.row === row && error.answer?.newer;
        failures.push(isShown ? "" : `${row.file} was not saved. ${error.message}`);
      }
    }
  }
  saving = Object.assign(writeAll(), { rows });
  showEdits();
  await saving;
  saving = null;
  const lines = failures.filter(Boolean);
  const more = lines.length - MOST_FAILURES;
  if (more > 0) lines.splice(MOST_FAILURES, more, `Nor were ${more} more.`);
  say("notice", lines.length ? [...lines, "Your edits are kept."].join("\n") : "");
  showEdits();
  return !failures.length;
}

const changeOpen = (write) => change(open ? [open.row] : [], write);

async function saveAndNext() {
  const row = table.selected;
  if (!(await changeOpen(saveLabels)) || table.selected !== row) return;
  if (table.nextToReview()) openRow(table.nextToReview());
  else hint("Every fruit in this list is reviewed.");
}

/** Settle a conflict. Either way, the user's own points stay within reach of Undo. */
function keep(isMine) {
  const { row, edits } = open;
  const { saved, version } = edits.rival;
  edits.rebase(saved, version);
  if (isMine) return changeOpen(saveLabels);
  edits.revert();
  openRow(row);
}

/** Follow the counting and other windows' saves, and notice when the command stops. */
async function poll(since) {
  try {
    if (!since) await drafts.load();
    const { rows, next, counting, problems, kind } = await request(`rows?since=${since}`);
    if (!panes.length) makePanes(kind, { onClick, onClear });
    if (rows.length) showRows(rows);
    if (problems.length) say("trouble", problems.join("\n"));
    // Until the user begins, the most doubtful fruit so far is the one to show.
    const named = table.rows.find((row) => `#${row.key}` === location.hash);
    const first = named ?? table.listed[0];
    if (!table.selected || (!hasBegun && table.selected !== first)) openRow(first);
    setTimeout(poll, counting ? 1000 : 2000, next);
  } catch (error) {
    say("trouble", error.message);
    setTimeout(poll, 5000, since);
  }
}

// One press does one thing. A second click or a held key would act on a fruit that nobody has seen.
const ONCE = ["save", "save-next", "save-all", "unreview", "keep-mine", "keep-theirs", "download"];
const buttons = {
  previous: () => openRow(table.neighbour(-1)),
  next: () => openRow(table.neighbour(1)),
  undo: () => edit("undo"),
  redo: () => edit("redo"),
  revert: () => edit("revert"),
  unreview: () => changeOpen(removeLabels),
  save: () => changeOpen(saveLabels),
  "save-next": saveAndNext,
  "save-all": () => change(table.unsaved, saveLabels),
  "keep-mine": () => keep(true),
  "keep-theirs": () => keep(false),
  download: () => download(table),
  "show-marks": showEdits,
  "show-color": showFruit,
  "reset-view": () => panes.forEach((pane) => pane.globe && pane.resetView()),
  clear: () => ($("clear").ariaPressed = document.body.classList.toggle("clearing")),
  enlarge: () =>
    ($("enlarge").ariaPressed = document.querySelector("main").classList.toggle("enlarged")),
};
for (const [id, action] of Object.entries(buttons)) {
  $(id).addEventListener("click", (event) => (event.detail < 2 || !ONCE.includes(id)) && action());
}

const keys = {
  arrowup: "previous",
  arrowdown: "next",
  m: "show-marks",
  c: "show-color",
  r: "reset-view",
  "ctrl+z": "undo",
  "ctrl+shift+z": "redo",
  "ctrl+y": "redo",
  "ctrl+s": "save",
  "ctrl+enter": "save-next",
};
addEventListener("keydown", (event) => {
  const ctrl = event.ctrlKey || event.metaKey ? `ctrl+${event.shiftKey ? "shift+" : ""}` : "";
  const id = keys[ctrl + event.key.toLowerCase()];
  // Enter also presses the button that has the focus.
  if (event.repeat && ONCE.includes(id ?? event.target.id)) return event.preventDefault();
  if (!id || event.altKey || (event.target.matches("#search, #filter") && id !== "save")) return;
  event.preventDefault();
  $(id).click();
});

function begin() {
  if (!hasBegun && table.selected) history.replaceState(null, "", `#${table.selected.key}`);
  hasBegun = true;
}
for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, begin, true);

drafts.watch((key) => (key === table.selected?.key ? openRow(table.selected) : showRows()));
showFruit();
poll(0);
