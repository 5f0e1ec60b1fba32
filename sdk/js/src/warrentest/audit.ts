import { inspect, isDeepStrictEqual } from "node:util";
import { WarrenError } from "../errors.js";
import type { Rehearsal, Step } from "../step.js";

/** Throws if a step gives two results for one input. Between real machines that would show only as corrections. */
export function audit(what: string, step: Step, rehearse: () => Rehearsal): void {
  const first = partsOf(rehearse()), second = partsOf(rehearse());
  const part = Object.keys(first).find((name) => !isDeepStrictEqual(first[name], second[name]));
  if (part === undefined) return;
  throw new WarrenError(`warren: ${what} has given two results for one input: in step ${step.number}, ${part} is ${inspect(first[part])} and then ${inspect(second[part])}. `
    + "Keep all that it depends on in the entity, and seed its rolls with step.number");
}

function partsOf({ value, despawns, spawns }: Rehearsal): Record<string, unknown> {
  return { ...value as object, "whether it despawns": despawns, "what it spawns": spawns };
}
