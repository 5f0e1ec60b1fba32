// A game with trusted masters. It is the twin of town_test.go.

import { Game, type Master, newEncounter, t } from "@warren/warren";

export const town = new Game("town");

const pos = t.vec2({ role: "position", min: 0, max: 4096, step: 1 / 64 });
export const rats = town.kind("rat", { pos }, { control: "zoneMaster", local: true });
export const purses = town.objects("purse", { gold: t.int(), swords: t.int() }, { reach: "perPlayer", masterOnly: true });
export const buy = town.request("buy", { price: t.int({ min: 0, max: 1000 }) }, { gold: t.int(), subject: t.string() });
export const delve = town.request("delve", {}, {});

/** Everyone starts with 100 gold, and sees only the rat that is near. */
export const keeper: Master = (room) => {
  if (rats.all(room).next().done) for (const x of [1, 4000]) rats.spawn(room, { pos: { x, y: 1 } });
  room.onMember((member, presence) => {
    if (presence !== "left" && member.zone === room.zone) room.setViewOf(member.id, { min: { x: 0, y: 0 }, max: { x: 20, y: 20 } });
  });
  buy.on(room, async ({ from, value: { price } }) => {
    await room.commit(purses.of(from).change(0, (purse) => {
      if (purse.swords === 0) purse.gold = 100;
      if (purse.gold < price) throw new Error("you cannot afford it");
      return { gold: purse.gold - price, swords: purse.swords + 1 };
    }));
    return { gold: purses.of(from).get(room, 0).gold, subject: room.members().find(({ id }) => id === from)?.subject ?? "" };
  });
  delve.on(room, ({ from }) => {
    const party = room.partyOf(from);
    room.move(newEncounter, party.length > 0 ? party : [from]);
  });
  return (dt) => {
    for (const rat of rats.owned(room)) rat.set({ pos: { x: rat.value().pos.x, y: (rat.value().pos.y + dt / 1000) % 10 } });
  };
};
