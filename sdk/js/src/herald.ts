// Runs a game's handlers for the core's notices, and answers the core's questions.

import { Input } from "./bytes.js";
import type { Entity } from "./entity.js";
import { otherVersion } from "./errors.js";
import { Handlers } from "./handlers.js";
import { copyMember, type Invitation, type Knock, type Member, type MemberId, type Presence, type Violation, type ZoneId } from "./member.js";
import { known } from "./mirror.js";
import type { Edit } from "./objects.js";
import type * as protocol from "./protocol.js";
import { Code, errorOf, MemberChange } from "./protocol.js";
import type { Seat } from "./seat.js";
import { ValueInput } from "./values.js";

/** A hold or a commit that has yet to end. */
export interface Pending {
  edits: readonly Edit[];
  resolve(): void;
  reject(reason: unknown): void;
  /** What its change functions last threw. */
  thrown?: unknown;
}

/** The bytes that a question asked for, or why there are none. */
export type Answer = Uint8Array | string;

const nothing = new Uint8Array();
const presences = Object.keys(MemberChange) as (keyof typeof MemberChange)[];

export class Herald implements protocol.NoticeHandlers {
  readonly onMember = new Handlers<[Member, Presence]>();
  readonly onEnter = new Handlers<[ZoneId]>();
  readonly onMaster = new Handlers<[MemberId]>();
  readonly onParty = new Handlers<[]>();
  readonly onGap = new Handlers<[]>();
  readonly onInvite = new Handlers<[Invitation]>();
  readonly onKnock = new Handlers<[Knock]>();
  readonly onViolation = new Handlers<[Violation]>();

  readonly pending = new Map<number, Pending>();
  /** What handlers have thrown in this update. */
  readonly thrown: unknown[] = [];
  catchingUp = false;

  readonly #seat: Seat;
  readonly #announced = new Set<Entity<unknown>>();
  #answer: Answer = nothing;

  constructor(seat: Seat) {
    this.#seat = seat;
  }

  takeAnswer(): Answer {
    const answer = this.#answer;
    this.#answer = nothing;
    return answer;
  }

  /** Gives every spawn that was announced its despawn, once the room is over. */
  despawnAll(): void {
    this.catchingUp = true;
    for (const entity of this.#announced) this.#despawn(entity);
  }

  /** A member that has left hears of nothing more, but for despawns. */
  #tell<Args extends unknown[] | []>(handlers: Handlers<Args>, args: () => Args): void {
    if (!this.#seat.left) handlers.run(this.thrown, args);
  }

  announcePresence({ member, change }: protocol.PresenceRecord): void {
    this.#tell(this.onMember, () => [copyMember(member), known(presences[change])]);
  }

  announceEnter(): void {
    this.#tell(this.onEnter, () => [this.#seat.mirror.status.zone]);
  }

  announceMaster(): void {
    this.#tell(this.onMaster, () => [this.#seat.mirror.status.master]);
  }

  announceParty(): void {
    this.#tell(this.onParty, () => []);
  }

  announceGap(): void {
    this.#tell(this.onGap, () => []);
  }

  announceInvite({ from }: protocol.InviteRecord): void {
    const seat = this.#seat;
    this.#tell(this.onInvite, () => [{ from, accept() { seat.call(seat.request.accept(from)); }, decline() { seat.call(seat.request.decline(from)); } }]);
  }

  announceViolation({ member, entity, reason }: protocol.ViolationRecord): void {
    this.#tell(this.onViolation, () => [{ member, entity: entity || undefined, reason }]);
  }

  announceKnock({ number, name, token }: protocol.KnockRecord): void {
    const seat = this.#seat;
    const admit = () => { seat.call(seat.request.admit(number)); };
    const refuse = (reason: string) => { seat.call(seat.request.refuse(number, reason)); };
    if (this.onKnock.empty) seat.attempt(admit); // if it cannot be sent, the joiner is refused in the end
    this.#tell(this.onKnock, () => [{ name, token: token.slice(), admit, refuse }]);
  }

  announceEdited({ objects: number, index, old, now }: protocol.EditedRecord): void {
    const seat = this.#seat, objects = known(seat.game.objectTypes[number]);
    this.#tell(known(seat.mirror.objects[number]).onChange, () => [index, objects.decode(seat, old), objects.decode(seat, now)]);
  }

  announceSpawn(record: protocol.SpawnRecord): void {
    const { mirror } = this.#seat, entity = mirror.entity(record.entity);
    if (!this.#seat.left) this.#announced.add(entity);
    this.#tell(mirror.kindOf(entity).onSpawn, () => [entity]);
  }

  announceOwner(record: protocol.OwnerRecord): void {
    const { mirror } = this.#seat, entity = mirror.entity(record.entity);
    this.#tell(mirror.kindOf(entity).onOwner, () => [entity]);
  }

  announceChange(record: protocol.ChangeRecord): void {
    this.#tellOfState("onChange", record);
  }

  announceShow(record: protocol.ShowRecord): void {
    this.#tellOfState("onShow", record);
  }

  #tellOfState(handlers: "onChange" | "onShow", record: protocol.ChangeRecord): void {
    const { mirror } = this.#seat, entity = mirror.entity(record.entity);
    this.#tell(mirror.kindOf(entity)[handlers], () => [entity, this.#seat.read(entity.kind.shape, new ValueInput(record.old))]);
  }

  /** One that leaving brings waits for the game's next update. */
  announceDespawn({ entity }: protocol.DespawnRecord): void {
    if (this.#seat.updating) this.#despawn(this.#seat.mirror.entity(entity));
  }

  #despawn(entity: Entity<unknown>): void {
    if (this.#announced.delete(entity)) this.#seat.mirror.kindOf(entity).onDespawn.run(this.thrown, () => [entity]);
  }

  announceEvent({ event, from, entity: id, value: data }: protocol.EventRecord): void {
    const seat = this.#seat, entity = id || undefined;
    const { shape } = known(seat.game.events[event]), handlers = known(seat.mirror.events[event]);
    if (entity !== undefined && !seat.mirror.inSight.get(entity)?.mine) {
      seat.drop("gone"); // a handler has just despawned it
      return;
    }
    let first = handlers.empty ? undefined : seat.readMessage(shape, data);
    if (first === undefined) return;
    this.#tell(handlers, () => {
      const value = first ?? shape.decodeWhole(data);
      first = undefined;
      return [{ from, entity, value }];
    });
  }

  announceQuestion(): void {
    throw otherVersion();
  }

  announceAnswered(): void {
    throw otherVersion();
  }

  announceDone({ promise, outcome }: protocol.DoneRecord): void {
    const error = errorOf(outcome), pending = known(this.pending.get(promise));
    this.pending.delete(promise);
    if (error) pending.reject(outcome.code === Code.declined ? pending.thrown : error);
    else pending.resolve();
  }

  announceEdit({ promise, place, value }: protocol.EditRecord): void {
    const pending = known(this.pending.get(promise)), change = known(pending.edits[place]?.change);
    try {
      this.#answer = change(value);
    } catch (error) {
      pending.thrown = error;
      this.#answer = "a change function threw";
    }
  }

  announceTurn({ number, joined, left, orders }: protocol.TurnRecord): void {
    const match = known(this.#seat.mirror.match);
    try {
      match.run({ number, joined, left }, new Input(orders), this.thrown);
    } catch (error) {
      this.thrown.push(error);
    }
  }

  announceDesync({ turn, members, good, hasBad, bad }: protocol.DesyncRecord): void {
    const { desyncs } = known(this.#seat.mirror.match);
    this.#tell(desyncs, () => [{ turn, members: [...members], good: good.slice(), bad: hasBad ? bad.slice() : undefined }]);
  }

  announceLoad({ turn, snapshot }: protocol.LoadRecord): void {
    const match = known(this.#seat.mirror.match);
    try {
      match.load(turn, snapshot);
    } catch (error) {
      this.#answer = `reading the simulation at turn ${match.turn}: ${String(error)}`;
    }
  }

  announceSave(): void {
    const match = known(this.#seat.mirror.match);
    try {
      this.#answer = match.save();
    } catch (error) {
      this.#answer = `writing the simulation at turn ${match.turn}: ${String(error)}`;
    }
  }
}
