// Draws two models side by side through one camera, and lets the user move it.

import * as THREE from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { RoomEnvironment } from 'three/addons/environments/RoomEnvironment.js';
import { byId } from './dom.js';
import { dispose } from './loader.js';

/** @typedef {'before' | 'after'} Side */

const FIRST_DIRECTION = new THREE.Vector3(0.55, 0.45, 0.8).normalize();
/** Pixels that the pointer may travel during a click. */
const CLICK_TRAVEL = 5;
/** Radians for one press of a key. */
const KEY_TURN = 0.15;
const KEY_ZOOM = 1.25;
/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Stage {
  renderer = new THREE.WebGLRenderer({ canvas: byId('stage').querySelector('canvas') ?? undefined, alpha: true, antialias: true });
  #camera = new THREE.PerspectiveCamera(35);
  #target = new THREE.Vector3();
  /** Around the whole model. */
  #box = new THREE.Box3();
  #panes;
  #isDrawRequested = false;

  /** @param {(side: Side, hits: THREE.Intersection[]) => void} onClick */
  constructor(onClick) {
    this.renderer.toneMapping = THREE.NeutralToneMapping;
    const environment = new THREE.PMREMGenerator(this.renderer).fromScene(new RoomEnvironment(), 0, 0.1, 100, { size: 32 }).texture;
    this.#panes = { before: this.#addPane('before', environment, onClick), after: this.#addPane('after', environment, onClick) };
    new ResizeObserver(() => this.requestDraw()).observe(byId('stage'));
  }

  /**
   * @param {Side} side
   * @param {THREE.Texture} environment
   * @param {(side: Side, hits: THREE.Intersection[]) => void} onClick
   */
  #addPane(side, environment, onClick) {
    const element = byId(side);
    const [holder, sun] = [new THREE.Group(), new THREE.DirectionalLight(0xffffff, 1.6)];
    sun.position.set(1, 3, 2);
    const scene = Object.assign(new THREE.Scene().add(holder, sun), { environment, environmentIntensity: 0.55 });

    const controls = Object.assign(new OrbitControls(this.#camera, element), { target: this.#target, zoomToCursor: true });
    controls.addEventListener('change', () => this.requestDraw());
    const pressed = new THREE.Vector2();
    element.addEventListener('pointerdown', ({ x, y }) => pressed.set(x, y));
    element.addEventListener('click', ({ x, y }) => {
      if (pressed.distanceTo({ x, y }) <= CLICK_TRAVEL) onClick(side, this.#rayThrough(element, x, y).intersectObject(holder));
    });
    element.addEventListener('keydown', (event) => this.#moveByKey(event));
    return { element, scene, holder };
  }

  /**
   * Replaces one side's model, or empties that side.
   * @param {Side} side
   * @param {THREE.Object3D | undefined} model
   */
  show(side, model) {
    const { holder } = this.#panes[side];
    dispose(holder);
    holder.clear();
    if (model) holder.add(model).updateMatrixWorld();
    if (model && side === 'before') {
      this.#box.setFromObject(model);
      this.resetView();
    }
    this.requestDraw();
  }

  resetView() {
    this.frame(this.#box, FIRST_DIRECTION);
  }

  /**
   * Moves the camera so that a box just fits.
   * @param {THREE.Box3} box
   * @param {THREE.Vector3} direction From the box to the camera.
   */
  frame(box, direction = this.#camera.position.clone().sub(this.#target).normalize()) {
    if (box.isEmpty()) return;
    const { center, radius } = box.getBoundingSphere(new THREE.Sphere());
    const { clientWidth, clientHeight } = this.#panes.before.element;
    const halfHeight = Math.tan(THREE.MathUtils.degToRad(this.#camera.fov / 2));
    const halfAngle = Math.atan(halfHeight * Math.min(1, clientWidth / clientHeight));
    this.#target.copy(center);
    this.#camera.position.copy(center).addScaledVector(direction, (radius || 1) / Math.sin(halfAngle));
    this.#camera.lookAt(center);
    this.requestDraw();
  }

  /** A large model is slow to draw, so it is drawn only after a change. */
  requestDraw() {
    if (this.#isDrawRequested) return;
    this.#isDrawRequested = true;
    requestAnimationFrame(() => {
      this.#isDrawRequested = false;
      this.#draw();
    });
  }

  #draw() {
    const { renderer } = this;
    const { clientWidth, clientHeight } = byId('stage');
    if (clientWidth === 0) return;
    const ratio = Math.min(devicePixelRatio, 2);
    if (ratio !== renderer.getPixelRatio() || !renderer.getSize(new THREE.Vector2()).equals({ x: clientWidth, y: clientHeight })) {
      renderer.setDrawingBufferSize(clientWidth, clientHeight, ratio);
    }
    renderer.setScissorTest(true);
    for (const { element, scene } of Object.values(this.#panes)) {
      const area = new THREE.Vector4(element.offsetLeft, 0, element.offsetWidth, clientHeight);
      renderer.setViewport(area);
      renderer.setScissor(area);
      renderer.render(scene, this.#cameraFor(element));
    }
  }

  /** @param {HTMLElement} pane */
  #cameraFor(pane) {
    const camera = this.#camera;
    const { center, radius } = this.#box.getBoundingSphere(new THREE.Sphere());
    camera.aspect = pane.offsetWidth / pane.offsetHeight;
    // Depth is most precise when the planes hug the model.
    camera.near = Math.max(this.#box.distanceToPoint(camera.position) / 2, camera.position.distanceTo(this.#target) / 100);
    camera.far = camera.position.distanceTo(center) + 2 * radius;
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
    return camera;
  }

  /**
   * @param {HTMLElement} pane
   * @param {number} x
   * @param {number} y
   */
  #rayThrough(pane, x, y) {
    const { left, top, width, height } = pane.getBoundingClientRect();
    const raycaster = new THREE.Raycaster();
    raycaster.setFromCamera(new THREE.Vector2((2 * (x - left)) / width - 1, 1 - (2 * (y - top)) / height), this.#cameraFor(pane));
    // Lines and points count as about two pixels wide.
    raycaster.params.Line.threshold = raycaster.params.Points.threshold = this.#camera.position.distanceTo(this.#target) / height;
    return raycaster;
  }

  /** @param {KeyboardEvent} event */
  #moveByKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const orbit = new THREE.Spherical().setFromVector3(this.#camera.position.clone().sub(this.#target));
    const arrow = ARROWS[event.key];
    if (arrow && event.shiftKey) {
      this.#target.add(new THREE.Vector3(...arrow, 0).applyQuaternion(this.#camera.quaternion).multiplyScalar(orbit.radius / 30));
    } else if (arrow) {
      orbit.theta += KEY_TURN * arrow[0];
      orbit.phi -= KEY_TURN * arrow[1];
    } else if (['+', '=', '-'].includes(event.key)) {
      orbit.radius *= event.key === '-' ? KEY_ZOOM : 1 / KEY_ZOOM;
    } else if (event.key === 'Home') {
      event.preventDefault();
      return this.resetView();
    } else {
      return;
    }
    event.preventDefault();
    this.#camera.position.setFromSpherical(orbit.makeSafe()).add(this.#target);
    this.#camera.lookAt(this.#target);
    this.requestDraw();
  }
}
