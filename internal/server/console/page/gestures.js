// Turns a mouse or fingers on the map into taps, pans and zooms.

/** In pixels: how far a tap may slip. */
const SLIP = 6;

/**
 * @param {HTMLElement} surface
 * @param {{tap: (left: number, top: number) => void, pan: (right: number, down: number) => void, zoom: (factor: number, left: number, top: number) => void}} on
 */
export function gestures(surface, on) {
  /** @type {Map<number, {x: number, y: number}>} where each pointer that is down last counted */
  const down = new Map();
  let moved = false;

  /** The middle of the pointers, and how far the first two are apart. */
  function grip() {
    const [a = { x: 0, y: 0 }, b = a] = down.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: Math.hypot(a.x - b.x, a.y - b.y) };
  }

  surface.onpointerdown = event => {
    surface.setPointerCapture(event.pointerId);
    down.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
    moved = down.size > 1;
  };
  surface.onpointermove = event => {
    const last = down.get(event.pointerId);
    if (!last) return;
    moved ||= Math.hypot(event.offsetX - last.x, event.offsetY - last.y) > SLIP;
    if (!moved) return;
    const from = grip();
    down.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
    const to = grip();
    on.pan(from.x - to.x, from.y - to.y);
    if (from.span > 0 && to.span > 0) on.zoom(to.span / from.span, to.x, to.y);
  };
  surface.onpointerup = surface.onpointercancel = event => {
    if (down.delete(event.pointerId) && !moved && event.type === "pointerup") on.tap(event.offsetX, event.offsetY);
  };
  // The wheel scrolls the page until the map has been clicked.
  surface.onwheel = event => {
    if (document.activeElement !== surface) return;
    event.preventDefault();
    on.zoom(event.deltaY < 0 ? 1.2 : 1 / 1.2, event.offsetX, event.offsetY);
  };
}
