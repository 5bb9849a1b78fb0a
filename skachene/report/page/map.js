// The unrolled map: the fruit's skin with the tip at the bottom. It rolls round when dragged.

import { toMap } from "./globe.js";
import { clamp, Pane } from "./pane.js";

export class MapPane extends Pane {
  #zoom = 1;
  #middle = [0.5, 0.5]; // The fractions of the map that lie at the pane's centre.

  constructor(element, handlers) {
    super(element, handlers);
    this.panAndZoom(
      (x, y) => this.#fractions(x, y),
      (held, x, y) => this.#bring(held, x, y),
    );
  }

  resetView() {
    [this.#zoom, this.#middle] = [1, [0.5, 0.5]];
    this.refresh();
  }

  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const held = this.#fractions(x, y);
    this.#zoom = clamp(this.#zoom * factor, 1, 10);
    this.#bring(held, x, y);
  }

  paint() {
    const context = this.clear(this.skin);
    const span = this.#span;
    const [u, v] = this.#fractions(0, 0);
    context.imageSmoothingQuality = "high";
    context.rect((this.width - span) / 2, 0, span, this.height);
    context.clip();
    for (let turn = Math.floor(u); (turn - u) * span < this.width; turn++) {
      // The extra pixel closes the hairline between copies.
      context.drawImage(this.picture, (turn - u) * span, (-v * span) / 2, span + 1, span / 2);
    }
  }

  project({ position, size }) {
    const [u, v] = toMap(position);
    const across = u - this.#middle[0];
    const ry = Math.max((size / position.length()) * (this.#span / (2 * Math.PI)), 2.5);
    return {
      x: this.width / 2 + (across - Math.round(across)) * this.#span,
      y: this.height / 2 + ((v - this.#middle[1]) * this.#span) / 2,
      rx: ry / Math.max(Math.sin(v * Math.PI), 0.2), // The map stretches towards its poles.
      ry,
      turn: 0,
    };
  }

  pick(x, y) {
    const [u, v] = this.#fractions(x, y);
    const isOnMap = v >= 0 && v <= 1 && Math.abs(u - this.#middle[0]) <= 0.5;
    return isOnMap ? this.globe.fromMap(u, v) : null;
  }

  /** The map's width on the screen. */
  get #span() {
    return Math.min(this.width, 2 * this.height) * this.#zoom;
  }

  #fractions(x, y) {
    const [u, v] = this.#middle;
    return [u + (x - this.width / 2) / this.#span, v + (2 * y - this.height) / this.#span];
  }

  /** Move the map so that a place on it lies at (x, y), as far as its top and bottom allow. */
  #bring([u, v], x, y) {
    const [nowU, nowV] = this.#fractions(x, y);
    const margin = Math.min(this.height / this.#span, 0.5);
    const [middleU, middleV] = this.#middle;
    this.#middle = [middleU + u - nowU, clamp(middleV + v - nowV, margin, 1 - margin)];
    this.refresh();
  }
}
