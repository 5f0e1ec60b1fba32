import { Definition } from "./definition.js";
import { GoneError, id32, RefusedError, whole, wrongType } from "./errors.js";
import type { Game } from "./game.js";
import { Handlers, type Remove } from "./handlers.js";
import type { MemberId } from "./member.js";
import { EditSort } from "./protocol.js";
import { changed, type NoPromise } from "./returned.js";
import type { Room } from "./room.js";
import type { Seat } from "./seat.js";
import { type Shape, ValueInput } from "./values.js";

export interface ObjectOptions {
  /** Who shares them: everyone (the default), those in a zone, or each member alone. With perPlayer they are kept for its subject, across all rooms of the game. */
  reach?: "roomWide" | "perZone" | "private" | "perPlayer";
  /** They are edited only by the master of a zone. Unless the game has trusted masters, this guards against mistakes and not against cheats. */
  masterOnly?: boolean;
}

/** A change to objects, for Room.commit. It may be used any number of times. */
export class Edit {
  /** @internal */
  readonly objects: Objects<unknown>;
  /** @internal */
  readonly sort: number;
  /** @internal */
  readonly index: number;
  /** @internal */
  value: Uint8Array = new Uint8Array();
  /** @internal Turns an object's bytes into the next. */
  change?: (data: Uint8Array) => Uint8Array;

  /** @internal */
  constructor(objects: Objects<unknown>, sort: number, index: number) {
    this.objects = objects;
    this.sort = sort;
    this.index = whole(`an index of ${objects.name}`, index);
  }
}

/** @internal A type's objects that are not zero, and its handlers, in one room. Both are by member at a trusted master, and otherwise under 0. */
export class ObjectsInRoom<T> {
  readonly values = new Map<MemberId, Map<number, Uint8Array>>();
  readonly onChange = new Map<MemberId, Handlers<[number, T, T]>>();
}

/** Numbered values that nobody owns and that cost nothing until they change. Each starts as zero. Indexes run from 0 to 2^31 - 1. */
export class Objects<T> extends Definition<T> {
  readonly #personal: boolean;
  #member?: MemberId;

  /** @internal */
  constructor(game: Game, number: number, shape: Shape<T>, personal: boolean) {
    super(game, number, shape);
    this.#personal = personal;
  }

  /**
   * For a trusted master: the private or perPlayer objects of a member of its zone. It has them from that member's onMember on,
   * and can read them until the update in which the member goes has ended. A commit that comes later fails with GoneError.
   */
  of(member: MemberId): Objects<T> {
    if (!this.#personal) throw new RefusedError(`warren: objects ${this.name} are not private or perPlayer, so no member has its own`);
    if (id32("a member's ID", member) === 0) throw new GoneError(`warren: ${this.name}.of was given 0, which is no member`);
    const objects = new Objects(this.game, this.number, this.shape, true);
    objects.#member = member;
    return objects;
  }

  /** @internal Returns how a room names the member whose objects these are. */
  whoseIn(seat: Seat): MemberId {
    const { me, serving } = seat.mirror.joined, member = this.#member ?? me;
    if (!this.#personal || member === me && !serving) return 0;
    if (member === me) throw new RefusedError(`warren: a trusted master has no objects ${this.name} of its own; name a member's with of`);
    if (!serving) throw new RefusedError(`warren: only a trusted master has another member's objects ${this.name}`);
    return member;
  }

  #values(room: Room): Map<number, Uint8Array> | undefined {
    return this.#in(room).values.get(this.whoseIn(room.seat));
  }

  #in(room: Room): ObjectsInRoom<T> {
    return room.seat.partOf(this, room.seat.mirror.objects) as ObjectsInRoom<T>;
  }

  /** @internal */
  decode(seat: Seat, data: Uint8Array | undefined): T {
    return data?.length ? seat.read(this.shape, new ValueInput(data)) : this.zero();
  }

  /** Returns a copy of an object as the server has confirmed it. */
  get(room: Room, index: number): T {
    return this.decode(room.seat, this.#values(room)?.get(index));
  }

  /** The objects that are not zero, in order of index. */
  *all(room: Room): Generator<[index: number, value: T], void> {
    for (const [index, data] of [...this.#values(room) ?? []].sort(([a], [b]) => a - b)) yield [index, this.decode(room.seat, data)];
  }

  /** Calls f for each object that a commit changes. The first update announces those that are not zero. */
  onChange(room: Room, f: (index: number, old: T, now: T) => void): Remove {
    const { onChange } = this.#in(room), member = this.whoseIn(room.seat);
    const handlers = onChange.get(member) ?? new Handlers(), remove = handlers.add(f);
    onChange.set(member, handlers);
    return () => {
      remove();
      if (onChange.get(member)?.empty) onChange.delete(member);
    };
  }

  /** Gives an object a copy of value, whatever it was. */
  put(index: number, value: T): Edit {
    const edit = new Edit(this, EditSort.put, index);
    edit.value = this.shape.encode(value);
    return edit;
  }

  /**
   * Lets f alter an object's value in place, or return the fields to change. It runs inside update, and again if someone else
   * changes the object first, so it should do nothing else, and cannot be async. What it throws ends the commit, which rejects with that.
   */
  change(index: number, f: (value: T) => NoPromise<Partial<T>>): Edit {
    if (typeof f !== "function") throw wrongType(`a change of ${this.name}`, "a function", f);
    const edit = new Edit(this, EditSort.change, index);
    edit.change = (data) => {
      const value = data.length > 0 ? this.shape.decodeWhole(data) : this.zero();
      return this.shape.encode(changed(`a change of ${this.name}`, value as T & object, f));
    };
    return edit;
  }

  /** Makes all the objects zero: the room's, the zone's or this member's, by their reach. */
  clear(): Edit {
    return new Edit(this, EditSort.clear, 0);
  }
}
