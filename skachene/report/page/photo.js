// A photographed fruit, which stands in for a globe, and the pane that shows it.

import { clamp, Pane } from "./pane.js";
import { Vector3 } from "./vendor/three.min.js";

const LARGEST = 3000; // The fruit's radius on the screen at the most zoom.

/** Positions are (row, column, 0) over the fruit's radius. Each view is a part of the picture. */
export class Photo {
  constructor(radius, views) {
    this.radius = radius;
    this.views = views;
  }

  fromScan([row, column]) {
    return new Vector3(row, column, 0).divideScalar(this.radius);
  }

  toScan({ x, y }) {
    return [x * this.radius, y * this.radius];
  }

  /** Whether a position is near enough to belong to this fruit. */
  sees(position) {
    const { corner, span } = this.views.close;
    return this.toScan(position).every((at, i) => at >= corner[i] && at <= corner[i] + span[i]);
  }

  normal() {
    return null;
  }
}

export class PhotoPane extends Pane {
  #name;
  #zoom = 1;
  #middle = [0, 0]; // The row and column at the pane's centre.

  /** `name` is that of the view to show. */
  constructor(element, handlers, name) {
    super(element, handlers);
    this.#name = name;
    this.panAndZoom(
      (x, y) => this.#toPicture(x, y),
      (held, x, y) => this.#bring(held, x, y),
    );
  }

  resetView() {
    const { corner, span } = this.#view;
    [this.#zoom, this.#middle] = [1, corner.map((start, i) => start + span[i] / 2)];
    this.refresh();
  }

  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    if (!this.globe) return;
    const held = this.#toPicture(x, y);
    const most = (LARGEST / this.globe.radius / this.#scale) * this.#zoom;
    this.#zoom = clamp(this.#zoom * factor, 1, Math.max(most, 1));
    this.#bring(held, x, y);
  }

  paint() {
    const context = this.clear(this.skin);
    context.imageSmoothingQuality = "high";
    for (const { image, corner, span } of [this.globe.views.whole, this.globe.views.close]) {
      const { x, y } = this.#toScreen(corner);
      context.drawImage(image, x, y, span[1] * this.#scale, span[0] * this.#scale);
    }
  }

  project({ position, size }) {
    const radius = Math.max(size * this.globe.radius * this.#scale, 1);
    return { ...this.#toScreen(this.globe.toScan(position)), rx: radius, ry: radius, turn: 0 };
  }

  pick(x, y) {
    return this.globe.fromScan(this.#toPicture(x, y));
  }

  get #view() {
    return this.globe.views[this.#name];
  }

  /** Pixels of the screen to one of the picture. */
  get #scale() {
    const [rows, columns] = this.#view.span;
    return Math.min(this.height / rows, this.width / columns) * this.#zoom;
  }

  #toScreen([row, column]) {
    return {
      x: this.width / 2 + (column - this.#middle[1]) * this.#scale,
      y: this.height / 2 + (row - this.#middle[0]) * this.#scale,
    };
  }

  #toPicture(x, y) {
    const offsets = [y - this.height / 2, x - this.width / 2];
    return this.#middle.map((at, i) => at + offsets[i] / this.#scale);
  }

  /** Move the picture so that a place on it lies at (x, y), as far as the view allows. */
  #bring(place, x, y) {
    const [now, { corner, span }] = [this.#toPicture(x, y), this.#view];
    this.#middle = this.#middle.map((at, i) => {
      const margin = Math.min([this.height, this.width][i] / this.#scale, span[i]) / 2;
      return clamp(at + place[i] - now[i], corner[i] + margin, corner[i] + span[i] - margin);
    });
    this.refresh();
  }
}
