// The fields that definitions are made of. Whether one is allowed is for the core to say.

import { marshal, type Token, unmarshal } from "./bits.js";
import { OutOfRangeError, WarrenError, whole, wrongType } from "./errors.js";
import { finished } from "./returned.js";
import { type Codec, compile, type Definition, type Place, reusing, structCodec, type ValueOutput } from "./values.js";

export interface Vec2 { x: number; y: number }
export interface Vec3 { x: number; y: number; z: number }
export interface Quat { x: number; y: number; z: number; w: number }
export interface Rect { min: Vec2; max: Vec2 }

/** A field whose values are T. The functions of t make them. */
export interface Field<T> {
  /** Never set: it carries the type. */
  readonly value?: T;
  /** @internal */
  readonly definition: Definition;
  /** @internal */
  codec(place: Place): Codec<T>;
}

export type Fields = Record<string, Field<unknown>>;

/** The value that a set of fields describes. */
export type Value<F extends Fields> = { [Name in keyof F]: F[Name] extends Field<infer T> ? T : never } & {};

export interface FieldOptions {
  /** The name in the schema, in place of the property's. A renamed field keeps its stored values with its old name here. */
  name?: string;
  /** In a kind: motion is scoped by view and smoothed, handover goes only to the next owner, and private only to the driver. The rest is state. */
  role?: "motion" | "handover" | "private";
}

export interface BoolOptions extends Omit<FieldOptions, "role"> {
  /** In an input: a press is true in exactly one step for each frame that gave it true. */
  role?: "motion" | "handover" | "private" | "press";
}

export interface RangeOptions<N = number> extends FieldOptions {
  min?: N;
  max?: N;
}

export interface FloatOptions extends RangeOptions {
  /** Others see the nearest multiple of this. */
  step?: number;
}

export interface VectorOptions extends Omit<FloatOptions, "role"> {
  /** The position is the motion that says where the entity is. */
  role?: "motion" | "handover" | "private" | "position";
  /** The position's greatest speed, in units a second. */
  speed?: number;
}

export interface LengthOptions extends FieldOptions {
  /** The greatest length; of a string, in UTF-8 bytes. */
  max?: number;
}

function field<T>(definition: Definition, codec: (place: Place) => Codec<T>): Field<T> {
  return { definition, codec };
}

function clamp<N extends number | bigint>(v: N, min: N, max: N): N {
  return v < min ? min : v > max ? max : v;
}

function floatCodec({ path, moving }: Place, { min = -Infinity, max = Infinity }: Omit<RangeOptions, "role">, narrow = false): Codec<number> {
  return {
    zero: () => 0,
    write(out, v) {
      if (typeof v !== "number") throw wrongType(path, "a number", v);
      if (!Number.isFinite(narrow ? Math.fround(v) : v)) out.doubtful = true;
      out.f64(v);
    },
    read(input) {
      const v = input.f64();
      if (moving && input.pose.length > 0) return input.pose[input.posed++] ?? v;
      if (!input.unclamped) return v;
      return narrow ? Math.fround(clamp(v, min, max)) : clamp(v, min, max);
    },
  };
}

function float(type: string, o: FloatOptions & Pick<Definition, "angle" | "bits">): Field<number> {
  return field({ ...o, type }, (place) => floatCodec(place, o, type === "float32"));
}

/** A vector is a struct of floats, which the core knows by its type. */
function vector<T>(type: string, o: VectorOptions & { plane?: string }, parts: (n: Field<number>) => Fields): Field<T> {
  const n = field({ type }, (place) => floatCodec(place, o));
  return field({ ...o, type }, (place) => structCodec(parts(n), place) as Codec<T>);
}

function integer(type: string, least: number, most: number, o: RangeOptions, library?: string): Field<number> {
  const { min = least, max = most } = o, wide = type.endsWith("64");
  // The range of a uint8 is spelled out, or a list of them would pass as bytes.
  return field({ ...o, type, library, min: type === "uint8" ? min : o.min }, ({ path }) => ({
    zero: () => 0,
    write(out, v) {
      whole(path, v, type === "uint64" ? 0 : undefined);
      if (wide) out.int(v);
      else out.f64(v);
    },
    read(input) {
      const v = type === "uint64" ? input.u32() + input.u32() * 2 ** 32 : wide ? input.int() : input.f64();
      return input.unclamped ? clamp(v, min, max) : v;
    },
  }));
}

const sized = (type: string, least: number, most: number, library?: string) => (o: RangeOptions = {}) => integer(type, least, most, o, library);

function big(type: string, fit: (bits: number, v: bigint) => bigint, o: RangeOptions<bigint>): Field<bigint> {
  return field({ ...o, type }, ({ path }) => ({
    zero: () => 0n,
    write(out, v) {
      if (typeof v !== "bigint") throw wrongType(path, "a bigint", v);
      if (fit(64, v) !== v) throw new OutOfRangeError(`warren: ${path} = ${v} does not fit in an ${type}`);
      out.big(v);
    },
    read(input) {
      const v = fit(64, input.big());
      return input.unclamped ? clamp(v, o.min ?? -(2n ** 63n), o.max ?? 2n ** 64n) : v;
    },
  }));
}

function lengthOf({ name, role, max }: LengthOptions): Pick<Definition, "name" | "role" | "length"> {
  return { name, role, length: max === undefined ? undefined : whole("a field's max", max, 1) };
}

function checkLength(out: ValueOutput, length: number, { max = Infinity }: LengthOptions): void {
  if (length > max) out.doubtful = true;
}

function writeElements<T>(out: ValueOutput, codec: Codec<T>, items: readonly T[]): void {
  for (const item of items) codec.write(out, item);
}

function arrayOf<T>(path: string, items: T[]): T[] {
  if (!Array.isArray(items)) throw wrongType(path, "an array", items);
  return items;
}

function tokenCodec<T>(token: Token<T>, { of, path }: Place): Codec<T> {
  const newZero = () => finished(`zero of ${path}`, token.zero());
  // An object or an input that has never been written has no bytes, so nor has one that is zero again.
  const zero = of === "objects" || of === "input" ? marshal(token, newZero()) : undefined;
  return {
    zero: newZero,
    write(out, value) {
      const data = marshal(token, value);
      if (zero?.length === data.length && zero.every((byte, i) => byte === data[i])) out.u32(0);
      else out.bytes(data);
    },
    read(input) {
      const data = input.bytes();
      try {
        if (data.length > 0 || of === "message") return unmarshal(token, data);
      } catch (cause) {
        input.unreadable ??= new WarrenError(`warren: ${path} cannot be read: ${String(cause)}`, { cause });
      }
      return newZero();
    },
  };
}

/** The types of field. Each names the Go type that it agrees with. */
export const t = {
  bool: (o: BoolOptions = {}): Field<boolean> => field({ ...o, type: "bool" }, ({ path }) => ({
    zero: () => false,
    read: (input) => input.f64() !== 0,
    write(out, v) {
      if (typeof v !== "boolean") throw wrongType(path, "a boolean", v);
      out.f64(v ? 1 : 0);
    },
  })),

  /** Go's int, or any integer type with the same min and max. It is exact up to 2^53. */
  int: sized("int64", -Infinity, Infinity, "int"),
  int8: sized("int8", -(2 ** 7), 2 ** 7 - 1),
  int16: sized("int16", -(2 ** 15), 2 ** 15 - 1),
  int32: sized("int32", -(2 ** 31), 2 ** 31 - 1),
  uint8: sized("uint8", 0, 2 ** 8 - 1),
  uint16: sized("uint16", 0, 2 ** 16 - 1),
  /** Also Go's MemberID and ZoneID. */
  uint32: sized("uint32", 0, 2 ** 32 - 1),
  int64: (o: RangeOptions<bigint> = {}): Field<bigint> => big("int64", (bits, v) => BigInt.asIntN(bits, v), o),
  uint64: (o: RangeOptions<bigint> = {}): Field<bigint> => big("uint64", (bits, v) => BigInt.asUintN(bits, v), o),
  /** Go's EntityID. */
  entityId: (o: FieldOptions = {}): Field<number> => integer("uint64", 0, Infinity, o, "entityId"),

  /** Go's float64. */
  float: (o: FloatOptions = {}): Field<number> => float("float64", o),
  float32: (o: FloatOptions = {}): Field<number> => float("float32", o),
  /** Radians, in 16 bits by default. It wraps, and is smoothed the short way round. */
  angle: (o: FieldOptions & { bits?: number } = {}): Field<number> =>
    float("float64", { ...o, angle: true, bits: o.bits === undefined ? undefined : whole("an angle's bits", o.bits, 1) }),

  vec2: (o: VectorOptions = {}): Field<Vec2> => vector("vec2", o, (n) => ({ x: n, y: n })),
  /** A position stands on the plane xz unless it says otherwise. */
  vec3: (o: VectorOptions & { plane?: "xz" | "xy" } = {}): Field<Vec3> => vector("vec3", o, (n) => ({ x: n, y: n, z: n })),
  quat: (o: FieldOptions = {}): Field<Quat> => vector("quat", o, (n) => ({ x: n, y: n, z: n, w: n })),
  rect: (o: FloatOptions = {}): Field<Rect> => vector("rect", o, (n) => ({ min: struct({ x: n, y: n }), max: struct({ x: n, y: n }) })),

  string: (o: LengthOptions = {}): Field<string> => field({ ...lengthOf(o), type: "string" }, ({ path }) => ({
    zero: () => "",
    read: (input) => input.text(),
    write(out, v) {
      if (typeof v !== "string") throw wrongType(path, "a string", v);
      const start = out.length + 4;
      checkLength(out, out.text(v).length - start, o);
    },
  })),

  /** Go's []byte. */
  bytes: (o: LengthOptions = {}): Field<Uint8Array> => field<Uint8Array>({ ...lengthOf(o), type: "slice", fields: { "": float("uint8", {}) } }, ({ path }) => ({
    zero: (): Uint8Array => new Uint8Array(),
    read: (input) => input.bytes().slice(),
    write(out, v) {
      if (!(v instanceof Uint8Array)) throw wrongType(path, "a Uint8Array", v);
      checkLength(out.bytes(v), v.length, o);
    },
  })),

  /** A Go slice. */
  list: <T>(element: Field<T>, o: LengthOptions = {}): Field<T[]> => field({ ...lengthOf(o), type: "slice", fields: { "": element } }, ({ path, of }) => {
    const codec = compile(element, { path: `${path}[]`, of, moving: false });
    return {
      zero: () => [],
      read: (input) => input.list(() => codec.read(input)),
      write(out, items) {
        checkLength(out, arrayOf(path, items).length, o);
        writeElements(out.u32(items.length), codec, items);
      },
    };
  }),

  /** A Go array, which always has the same length. */
  array: <T>(length: number, element: Field<T>, o: BoolOptions = {}): Field<T[]> =>
    field({ ...o, type: "array", length: whole("an array's length", length, 0), fields: { "": element } }, (place) => {
      const codec = compile(element, { ...place, path: `${place.path}[]` });
      return {
        zero: () => Array.from({ length }, () => codec.zero()),
        read(input, into) {
          const items = Array.isArray(into) ? into : [];
          for (let i = 0; i < length; i++) items[i] = codec.read(input, items[i]);
          items.length = length;
          return items;
        },
        reusing() {
          const items: T[] = [], reads = Array.from({ length }, () => reusing(codec));
          return (input) => {
            for (let i = 0; i < length; i++) items[i] = reads[i]?.(input) as T;
            items.length = length;
            return items;
          };
        },
        write(out, items) {
          if (arrayOf(place.path, items).length !== length) throw new OutOfRangeError(`warren: ${place.path} has length ${items.length}, and must have ${length}`);
          writeElements(out, codec, items);
        },
      };
    }),

  struct,

  /** A bitpack.Token. A Go type that is itself a token is one such field, named value. */
  token: <T>(token: Token<T>, o: FieldOptions = {}): Field<T> => field({ ...o, type: "token", library: token.library }, (place) => tokenCodec(token, place)),
};

function struct<F extends Fields>(fields: F, o: BoolOptions = {}): Field<Value<F>> {
  return field({ ...o, type: "struct", fields }, (place) => structCodec(fields, place));
}
