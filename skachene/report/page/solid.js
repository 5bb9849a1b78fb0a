// The 3D view: a sphere of three.js, pushed out to the fruit's skin.

import { Pane } from "./pane.js";
import * as three from "./vendor/three.min.js";

export class SolidPane extends Pane {
  #scene = new three.Scene();
  #camera = new three.OrthographicCamera(-1, 1, 1, -1, 0, 20);
  #mesh = new three.Mesh(
    new three.SphereGeometry(1, 360, 180),
    new three.MeshPhongMaterial({ shininess: 40, specular: 0x1a1a1a }),
  );
  #renderer;
  #controls;

  /** Throws where the browser has no WebGL. */
  constructor(element, handlers) {
    const canvas = element.querySelector(".skin");
    const renderer = new three.WebGLRenderer({ canvas, alpha: true, antialias: true });
    super(element, handlers);
    this.#renderer = renderer;
    const lamp = new three.DirectionalLight(0xffffff, 2.2);
    lamp.position.set(-4, 5, 0); // It moves with the camera, so the near side is always lit.
    this.#camera.up.set(0, 0, 1);
    this.#camera.position.set(0, -10, 0);
    this.#scene.add(this.#mesh, this.#camera.add(lamp), new three.AmbientLight(0xffffff, 1.3));
    this.#controls = new three.OrbitControls(this.#camera, this.overlay);
    Object.assign(this.#controls, { minZoom: 0.7, maxZoom: 10, zoomToCursor: true });
    this.#controls.addEventListener("change", () => this.refresh());
    canvas.addEventListener("webglcontextrestored", () => this.refresh());
  }

  show(globe, picture) {
    if (globe && globe !== this.globe) {
      const { position, uv } = this.#mesh.geometry.attributes;
      for (let i = 0; i < position.count; i++) {
        position.setXYZ(i, ...globe.fromMap(uv.getX(i), 1 - uv.getY(i)));
      }
      position.needsUpdate = true;
      this.#mesh.geometry.computeVertexNormals();
      this.#mesh.geometry.computeBoundingSphere();
      const { center } = this.#mesh.geometry.boundingSphere;
      this.#controls.target0.copy(center);
      this.#controls.position0.copy(center).setY(-10);
    }
    if (picture) {
      const material = this.#mesh.material;
      material.map?.dispose();
      material.map = new three.Texture(picture);
      Object.assign(material.map, { colorSpace: three.SRGBColorSpace, needsUpdate: true });
      material.needsUpdate = true;
    }
    super.show(globe, picture);
  }

  resetView() {
    this.#controls.reset();
    this.refresh();
  }

  zoomBy(factor) {
    const { minZoom, maxZoom } = this.#controls;
    this.#camera.zoom = Math.min(Math.max(this.#camera.zoom * factor, minZoom), maxZoom);
    this.refresh();
  }

  paint() {
    this.#renderer.setDrawingBufferSize(this.width, this.height, devicePixelRatio);
    this.#renderer.render(this.#scene, this.#camera);
  }

  project({ position, normal, size }) {
    const out = this.#camera.getWorldDirection(new three.Vector3()).negate();
    const facing = normal.clone().transformDirection(this.#camera.matrixWorldInverse);
    const above = position.clone().addScaledVector(out, 0.2);
    if (facing.z < 0.12 || this.globe.cast(above, out, 0.1)) return null;
    const { x, y } = position.clone().project(this.#camera);
    const radius = size * this.#scale * this.#camera.zoom;
    return {
      x: ((1 + x) * this.width) / 2,
      y: ((1 - y) * this.height) / 2,
      rx: radius * facing.z,
      ry: radius,
      turn: Math.atan2(-facing.y, facing.x),
    };
  }

  pick(x, y) {
    const onScreen = new three.Vector3((2 * x) / this.width - 1, 1 - (2 * y) / this.height, 0);
    const direction = this.#camera.getWorldDirection(new three.Vector3());
    const origin = onScreen.unproject(this.#camera).projectOnPlane(direction);
    return this.globe.cast(origin.addScaledVector(direction, -this.globe.reach), direction, 0.002);
  }

  /** Pixels to one unit of the globe, before zooming. */
  get #scale() {
    const { radius } = this.#mesh.geometry.boundingSphere;
    return Math.min(this.width, this.height - 40) / (2 * radius);
  }

  refresh() {
    if (this.globe) {
      const [right, top] = [this.width / this.#scale / 2, this.height / this.#scale / 2];
      Object.assign(this.#camera, { left: -right, right, top, bottom: -top });
      this.#camera.updateProjectionMatrix();
      this.#camera.updateMatrixWorld();
      // The controls turn once for the pane's height. This keeps the near skin under the pointer.
      this.#controls.rotateSpeed = this.height / (2 * Math.PI * this.#scale * this.#camera.zoom);
    }
    super.refresh();
  }
}
