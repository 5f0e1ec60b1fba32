import type { Output } from "./bytes.js";
import { Definition } from "./definition.js";
import type { Entity, EntityId } from "./entity.js";
import { whole, wrongType } from "./errors.js";
import type { Fields, Value } from "./fields.js";
import { Handlers, type Remove } from "./handlers.js";
import { GameInput, type InputOptions } from "./input.js";
import type { MemberId } from "./member.js";
import type { NoPromise } from "./returned.js";
import type { Room } from "./room.js";
import type { Step, Stepping } from "./step.js";
import { Shape } from "./values.js";

export interface KindOptions {
  /** Who owns an entity: the member who spawned it (the default), the one whose view is nearest, or the zone's master. */
  control?: "spawner" | "nearest" | "zoneMaster";
  /** Sends motion to the whole zone every tick, whoever is looking. */
  unscoped?: boolean;
  /** Has smooth wait for a sample that is late, rather than carry the motion on. */
  noExtrapolation?: boolean;
  /** Its entities are seen only in or near a member's view, and always by their owner. It needs a position. */
  local?: boolean;
}

/** @internal A kind's entities and handlers in one room. */
export class KindInRoom<T> {
  readonly entities = new Set<Entity<T>>();
  /** A copy of those, until they change. */
  listed: readonly Entity<T>[] | undefined;
  readonly onSpawn = new Handlers<[Entity<T>]>();
  /** It has had a spawn handler. */
  watched = false;
  readonly onOwner = new Handlers<[Entity<T>]>();
  readonly onChange = new Handlers<[Entity<T>, T]>();
  readonly onShow = new Handlers<[Entity<T>, T]>();
  readonly onDespawn = new Handlers<[Entity<T>]>();
}

/** A type of entity, whose values are T. */
export class Kind<T> extends Definition<T> {
  /** @internal */
  stepping: Stepping<T> | undefined;
  /** @internal Reads the value that a set changes. */
  readonly beforeSet = this.shape.reusing();

  #in(room: Room): KindInRoom<T> {
    return room.seat.partOf(this, room.seat.mirror.kinds) as KindInRoom<T>;
  }

  /**
   * Defines the input by which the kind's entities are driven, of at most 128 bytes. A kind has one input or one step.
   *
   * The driver runs step at once, the owner runs it for real, and the driver runs it again whenever the two have come to differ. So it must give
   * the same result for the same arguments. It changes the value in place, or returns the fields to change. Both ends round that after each step.
   * The next step is given the same objects, so copy what is to be kept.
   */
  input<F extends Fields>(name: string, fields: F, step: (value: T, input: Value<F>, step: Step) => NoPromise, options: InputOptions = {}): GameInput<T, Value<F>> {
    this.#mustTakeStep(name, step);
    const shape = new Shape<Value<F>>(name, "input", fields), rate = whole("an input's rate", options.rate ?? 0), rewind = whole("maxRewind", options.maxRewind ?? 0);
    this.game.inputs.push((out) => out.text(name, "a definition's name").text(this.name).int(rate).int(rewind).raw(shape.definition.written()));
    this.stepping = { what: `the step function of ${this.name}`, input: shape, run: (value, input, s) => step(value, input as Value<F>, s) };
    return new GameInput(this, shape);
  }

  /** Defines what moves the entities that spawnIn has made, once for each step of their spawner's. It must be as repeatable as an input's. */
  step(step: (value: T, step: Step) => NoPromise): void {
    this.#mustTakeStep(`${this.name}'s step`, step);
    this.game.stepped.push(this.name);
    this.stepping = { what: `the step function of ${this.name}`, run: (value, _, s) => step(value, s) };
  }

  #mustTakeStep(name: string, step: unknown): void {
    this.game.mustBeOpen(name);
    if (typeof step !== "function") throw wrongType(`the step function of ${this.name}`, "a function", step);
  }

  /** Creates an entity that this member owns, with no round trip. Fields that are left out are zero. */
  spawn(room: Room, value: Partial<T> = {}): Entity<T> {
    return this.#create(room, value, room.seat.request.spawn(this.number));
  }

  /** Is spawn for an entity that is hidden from the start, from all but these members. See Entity.showOnly. */
  spawnFor(room: Room, value: Partial<T>, members: readonly MemberId[]): Entity<T> {
    return this.#create(room, value, room.seat.request.spawnFor(this.number, members));
  }

  /**
   * Is spawn from inside a step. The entity is the step's owner's. The driver has it at once, and it stays
   * the same Entity, with the same ID, when the owner's comes. If the owner has made none, it goes by onDespawn.
   */
  spawnIn(step: Step, value: Partial<T> = {}): void {
    const { seat } = step.room;
    seat.stepper.mustBeIn(step);
    seat.mustShare(this);
    const encoded = this.shape.encodeOver(value), { rehearsal } = seat.stepper;
    if (rehearsal) rehearsal.spawns.push({ kind: this.name, value: this.shape.decodeWhole(encoded.written()) });
    else seat.call(seat.request.spawnIn(this.number).copy(encoded));
  }

  /**
   * Returns the zone's entity at an index from 0 to 99,999. Every member calls it in onEnter with
   * the same value, which is not used if the entity is there. It throws GoneError if that was despawned.
   */
  place(room: Room, index: number, value: Partial<T> = {}): Entity<T> {
    return this.#create(room, value, room.seat.request.place(this.number, whole("a placed entity's index", index)));
  }

  #create(room: Room, value: Partial<T>, out: Output): Entity<T> {
    this.#in(room);
    const { seat } = room, data = this.shape.encodeOver(value).written().slice();
    seat.call(out.bytes(data));
    const entity = seat.mirror.entity(seat.mirror.handle) as Entity<T>;
    if (seat.mirror.given) entity.stored.keep(data, 0, data.length, true);
    return entity;
  }

  /** Returns an entity of this kind in the member's zone. */
  get(room: Room, id: EntityId): Entity<T> | undefined {
    const entity = room.seat.mirror.inSight.get(id) as Entity<T> | undefined;
    return entity && this.#in(room).entities.has(entity) ? entity : undefined;
  }

  /** The kind's entities in the member's zone, oldest first. It is safe to spawn and despawn meanwhile. */
  all(room: Room): Generator<Entity<T>, void> {
    return only(this.#list(room), isThere);
  }

  /** Is all for the entities that this member owns. */
  owned(room: Room): Generator<Entity<T>, void> {
    return only(this.#list(room), isMine);
  }

  #list(room: Room): readonly Entity<T>[] {
    const here = this.#in(room);
    return (here.listed ??= [...here.entities]);
  }

  /**
   * Calls f for each entity that appears, this member's own included. Another member's appears when its spawn is drawn, or sooner if an event or state needs it.
   * Add it before the first update, which announces the entities that are there already.
   */
  onSpawn(room: Room, f: (entity: Entity<T>) => void): Remove {
    const here = this.#in(room), { seat } = room;
    if (!here.watched && this.#list(room).some((entity) => seat.herald.hasAnnounced(entity))) {
      seat.warn(`warren: the first onSpawn handler of ${this.name} will not hear of the entities that have been announced already; add it before the first update`);
    }
    here.watched = true;
    return here.onSpawn.add(f);
  }

  /** Calls f, at most once an update, for each entity whose state has changed. Motion alone is no change. */
  onChange(room: Room, f: (entity: Entity<T>, old: T) => void): Remove {
    return this.#in(room).onChange.add(f);
  }

  /** Is onChange for the state that smooth gives. Start sounds and effects here. For this member's own entities it follows onChange at once. */
  onShow(room: Room, f: (entity: Entity<T>, old: T) => void): Remove {
    return this.#in(room).onShow.add(f);
  }

  /** Calls f when an entity's owner has changed, before the new owner's first command. */
  onOwner(room: Room, f: (entity: Entity<T>) => void): Remove {
    return this.#in(room).onOwner.add(f);
  }

  /** Calls f once for each entity that onSpawn announced: when its last moment has been drawn, or in the update that finds the room over. */
  onDespawn(room: Room, f: (entity: Entity<T>) => void): Remove {
    return this.#in(room).onDespawn.add(f);
  }
}

const isThere = ({ gone }: { gone: boolean }) => !gone, isMine = ({ mine }: { mine: boolean }) => mine;

function* only<T>(items: readonly T[], wanted: (item: T) => boolean): Generator<T, void> {
  for (const item of items) if (wanted(item)) yield item;
}
