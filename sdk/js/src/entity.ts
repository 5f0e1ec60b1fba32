import type { Output } from "./bytes.js";
import type { Vec3 } from "./fields.js";
import type { Kind } from "./kind.js";
import type { MemberId } from "./member.js";
import { writeSetItem } from "./protocol.js";
import type { Seat } from "./seat.js";
import { Stored } from "./values.js";

/** The same for every member, and never 0. */
export type EntityId = number;

/** Says that an entity is where another was lag ago, plus an offset. */
export interface Following {
  leader: EntityId;
  /** z is unused in 2D. */
  offset?: Partial<Vec3>;
  /** In milliseconds. 0 rides on the leader; more, up to 30 seconds, walks its trail. */
  lag?: number;
}

/** @internal What the core last said of an entity, apart from its values. */
export interface Standing {
  owner: MemberId;
  driver: MemberId;
  mine: boolean;
  gone: boolean;
  following: Required<Following> | undefined;
}

// A value of up to half the limit on an entity cannot be refused for its size.
const surelySmall = 32 * 1024;

/** One thing in the world, whose owner decides its values. It is the same object while it is in sight, and can still be read once it is gone. */
export class Entity<T> {
  readonly id: EntityId;
  readonly kind: Kind<T>;
  /** @internal */
  readonly handle: number;
  /** @internal */
  standing: Standing;
  /** @internal */
  readonly stored = new Stored();
  /** @internal It is drawn in place of the stored value, unless it is empty. */
  drawnValue?: Stored;
  /** @internal These stand in for its smoothed motion, unless they are empty. */
  readonly newest: number[] = [];
  /** @internal */
  readonly drawn: number[] = [];

  readonly #seat: Seat;
  #setsSeen = 0;
  /** It runs steps, and has been set since it was drawn. */
  #disturbed = false;

  /** @internal */
  constructor(seat: Seat, kind: Kind<T>, handle: number, id: EntityId, standing: Standing) {
    this.#seat = seat;
    this.kind = kind;
    this.handle = handle;
    this.id = id;
    this.standing = standing;
  }

  get owner(): MemberId {
    return this.standing.owner;
  }

  /** Who drives it, or drove the entity whose step spawned it. */
  get driver(): MemberId | undefined {
    return this.standing.driver || undefined;
  }

  /** Whether this member may set it now. */
  get mine(): boolean {
    return this.standing.mine && !this.#seat.left;
  }

  /** Whether it has been despawned, or left behind. */
  get gone(): boolean {
    return this.standing.gone;
  }

  /** What it follows, if anything. */
  get following(): Required<Following> | undefined {
    return structuredClone(this.standing.following);
  }

  /** Returns a copy of the newest known value: use it for the rules. The owner gets it unrounded, and a driver its prediction. Given into, it fills and returns that, as smooth and at do. */
  value(into?: T): T {
    this.#catchUp();
    return this.#seat.read(this.kind.shape, this.stored.open(this.newest), into);
  }

  /** Returns the whole entity as it should be drawn in this frame, state included: as it was at drawnAt. For the owner it is value, and for a driver too, but between its last two steps. */
  smooth(into?: T): T {
    this.#catchUp();
    if (this.#disturbed) this.#seat.refresh(this.handle, 0);
    this.#disturbed = false;
    const stored = this.drawnValue?.empty === false ? this.drawnValue : this.stored;
    return this.#seat.read(this.kind.shape, stored.open(this.drawn.length > 0 ? this.drawn : this.newest), into);
  }

  /** Returns the moment that smooth shows, on the room's clock. Send it with a hit, and the owner can see with at what this member saw. */
  drawnAt(): number {
    const seat = this.#seat, { mirror } = seat;
    mirror.moment = mirror.status.now; // if it is long gone, or the room is over
    seat.attempt(() => { seat.call(seat.request.drawnAt(this.id)); });
    return mirror.moment;
  }

  /** Returns the entity as others drew it at a time on the room's clock, unless it was not there then or that is not within the last second. */
  at(time: number, into?: T): T | undefined {
    const seat = this.#seat;
    if (seat.left) return undefined;
    seat.call(seat.request.at(this.kind.number, this.id, time));
    return seat.mirror.wasThere ? seat.read(this.kind.shape, seat.mirror.past.open(), into) : undefined;
  }

  /** Gives new values to the fields named. Numbers are clamped to their ranges. If it throws, nothing has changed. */
  set(changes: Partial<T>): void {
    this.#set(changes, false);
  }

  /** Is set without smoothing or the speed check: viewers see the entity jump. */
  teleport(changes: Partial<T>): void {
    this.#set(changes, true);
  }

  /**
   * For the owner: lets a member of its zone drive it, or with no argument, nobody. That is a change of state, so onChange runs. The owner may still
   * set it. It goes when its driver leaves the room. Unless it is placed or of spawner control, it also changes zone with its driver.
   */
  setDriver(member: MemberId = 0): void {
    this.#seat.call(this.#seat.request.setDriver(this.handle, member));
  }

  /** @internal */
  give(input: Output): void {
    this.#seat.give(this.#seat.request.give(this.handle).copy(input));
  }

  /** Ends the entity, for everyone. */
  despawn(): void {
    this.#seat.call(this.#seat.request.despawn(this.handle));
  }

  /**
   * Hides this member's entity from all but these members, its owner and its zone's master. For the others it does not
   * exist: it goes by onDespawn with catchingUp true, and nothing more of it is sent. A placed entity cannot be hidden.
   */
  showOnly(members: readonly MemberId[]): void {
    this.#seat.call(this.#seat.request.showOnly(this.handle, members));
  }

  /** Undoes showOnly and spawnFor. The entity comes by onSpawn with catchingUp true, as it is now. */
  showAll(): void {
    this.#seat.call(this.#seat.request.showAll(this.handle));
  }

  /** Makes this member its owner until release. It settles in a later update, and rejects with HeldError if another holds it. */
  hold(): Promise<void> {
    return this.#seat.promise({}, (number) => this.#seat.request.hold(this.handle, number));
  }

  /** Ends this member's hold, if it has one. */
  release(): void {
    if (!this.#seat.left) this.#seat.call(this.#seat.request.release(this.id));
  }

  /** Makes this member's entity follow another, whoever owns that. With no argument it stops where it is. To walk about on the leader, give a new offset every frame. */
  follow({ leader, offset: { x = 0, y = 0, z = 0 } = {}, lag = 0 }: Following = { leader: 0 }): void {
    this.#seat.call(this.#seat.request.follow(this.handle, leader, x, y, z, lag));
    this.#setsSeen = this.#seat.countSet(); // the reply has posed this one, but not what rides on it
  }

  /** Only the core can pose a follower, whose pose changes with a set of its own or of what it rides on. */
  #catchUp(): void {
    const { following, gone, mine } = this.standing;
    if (following && !gone && (mine || following.lag === 0)) this.#setsSeen = this.#seat.refresh(this.handle, this.#setsSeen);
  }

  #set(changes: Partial<T>, teleport: boolean): void {
    this.#catchUp();
    const bytes = this.kind.shape.encodeOver(changes, this.#seat.read(this.kind.beforeSet, this.stored.open(this.newest)));
    if (!this.mine || bytes.doubtful || bytes.length > surelySmall) {
      this.#seat.call(writeSetItem(this.#seat.request.set(), this.handle, teleport).copy(bytes)); // only the core knows whether, and why, it fails
    } else {
      writeSetItem(this.#seat.queueSet(), this.handle, teleport).copy(bytes);
    }
    this.#seat.countSet();
    this.#disturbed = this.kind.stepping !== undefined;
    this.stored.keep(bytes.data, 0, bytes.length, true);
    if (!this.standing.following) this.newest.length = 0;
  }
}
