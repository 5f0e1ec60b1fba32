// A TypeScript SDK member of stories/guest.gd's room. It copies each hero that it sees as a hero of its own, one unit lower.
const [sdk, url] = process.argv.slice(2);
const { Game, join, t } = await import(sdk);

const game = new Game("glade");
const heroes = game.kind("hero", {
  position: t.vec2({ role: "position", min: 0, max: 256, step: 1 / 64 }),
  rotation: t.angle({ role: "motion" }),
  health: t.int({ min: 0, max: 100 }),
  scars: t.list(t.int(), { max: 8 }),
  text: t.string({ max: 16 }),
}, { unscoped: true });

const room = await join(url, game, { room: "friday" });
let copy;
for (let seen = false; ; await new Promise((resolve) => setTimeout(resolve, 16))) {
  room.update();
  const original = [...heroes.all(room)].find((hero) => hero !== copy)?.value();
  if (!original && seen) break;
  if (!original) continue;
  seen = true;
  copy ??= heroes.spawn(room, {});
  copy.set({ ...original, position: { x: original.position.x, y: original.position.y + 1 } });
}
await room.leave();
console.log("THE END");
