import assert from "node:assert/strict";
import { test } from "node:test";
import { ClosedError, Game, type Labels, list, NoRoomError, offline, OutOfRangeError, RefusedError, type Room } from "@warren/warren";
import { game } from "./caves.ts";
import { fresh, seat, until, url } from "./play.ts";

/** Plays frames until the lobby shows so many rooms with the labels. */
async function untilListed(rooms: Room[], labels: Labels, count: number): Promise<void> {
  while ((await list(url, game, { labels })).length !== count) await until(rooms, () => true);
}

test("quick joins fill rooms, which the lobby lists in pages", async () => {
  const labels = { evening: fresh(), ["__proto__"]: "<b>text</b>" };
  const rooms = await Promise.all(Array.from({ length: 5 }, () => seat(game, { settings: { mode: "hub", seats: 3, labels } })));
  const names = [...new Set(rooms.map((room) => room.name))].sort();
  const all = await list(url, game, { labels: { evening: labels.evening } });
  assert.deepEqual(all.map((l) => l.members).sort(), [2, 3]);
  assert.deepEqual({ ...all[0], members: 0 }, { name: names[0], labels, mode: "hub", seats: 3, members: 0, locked: false, moderated: false });
  assert.deepEqual(await list(url, game, { labels, after: names[0], limit: 1 }), all.slice(1));
  assert.deepEqual(await list(url, new Game("another"), { labels }), []);
});

test("a group lands in one room, and has a rematch", async () => {
  const duel = new Game("rematch"), rules = duel.rules("idle", { turn: 10 }), idle = () => ({ write: () => undefined, read: () => undefined, step: () => undefined });
  const options = { group: fresh(), groupSize: 2, settings: { seats: 2, labels: { evening: fresh() } } };
  const [ada, stranger, bo] = await Promise.all([seat(duel, options), seat(duel, { settings: options.settings }), seat(duel, options)]);
  assert.deepEqual([bo.name === ada.name, stranger.name === ada.name], [true, false]);

  const first = rules.start(ada, idle()), second = rules.start(bo, idle());
  await until([ada, bo], () => first.turn > 0 && second.turn > 0);
  first.end();
  await until([ada, bo], () => first.error && second.error);
  assert.ok(second.error instanceof ClosedError && first.turn === second.turn);
  const again = rules.start(ada, idle());
  first.end();
  await until([ada], () => again.turn > 0);
  again.end();
  const third = rules.start(ada, idle());
  assert.ok(again.error instanceof ClosedError);
  await until([ada], () => third.turn > 0);
});

test("a closed room leaves the lobby, and admits only tickets", async () => {
  const labels = { evening: fresh() }, ada = await seat(game, { settings: { labels } });
  ada.setOpen(false);
  await untilListed([ada], labels, 0);
  await assert.rejects(seat(game, { room: ada.name }), RefusedError);
  await assert.rejects(seat(game, { settings: { labels }, existing: true }), NoRoomError);
  const again = await seat(game, { room: ada.name, ticket: ada.ticket });
  again.setOpen(true);
  await untilListed([again], labels, 1);
});

test("a private room is joined by its code", async () => {
  const ada = await seat(game, {});
  assert.match(ada.name, /^[A-Z2-9]{6}$/);
  assert.equal((await seat(game, { room: ada.name.toLowerCase(), existing: true })).members().length, 2);
});

test("a list that cannot be made says why", async () => {
  assert.deepEqual(await list(offline, game), []);
  await assert.rejects(list(url, game, { limit: 5000 }), OutOfRangeError);
  await assert.rejects(list(url, game, { labels: { level: 3 } as unknown as Labels }), /label "level"/);
  await assert.rejects(list(url, game, { labels: new Map() as unknown as Labels }), /a plain object/);
  await assert.rejects(list(url, game, { signal: AbortSignal.abort(new Error("enough")) }), /enough/);
});
