// What defs.ts needs, as sdk/internal/twin/circus has it in Go.

import type { BitReader, BitWriter, MemberId, Simulation, Step, Token } from "@warren/warren";
import type { Clown, March, Pad, Pie } from "./defs.ts";

export function stepClown(value: Clown, input: Pad, step: Step): void {
  value.pos.x += input.walk * step.dt;
}

export function stepPie(value: Pie, step: Step): void {
  value.pos.x += step.dt;
}

export function ticketToken(): Token<number> {
  return { zero: () => 0, read: (r) => r.uint(10), write(w, seat) { w.uint(seat, 10); } };
}

export class ParadeSimulation implements Simulation {
  marched = 0;

  write(w: BitWriter): void {
    w.count(this.marched);
  }

  read(r: BitReader): void {
    this.marched = r.count(1000);
  }

  step(): void {
    // Only orders move it.
  }
}

export function applyMarch(sim: ParadeSimulation, _from: MemberId, value: March): void {
  sim.marched += value.troupe.length;
}
