// The page's header: how far the review has come, and the download.

import { send } from "./api.js";
import { $, number, say } from "./dom.js";
import { isDoubtful, isFailed, isReviewed } from "./table.js";

function tally(table) {
  const count = (test) => table.rows.filter(test).length;
  return {
    fruit: table.rows.length,
    waiting: count((row) => row.status === null),
    doubtful: count(isDoubtful),
    failed: count(isFailed),
    reviewed: count(isReviewed),
    unsaved: table.unsaved.length,
  };
}

export function showSummary(table, isSaving) {
  const { fruit, waiting, doubtful, failed, reviewed, unsaved } = tally(table);
  const parts = { "still to count": waiting, doubtful, failed };
  const rest = Object.entries(parts).filter(([, n]) => n);
  $("summary").textContent = [
    `${number(reviewed)} of ${number(fruit)} fruit reviewed`,
    ...rest.map(([words, n]) => `${number(n)} ${words}`),
  ].join(" · ");
  $("progress").ariaLabel = waiting ? "Fruit counted" : "Fruit reviewed";
  $("progress").value = waiting ? 1 - waiting / fruit : reviewed / (fruit - failed || 1);
  const isSettled = reviewed && !waiting && !unsaved;
  const isAll = table.rows.every((row) => isReviewed(row) || isFailed(row));
  const done = isAll ? "All done: every counted fruit is reviewed." : "No doubtful fruit is left.";
  say("done", isSettled && !doubtful ? done : "");
  $("save-all").textContent = `Save ${number(unsaved)} edited fruit`;
  Object.assign($("save-all"), { hidden: !unsaved, disabled: isSaving });
}

export async function download(table) {
  const { waiting, unsaved } = tally(table);
  const gaps = [
    unsaved && `${number(unsaved)} fruit have unsaved edits, which the table will leave out.`,
    waiting && `${number(waiting)} are not counted yet, and their rows will be empty.`,
  ].filter(Boolean);
  if (gaps.length && !confirm([...gaps, "Download it anyway?"].join("\n"))) return;
  const words = $("download").textContent;
  Object.assign($("download"), { disabled: true, textContent: "Measuring…" });
  try {
    const href = URL.createObjectURL(await (await send("table.csv")).blob());
    Object.assign(document.createElement("a"), { href, download: "reviewed-counts.csv" }).click();
  } catch (error) {
    say("trouble", `Nothing was downloaded. ${error.message}`);
  }
  Object.assign($("download"), { disabled: false, textContent: words });
}
