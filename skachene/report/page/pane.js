// What the 3D view, the map and a photograph share: marks over a picture, and clicks that edit them.

import { drawMark } from "./marks.js";

const DRAG = 5; // Pixels that the pointer may slip during a click.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * A subclass paints the skin (`paint`), and converts a mark to an ellipse on the screen (`project`)
 * and a place on the screen to a position on the skin (`pick`). It also has `zoomBy` and `resetView`.
 */
export class Pane {
  marks = [];
  #spots = [];
  #pointed = null;
  #box = null; // The corners of the area that is being cleared.
  #needsPaint = false;
  #frame = 0;

  /**
   * `onClick` and `onHover` get `{mark}`, `{position}` on bare skin, or null beside the fruit.
   * `onClear` gets the marks that show within a box.
   */
  constructor(element, { onClick, onHover, onClear }) {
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
    this.#dragBoxes(onClear);
    new ResizeObserver(() => this.refresh()).observe(element);
  }

  /** With Shift, or the Clear button, a drag draws a box and does not move the view. */
  #dragBoxes(onClear) {
    const listen = (type, action) => this.element.addEventListener(type, action, true);
    listen("pointerdown", (event) => {
      const isClearing = event.shiftKey || document.body.classList.contains("clearing");
      if (!isClearing || event.button !== 0 || event.target !== this.overlay) return;
      event.stopPropagation();
      this.overlay.setPointerCapture(event.pointerId);
      this.#box = [event.offsetX, event.offsetY, event.offsetX, event.offsetY];
    });
    listen("pointermove", (event) => this.#box?.splice(2, 2, event.offsetX, event.offsetY));
    listen("pointerup", () => {
      if (!this.#box || !this.globe) return;
      const [x0, y0, x1, y1] = this.#box;
      const isIn = ([, { x, y }]) => (x - x0) * (x - x1) < 0 && (y - y0) * (y - y1) < 0;
      const inside = this.#visible().filter(isIn);
      onClear(inside.map(([mark]) => mark));
    });
    listen("lostpointercapture", () => {
      this.#box = null;
      this.#schedule();
    });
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
    const isNew = globe && globe !== this.globe;
    this.globe = globe;
    this.picture = picture;
    if (isNew) this.resetView();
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
      const [rx, ry] = [spot.rx, spot.ry].map((radius) => Math.max(radius, 3) + 2);
      const isWithin = Math.hypot((dx * cos + dy * sin) / rx, (dy * cos - dx * sin) / ry) < 1;
      if (isWithin && Math.hypot(dx, dy) < least) [nearest, least] = [mark, Math.hypot(dx, dy)];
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
    if (this.#box) {
      const [x0, y0, x1, y1] = this.#box;
      Object.assign(context, { fillStyle: "#ffffff30", strokeStyle: "white", lineWidth: 1 });
      context.setLineDash([]);
      context.fillRect(x0, y0, x1 - x0, y1 - y0);
      context.strokeRect(x0, y0, x1 - x0, y1 - y0);
    }
  }
}
