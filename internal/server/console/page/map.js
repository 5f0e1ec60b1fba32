// The live map: what it asks the server for, and what its buttons and keys do.

import { bind, recallNumber, remember } from "./address.js";
import { poll } from "./api.js";
import { byId, options, typed, write } from "./dom.js";
import { draw } from "./draw.js";
import { showEntity } from "./entity.js";
import { count, zoneName } from "./format.js";
import { gestures } from "./gestures.js";
import { legend } from "./legend.js";

/**
 * @import { Kind, Sketch, Zone } from "./api.js"
 * @import { Area, Camera } from "./camera.js"
 */

/** In pixels: how near a tap must be to an entity, and how far a key pans. */
const [REACH, KEY_PAN] = [20, 60];
const ZOOM_STEP = 1.5;

/** @param {import("./room.js").Subject} subject */
export function showMap(subject) {
  const { life, signal, ask } = subject;
  const { kinds, camera } = life;
  const [canvas, views] = [typed("map", HTMLCanvasElement), typed("views", HTMLInputElement)];
  const [zone, colour] = [typed("zone", HTMLSelectElement), typed("colour", HTMLSelectElement)];
  const [showZones, showLegend, inspect] = [options(zone), legend(life), showEntity(subject)];
  /** @type {Sketch} */
  let sketch = { dots: [], within: 0, kinds: [], hidden: 0, views: [] };
  let selected = recallNumber("entity", 53) ?? 0;
  /** @type {Area | undefined} all that the zone has held */
  let extent;

  function paint() {
    [camera.width, camera.height] = [canvas.clientWidth, canvas.clientHeight];
    if (!camera.steered) camera.fit(extent ?? { x0: 0, y0: 0, x1: 100, y1: 100 });
    const byOwner = colour.value === "owner";
    showLegend(sketch, byOwner);
    draw(canvas, camera, { sketch, kinds, people: life.people, byOwner, views: views.checked, selected });
  }

  /** The zone is chosen once there is any, and is kept even if it empties. */
  function watched() {
    const id = recallNumber("zone", 32) ?? life.room.zones[0]?.id;
    if (id !== undefined) remember("zone", id);
    return id ?? 0;
  }

  // The server walks the whole zone under the room's lock, so the fullest is asked for once a second.
  const period = () => Math.max(100, sketch.kinds.reduce((sum, n) => sum + n, 0) / 100);
  const refresh = poll(period, signal, async () => {
    const [id, { zones }] = [watched(), life.room];
    showZones(zones.map(z => [String(z.id), `${zoneName(z.id)} (${count(z.members)})`]), String(id), `${zoneName(id)} (empty)`);
    const latest = await ask("map", { zone: id, ...camera.steered ? camera.area() : {} });
    if (id !== watched()) return;
    sketch = latest;
    if (!camera.steered) extent = widen(extent, sketch, kinds);
    write(byId("map-empty"), sketch.kinds.some(n => n > 0) ? "" : whyBlank(id, life.room.zones));
    paint();
  });

  /** @param {number} id */
  function select(id) {
    const [, , , x] = sketch.dots.find(dot => dot[0] === id) ?? [];
    byId("entity").classList.toggle("left", x !== undefined && x > camera.x); // so as not to cover it
    remember("entity", id || "");
    inspect(selected = id);
    paint();
  }

  /** @param {number} step */
  function cycle(step) {
    const at = sketch.dots.findIndex(([id]) => id === selected);
    select(sketch.dots.at((Math.max(at, step > 0 ? -1 : 0) + step) % sketch.dots.length)?.[0] ?? 0);
  }

  function fit() {
    [camera.steered, extent] = [false, undefined];
    refresh();
  }

  /** @type {Camera["pan"]} */
  const pan = (right, down) => {
    camera.pan(right, down);
    paint();
  };

  /** @type {Camera["zoom"]} */
  const zoom = (factor, left, top) => {
    camera.zoom(factor, left, top);
    paint();
  };

  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    ArrowLeft() { pan(-KEY_PAN, 0); },
    ArrowRight() { pan(KEY_PAN, 0); },
    ArrowUp() { pan(0, -KEY_PAN); },
    ArrowDown() { pan(0, KEY_PAN); },
    "+"() { zoom(ZOOM_STEP); },
    "-"() { zoom(1 / ZOOM_STEP); },
    n() { cycle(1); },
    p() { cycle(-1); },
    Escape() { select(0); },
    0: fit,
  };
  canvas.onkeydown = event => {
    const act = event.ctrlKey || event.metaKey || event.altKey ? undefined : keys[event.key === "=" ? "+" : event.key];
    if (act) event.preventDefault();
    act?.();
  };
  // Each button stands for a key.
  for (const button of byId("map-card").querySelectorAll("button")) button.onclick = () => { keys[button.value]?.(); };
  gestures(canvas, { pan, zoom, tap(left, top) { select(nearest(sketch, kinds, camera, left, top)); } });
  zone.oninput = () => {
    remember("zone", zone.value);
    select(0);
    fit();
  };
  bind(colour, "colour", paint);
  bind(views, "views", paint);
  write(byId("map-empty"), "");
  select(selected);
}

/**
 * @param {number} id
 * @param {Zone[]} zones
 */
function whyBlank(id, zones) {
  if (zones.some(z => z.id === id)) return `The server holds no entity in ${zoneName(id).toLowerCase()}.`;
  return `${zoneName(id)} is empty: nobody is in it now.${zones.length > 0 ? " Choose another above." : ""}`;
}

/**
 * The ID of the entity at a pixel, or 0.
 * @param {Sketch} sketch
 * @param {Kind[]} kinds
 * @param {Camera} camera
 * @param {number} left
 * @param {number} top
 */
function nearest(sketch, kinds, camera, left, top) {
  let [found, least] = [0, REACH];
  for (const [id, kind, , x, y] of sketch.dots) {
    const distance = Math.hypot(camera.left(x) - left, camera.top(y) - top);
    if (kinds[kind]?.plane && distance < least) [found, least] = [id, distance];
  }
  return found;
}

/**
 * Grows an area to hold a sketch's entities, and their kinds' ranges unless those would dwarf them.
 * @param {Area | undefined} area
 * @param {Sketch} sketch
 * @param {Kind[]} kinds
 */
function widen(area, sketch, kinds) {
  const DWARFS = 8;
  const hold = (/** @type {number} */ x, /** @type {number} */ y) => {
    const { x0, y0, x1, y1 } = area ?? { x0: x, y0: y, x1: x, y1: y };
    area = { x0: Math.min(x0, x), y0: Math.min(y0, y), x1: Math.max(x1, x), y1: Math.max(y1, y) };
  };
  for (const [, kind, , x, y] of sketch.dots) {
    if (kinds[kind]?.plane) hold(x, y);
  }
  const size = area ? Math.max(area.x1 - area.x0, area.y1 - area.y0) : 0;
  kinds.forEach(({ range }, kind) => {
    if (range && sketch.kinds[kind] && range[1] - range[0] <= DWARFS * size) for (const end of range) hold(end, end);
  });
  return area;
}
