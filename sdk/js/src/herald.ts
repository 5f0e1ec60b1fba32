// Runs a game's handlers for the core's notices, and answers the core's questions.

import { Input } from "./bytes.js";
import type { Entity } from "./entity.js";
import { errorOf } from "./errors.js";
import { Handlers } from "./handlers.js";
import { copyMember, type Invitation, type Knock, type Member, type MemberId, type Presence, presences, readMember, type Violation, type ZoneId } from "./member.js";
import { known } from "./mirror.js";
import type { Edit } from "./objects.js";
import { Ask, declined, Notice } from "./protocol.js";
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

export class Herald {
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

  announce(tag: number, input: Input): void {
    this.catchingUp = input.bool();
    if (tag <= Notice.knock) this.#ofRoom(tag, input);
    else if (tag === Notice.edited) this.#edited(input);
    else if (tag <= Notice.despawn) this.#ofEntity(tag, input);
    else if (tag === Notice.event) this.#event(input);
    else if (tag === Notice.done) this.#done(input);
    else if (tag === Notice.edit) this.#edit(input);
    else this.#ofMatch(tag, input);
  }

  #ofRoom(tag: number, input: Input): void {
    const seat = this.#seat;
    switch (tag) {
      case Notice.presence: {
        const member = readMember(input), presence = known(presences[input.u32()]);
        this.#tell(this.onMember, () => [copyMember(member), presence]);
        break;
      }
      case Notice.enter:
        this.#tell(this.onEnter, () => [seat.mirror.status.zone]);
        break;
      case Notice.master:
        this.#tell(this.onMaster, () => [seat.mirror.status.master]);
        break;
      case Notice.invite: {
        const from = input.u32();
        this.#tell(this.onInvite, () => [{ from, accept() { seat.ask(Ask.accept, from); }, decline() { seat.ask(Ask.decline, from); } }]);
        break;
      }
      case Notice.violation: {
        const violation = { member: input.u32(), entity: input.int() || undefined, reason: input.text() };
        this.#tell(this.onViolation, () => [{ ...violation }]);
        break;
      }
      case Notice.knock:
        this.#knock(input.big(), input.text(), input.bytes());
        break;
      default:
        this.#tell(tag === Notice.party ? this.onParty : this.onGap, () => []);
    }
  }

  #knock(number: bigint, name: string, token: Uint8Array): void {
    const admit = () => { this.#seat.ask(Ask.admit, 0, number); };
    const refuse = (reason: string) => { this.#seat.ask(Ask.refuse, 0, number, reason); };
    if (this.onKnock.empty) this.#seat.attempt(admit); // if it cannot be sent, the joiner is refused in the end
    this.#tell(this.onKnock, () => [{ name, token: token.slice(), admit, refuse }]);
  }

  #edited(input: Input): void {
    const seat = this.#seat, number = input.u32(), index = input.int(), old = input.bytes(), now = input.bytes();
    const objects = known(seat.game.objectTypes[number]);
    this.#tell(known(seat.mirror.objects[number]).onChange, () => [index, objects.decode(seat, old), objects.decode(seat, now)]);
  }

  #ofEntity(tag: number, input: Input): void {
    const { mirror } = this.#seat, entity = mirror.entity(input.u32()), kind = mirror.kindOf(entity);
    if (tag === Notice.spawn) {
      if (!this.#seat.left) this.#announced.add(entity);
      this.#tell(kind.onSpawn, () => [entity]);
    } else if (tag === Notice.owner) {
      this.#tell(kind.onOwner, () => [entity]);
    } else if (tag === Notice.change) {
      const old = input.bytes();
      this.#tell(kind.onChange, () => [entity, this.#seat.read(entity.kind.shape, new ValueInput(old))]);
    } else if (this.#seat.updating) {
      this.#despawn(entity); // one that leaving brings waits for the game's next update
    }
  }

  #despawn(entity: Entity<unknown>): void {
    if (this.#announced.delete(entity)) this.#seat.mirror.kindOf(entity).onDespawn.run(this.thrown, () => [entity]);
  }

  #event(input: Input): void {
    const seat = this.#seat, number = input.u32(), from = input.u32(), entity = input.int() || undefined, data = input.bytes();
    const { shape } = known(seat.game.events[number]), handlers = known(seat.mirror.events[number]);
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

  #done(input: Input): void {
    const number = input.u32(), code = input.u32(), error = errorOf(code, input.text()), pending = known(this.pending.get(number));
    this.pending.delete(number);
    if (error) pending.reject(code === declined ? pending.thrown : error);
    else pending.resolve();
  }

  #edit(input: Input): void {
    const pending = known(this.pending.get(input.u32())), change = known(pending.edits[input.u32()]?.change), data = input.bytes();
    try {
      this.#answer = change(data);
    } catch (error) {
      pending.thrown = error;
      this.#answer = "a change function threw";
    }
  }

  #ofMatch(tag: number, input: Input): void {
    const match = known(this.#seat.mirror.match);
    if (tag === Notice.turn) {
      const turn = { number: input.int(), joined: input.members(), left: input.members() }, orders = new Input(input.bytes());
      try {
        match.run(turn, orders, this.thrown);
      } catch (error) {
        this.thrown.push(error);
      }
    } else if (tag === Notice.desync) {
      const turn = input.int(), members = input.members(), good = input.bytes(), hasBad = input.bool(), bad = input.bytes();
      this.#tell(match.desyncs, () => [{ turn, members: [...members], good: good.slice(), bad: hasBad ? bad.slice() : undefined }]);
    } else {
      try {
        if (tag === Notice.load) match.load(input.int(), input.bytes());
        else this.#answer = match.save();
      } catch (error) {
        this.#answer = `${tag === Notice.load ? "reading" : "writing"} the simulation at turn ${match.turn}: ${String(error)}`;
      }
    }
  }
}
