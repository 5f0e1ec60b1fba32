// A game's values as the core's bytes, and back.

import { Input, Output } from "./bytes.js";
import type { Field, Fields, Value } from "./fields.js";
import { wrongType } from "./errors.js";

/** A value that is being written. */
export class ValueOutput extends Output {
  /** Something was written that the core may refuse, so it should be asked at once. */
  doubtful = false;
}

/** A value that is being read. */
export class ValueInput extends Input {
  /** It is as the game gave it, so its numbers have yet to be clamped. */
  unclamped = false;
  /** These stand in for its smoothed motion, in order. */
  pose: readonly number[] = [];
  posed = 0;
  /** The first error of a token, which has been read as zero. */
  unreadable: Error | undefined;
}

/** A copy of a value's bytes, in memory that is used again for the next. */
export class Stored {
  readonly #bytes = new Output();
  #input = new ValueInput(this.#bytes.data, this.#bytes.view);

  get empty(): boolean {
    return this.#bytes.length === 0;
  }

  /** The bytes are unclamped if the game gave them. */
  keep(data: Uint8Array, from: number, length: number, unclamped: boolean): void {
    const bytes = this.#bytes.reset().raw(data, from, length);
    if (bytes.data !== this.#input.data) this.#input = new ValueInput(bytes.data, bytes.view);
    this.#input.unclamped = unclamped;
  }

  /** Starts reading it, in a pose unless that is empty. */
  open(pose: readonly number[]): ValueInput {
    const input = this.#input;
    input.at = input.posed = 0;
    input.pose = pose;
    return input;
  }
}

export interface Codec<T> {
  write(out: ValueOutput, value: T): void;
  read(input: ValueInput): T;
  zero(): T;
}

/** Where a field stands in its type. */
export interface Place {
  path: string;
  of: "kind" | "message" | "objects" | "input";
  /** Its floats are smoothed. */
  moving: boolean;
}

/** A field as package schema has it. */
export interface Definition {
  type: string;
  name?: string | undefined;
  role?: string | undefined;
  min?: number | bigint | undefined;
  max?: number | bigint | undefined;
  step?: number | undefined;
  plane?: string | undefined;
  speed?: number | undefined;
  angle?: boolean;
  bits?: number | undefined;
  length?: number | undefined;
  fields?: Fields;
}

export function compile<T>(field: Field<T>, place: Place): Codec<T> {
  if (typeof (field as Partial<Field<T>> | undefined)?.codec !== "function") throw wrongType(place.path, "a field such as t.int()", field);
  const { role } = field.definition;
  return field.codec({ ...place, moving: place.moving || role === "motion" || role === "position" });
}

export function structCodec<F extends Fields>(fields: F, place: Place): Codec<Value<F>> {
  const members = Object.entries(fields).map(([name, field]) => ({ name, codec: compile(field, { ...place, path: `${place.path}.${name}` }) }));
  return {
    zero: () => Object.fromEntries(members.map(({ name, codec }) => [name, codec.zero()])) as Value<F>,
    write(out, value: Record<string, unknown> | null) {
      if (typeof value !== "object" || value === null) throw wrongType(place.path, "an object", value);
      for (const { name, codec } of members) codec.write(out, value[name]);
    },
    read(input) {
      const value: Record<string, unknown> = {};
      for (const { name, codec } of members) value[name] = codec.read(input);
      return value as Value<F>;
    },
  };
}

/** The fields of a kind, an event, an input, an order or objects. */
export class Shape<T> {
  readonly name: string;
  readonly codec: Codec<T>;
  /** The fields as the core reads them. */
  readonly definition = new Output();

  constructor(name: string, of: Place["of"], fields: Fields) {
    this.name = name;
    this.codec = structCodec(fields, { path: name, of, moving: false }) as Codec<T>;
    writeFields(this.definition, fields);
  }

  encode(value: T): Uint8Array {
    const out = new ValueOutput();
    this.codec.write(out, value);
    return out.written();
  }

  /** Throws the error of a token that cannot be read. */
  decodeWhole(data: Uint8Array): T {
    const input = new ValueInput(data), value = this.codec.read(input);
    if (input.unreadable) throw input.unreadable;
    return value;
  }
}

function writeFields(out: Output, fields: Fields): void {
  out.list(Object.entries(fields), ([name, { definition: d }]) => {
    for (const text of [d.name ?? name, d.type, d.role, d.min, d.max, d.step, d.plane, d.speed]) out.text(String(text ?? ""));
    out.bool(d.angle).int(d.bits ?? 0).int(d.length ?? 0);
    writeFields(out, d.fields ?? {});
  });
}
