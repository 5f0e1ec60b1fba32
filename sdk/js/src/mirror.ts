// What a game can see of its room, kept up to date by the core's records of state. Reading it costs no crossing.

import type { Input } from "./bytes.js";
import { Entity, type EntityId } from "./entity.js";
import { otherVersion } from "./errors.js";
import type { Message } from "./event.js";
import type { Game } from "./game.js";
import { Handlers } from "./handlers.js";
import { KindInRoom } from "./kind.js";
import type { Match } from "./match.js";
import { copyMember, type Member, type MemberId } from "./member.js";
import { ObjectsInRoom } from "./objects.js";
import type * as protocol from "./protocol.js";
import { errorOf } from "./protocol.js";
import type { Question } from "./request.js";
import type { Seat } from "./seat.js";
import { type Stats, statsOf } from "./stats.js";
import { Stored } from "./values.js";

/** Returns what the core has referred to. */
export function known<T>(item: T | undefined): T {
  if (item === undefined) throw otherVersion();
  return item;
}

export class Mirror implements protocol.StateHandlers {
  joined: protocol.JoinedRecord = { name: "", me: 0, ticket: "", trusted: false, serving: false };
  status: protocol.StatusRecord = { now: 0, online: false, zone: 0, master: 0, moderator: 0, party: [] };
  /** In order of joining. */
  members = new Map<MemberId, Member>();
  readonly inSight = new Map<EntityId, Entity<unknown>>();
  readonly kinds: KindInRoom<unknown>[];
  readonly events: Handlers<[Message<unknown>]>[];
  readonly requests: Handlers<[Message<unknown>, Question]>[];
  readonly objects: ObjectsInRoom<unknown>[];
  match?: Match;

  // The results of the last calls that had them.
  handle = 0;
  given = false;
  unit = 0n;
  stats?: Stats;
  partyOf: MemberId[] = [];
  moment = 0;
  frame: protocol.FrameRecord = { next: 0, stop: false };
  wasThere = false;
  readonly past = new Stored();

  readonly #seat: Seat;
  readonly #game: Game;
  readonly #byHandle = new Map<number, Entity<unknown>>();

  constructor(seat: Seat, game: Game) {
    this.#seat = seat;
    this.#game = game;
    this.kinds = game.kinds.map(() => new KindInRoom());
    this.events = game.events.map(() => new Handlers());
    this.requests = game.requests.map(() => new Handlers());
    this.objects = game.objectTypes.map(() => new ObjectsInRoom());
  }

  entity(handle: number): Entity<unknown> {
    return known(this.#byHandle.get(handle));
  }

  kindOf(entity: Entity<unknown>): KindInRoom<unknown> {
    return known(this.kinds[entity.kind.number]);
  }

  applyHandle({ handle }: protocol.HandleRecord): void {
    this.handle = handle;
  }

  applyGiven({ given }: protocol.GivenRecord): void {
    this.given = given;
  }

  applyUnit({ id }: protocol.UnitRecord): void {
    this.unit = id;
  }

  applyStats(record: protocol.StatsRecord): void {
    this.stats = statsOf(record);
  }

  applyPartyOf({ members }: protocol.PartyOfRecord): void {
    this.partyOf = members;
  }

  applyMoment({ at }: protocol.MomentRecord): void {
    this.moment = at;
  }

  applyPast(there: boolean, value: Input): void {
    this.wasThere = there;
    this.past.take(value);
  }

  applyFrame(record: protocol.FrameRecord): void {
    this.frame = record;
  }

  applyWarning({ text }: protocol.WarningRecord): void {
    this.#seat.warn(text);
  }

  applyJoined(record: protocol.JoinedRecord): void {
    this.joined = record;
  }

  applyStatus(record: protocol.StatusRecord): void {
    this.status = record;
  }

  applyMember({ member }: protocol.MemberRecord): void {
    this.members.set(member.id, copyMember(member));
  }

  applyRoster({ members }: protocol.RosterRecord): void {
    this.members = new Map(members.map((id) => [id, known(this.members.get(id))]));
  }

  applyObject({ objects, of, index, value }: protocol.ObjectRecord): void {
    const { values } = known(this.objects[objects]);
    if (value.length > 0) values.set(of, (values.get(of) ?? new Map<number, Uint8Array>()).set(index, value.slice()));
    else values.get(of)?.delete(index);
  }

  applyCleared({ objects, of }: protocol.ClearedRecord): void {
    known(this.objects[objects]).values.delete(of);
  }

  applyMatch({ turn, fraction, paused, outcome }: protocol.MatchRecord): void {
    known(this.match).status = { turn, fraction, paused, error: errorOf(outcome) };
  }

  applyValue(entity: number, value: Input): void {
    this.entity(entity).stored.take(value);
  }

  applyDrawnValue(entity: number, value: Input): void {
    (this.entity(entity).drawnValue ??= new Stored()).take(value);
  }

  applyNewest(entity: number, pose: Input): void {
    readPose(this.entity(entity).newest, pose);
  }

  applyDrawn(entity: number, pose: Input): void {
    readPose(this.entity(entity).drawn, pose);
  }

  applyStep(kind: number, entity: EntityId, driver: MemberId, number: number, dt: number, seenAt: number, final: boolean, replay: boolean, value: Input, given: Input): void {
    const step = this.#seat.stepper.prepare(known(this.#game.kinds[kind]), value, given);
    step.entity = entity;
    step.driver = driver;
    step.number = number;
    step.dt = dt;
    step.seenAt = seenAt;
    step.final = final;
    step.replay = replay;
  }

  applyForget({ entity }: protocol.ForgetRecord): void {
    this.#byHandle.delete(entity);
  }

  applyEntity({ entity: handle, kind, id, owner, driver, mine, gone, following: { leader, x, y, z, lag } }: protocol.EntityRecord): void {
    const standing = { owner, driver, mine, gone, following: leader === 0 ? undefined : { leader, offset: { x, y, z }, lag } };
    const entity = this.#byHandle.get(handle) ?? new Entity(this.#seat, known(this.#game.kinds[kind]), handle, id, standing);
    this.#byHandle.set(handle, entity);
    entity.standing = standing;
    this.kindOf(entity).listed = undefined;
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
