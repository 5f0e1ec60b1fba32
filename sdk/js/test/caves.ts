import { Game, t } from "@warren/warren";

export const game = new Game("caves");

const body = {
  pos: t.vec2({ role: "position", min: 0, max: 256, step: 1 / 64 }),
  facing: t.angle({ role: "motion", bits: 8 }),
  animation: t.int({ role: "motion", min: 0, max: 15 }),
  hp: t.int({ min: 0, max: 1023 }),
};

export const goblins = game.kind("goblin", { ...body, title: t.string({ max: 8 }), loot: t.list(t.uint8()) }, { unscoped: true });
export const players = game.kind("player", body, { unscoped: true });
export const monsters = game.kind("monster", body, { control: "nearest" });
export const wolves = game.kind("wolf", { ...body, grudge: t.int({ role: "handover" }) }, { control: "zoneMaster" });
export const say = game.event("say", { text: t.string({ max: 20 }) });
export const hit = game.event("hit", { damage: t.int({ min: 0, max: 100 }) });
export const blast = game.event("blast", { shell: t.entityId() }, { timed: true });
export const mushrooms = game.objects("mushroom", { eaten: t.bool() });
export const crates = game.objects("crate", { coins: t.int({ min: 1, max: 9 }) }, { reach: "perZone" });
export const bags = game.objects("bag", { mushrooms: t.int({ min: 0, max: 500 }) }, { reach: "private" });
