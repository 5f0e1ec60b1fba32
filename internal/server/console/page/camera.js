// What part of a plane the map shows.

/** @typedef {{x0: number, y0: number, x1: number, y1: number}} Area */

/** A position may be any float32. These keep the arithmetic finite, in pixels a unit. */
const [LEAST_SCALE, MOST_SCALE] = [1e-36, 1e6];
/** Pixels left around what is fitted. */
const MARGIN = 18;

export class Camera {
  /** The middle of the canvas, on the plane. */
  x = 0;
  y = 0;
  /** Pixels a unit. */
  scale = 1;
  /** The canvas, in CSS pixels. */
  width = 0;
  height = 0;
  /** It has been moved by hand, and is no longer to be fitted. */
  steered = false;

  /** @param {number} x */
  left(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  /** @param {number} y */
  top(y) {
    return (y - this.y) * this.scale + this.height / 2;
  }

  /** @returns {Area} */
  area() {
    const [w, h] = [this.width / 2 / this.scale, this.height / 2 / this.scale];
    return { x0: this.x - w, y0: this.y - h, x1: this.x + w, y1: this.y + h };
  }

  /** @param {Area} area */
  fit({ x0, y0, x1, y1 }) {
    const across = (/** @type {number} */ pixels, /** @type {number} */ units) => (pixels - 2 * MARGIN) / Math.max(units, 1);
    [this.x, this.y] = [x0 / 2 + x1 / 2, y0 / 2 + y1 / 2];
    this.scale = Math.max(LEAST_SCALE, Math.min(across(this.width, x1 - x0), across(this.height, y1 - y0)));
  }

  /**
   * @param {number} right in pixels
   * @param {number} down
   */
  pan(right, down) {
    this.steered = true;
    this.x += right / this.scale;
    this.y += down / this.scale;
  }

  /**
   * Zooms about a pixel, which stays where it is.
   * @param {number} factor
   */
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const [right, down] = [left - this.width / 2, top - this.height / 2];
    this.pan(right, down);
    this.scale = Math.max(LEAST_SCALE, Math.min(this.scale * factor, MOST_SCALE));
    this.pan(-right, -down);
  }
}
