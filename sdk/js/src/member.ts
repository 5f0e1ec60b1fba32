import type { EntityId } from "./entity.js";

/** Never 0. */
export type MemberId = number;

/** A game's own zones are below 2^31. */
export type ZoneId = number;

/** For Room.move: a fresh zone that nobody else can enter. */
export const newEncounter: ZoneId = 2 ** 32 - 1;

/** Whether a zone is one that startEncounter or newEncounter made. */
export const isEncounter = (zone: ZoneId): boolean => zone >= 2 ** 31;

/** Someone with a seat in the room. */
export interface Member {
  id: MemberId;
  /** Counts from 0, and is the same while the member stays. */
  seat: number;
  zone: ZoneId;
  /** Out of reach. Its seat and its entities are kept. */
  away: boolean;
  /** Reached without the server. */
  direct: boolean;
  name: string;
  /** That of its JWT, or one made from its guest secret. It is empty except for a trusted master. */
  subject: string;
  /** What it joined with, for unmarshal. */
  token: Uint8Array;
}

/** What has happened to a member. */
export type Presence = "joined" | "away" | "back" | "moved" | "left";

/** It may be kept and answered later. Only the first answer counts. */
export interface Invitation {
  from: MemberId;
  accept(): void;
  decline(): void;
}

/** Someone who asks to join a moderated room. It may be kept and answered later, for a minute. */
export interface Knock {
  name: string;
  token: Uint8Array;
  admit(): void;
  refuse(reason: string): void;
}

/** A rule that a member broke. */
export interface Violation {
  member: MemberId;
  entity: EntityId | undefined;
  reason: string;
}

/** @internal */
export const copyMember = (member: Member): Member => ({ ...member, token: member.token.slice() });
