// A game's values as the core's bytes, and back.

import { Input, Output } from "./bytes.js";
import type { Field, Fields, Value } from "./fields.js";
import { wrongType } from "./errors.js";
import { fieldsOf } from "./returned.js";

/** A value that is being written. */
export class ValueOutput extends Output {
  /** Something was written that the core may refuse, so it should be asked at once. */
  doubtful = false;
}

const noPose: readonly number[] = [];

/** A value that is being read. */
export class ValueInput extends Input {
  /** It is as the game gave it, so its numbers have yet to be clamped. */
  unclamped = false;
  /** These stand in for its smoothed motion, in order. */
  pose = noPose;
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

  /** Keeps the bytes that are next in a reply, after their count. */
  take(reply: Input): void {
    const length = reply.u32();
    this.keep(reply.data, reply.skip(length), length, false);
  }

  /** Starts reading it, in a pose unless that is empty. */
  open(pose = noPose): ValueInput {
    const input = this.#input;
    input.at = input.posed = 0;
    input.pose = pose;
    return input;
  }
}

export interface Codec<T> {
  write(out: ValueOutput, value: T): void;
  /** A struct or an array fills into, if that is one. */
  read(input: ValueInput, into?: T): T;
  /** For those two: returns a read that always fills the same objects of its own, whatever has been put in their place since. */
  reusing?(): Read<T>;
  zero(): T;
}

type Read<T> = (input: ValueInput) => T;

export const reusing = <T>(codec: Codec<T>): Read<T> => codec.reusing?.() ?? ((input) => codec.read(input));

/** Reads the values of a definition. */
export interface Reader<T> {
  readonly name: string;
  read(input: ValueInput, into?: T): T;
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
  /** What a file of definitions calls its type, if that is more exact. */
  library?: string | undefined;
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
    read(input, into?: Record<string, unknown> | null) {
      const fills = typeof into === "object" && into !== null, value = fills ? into : {};
      for (const { name, codec } of members) value[name] = codec.read(input, fills && codec.reusing ? value[name] : undefined);
      return value as Value<F>;
    },
    reusing() {
      const value: Record<string, unknown> = {}, parts = members.map(({ name, codec }) => ({ name, read: reusing(codec) }));
      return (input) => {
        for (const { name, read } of parts) value[name] = read(input);
        return value as Value<F>;
      };
    },
  };
}

const scratch = new ValueOutput();

/** The fields of a kind, an event, an input, an order or objects. */
export class Shape<T> implements Reader<T> {
  readonly name: string;
  readonly codec: Codec<T>;
  /** The fields as the core reads them. */
  readonly definition = new Output();

  readonly #names: string[];
  readonly #merged: Record<string, unknown> = {};
  #zero?: T;

  constructor(name: string, of: Place["of"], fields: Fields) {
    this.name = name;
    this.codec = structCodec(fields, { path: name, of, moving: false }) as Codec<T>;
    this.#names = Object.keys(fields);
    writeFields(this.definition, fields);
  }

  read(input: ValueInput, into?: T): T {
    return this.codec.read(input, into);
  }

  /** Returns a reader whose value is good until its next read. */
  reusing(): Reader<T> {
    return { name: this.name, read: reusing(this.codec) };
  }

  encode(value: T): Uint8Array {
    const out = new ValueOutput();
    this.codec.write(out, value);
    return out.written();
  }

  /** Encodes the fields given, and the rest as base has them. The result is good until any shape's next. */
  encodeOver(fields: Partial<T> | undefined, base = (this.#zero ??= this.codec.zero())): ValueOutput {
    const given = fieldsOf(this.name, fields ?? {});
    for (const name of this.#names) this.#merged[name] = Reflect.get(Object.hasOwn(given, name) ? given : (base as object), name);
    scratch.reset().doubtful = false;
    this.codec.write(scratch, this.#merged as T);
    return scratch;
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
    for (const text of [d.name ?? name, d.type, d.role, d.min, d.max, d.step, d.plane, d.speed, name, d.library && `warren.${d.library}`]) out.text(String(text ?? ""));
    out.bool(d.angle).int(d.bits ?? 0).int(d.length ?? 0);
    writeFields(out, d.fields ?? {});
  });
}
