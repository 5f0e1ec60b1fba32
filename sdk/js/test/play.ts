// What the tests share. Those that need a server get its URL from the Go test that runs them.

import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { type Game, join, type JoinOptions, type Room } from "@warren/warren";

export const url = process.env.WARREN_URL ?? "ws://127.0.0.1:7450";

const open: Room[] = [];
after(() => Promise.allSettled(open.map((room) => room.leave())));

/** A room name that no other test has. */
export const fresh = (): string => crypto.randomUUID();

/** Joins a room that is left when the file's tests are over. */
export async function seat(game: Game, options: JoinOptions, at = url): Promise<Room> {
  const room = await join(at, game, options);
  open.push(room);
  return room;
}

/** Plays frames until something is so, and returns it. */
export async function until<T>(rooms: Room[], found: () => T): Promise<NonNullable<T>> {
  for (const deadline = performance.now() + 30_000; performance.now() < deadline; ) {
    for (const room of rooms) room.update();
    const result = found();
    if (result) return result;
    await setTimeout(10);
  }
  throw new Error(`never happened: ${found.toString()}`);
}

/** Plays frames until a promise has settled. */
export async function during<T>(rooms: Room[], promise: Promise<T>): Promise<T> {
  let settled = false;
  void Promise.allSettled([promise]).then(() => (settled = true));
  await until(rooms, () => settled);
  return promise;
}
