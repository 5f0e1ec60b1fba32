// The live map: what it asks the server for, and what the pointer and the keys do.

import { get, poll } from "./api.js";
import { Camera } from "./camera.js";
import { byId, keyed, make, name, options, palette, swatch, typed, write } from "./dom.js";
import { draw } from "./draw.js";
import { showEntity } from "./entity.js";
import { count, zoneName } from "./format.js";

/**
 * @import { Kind, Sketch } from "./api.js"
 * @import { Area } from "./camera.js"
 */

/** In pixels: how near a click must be to an entity, how far it may slip, and how far a key pans. */
const [REACH, SLIP, KEY_PAN] = [14, 4, 60];
/** The legend names so many kinds, the most numerous first. */
const MOST_KINDS = 12;

/** @param {import("./room.js").Subject} subject */
export function showMap(subject) {
  const { ref, signal, kinds } = subject;
  const [canvas, views] = [typed("map", HTMLCanvasElement), typed("views", HTMLInputElement)];
  const [zone, colour] = [typed("zone", HTMLSelectElement), typed("colour", HTMLSelectElement)];
  const [camera, showZones, showLegend, inspect] = [new Camera(), options(zone), legend(kinds), showEntity(subject)];
  /** @type {Sketch} */
  let sketch = { dots: [], within: 0, kinds: [], views: [] };
  let selected = 0;
  /** Until it is moved by hand, the camera takes in all that the zone has held. */
  let fitting = true;
  /** @type {Area | undefined} */
  let extent;

  function paint() {
    [camera.width, camera.height] = [canvas.clientWidth, canvas.clientHeight];
    if (fitting) camera.fit(extent ?? { x0: 0, y0: 0, x1: 100, y1: 100 });
    draw(canvas, camera, { sketch, kinds, members: subject.room.members, byOwner: colour.value === "owner", views: views.checked, selected });
  }

  // The server walks the whole zone under the room's lock, so the fullest is asked for once a second.
  const period = () => Math.max(100, sketch.kinds.reduce((sum, n) => sum + n, 0) / 100);
  const refresh = poll(period, signal, async () => {
    showZones(subject.room.zones.map(z => [String(z.id), `${zoneName(z.id)} (${count(z.members)})`]));
    const asked = zone.value;
    const latest = await get("map", signal, ref, { zone: asked || 0, ...fitting ? {} : camera.area() });
    if (asked !== zone.value) return;
    sketch = latest;
    if (fitting) extent = widen(extent, sketch, kinds);
    showLegend(sketch);
    paint();
  });

  /** @param {number} id */
  function select(id) {
    const [, , , x] = sketch.dots.find(dot => dot[0] === id) ?? [];
    byId("entity").classList.toggle("left", x !== undefined && x > camera.x); // so as not to cover it
    inspect(selected = id);
    paint();
  }

  /** @param {number} step */
  function cycle(step) {
    const at = sketch.dots.findIndex(([id]) => id === selected);
    select(sketch.dots.at((Math.max(at, step > 0 ? -1 : 0) + step) % sketch.dots.length)?.[0] ?? 0);
  }

  function fit() {
    [fitting, extent] = [true, undefined];
    refresh();
  }

  /** @param {() => void} move */
  function steer(move) {
    fitting = false;
    move();
    paint();
  }

  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    ArrowLeft() { steer(() => { camera.pan(-KEY_PAN, 0); }); },
    ArrowRight() { steer(() => { camera.pan(KEY_PAN, 0); }); },
    ArrowUp() { steer(() => { camera.pan(0, -KEY_PAN); }); },
    ArrowDown() { steer(() => { camera.pan(0, KEY_PAN); }); },
    "+"() { steer(() => { camera.zoom(1.5); }); },
    "-"() { steer(() => { camera.zoom(1 / 1.5); }); },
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
  // The wheel scrolls the page until the map has been clicked.
  canvas.onwheel = event => {
    if (document.activeElement !== canvas) return;
    event.preventDefault();
    steer(() => { camera.zoom(event.deltaY < 0 ? 1.2 : 1 / 1.2, event.offsetX, event.offsetY); });
  };
  canvas.onpointerdown = down => {
    let [last, dragging] = [down, false];
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = event => {
      dragging ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > SLIP;
      if (!dragging) return;
      steer(() => { camera.pan(last.clientX - event.clientX, last.clientY - event.clientY); });
      last = event;
    };
    canvas.onlostpointercapture = () => {
      canvas.onpointermove = null;
      if (!dragging) select(nearest(sketch, kinds, camera, down.offsetX, down.offsetY));
    };
  };
  zone.onchange = () => {
    select(0);
    fit();
  };
  colour.onchange = views.onchange = paint;
  byId("fit").onclick = fit;
  byId("next-entity").onclick = () => { cycle(1); };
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

/**
 * @param {Kind[]} kinds
 * @returns {(sketch: Sketch) => void}
 */
function legend(kinds) {
  const show = keyed(byId("legend"), (/** @type {[kind: number, n: number]} */ [kind]) => kind, ([kind]) => {
    const number = make("span");
    const unplaced = kinds[kind]?.plane ? "" : ", no position";
    return [make("span", "tag", swatch(palette(kind)), name(kinds[kind]?.name ?? ""), number), ([, n]) => { write(number, ` ${count(n)}${unplaced}`); }];
  });
  return sketch => {
    const present = [...sketch.kinds.entries()].filter(([, n]) => n > 0).sort((a, b) => b[1] - a[1]);
    show(present.slice(0, MOST_KINDS));
    const down = [...new Set(present.flatMap(([kind]) => kinds[kind]?.plane[1] ?? []))];
    const sampled = sketch.dots.length < sketch.within ? `${count(sketch.dots.length)} of ${count(sketch.within)} drawn; zoom in for all. ` : "";
    write(byId("map-note"), present.length === 0 ? "The server holds no entity here." : sampled + (down.length ? `X across, ${down.join(" or ")} down` : ""));
  };
}
