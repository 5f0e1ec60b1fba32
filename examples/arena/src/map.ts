// The arena's walls, and the geometry of moving and seeing among them.

import type { Rect, Vec2 } from "@warren/warren";

export const width = 32, height = 20;

const block = (x: number, y: number, w: number, h: number): Rect => ({ min: { x, y }, max: { x: x + w, y: y + h } });
const opposite = ({ x, y }: Vec2): Vec2 => ({ x: width - x, y: height - y });

/** Each has a twin on the other side, so the map is fair. */
export const walls: readonly Rect[] = [
  block(-1, -1, width + 2, 1), block(-1, 0, 1, height),
  block(5, 4, 1, 7), block(6, 4, 4, 1), block(4, 14.5, 6, 1), block(13, 2.5, 1, 4), block(10.5, 9, 2, 2), block(17, 5.5, 2.5, 1),
].flatMap((wall) => [wall, { min: opposite(wall.max), max: opposite(wall.min) }]);

export const corners: readonly Vec2[] = [{ x: 2.5, y: 2.5 }, { x: 2.5, y: 17.5 }].flatMap((corner) => [corner, opposite(corner)]);

export const distance = (a: Vec2, b: Vec2): number => Math.sqrt((b.x - a.x) ** 2 + (b.y - a.y) ** 2);
export const bearing = (from: Vec2, to: Vec2): number => Math.atan2(to.y - from.y, to.x - from.x);
export const polar = (angle: number, length: number): Vec2 => ({ x: Math.cos(angle) * length, y: Math.sin(angle) * length });
export const ahead = (from: Vec2, angle: number, length: number): Vec2 => ({ x: from.x + Math.cos(angle) * length, y: from.y + Math.sin(angle) * length });

/** How far it is to the first wall in a direction. */
export function reach(from: Vec2, angle: number): number {
  const along = polar(angle, 1);
  let nearest = Infinity;
  for (const { min, max } of walls) {
    const x1 = (min.x - from.x) / along.x, x2 = (max.x - from.x) / along.x;
    const y1 = (min.y - from.y) / along.y, y2 = (max.y - from.y) / along.y;
    const enters = Math.max(Math.min(x1, x2), Math.min(y1, y2)), leaves = Math.min(Math.max(x1, x2), Math.max(y1, y2));
    if (enters <= leaves && leaves > 0) nearest = Math.min(nearest, Math.max(enters, 0));
  }
  return nearest;
}

export const inSight = (a: Vec2, b: Vec2): boolean => reach(a, bearing(a, b)) >= distance(a, b);

/** Whether a line of some length passes through a circle. */
export function crosses(from: Vec2, angle: number, length: number, centre: Vec2, radius: number): boolean {
  const along = Math.cos(bearing(from, centre) - angle) * distance(from, centre);
  return distance(ahead(from, angle, Math.min(Math.max(along, 0), length)), centre) <= radius;
}

/** Pushes a circle out of any wall that it overlaps, so that it slides along that. */
export function keepOut(centre: Vec2, radius: number): void {
  for (const { min, max } of walls) {
    const touch = { x: Math.min(Math.max(centre.x, min.x), max.x), y: Math.min(Math.max(centre.y, min.y), max.y) };
    const gap = distance(touch, centre);
    if (gap > 0 && gap < radius) {
      centre.x = touch.x + (centre.x - touch.x) * radius / gap;
      centre.y = touch.y + (centre.y - touch.y) * radius / gap;
    }
  }
}
