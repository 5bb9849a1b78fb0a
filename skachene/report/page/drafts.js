// Each fruit's edits and their history, by its key. Unsaved ones are kept twice: by the server, for
// a later review on any port, and by the browser, for a reload and for when no review is running.

import { request } from "./api.js";

const PREFIX = "skachene-draft-";
const all = new Map();
const unkept = new Set(); // Those that the browser has no room for.
let queue = Promise.resolve();

addEventListener("beforeunload", (event) => unkept.size && event.preventDefault());

/** Tell the server, in order. If it has stopped, the page says so elsewhere. */
function tell(draft, method) {
  const send = () => request(`drafts/${draft.key}-${draft.id}`, draft, method);
  queue = queue.then(send).catch(() => {});
}

function readLocal(name) {
  const [key, draft] = [name.slice(PREFIX.length), JSON.parse(localStorage.getItem(name))];
  if (draft) all.set(key, { key, id: "0", time: 0, start: [], isDirty: true, ...draft });
  else all.delete(key);
  return key;
}

export const drafts = {
  get: (key) => all.get(key),
  isDirty: (key) => all.get(key)?.isDirty ?? false,
  isKept: (key) => !unkept.has(key),

  /** Take up the browser's own, and those that earlier reviews left with the server. */
  async load() {
    Object.keys(localStorage)
      .filter((name) => name.startsWith(PREFIX))
      .forEach(readLocal);
    const own = new Map(all);
    const { drafts: left } = await request("drafts");
    for (const draft of left.sort((a, b) => a.isDirty - b.isDirty || a.time - b.time)) {
      const rival = own.get(draft.key);
      const isNewer = rival?.id === draft.id ? draft.time > rival.time : !rival?.isDirty;
      if (isNewer) all.set(draft.key, draft);
    }
  },

  /** Hold a draft for as long as the page is open, and no longer. */
  hold(draft) {
    all.set(draft.key, draft);
    unkept.delete(draft.key);
    if (!draft.time) return; // It was never kept.
    localStorage.removeItem(PREFIX + draft.key);
    tell({ key: draft.key, id: draft.id }, "DELETE");
  },

  keep(draft) {
    all.set(draft.key, Object.assign(draft, { time: Date.now() }));
    tell(draft, "PUT");
    try {
      localStorage.setItem(PREFIX + draft.key, JSON.stringify(draft));
      unkept.delete(draft.key);
    } catch {
      unkept.add(draft.key);
    }
  },

  /** Call `listener` with the key of each draft that another tab of this browser changes. */
  watch(listener) {
    addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && listener(readLocal(key)));
  },
};
