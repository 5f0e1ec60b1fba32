// What is made of the values that a game's functions return, so that none is dropped in silence.
//
// These functions work in place, and a short arrow function returns something whether it means to
// or not: c => (c.pos = p) returns p. Such an accident is a part of what the function was given.

/** Whatever a function may return, but for a promise. An object must be an O. */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a function that returns nothing is allowed too
export type NoPromise<O = object> = void | null | boolean | number | bigint | string | (O & object & { then?: never });

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

/** @internal */
export const isPromise = (value: unknown): value is PromiseLike<unknown> => isObject(value) && "then" in value && typeof value.then === "function";

/** @internal Returns what a function returned, unless that shows that it has not finished. */
export function finished<T>(what: string, returned: T): T {
  if (!isPromise(returned)) return returned;
  returned.then(undefined, () => undefined); // its failure would be a second, unhandled one
  throw new TypeError(`warren: ${what} returned a promise, but must finish at once; await what it needs beforehand`);
}

/** Adds a value and every object within it to parts. */
function addParts(parts: Set<unknown>, value: unknown): Set<unknown> {
  const hasFields = (part: unknown): part is object => isObject(part) && !ArrayBuffer.isView(part);
  // A set's iterator also visits what is added meanwhile.
  const found = new Set([value].filter(hasFields));
  for (const part of found) {
    parts.add(part);
    for (const inner of part instanceof Map || part instanceof Set ? part.values() : Object.values(part)) {
      if (hasFields(inner)) found.add(inner);
    }
  }
  return parts;
}

/** @internal Has f change a value, either in place or by returning all of its fields, or some and nothing else. */
export function changed<T extends object>(what: string, value: T, f: (value: T) => unknown): T {
  const fields = Object.keys(value), parts = addParts(new Set(), value); // before, too: f may return what it has removed
  return merged(value, finished(what, f(value)), fields, parts);
}

/** @internal Is changed for a function that has run. It costs nothing unless that has returned an object. */
export function merged<T extends object>(value: T, returned: unknown, known?: string[], parts?: Set<unknown>): T {
  if (!isObject(returned) || addParts(parts ?? new Set(), value).has(returned)) return value;
  const fields = known ?? Object.keys(value), keys = Object.keys(returned), given = keys.filter((key) => fields.includes(key));
  return given.length === fields.length || given.length === keys.length ? { ...value, ...returned } : value;
}

/** @internal Checks what was returned by a function that is to change a simulation. The game draws that very object, so no other can take its place. */
export function changedInPlace(what: string, sim: object, returned: unknown): void {
  finished(what, returned);
  if (!isObject(returned) || returned === sim) return;
  const fields = Object.keys(sim), hasItsFields = fields.length > 0 && fields.every((field) => field in returned);
  const isSimulation = hasItsFields || "step" in returned && "write" in returned;
  if (isSimulation && !addParts(new Set(), sim).has(returned)) {
    throw new TypeError(`warren: ${what} returned another simulation, but must change the one that the match was started with`);
  }
}

/** @internal Returns the fields to give an entity. To spread a function or a promise would give it none. */
export function fieldsOf<T>(kind: string, values: Partial<T>): Partial<T> {
  if (typeof values !== "function" && !isPromise(values)) return values;
  throw new TypeError(`warren: a ${kind}'s values must be an object, not ${isPromise(values) ? "a promise" : "function"}`);
}
