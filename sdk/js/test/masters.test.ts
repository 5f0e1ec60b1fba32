import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { ClosedError, isEncounter, join, type JoinOptions, KickedError, type Master, offline, RefusedError, type Room, serve } from "@warren/warren";
import { during, fresh, until, url } from "./play.ts";
import { buy, delve, keeper, purses, rats, town } from "./town.ts";

const key = process.env.WARREN_MASTER_KEY;

/** Serves the town until stop is called or the test is over. */
function open(t: TestContext, master: Master): { log: string[]; stop: () => Promise<void> } {
  const log: string[] = [], controller = new AbortController();
  const serving = serve(url, town, { key, settings: { rate: 30 }, signal: controller.signal, warn: (message) => log.push(message) }, master);
  const stop = () => {
    controller.abort();
    return serving;
  };
  t.after(stop);
  return { log, stop };
}

async function visit(t: TestContext, options: JoinOptions = {}, at = url): Promise<Room> {
  const room = await join(at, town, { room: fresh(), guest: fresh(), ...options });
  t.after(() => room.leave());
  return room;
}

const pay = (room: Room, price: number) => during([room], buy.ask(room, "master", { price }));

test("a master keeps a player's purse, which the player cannot touch", async (t) => {
  const { log } = open(t, keeper), guest = fresh(), ada = await visit(t, { guest });
  const { gold, subject } = await pay(ada, 60);
  assert.deepEqual([gold, purses.get(ada, 0)], [40, { gold: 40, swords: 1 }]);
  await assert.rejects(pay(ada, 60), new RefusedError("warren: you cannot afford it"));
  assert.throws(() => ada.commit(purses.put(0, { gold: 999, swords: 9 })), RefusedError);
  assert.throws(() => { ada.enter(1); }, RefusedError);
  assert.deepEqual([ada.members().map(({ id }) => id), ada.master === ada.me], [[ada.me], false]);
  await until([ada], () => [...rats.all(ada)].map((rat) => rat.value().pos.x).join() === "1");

  await during([ada], delve.ask(ada, "master", {}));
  await until([ada], () => isEncounter(ada.zone));
  assert.equal((await pay(ada, 10)).gold, 30);
  await ada.leave();
  assert.deepEqual(await pay(await visit(t, { guest }), 30), { gold: 0, subject });
  assert.notEqual(subject, "");
  assert.deepEqual(log, []);
});

test("a master moves a party together", async (t) => {
  open(t, keeper);
  const room = fresh(), ada = await visit(t, { room }), bo = await during([ada], visit(t, { room })), cy = await during([ada, bo], visit(t, { room }));
  const rooms = [ada, bo, cy];
  ada.onInvite((invitation) => { invitation.accept(); });
  bo.invite(ada.me);
  await until(rooms, () => ada.party().length === 2 && cy.partyOf(ada.me).length === 2);
  assert.deepEqual([cy.partyOf(ada.me), cy.partyOf(cy.me)], [[bo.me, ada.me], []]);
  await during(rooms, delve.ask(ada, "master", {}));
  await until(rooms, () => isEncounter(ada.zone) && bo.zone === ada.zone);
  assert.equal(cy.zone, 0);
});

test("a master has a member's objects from its coming until its going", async (t) => {
  const name = fresh(), guest = fresh(), heard: string[] = [];
  let master: Room | undefined;
  open(t, (room) => {
    if (room.name === name) {
      master = room;
      room.onMember(({ id, name }, presence) => {
        if (name !== "ada") return;
        heard.push(`${presence} with ${purses.of(id).get(room, 0).gold}`);
        if (presence === "joined") purses.of(id).onChange(room, (_, old, now) => heard.push(`${old.gold} to ${now.gold}`));
      });
    }
    return keeper(room);
  });
  const before = await visit(t, { guest });
  await pay(before, 10);
  await before.leave();
  const bo = await visit(t, { room: name }), ada = await during([bo], visit(t, { room: name, guest, name: "ada" }));
  await during([bo], pay(ada, 20));
  await during([ada], pay(bo, 5));
  await ada.leave();
  const room = await until([bo], () => heard.length === 4 ? master : undefined);
  assert.deepEqual(heard, ["joined with 90", "0 to 90", "90 to 70", "left with 70"]);
  assert.deepEqual([[...purses.of(ada.me).all(room)], [...purses.of(bo.me).all(room)]], [[], [[0, { gold: 95, swords: 1 }]]]);
  assert.throws(() => purses.get(room, 0), RefusedError);

  room.ban(bo.me, 60_000, "cheating");
  await assert.rejects(until([bo], () => false), KickedError);
});

test("a master that throws or rejects ends alone, and is started again", async (t) => {
  const fail = (): never => { throw new TypeError("the cellar has flooded"); }, later = () => Promise.resolve().then(fail);
  const faults = new Map<string, Master>([
    fail, later, () => fail, () => later,
    (room: Room) => void room.onEnter(fail),
    // eslint-disable-next-line @typescript-eslint/no-misused-promises -- it is the rejection that is tested
    (room: Room) => void room.onEnter(later),
  ].map((fault) => [fresh(), fault]));
  const names = [...faults.keys()], sound = fresh(), begun: string[] = [];
  const { log } = open(t, (room) => {
    const master = faults.get(room.name) ?? keeper;
    faults.delete(room.name);
    begun.push(room.name);
    return master(room);
  });
  const rooms = await Promise.all([sound, ...names].map((room) => visit(t, { room })));
  const times = (name: string) => begun.filter((other) => other === name).length;
  await until(rooms, () => names.every((name) => times(name) === 2) && rooms.every((room) => !rats.all(room).next().done));
  for (const { gold } of await during(rooms, Promise.all(rooms.map((room) => buy.ask(room, "master", { price: 1 }))))) assert.equal(gold, 99);
  assert.equal(times(sound), 1);
  for (const name of names) assert.match(log.find((line) => line.includes(name)) ?? "", /has failed.*TypeError: the cellar has flooded\n +at /s);
});

test("a commit that fails with nothing awaiting it ends no zone, and an async frame waits for itself", async (t) => {
  const name = fresh(), frames: number[] = [];
  let running = 0;
  const { log } = open(t, (room) => async () => {
    const [member] = room.members();
    if (room.name !== name || !member) return;
    frames.push(++running);
    void room.commit(purses.of(member.id).change(0, () => { throw new Error("no"); }));
    await room.commit(purses.of(member.id).change(0, ({ gold }) => ({ gold: gold + 1 }))).catch(() => undefined);
    running--;
  });
  const ada = await visit(t, { room: name });
  await until([ada], () => purses.get(ada, 0).gold >= 3);
  assert.deepEqual([new Set(frames), log], [new Set([1]), []]);
});

test("a process that stops answers what it has committed, and another goes on", async (t) => {
  const name = fresh(), ended: boolean[] = [];
  const first = open(t, (room) => {
    if (room.name === name) {
      buy.on(room, () => new Promise(() => void first.stop()));
      rats.onDespawn(room, (rat) => ended.push(rat.mine));
    }
    return keeper(room);
  });
  const ada = await visit(t, { room: name }), rat = await until([ada], () => [...rats.all(ada)][0]);
  assert.equal((await pay(ada, 10)).gold, 90);
  await during([ada], first.stop());
  assert.deepEqual(ended, [false, false]);

  await until([ada], () => ada.master === 0);
  const waiting = buy.ask(ada, "master", { price: 10 });
  open(t, keeper);
  assert.equal((await during([ada], waiting)).gold, 80);
  assert.equal(rats.get(ada, rat.id), rat);
});

test("serve says why it cannot", async () => {
  await assert.rejects(serve(url, town, { key: "not the key of this server" }, keeper), { name: "RefusedError", message: /key/ });
  await assert.rejects(serve(url, town, { key, maxZones: -1 }, keeper), /MaxZones = -1/);
  await assert.rejects(serve(offline, town, {}, keeper), RefusedError);
  // @ts-expect-error a master is a function
  await assert.rejects(serve(url, town, { key }, undefined), TypeError);
  await serve(url, town, { key, signal: AbortSignal.abort() }, keeper);
});

test("an offline room has its master in this process, for as long as it lasts", async (t) => {
  const masters: Room[] = [], ada = await visit(t, { guest: undefined, master: (room) => { masters.push(room); return keeper(room); } }, offline);
  assert.equal((await pay(ada, 60)).gold, 40);
  assert.throws(() => ada.commit(purses.clear()), RefusedError);
  await during([ada], delve.ask(ada, "master", {}));
  await until([ada], () => isEncounter(ada.zone));
  assert.equal((await pay(ada, 40)).gold, 0);
  await ada.leave();
  assert.equal(masters.length, 2);
  for (const master of masters) await assert.rejects(until([], () => { master.setOpen(true); }), ClosedError);
});
