// Writing and removing label files. The user may go on editing while the server works.

import { request } from "./api.js";
import { areSame } from "./edits.js";

/** Ask the server to change a fruit's labels, from the version that its edits began with. */
async function change({ row, edits }, method, body) {
  const { scan, version } = edits.draft;
  try {
    return await request(`labels/${row.id}`, { ...body, scan, version }, method);
  } catch (error) {
    if (error.answer?.newer) edits.meet(error.answer.newer);
    throw error;
  }
}

export async function saveLabels(open) {
  const { row, fruit, edits } = open;
  if (edits.rival) throw new Error("Another window has saved it. Open it to choose a version.");
  const { points } = edits;
  const isConfirmed = areSame(points, fruit.predicted);
  const { version } = await change(open, "PUT", { points, isConfirmed });
  edits.rebase(points, version);
  Object.assign(row, { corrected: points.length, isConfirmed });
}

/** Return to the model's points and to "not reviewed". Undo brings the user's points back. */
export async function removeLabels(open) {
  const { row, fruit, edits } = open;
  if (row.corrected !== null) await change(open, "DELETE");
  edits.rebase(fruit.predicted, null);
  edits.revert();
  Object.assign(row, { corrected: null, isConfirmed: false });
}
