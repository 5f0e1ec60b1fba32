import assert from "node:assert/strict";
import { test } from "node:test";
import { offline, OutOfRangeError, type Room } from "@warren/warren";
import { blast, game, players } from "./caves.ts";
import { fresh, seat, until } from "./play.ts";

async function pair(): Promise<[Room, Room]> {
  const options = { room: fresh() }, rooms: [Room, Room] = [await seat(game, options), await seat(game, options)];
  await until(rooms, () => rooms[0].members().length === 2);
  return rooms;
}

async function pass(rooms: Room[], clock: Room, time: number): Promise<void> {
  const end = clock.now + time;
  await until(rooms, () => clock.now > end);
}

test("smooth is the whole entity at the moment drawn, and onShow says when that changes", async () => {
  const rooms = await pair(), [ada, bo] = rooms, me = players.spawn(ada);
  const seen = await until(rooms, () => players.get(bo, me.id));
  await pass(rooms, ada, 300);
  const told = rooms.map((room) => {
    const lines: string[] = [];
    players.onChange(room, (e, old) => lines.push(`change ${old.hp} to ${e.value().hp}`));
    players.onShow(room, (e, old) => lines.push(`show ${old.hp} to ${e.smooth().hp}`));
    return lines;
  });
  // A slow frame may bring a change and its moment together, so it goes on until one has been known before it was drawn.
  for (let n = 1, lags = 0; lags === 0; n++) {
    me.teleport({ pos: { x: n, y: 0 }, animation: n, hp: n });
    await until(rooms, () => {
      const drawn = seen.smooth(), shown = told[1]?.length === 2, want = shown ? n : n - 1;
      assert.deepEqual([drawn.pos.x, drawn.animation, drawn.hp], [want, want, want]);
      assert.deepEqual(seen.at(seen.drawnAt()), drawn);
      if (drawn.hp !== seen.value().hp) lags++;
      return shown;
    });
    for (const lines of told) assert.deepEqual(lines.splice(0), [`change ${n - 1} to ${n}`, `show ${n - 1} to ${n}`]);
  }
});

test("a timed event finds its entity at its last place", async () => {
  const rooms = await pair(), [ada, bo] = rooms, shell = players.spawn(ada), told: unknown[] = [];
  const seen = await until(rooms, () => players.get(bo, shell.id));
  await pass(rooms, ada, 300);
  blast.on(bo, ({ value }) => told.push(players.get(bo, value.shell)?.smooth().pos.x));
  players.onDespawn(bo, (e) => told.push(e.gone, players.get(bo, e.id)));
  const before = ada.now - 50;
  shell.teleport({ pos: { x: 30, y: 0 } });
  blast.send(ada, "others", { shell: shell.id });
  shell.despawn();
  assert.equal(shell.at(before)?.pos.x, 0);
  await until(rooms, () => seen.gone);
  assert.deepEqual(told, [30, true, undefined]);
  assert.equal(seen.at(bo.now), undefined);
  await bo.leave();
  assert.deepEqual([seen.at(before), seen.drawnAt()], [undefined, bo.now]);
});

test("fixed steps keep their places among the sets of a frame, and at sees them", async () => {
  const room = await seat(game, {}, offline), me = players.spawn(room);
  await pass([room], room, 100);
  for (const x of [1, 2, 3]) {
    room.fixedStep(15);
    me.teleport({ pos: { x, y: 0 } });
  }
  const history = new Set<number | undefined>();
  for (let time = room.now - 20; history.size < 4 && !history.has(undefined); time += 2) history.add(me.at(time)?.pos.x);
  assert.deepEqual([...history], [0, 1, 2, 3]);
  assert.throws(() => { room.fixedStep(0); }, OutOfRangeError);
});

test("a rider walks on another member's deck, with what it carries", async () => {
  const rooms = await pair(), [ada, bo] = rooms, deck = players.spawn(ada, { pos: { x: 50, y: 50 } }), rider = players.spawn(bo), lamp = players.spawn(bo);
  const seen = await until(rooms, () => players.get(bo, deck.id) && players.get(ada, rider.id));
  lamp.follow({ leader: rider.id, offset: { y: 1 } });
  let x = 0;
  await until(rooms, () => {
    x = Math.min(x + 1 / 16, 4);
    rider.follow({ leader: deck.id, offset: { x } });
    assert.deepEqual([rider.smooth().pos, lamp.smooth().pos], [{ x: 50 + x, y: 50 }, { x: 50 + x, y: 51 }]);
    return seen.smooth().pos.x === 54;
  });
  assert.equal(seen.following?.offset.x, 4);
});
