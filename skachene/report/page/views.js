// The open fruit as it is drawn: its two panes, its heading and its buttons.

import { $, say } from "./dom.js";
import { drafts } from "./drafts.js";
import { MapPane } from "./map.js";
import { buildMarks } from "./marks.js";
import { PhotoPane } from "./photo.js";
import { SolidPane } from "./solid.js";
import { describe, isReviewed } from "./table.js";

export const panes = [];

export function makePanes(kind, actions) {
  const handlers = { ...actions, onHover: (target) => panes.forEach((p) => p.pointAt(target)) };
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

export function showStatus(status) {
  [$("status").className, $("status").textContent] = describe(status);
}

export function showSkin(open) {
  const { globe, color, relief } = open?.fruit ?? {};
  $("show-color").disabled = !color;
  for (const pane of panes) pane.show(globe, ($("show-color").checked && color) || relief);
}

/** While there is a rival, the marks differ from its points, and not from the model's. */
export function showMarks(open, isSaving) {
  const { row, fruit, edits } = open ?? {};
  const rival = edits?.rival && { globe: fruit.globe, predicted: edits.rival.saved, unsure: [] };
  const marks = open ? buildMarks(rival || fruit, edits.points) : [];
  for (const pane of panes) pane.setMarks($("show-marks").checked ? marks : []);
  const count = (kind) => marks.filter((mark) => mark.kind === kind).length;
  const changes = ["added", "removed"].filter(count).map((kind) => `${count(kind)} ${kind}`);
  $("tally").textContent = open ? edits.points.length : "–";
  $("change").textContent = (!rival && changes.join(", ")) || "achenes";
  $("conflict").hidden = !rival;
  if (rival) {
    $("mine").textContent = `${edits.points.length} achenes, ${count("added")} only here`;
    $("theirs").textContent = `${rival.predicted.length} achenes, ${count("removed")} only there`;
  }
  const saved = open && isReviewed(row) && (row.isConfirmed ? "Confirmed" : "Saved");
  const state = edits?.isDirty ? "Unsaved" : saved || (open ? "Not reviewed" : "");
  const className = edits?.isDirty ? "unsaved" : saved ? "saved" : "";
  Object.assign($("state"), { textContent: state, className });
  $("undo").disabled = !edits?.draft.undo.length;
  $("redo").disabled = !edits?.draft.redo.length;
  $("revert").disabled = !edits?.isDirty || !!rival;
  $("unreview").disabled = !saved || isSaving || !!rival;
  $("save").disabled = $("save-next").disabled = !open || isSaving || !!rival;
  if (open && !drafts.isKept(row.key)) {
    say("notice", "The browser has no room to keep these edits. Save them before you reload.");
  }
}
