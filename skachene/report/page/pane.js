// What the 3D view, the map and a photograph share: marks over a picture, and clicks that edit them.

import { drawMark } from "./marks.js";

const DRAG = 5; // Pixels that the pointer may slip during a click.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * A subclass paints the skin (`paint`), and converts a mark to an ellipse on the screen (`project`)
 * and a place on the screen to a position on the skin (`pick`).
 */
export class Pane {
  marks = [];
  #spots = [];
  #pointed = null;
  #needsPaint = false;
  #frame = 0;

  /** `onClick` and `onHover` get `{mark}`, `{position}` on bare skin, or null beside the fruit. */
  constructor(element, { onClick, onHover }) {
    this.element = element;
    this.skin = element.querySelector(".skin");
    this.overlay = element.querySelector(".marks");
    let press = null;
    this.overlay.addEventListener("pointerdown", (event) => {
      const isPlain = event.isPrimary && event.button === 0;
      press = isPlain ? [event.offsetX, event.offsetY] : null;
    });
    this.overlay.addEventListener("pointermove", (event) => {
      if (press && Math.hypot(event.offsetX - press[0], event.offsetY - press[1]) > DRAG) {
        press = null;
      }
      onHover(event.buttons ? null : this.#targetAt(event.offsetX, event.offsetY));
    });
    this.overlay.addEventListener("pointerleave", () => onHover(null));
    this.overlay.addEventListener("click", (event) => {
      // The second half of a double click would take back the first.
      if (press && event.detail < 2) onClick(this.#targetAt(...press));
      press = null;
    });
    for (const button of element.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.zoomBy(Number(button.dataset.zoom)));
    }
    new ResizeObserver(() => this.refresh()).observe(element);
  }

  /** For a flat picture: dragging calls `bring` with the place that `grab` gave at the start. */
  panAndZoom(grab, bring) {
    let held = null;
    this.overlay.addEventListener("pointerdown", (event) => {
      this.overlay.setPointerCapture(event.pointerId);
      held = this.globe && grab(event.offsetX, event.offsetY);
    });
    this.overlay.addEventListener("lostpointercapture", () => (held = null));
    this.overlay.addEventListener("pointermove", (event) => {
      if (held && this.globe && event.isPrimary) bring(held, event.offsetX, event.offsetY);
    });
    this.overlay.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 500), event.offsetX, event.offsetY);
    });
  }

  get width() {
    return this.element.clientWidth;
  }

  get height() {
    return this.element.clientHeight;
  }

  /** Show a fruit's shape with one of its pictures, or nothing. */
  show(globe, picture) {
    this.globe = globe;
    this.picture = picture;
    this.element.classList.toggle("empty", !globe);
    this.refresh();
  }

  setMarks(marks) {
    this.marks = marks;
    this.#pointed = null;
    this.#spots = null;
    this.#schedule();
  }

  /** Point out what the pointer is over, in this pane or the other. */
  pointAt(target) {
    this.#pointed = target;
    this.overlay.style.cursor = target?.mark ? "pointer" : target ? "crosshair" : "grab";
    this.#schedule();
  }

  /** Redraw everything, after the viewpoint or the size has changed. */
  refresh() {
    this.#needsPaint = true;
    this.#spots = null;
    this.#schedule();
  }

  /** Fit a canvas to the pane and clear it. The context it returns counts in CSS pixels. */
  clear(canvas) {
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    return context;
  }

  #visible() {
    this.#spots ??= this.marks.map((mark) => [mark, this.project(mark)]).filter(([, s]) => s);
    return this.#spots;
  }

  #targetAt(x, y) {
    if (!this.globe) return null;
    let [nearest, least] = [null, Infinity];
    for (const [mark, spot] of this.#visible()) {
      const [dx, dy, cos, sin] = [x - spot.x, y - spot.y, Math.cos(spot.turn), Math.sin(spot.turn)];
      const distance = Math.hypot(
        (dx * cos + dy * sin) / (spot.rx + 2),
        (dy * cos - dx * sin) / (spot.ry + 2),
      );
      if (mark.point && distance < Math.min(1, least)) [nearest, least] = [mark, distance];
    }
    if (nearest) return { mark: nearest };
    const position = this.pick(x, y);
    return position && { position };
  }

  #schedule() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.globe && this.width && this.height) this.#draw();
    });
  }

  #draw() {
    if (this.#needsPaint) this.paint();
    this.#needsPaint = false;
    const context = this.clear(this.overlay);
    for (const [mark, spot] of this.#visible()) {
      drawMark(context, mark.kind, spot, mark === this.#pointed?.mark);
    }
    const position = this.#pointed?.position;
    const spot =
      position && this.project({ position, normal: this.globe.normal(position), size: 0.02 });
    if (spot) drawMark(context, "found", spot, true);
  }
}
