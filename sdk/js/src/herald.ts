// Runs a game's handlers for the core's notices, and answers the core's questions.

import { Input } from "./bytes.js";
import type { Entity, EntityId } from "./entity.js";
import { ClosedError, describe, WarrenError } from "./errors.js";
import type { Message } from "./event.js";
import { Handlers, type Watcher } from "./handlers.js";
import { copyMember, type Invitation, type Knock, type Member, type MemberId, type Presence, type Violation, type ZoneId } from "./member.js";
import { known } from "./mirror.js";
import type { Edit } from "./objects.js";
import type * as protocol from "./protocol.js";
import { Code, errorOf, MemberChange } from "./protocol.js";
import { Question } from "./request.js";
import { isPromise } from "./returned.js";
import type { Seat } from "./seat.js";
import { type Correction, correctionOf } from "./step.js";
import { type Shape, ValueInput } from "./values.js";

/** A hold, a commit or an ask that has yet to end. */
export interface Pending {
  edits?: readonly Edit[];
  answer?: Shape<unknown>;
  resolve(answer: unknown): void;
  reject(reason: unknown): void;
  /** What its change functions last threw. */
  thrown?: unknown;
}

/** The bytes that a question asked for, or why there are none. */
export type Answer = Uint8Array | string;

const nothing = new Uint8Array();
const presences = Object.keys(MemberChange) as (keyof typeof MemberChange)[];

export class Herald implements protocol.NoticeHandlers, Watcher {
  readonly onMember = new Handlers<[Member, Presence]>();
  readonly onEnter = new Handlers<[ZoneId]>();
  readonly onMaster = new Handlers<[MemberId]>();
  readonly onParty = new Handlers<[]>();
  readonly onGap = new Handlers<[]>();
  readonly onInvite = new Handlers<[Invitation]>();
  readonly onKnock = new Handlers<[Knock]>();
  readonly onViolation = new Handlers<[Violation]>();
  readonly onCorrection = new Handlers<[Correction]>();

  readonly pending = new Map<number, Pending>();
  /** How many of those have ended. */
  settled = 0;
  /** What handlers have thrown, for update to throw again. */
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

  /** Keeps a failure for update. Once the room is over there may be none, and the SDK's own errors are no news. */
  fail(error: unknown): void {
    if (!this.#seat.left) this.thrown.push(error);
    else if (!(error instanceof WarrenError)) this.#seat.warn(`warren: the game failed as its room ended: ${describe(error)}`);
  }

  /** At a trusted master, a handler's rejection ends that zone. Unhandled, it would end the process and all of its zones. */
  watch(returned: unknown): void {
    if (this.#seat.mirror.joined.serving && isPromise(returned)) returned.then(undefined, (error: unknown) => { this.fail(error); });
  }

  hasAnnounced(entity: Entity<unknown>): boolean {
    return this.#announced.has(entity);
  }

  /** Gives every spawn that was announced its despawn, once the room is over. */
  despawnAll(): void {
    this.catchingUp = true;
    for (const entity of this.#announced) this.#despawn(entity);
  }

  /** A member that has left hears of nothing more, but for despawns. */
  #tell<Args extends unknown[] | []>(handlers: Handlers<Args>, args: () => Args): void {
    if (!this.#seat.left) handlers.run(this, args);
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

  announceEdited({ objects: number, of, index, old, now }: protocol.EditedRecord): void {
    const seat = this.#seat, objects = known(seat.game.objectTypes[number]);
    const handlers = known(seat.mirror.objects[number]).onChange.get(of);
    if (handlers) this.#tell(handlers, () => [index, objects.decode(seat, old), objects.decode(seat, now)]);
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
    if (this.#announced.delete(entity)) this.#seat.mirror.kindOf(entity).onDespawn.run(this, () => [entity]);
  }

  announceCorrection(record: protocol.CorrectionRecord): void {
    this.#tell(this.onCorrection, () => [correctionOf(record)]);
  }

  announceEvent(record: protocol.EventRecord): void {
    const { game, mirror } = this.#seat, handlers = known(mirror.events[record.event]);
    const message = this.#stillMine(record.entity) && !handlers.empty && this.#messages(known(game.events[record.event]).shape, record);
    if (message) this.#tell(handlers, () => [message()]);
  }

  announceQuestion(record: protocol.QuestionRecord): void {
    const { game, mirror } = this.#seat, { shape } = known(game.requests[record.request]), handlers = known(mirror.requests[record.request]);
    const question = new Question(this.#seat, record);
    if (!this.#stillMine(record.entity)) {
      question.refuse("the entity is gone");
    } else if (handlers.empty) {
      question.refuse(`its receiver has no handler for request ${shape.name}`);
    } else {
      const message = this.#messages(shape, record);
      if (message) this.#tell(handlers, () => [message(), question]);
      else question.refuse(`request ${shape.name} has a token that its receiver cannot read`);
    }
  }

  /** A command is dropped if a handler has just despawned its entity. */
  #stillMine(entity: EntityId): boolean {
    if (entity === 0 || this.#seat.mirror.inSight.get(entity)?.mine) return true;
    this.#seat.drop("gone");
    return false;
  }

  /** Returns what makes each handler a message of its own, unless that has a token that cannot be read. */
  #messages(shape: Shape<unknown>, { from, entity, value: data }: protocol.EventRecord | protocol.QuestionRecord): (() => Message<unknown>) | undefined {
    let first = this.#seat.readMessage(shape, data);
    if (first === undefined) return undefined;
    return () => {
      const value = first ?? shape.decodeWhole(data);
      first = undefined;
      return { from, entity: entity || undefined, value };
    };
  }

  #settle(promise: number): Pending {
    const pending = known(this.pending.get(promise));
    this.pending.delete(promise);
    this.settled++;
    return pending;
  }

  announceAnswered({ promise, outcome, value }: protocol.AnsweredRecord): void {
    const error = errorOf(outcome), pending = this.#settle(promise), shape = known(pending.answer);
    const answer = error ? undefined : this.#seat.readMessage(shape, value);
    if (answer === undefined) pending.reject(error ?? new ClosedError(`warren: ${shape.name} has a token that cannot be read`));
    else pending.resolve(answer);
  }

  announceDone({ promise, outcome }: protocol.DoneRecord): void {
    const error = errorOf(outcome), pending = this.#settle(promise);
    if (error) pending.reject(outcome.code === Code.declined ? pending.thrown : error);
    else pending.resolve(undefined);
  }

  announceEdit({ promise, place, value }: protocol.EditRecord): void {
    const pending = known(this.pending.get(promise)), change = known(pending.edits?.[place]?.change);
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
