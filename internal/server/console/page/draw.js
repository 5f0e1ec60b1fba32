// Paints the map.

import { palette } from "./dom.js";

/**
 * @import { Dot, Kind, Sketch, View } from "./api.js"
 * @import { Camera } from "./camera.js"
 * @import { People } from "./people.js"
 * @typedef {{sketch: Sketch, kinds: Kind[], people: People, byOwner: boolean, views: boolean, selected: number}} Scene
 * @typedef {{g: CanvasRenderingContext2D, camera: Camera, colour: (variable: string) => string}} Brush
 */

/** The least pixels between grid lines. */
const GRID_GAP = 48;
/** More views than this are drawn without fill or names, which would hide everything. */
const FEW_VIEWS = 16;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Camera} camera
 * @param {Scene} scene
 */
export function draw(canvas, camera, scene) {
  const g = canvas.getContext("2d");
  if (!g) return;
  [canvas.width, canvas.height] = [camera.width * devicePixelRatio, camera.height * devicePixelRatio];
  g.scale(devicePixelRatio, devicePixelRatio);
  g.font = "11px system-ui, sans-serif";
  const style = getComputedStyle(canvas);
  /** @type {Brush} */
  const brush = { g, camera, colour: variable => style.getPropertyValue(variable) };
  grid(brush);
  dots(brush, scene);
  if (scene.views) views(brush, scene.sketch.views, scene.people);
}

/** @param {Brush} brush */
function grid({ g, camera, colour }) {
  const step = 2 ** Math.ceil(Math.log2(GRID_GAP / camera.scale));
  const { x0, y0, x1, y1 } = camera.area();
  // Lines are counted, since far from the origin adding a step may change nothing.
  const lines = (/** @type {number} */ from, /** @type {number} */ to) =>
    Array.from({ length: Math.min(Math.ceil((to - from) / step), 100) }, (_, i) => (Math.ceil(from / step) + i) * step);
  const label = (/** @type {number} */ v) => Math.abs(v) < 1e7 ? String(Number(v.toPrecision(7))) : v.toExponential(1);
  g.fillStyle = colour("--line");
  g.globalAlpha = 0.6;
  for (const x of lines(x0, x1)) g.fillRect(Math.round(camera.left(x)), 0, 1, camera.height);
  for (const y of lines(y0, y1)) g.fillRect(0, Math.round(camera.top(y)), camera.width, 1);
  g.fillStyle = colour("--dim");
  g.globalAlpha = 1;
  for (const x of lines(x0, x1)) g.fillText(label(x), camera.left(x) + 4, camera.height - 5);
  for (const y of lines(y0, y1).filter(v => camera.top(v) < camera.height - 16)) g.fillText(label(y), 5, camera.top(y) - 4);
}

/**
 * @param {Brush} brush
 * @param {View[]} all
 * @param {People} people
 */
function views({ g, camera, colour }, all, people) {
  const few = all.length <= FEW_VIEWS;
  // A view may be endless, and a canvas draws nothing that is too large.
  const near = (/** @type {number} */ v, /** @type {number} */ size) => Math.round(Math.max(-100, Math.min(v, size + 100))) + 0.5;
  for (const [id, x0, y0, x1, y1] of all) {
    const [left, top] = [near(camera.left(x0), camera.width), near(camera.top(y0), camera.height)];
    const [width, height] = [near(camera.left(x1), camera.width) - left, near(camera.top(y1), camera.height) - top];
    g.strokeStyle = g.fillStyle = colour(people.colour(id));
    g.globalAlpha = few ? 0.8 : 0.2;
    g.strokeRect(left, top, width, height);
    if (few) {
      g.globalAlpha = 0.08;
      g.fillRect(left, top, width, height);
      g.globalAlpha = 1;
      const label = people.name(id).slice(0, 24);
      g.fillRect(left - 0.5, top - 14, g.measureText(label).width + 8, 14);
      g.fillStyle = colour("--card");
      g.fillText(label, left + 4, top - 3);
    }
  }
  g.globalAlpha = 1;
}

/**
 * @param {Brush} brush
 * @param {Scene} scene
 */
function dots({ g, camera, colour }, { sketch, kinds, people, byOwner, selected }) {
  const placed = sketch.dots.filter(([, kind]) => kinds[kind]?.plane);
  const size = placed.length > 1500 ? 1.4 : placed.length > 200 ? 2.2 : 3.5;
  const circle = (/** @type {Dot} */ [, , , x, y], /** @type {number} */ radius) => {
    g.moveTo(camera.left(x) + radius, camera.top(y));
    g.arc(camera.left(x), camera.top(y), radius, 0, 2 * Math.PI);
  };
  for (const [variable, group] of Map.groupBy(placed, ([, kind, owner]) => byOwner ? people.colour(owner) : palette(kind))) {
    g.beginPath();
    // A kind that is rare, as players are among monsters, is drawn larger.
    for (const dot of group) circle(dot, (sketch.kinds[dot[1]] ?? 0) * 20 < placed.length ? 4.5 : size);
    g.fillStyle = colour(variable);
    g.fill();
  }
  const chosen = placed.find(([id]) => id === selected);
  if (chosen) {
    g.beginPath();
    circle(chosen, 8);
    g.strokeStyle = colour("--text");
    g.lineWidth = 1.5;
    g.stroke();
    g.lineWidth = 1;
  }
}
