// One fruit's points as the user has them, with the way back through every change.

import { drafts } from "./drafts.js";

function without(points, others) {
  const known = new Set(others.map(String));
  return points.filter((point) => !known.has(String(point)));
}

export const areSame = (a, b) => a.length === b.length && !without(a, b).length;

export class Edits {
  /** The labels that another window saved meanwhile, until the user has chosen: {saved, version}. */
  rival = null;

  /** `fruit.scan` and `fruit.version` say which scan and label file there are now. */
  constructor(key, fruit) {
    const start = fruit.saved ?? fruit.predicted;
    this.draft = drafts.get(key);
    this.isStale = this.draft?.isDirty && this.draft.scan !== fruit.scan;
    if (this.draft?.scan !== fruit.scan) {
      const { scan, version } = fruit;
      const [id, time] = this.draft ? [this.draft.id, this.draft.time] : [crypto.randomUUID(), 0];
      this.draft = { key, id, time, scan, version, start, points: start, undo: [], redo: [] };
      drafts.hold(Object.assign(this.draft, { isDirty: false }));
    } else if (this.isDirty && fruit.version && fruit.version !== this.draft.version) {
      this.meet(fruit);
    } else if (fruit.version !== this.draft.version || !areSame(start, this.draft.start)) {
      if (!this.isDirty) this.draft.points = start;
      this.rebase(start, fruit.version);
    }
  }

  get points() {
    return this.draft.points;
  }

  get isDirty() {
    return this.draft.isDirty;
  }

  add(point) {
    this.replace([...this.points, point]);
  }

  remove(points) {
    this.replace(without(this.points, points));
  }

  revert() {
    this.replace(this.draft.start);
  }

  replace(points) {
    if (areSame(points, this.points)) return;
    this.draft.redo = [];
    this.#moveTo(points, this.draft.undo);
  }

  undo() {
    this.#step(this.draft.undo, this.draft.redo);
  }

  redo() {
    this.#step(this.draft.redo, this.draft.undo);
  }

  /** Take note of labels that were saved elsewhere. Unless they are these, the user must choose. */
  meet({ saved, version }) {
    if (saved && areSame(saved, this.points)) this.rebase(saved, version);
    else this.rival = { saved: saved ?? [], version };
  }

  /** Take note that the label file, at `version`, now holds `points`, or that the model gave them. */
  rebase(points, version) {
    this.rival = null;
    Object.assign(this.draft, { start: points, version, isDirty: !areSame(this.points, points) });
    if (this.isDirty) drafts.keep(this.draft);
    else drafts.hold(this.draft);
  }

  #step(from, to) {
    const change = from.pop();
    if (!change) return;
    this.#moveTo([...without(this.points, [...change.remove, ...change.add]), ...change.add], to);
  }

  /** Take on `points`, and push the way back onto `history`. */
  #moveTo(points, history) {
    history.push({ add: without(this.points, points), remove: without(points, this.points) });
    Object.assign(this.draft, { points, isDirty: !areSame(points, this.draft.start) });
    drafts.keep(this.draft);
  }
}
