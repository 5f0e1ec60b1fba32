// What a game can see of its room, kept up to date by the core's records of state. Reading it costs no crossing.

import type { Input } from "./bytes.js";
import { Entity, type EntityId, type Standing } from "./entity.js";
import { errorOf, WarrenError } from "./errors.js";
import type { Message } from "./event.js";
import type { Game } from "./game.js";
import { Handlers } from "./handlers.js";
import { KindInRoom } from "./kind.js";
import type { Match } from "./match.js";
import { type Member, type MemberId, readMember } from "./member.js";
import { ObjectsInRoom } from "./objects.js";
import { State } from "./protocol.js";
import type { Seat } from "./seat.js";
import { readStats, type Stats } from "./stats.js";

/** Returns what the core has referred to. */
export function known<T>(item: T | undefined): T {
  if (item === undefined) throw new WarrenError("warren: the core has sent what the SDK does not know; warren.wasm may be of another version");
  return item;
}

export class Mirror {
  joined = { name: "", me: 0, ticket: "" };
  status = { now: 0, online: false, zone: 0, master: 0, moderator: 0, party: [] as MemberId[] };
  /** In order of joining. */
  members = new Map<MemberId, Member>();
  readonly inSight = new Map<EntityId, Entity<unknown>>();
  readonly kinds: KindInRoom<unknown>[];
  readonly events: Handlers<[Message<unknown>]>[];
  readonly objects: ObjectsInRoom<unknown>[];
  match?: Match;

  // The results of the last calls that had them.
  handle = 0;
  given = false;
  unit = 0n;
  stats?: Stats;

  readonly #seat: Seat;
  readonly #game: Game;
  readonly #byHandle = new Map<number, Entity<unknown>>();

  constructor(seat: Seat, game: Game) {
    this.#seat = seat;
    this.#game = game;
    this.kinds = game.kinds.map(() => new KindInRoom());
    this.events = game.events.map(() => new Handlers());
    this.objects = game.objectTypes.map(() => new ObjectsInRoom());
  }

  entity(handle: number): Entity<unknown> {
    return known(this.#byHandle.get(handle));
  }

  kindOf(entity: Entity<unknown>): KindInRoom<unknown> {
    return known(this.kinds[entity.kind.number]);
  }

  apply(tag: number, input: Input): void {
    switch (tag) {
      case State.drawn:
        readPose(this.entity(input.u32()).drawn, input);
        break;
      case State.newest:
        readPose(this.entity(input.u32()).newest, input);
        break;
      case State.value: {
        const entity = this.entity(input.u32()), length = input.u32();
        entity.store(input.data, input.skip(length), length, false);
        break;
      }
      case State.entity:
        this.#applyStanding(input);
        break;
      case State.forget:
        this.#byHandle.delete(input.u32());
        break;
      case State.status:
        this.status = { now: input.f64(), online: input.bool(), zone: input.u32(), master: input.u32(), moderator: input.u32(), party: input.members() };
        break;
      case State.member: {
        const member = readMember(input);
        this.members.set(member.id, member);
        break;
      }
      case State.roster:
        this.members = new Map(input.members().map((id) => [id, known(this.members.get(id))]));
        break;
      case State.object: {
        const { values } = known(this.objects[input.u32()]), index = input.int(), data = input.bytes();
        if (data.length > 0) values.set(index, data.slice());
        else values.delete(index);
        break;
      }
      case State.cleared:
        known(this.objects[input.u32()]).values.clear();
        break;
      case State.match:
        known(this.match).status = { turn: input.int(), fraction: input.f64(), paused: input.bool(), error: errorOf(input.u32(), input.text()) };
        break;
      default:
        this.#applyResult(tag, input);
    }
  }

  #applyResult(tag: number, input: Input): void {
    if (tag === State.handle) this.handle = input.u32();
    else if (tag === State.given) this.given = input.bool();
    else if (tag === State.unit) this.unit = input.big();
    else if (tag === State.stats) this.stats = readStats(input);
    else if (tag === State.joined) this.joined = { name: input.text(), me: input.u32(), ticket: input.text() };
    else if (tag === State.warning) this.#seat.warn(input.text());
    else known(undefined);
  }

  #applyStanding(input: Input): void {
    const handle = input.u32(), kind = known(this.#game.kinds[input.u32()]), id = input.int();
    const standing: Standing = { owner: input.u32(), mine: input.bool(), gone: input.bool(), following: undefined };
    const following = { leader: input.int(), offset: { x: input.f64(), y: input.f64(), z: input.f64() }, lag: input.f64() };
    if (following.leader !== 0) standing.following = following;

    const entity = this.#byHandle.get(handle) ?? new Entity(this.#seat, kind, handle, id, standing);
    this.#byHandle.set(handle, entity);
    entity.standing = standing;
    if (standing.gone) {
      this.kindOf(entity).entities.delete(entity);
      if (this.inSight.get(id) === entity) this.inSight.delete(id);
    } else {
      this.kindOf(entity).entities.add(entity);
      this.inSight.set(id, entity);
    }
  }
}

function readPose(pose: number[], input: Input): void {
  const length = input.u32() / 8;
  for (let i = 0; i < length; i++) pose[i] = input.f64();
  if (pose.length > length) pose.length = length;
}
