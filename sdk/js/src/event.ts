import { Definition } from "./definition.js";
import type { EntityId } from "./entity.js";
import { choice } from "./errors.js";
import type { Handlers, Remove } from "./handlers.js";
import type { MemberId } from "./member.js";
import { Audience } from "./protocol.js";
import type { Room } from "./room.js";

export interface EventOptions {
  /** It is sent once and may be lost, and holds at most 1,000 bytes. */
  unreliable?: boolean;
  /** It is accepted only from the master of the sender's zone. Unless the game has trusted masters, this guards against mistakes and not against cheats. */
  masterOnly?: boolean;
  /** It is held until the sender's entities are drawn as they were when it was sent. Events that are not timed may overtake it. */
  timed?: boolean;
}

/**
 * Whom an event is for: an audience, in which all, zone and party include the sender;
 * the members named; or an entity's owner, which makes it a command that follows the entity from owner to owner.
 */
export type Target = "all" | "others" | "zone" | "party" | "master" | readonly MemberId[] | { readonly ownerOf: EntityId };

/** An event that has come. */
export interface Message<T> {
  from: MemberId;
  /** Set for a command. */
  entity: EntityId | undefined;
  value: T;
}

const audiences = ["all", "others", "zone", "party", "master"];

/** @internal Returns a target as the core takes it. */
export function address(what: string, to: Target): [audience: number, entity: EntityId, members: readonly MemberId[]] {
  if (typeof to !== "object") return [Audience.all + choice(what, to, audiences), 0, []];
  return "ownerOf" in to ? [Audience.owner, to.ownerOf, []] : [Audience.named, 0, to];
}

/** A type of message between members, whose values are T. */
export class GameEvent<T> extends Definition<T> {
  #in(room: Room): Handlers<[Message<T>]> {
    return room.seat.partOf(this, room.seat.mirror.events) as Handlers<[Message<T>]>;
  }

  /** Queues an event, which leaves with the next update. If it throws, nobody gets it. */
  send(room: Room, to: Target, value: T): void {
    this.#in(room);
    const { seat } = room, data = this.shape.encode(value);
    seat.call(seat.request.send(this.number, ...address("an event's target", to)).bytes(data));
  }

  /** Calls f for each event of this type that comes. */
  on(room: Room, f: (message: Message<T>) => void): Remove {
    return this.#in(room).add(f);
  }
}
