// Joins the table, the two views and the server.

import { request } from "./api.js";
import { drafts, Edits } from "./edits.js";
import { fetchFruit, prefetch } from "./fruit.js";
import { MapPane } from "./map.js";
import { buildMarks } from "./marks.js";
import { PhotoPane } from "./photo.js";
import { SolidPane } from "./solid.js";
import { describe, Table } from "./table.js";

const $ = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en");

let open = null; // The fruit on show: {row, fruit, edits}.
let isSaving = false;
let hintTimer = 0;

const table = new Table(openRow);
const handlers = { onClick, onHover: (target) => panes.forEach((pane) => pane.pointAt(target)) };
const panes = [];

function makePanes(kind) {
  const isScan = kind === "scans";
  document.body.classList.toggle("pictures", !isScan);
  if (!isScan) {
    $("map").ariaLabel = "The whole picture";
    $("solid").ariaLabel = "The fruit";
    panes.push(new PhotoPane($("map"), handlers, "whole"));
    panes.push(new PhotoPane($("solid"), handlers, "close"));
    return;
  }
  panes.push(new MapPane($("map"), handlers));
  try {
    panes.push(new SolidPane($("solid"), handlers));
  } catch {
    say("trouble", "This browser has WebGL turned off, so there is no 3D view. The map still works.");
  }
}

function say(id, text, { mild = false } = {}) {
  Object.assign($(id), { textContent: text, hidden: !text, className: mild ? "mild" : "" });
}

function hint(text) {
  $("hint").textContent = text;
  clearTimeout(hintTimer);
  hintTimer = setTimeout(() => ($("hint").textContent = ""), 2500);
}

async function openRow(row) {
  if (!row) return;
  open = null;
  table.select(row);
  history.replaceState(null, "", `#${row.key}`);
  $("name").textContent = row.file;
  $("fruit").ariaBusy = "true";
  showStatus("waiting: opening…");
  say("notice", "");
  showFruit();
  // Someone who holds an arrow key down should not queue every fruit on the way.
  await new Promise((resolve) => setTimeout(resolve, 50));
  if (table.selected !== row) return;
  const fruit = await fetchFruit(row.id).catch((error) => ({ error }));
  if (table.selected !== row) return;
  $("fruit").ariaBusy = "false";
  if (fruit.error) return showStatus(`error: ${fruit.error.message}`);
  open = { row, fruit, edits: new Edits(row.key, fruit) };
  const { status, predicted, saved } = fruit;
  Object.assign(row, { status, count: predicted.length, corrected: saved?.length ?? null });
  showStatus(status);
  const stale = "The scan has changed since you edited it, so those unsaved edits no longer apply.";
  say("notice", open.edits.isStale ? stale : fruit.notice, { mild: true });
  showFruit();
  if (table.neighbour(1)) prefetch(table.neighbour(1).id);
}

function showStatus(status) {
  [$("status").className, $("status").textContent] = describe(status);
}

function showFruit() {
  const { globe, color, relief } = open?.fruit ?? {};
  $("show-color").disabled = !color;
  for (const pane of panes) pane.show(globe, ($("show-color").checked && color) || relief);
  showEdits();
}

function showEdits() {
  const { row, fruit, edits } = open ?? {};
  const marks = open ? buildMarks(fruit, edits.points) : [];
  for (const pane of panes) pane.setMarks($("show-marks").checked ? marks : []);
  const changes = ["added", "removed"]
    .map((kind) => [marks.filter((mark) => mark.kind === kind).length, kind])
    .filter(([count]) => count)
    .map((change) => change.join(" "));
  $("tally").textContent = open ? edits.points.length : "–";
  $("change").textContent = changes.join(", ") || "achenes";
  const state = edits?.isDirty ? "Unsaved" : open && row.corrected !== null ? "Saved" : "";
  Object.assign($("state"), { textContent: state, className: state.toLowerCase() });
  $("undo").disabled = !edits?.draft.undo.length;
  $("redo").disabled = !edits?.draft.redo.length;
  $("revert").disabled = !edits?.isDirty;
  $("save").disabled = $("save-next").disabled = !open || isSaving;
  if (edits?.isStored === false) {
    say("notice", "The browser has no room to keep these edits. Save them before you reload.");
  }
  showRows();
}

function showRows(changed = []) {
  table.update(changed);
  const count = (test) => table.rows.filter(test).length;
  const waiting = count((row) => row.status === null);
  const parts = {
    fruit: table.rows.length,
    "still to count": waiting,
    doubtful: count((row) => row.status?.startsWith("check")),
    failed: count((row) => row.status?.startsWith("error")),
    corrected: count((row) => row.corrected !== null),
  };
  $("summary").textContent = Object.entries(parts)
    .filter(([, n]) => n)
    .map(([words, n]) => `${number(n)} ${words}`)
    .join(" · ");
  Object.assign($("progress"), { hidden: !waiting, value: 1 - waiting / (parts.fruit || 1) });
  const unsaved = table.unsaved.length;
  $("save-all").textContent = `Save ${number(unsaved)} edited fruit`;
  Object.assign($("save-all"), { hidden: !unsaved, disabled: isSaving });
}

function edit(action, ...values) {
  if (!open) return;
  open.edits[action](...values);
  showEdits();
}

function onClick(target) {
  if (!open || !target) return;
  if (!$("show-marks").checked) hint("Show the marks to edit them.");
  else if (target.mark) edit("remove", target.mark.point);
  else if (open.fruit.globe.sees(target.position))
    edit("add", open.fruit.globe.toScan(target.position));
  else hint("That is not on the skin of this fruit.");
}

/** Write one fruit's label file. Its draft goes only once the server has the same points. */
async function write(row) {
  const draft = open?.row === row ? open.edits.draft : drafts.get(row.key);
  if (!draft) return;
  const { points, scan, version } = draft;
  // The user may go on editing, or open another fruit, while the server writes.
  const rebase = (saved, version) => {
    const now = drafts.get(row.key);
    if (open?.row === row) open.edits.rebase(saved, version);
    else if (now && String(now.points) !== String(saved)) drafts.set(row.key, { ...now, version });
    else drafts.delete(row.key);
  };
  row.isFreshlySaved ||= row.corrected === null;
  try {
    const answer = await request(`labels/${row.id}`, { points, scan, version });
    rebase(points, answer.version);
    row.corrected = points.length;
  } catch (error) {
    // After one warning of a newer file, saving again replaces it.
    if (error.answer?.newer) rebase(error.answer.newer.saved, error.answer.newer.version);
    throw error;
  }
}

/** Save these rows, and say whether all went well. */
async function save(rows) {
  if (isSaving || !rows.length) return false;
  isSaving = true;
  showEdits();
  const failures = [];
  for (const row of rows) {
    await write(row).catch((error) => failures.push(`${row.file} was not saved. ${error.message}`));
  }
  isSaving = false;
  const more = failures.length > 3 ? [`Nor were ${failures.length - 3} more.`] : [];
  const lines = [...failures.slice(0, 3), ...more, "Your edits are kept in this browser."];
  say("notice", failures.length ? lines.join("\n") : "");
  showEdits();
  return !failures.length;
}

const saveOpen = () => save(open ? [open.row] : []);

async function saveAndNext() {
  const [row, next] = [table.selected, table.nextToCorrect() ?? table.neighbour(1)];
  if (!(await saveOpen()) || table.selected !== row) return;
  if (next) openRow(next);
  else hint("That was the last fruit in the table.");
}

/** Follow the counting until it ends. */
async function poll(since) {
  try {
    const { rows, next, counting, problems, kind } = await request(`rows?since=${since}`);
    if (!panes.length) makePanes(kind);
    if (rows.length) showRows(rows);
    if (problems.length) say("trouble", problems.join("\n"));
    if (!table.selected) {
      openRow(table.rows.find((row) => `#${row.key}` === location.hash) ?? table.listed[0]);
    }
    if (counting) setTimeout(poll, 1000, next);
  } catch (error) {
    say("trouble", error.message);
  }
}

const buttons = {
  previous: () => openRow(table.neighbour(-1)),
  next: () => openRow(table.neighbour(1)),
  undo: () => edit("undo"),
  redo: () => edit("redo"),
  revert: () => edit("revert"),
  save: saveOpen,
  "save-next": saveAndNext,
  "save-all": () => save(table.unsaved),
  "show-marks": showEdits,
  "show-color": showFruit,
  enlarge: () =>
    ($("enlarge").ariaPressed = document.querySelector("main").classList.toggle("enlarged")),
};
for (const [id, action] of Object.entries(buttons)) $(id).addEventListener("click", action);

const keys = {
  arrowup: "previous",
  arrowdown: "next",
  m: "show-marks",
  c: "show-color",
  "ctrl+z": "undo",
  "ctrl+shift+z": "redo",
  "ctrl+y": "redo",
  "ctrl+s": "save",
  "ctrl+enter": "save-next",
};
addEventListener("keydown", (event) => {
  const ctrl = event.ctrlKey || event.metaKey ? `ctrl+${event.shiftKey ? "shift+" : ""}` : "";
  const id = keys[ctrl + event.key.toLowerCase()];
  if (!id || event.altKey || (event.target.matches("#search, #filter") && id !== "save")) return;
  event.preventDefault();
  $(id).click();
});

// Another window has edited or saved a fruit.
addEventListener("storage", (event) => {
  if (table.selected && event.key?.endsWith(table.selected.key)) openRow(table.selected);
  else showRows();
});

showFruit();
poll(0);
