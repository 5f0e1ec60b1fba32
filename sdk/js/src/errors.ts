/** Every error that Warren throws, but for a TypeError where a value is of the wrong type. */
export class WarrenError extends Error {
  override name = "WarrenError";
}

/** The room does not exist, and was not to be created. */
export class NoRoomError extends WarrenError {
  override name = "NoRoomError";
}

/** Every seat is taken. A member who is away keeps its seat. */
export class RoomFullError extends WarrenError {
  override name = "RoomFullError";
}

/** The server or the room's rules do not allow it. */
export class RefusedError extends WarrenError {
  override name = "RefusedError";
}

/** A definition is bad, or differs from the room's. */
export class SchemaError extends WarrenError {
  override name = "SchemaError";
}

/** The entity is another member's. */
export class NotOwnerError extends WarrenError {
  override name = "NotOwnerError";
}

/** Another member holds the entity. */
export class HeldError extends WarrenError {
  override name = "HeldError";
}

/** The entity has been despawned, or the zone left. */
export class GoneError extends WarrenError {
  override name = "GoneError";
}

/** A value is NaN, too long or out of its range. Nothing has changed. */
export class OutOfRangeError extends WarrenError {
  override name = "OutOfRangeError";
}

/** One of Warren's limits would be passed. */
export class TooLargeError extends WarrenError {
  override name = "TooLargeError";
}

/** A queue of events, commits or orders is full. */
export class BacklogError extends WarrenError {
  override name = "BacklogError";
}

/** The room is over for this member. */
export class ClosedError extends WarrenError {
  override name = "ClosedError";
}

/** The moderator or a trusted master has taken this member's seat. The message has the reason. */
export class KickedError extends ClosedError {
  override name = "KickedError";
}

/** @internal */
export const otherVersion = (): WarrenError => new WarrenError("warren: the core has sent what the SDK does not know; warren.wasm may be of another version");

/** @internal */
export function wrongType(what: string, wanted: string, value: unknown): TypeError {
  return new TypeError(`warren: ${what} must be ${wanted}, not ${value === null ? "null" : typeof value}`);
}

/** @internal Returns what was thrown as text for a log, which is never empty. */
export function describe(error: unknown): string {
  if (error instanceof AggregateError) return [error.message, ...(error.errors as unknown[]).map(describe)].join("\n");
  return (error instanceof Error ? error.stack ?? error.message : inWords(error)) || "an empty error was thrown";
}

/** @internal Is String for any value, even one that cannot be converted. */
export function inWords(value: unknown): string {
  try {
    return String(value);
  } catch {
    return typeof value;
  }
}

/** @internal Returns value if it is a whole number from min to max. */
export function whole(what: string, value: number, min = -Number.MAX_SAFE_INTEGER, max = Number.MAX_SAFE_INTEGER): number {
  if (typeof value !== "number") throw wrongType(what, "a number", value);
  if (!Number.isInteger(value)) throw new OutOfRangeError(`warren: ${what} = ${value} is not a whole number`);
  if (value < min || value > max) throw new OutOfRangeError(`warren: ${what} = ${value} is outside ${min}..${max}`);
  return value;
}

/** @internal Returns the ID of a member or a zone, if it can be one. */
export const id32 = (what: string, value: number): number => whole(what, value, 0, 2 ** 32 - 1);

/** @internal Returns the number by which the core knows an option's value. */
export function choice(what: string, value: string, choices: readonly string[]): number {
  const index = choices.indexOf(value);
  if (index < 0) throw new TypeError(`warren: ${what} must be one of ${choices.join(", ")}, not ${JSON.stringify(value)}`);
  return index;
}
