// Plays examples/arena's page as a person would, by its keys, mouse and panel. arena_test.go runs this in the page.
(async () => {
  const page = await import("/src/page/main.ts"), { fighters, missiles } = await import("/src/rules.ts"), map = await import("/src/map.ts");
  const canvas = document.querySelector("canvas"), frame = () => new Promise(requestAnimationFrame);
  const key = (code, down) => dispatchEvent(new KeyboardEvent(down ? "keydown" : "keyup", { code }));
  const tap = (code) => [true, false].map((down) => key(code, down));
  const all = () => [...(page.room ? fighters.all(page.room) : [])];
  const me = () => all().find((f) => f.driver === page.room.me), foe = () => all().find((f) => f !== me());
  const seen = { withheld: false, ahead: false, hurt: false, missile: false };

  async function play() {
    for (let shotAt = 0; ; await frame()) {
      if (!me()) continue;
      const { pos, health, wait } = me().smooth(), target = foe()?.smooth(), { now } = page.room, box = canvas.getBoundingClientRect();
      seen.withheld ||= all().length === 1;
      seen.ahead ||= map.distance(pos, me().at(now)?.pos ?? pos) > 0.5;
      seen.hurt ||= health < 100;
      seen.missile ||= [...missiles.all(page.room)].some((m) => m.driver === page.room.me && m.value().age > 20);

      const goal = { x: 16 + 3 * Math.cos(now / 700), y: 10 + 3 * Math.sin(now / 700) };
      for (const [code, held] of Object.entries({ KeyD: goal.x > pos.x + 0.5, KeyA: goal.x < pos.x - 0.5, KeyS: goal.y > pos.y + 0.5, KeyW: goal.y < pos.y - 0.5 })) key(code, held);
      if (map.distance(pos, goal) > 5) tap("Space");
      if (!target?.health || !health || !map.inSight(pos, target.pos)) continue;
      dispatchEvent(new MouseEvent("mousemove", { clientX: box.x + target.pos.x / map.width * box.width, clientY: box.y + target.pos.y / map.height * box.height }));
      if (now < shotAt) continue;
      shotAt = now + 600;
      canvas.dispatchEvent(new MouseEvent("mousedown"));
      if (wait.missile === 0) tap("KeyE");
    }
  }
  void play();

  const text = (id) => document.getElementById(id).textContent;
  function set(id, value) {
    const input = document.getElementById(id);
    input[input.type === "checkbox" ? "checked" : "value"] = value;
    for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
  }
  Object.assign(globalThis, { page, fighters, me, seen, text, set });
})();
