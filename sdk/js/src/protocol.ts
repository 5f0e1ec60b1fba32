// Code generated from internal/client/bind/table by go generate. DO NOT EDIT.

import { type Input, type Outcome, Output } from "./bytes.js";
import {
  KickedError,
  NoRoomError,
  RoomFullError,
  RefusedError,
  SchemaError,
  NotOwnerError,
  HeldError,
  GoneError,
  OutOfRangeError,
  TooLargeError,
  BacklogError,
  ClosedError,
  id32, otherVersion, WarrenError, whole,
} from "./errors.js";

export const Tag = {
  handle: 0,
  joined: 1,
  status: 2,
  member: 3,
  roster: 4,
  entity: 5,
  value: 6,
  newest: 7,
  drawn: 8,
  drawnValue: 9,
  forget: 10,
  object: 11,
  cleared: 12,
  match: 13,
  stats: 14,
  unit: 15,
  given: 16,
  partyOf: 17,
  moment: 18,
  past: 19,
  step: 20,
  frame: 21,
  warning: 22,
  presence: 23,
  enter: 24,
  master: 25,
  party: 26,
  gap: 27,
  invite: 28,
  violation: 29,
  knock: 30,
  edited: 31,
  spawn: 32,
  owner: 33,
  change: 34,
  show: 35,
  despawn: 36,
  correction: 37,
  event: 38,
  question: 39,
  answered: 40,
  done: 41,
  turn: 42,
  desync: 43,
  edit: 44,
  load: 45,
  save: 46,
  paused: 47,
  working: 48,
  definitions: 49,
  listings: 50,
} as const;

export const firstNotice = Tag.presence, firstEnding = Tag.paused;

export const Code = {
  ok: 0,
  failed: 1,
  misuse: 2,
  declined: 3,
  kicked: 4,
  noRoom: 5,
  roomFull: 6,
  refused: 7,
  schema: 8,
  notOwner: 9,
  held: 10,
  gone: 11,
  range: 12,
  tooLarge: 13,
  backlog: 14,
  closed: 15,
  short: 16,
  handle: 17,
  null: 18,
  pending: 19,
} as const;

export const Audience = { named: 0, all: 1, others: 2, zone: 3, party: 4, master: 5, owner: 6 } as const;

export const EditSort = { put: 0, change: 1, clear: 2 } as const;

export const MemberChange = { joined: 0, away: 1, back: 2, moved: 3, left: 4 } as const;

export const FieldSort = { flag: 0, integer: 1, unsigned: 2, real: 3, rotation: 4, bytes: 5 } as const;

export function errorOf({ code, message }: Outcome): WarrenError | undefined {
  switch (code) {
    case Code.ok: return undefined;
    case Code.kicked: return new KickedError(message);
    case Code.noRoom: return new NoRoomError(message);
    case Code.roomFull: return new RoomFullError(message);
    case Code.refused: return new RefusedError(message);
    case Code.schema: return new SchemaError(message);
    case Code.notOwner: return new NotOwnerError(message);
    case Code.held: return new HeldError(message);
    case Code.gone: return new GoneError(message);
    case Code.range: return new OutOfRangeError(message);
    case Code.tooLarge: return new TooLargeError(message);
    case Code.backlog: return new BacklogError(message);
    case Code.closed: return new ClosedError(message);
    default: return new WarrenError(message);
  }
}

interface JoinOptions {
  room: string | undefined;
  existing: boolean | undefined;
  group: string | undefined;
  groupSize: number;
  zone: number;
  name: string | undefined;
  ticket: string | undefined;
  passphrase: string | undefined;
  auth: string | undefined;
  guest: string | undefined;
  token: Uint8Array;
  relayOnly: boolean | undefined;
  direct: boolean | undefined;
  lag: number;
  jitter: number;
  loss: number;
  hub: boolean | undefined;
  moderated: boolean | undefined;
  seats: number;
  rate: number;
  farEvery: number;
  labels: Readonly<Record<string, string>> | undefined;
  keep: number;
}

function writeJoinOptions(out: Output, v: JoinOptions): void {
  out.text(v.room, "a room's name");
  out.bool(v.existing);
  out.text(v.group, "a group");
  out.int(whole("groupSize", v.groupSize));
  out.u32(id32("a zone", v.zone));
  out.text(v.name, "a member's name");
  out.text(v.ticket, "a ticket");
  out.text(v.passphrase, "a passphrase");
  out.text(v.auth, "auth");
  out.text(v.guest, "guest");
  out.bytes(v.token);
  out.bool(v.relayOnly);
  out.bool(v.direct);
  out.f64(v.lag);
  out.f64(v.jitter);
  out.f64(v.loss);
  out.bool(v.hub);
  out.bool(v.moderated);
  out.int(whole("seats", v.seats));
  out.int(whole("rate", v.rate));
  out.int(whole("farEvery", v.farEvery));
  out.labels(v.labels);
  out.f64(v.keep);
}

interface ListOptions {
  auth: string | undefined;
  labels: Readonly<Record<string, string>> | undefined;
}

function writeListOptions(out: Output, v: ListOptions): void {
  out.text(v.auth, "auth");
  out.labels(v.labels);
}

/** Writes requests about one handle. */
export class Requests {
  readonly handle: number;
  /** One that has been sent, in which to write the next. */
  spare: Output | undefined;

  constructor(handle: number) {
    this.handle = handle;
  }

  #begin(op: number): Output {
    const out = this.spare ?? new Output();
    this.spare = undefined;
    return out.reset().u32(op).u32(this.handle);
  }

  /** Compiles a game, laid out as bind's readGame says. The reply has its handle. */
  define(): Output {
    return this.#begin(0);
  }

  /** The reply has definitions. */
  describe(): Output {
    return this.#begin(1);
  }

  /** The reply has a room's handle, to poll. The process is 0, or an offline one whose server is to be joined. */
  join(url: string | undefined, process: number, options: JoinOptions): Output {
    return this.#begin(2).text(url, "url").u32(process).part(writeJoinOptions, options);
  }

  /** The reply has a handle, to poll for listings and then close. */
  list(url: string | undefined, after: string | undefined, limit: number, options: ListOptions): Output {
    return this.#begin(3).text(url, "url").text(after, "after").int(whole("limit", limit)).part(writeListOptions, options);
  }

  /** Frees any handle. A room stops without a word to the others. */
  close(): Output {
    return this.#begin(4);
  }

  /** The reply's handle is the number of a serving process, which any session may use. */
  serve(url: string | undefined, key: string | undefined, maxZones: number, moderated: boolean | undefined, seats: number, rate: number, farEvery: number, keep: number): Output {
    return this.#begin(5).text(url, "url").text(key, "a key").int(whole("maxZones", maxZones)).bool(moderated).int(whole("seats", seats)).int(whole("rate", rate)).int(whole("farEvery", farEvery)).f64(keep);
  }

  /** The reply has warnings, and then a master's room's handle, to poll as a join's; or working; or neither, once the process has ended. */
  nextZone(process: number): Output {
    return this.#begin(6).u32(process);
  }

  /** The masters are told to stop by frame, and the process ends when they have. */
  stopServing(process: number): Output {
    return this.#begin(7).u32(process);
  }

  /** The reply has what has changed and happened. */
  update(): Output {
    return this.#begin(8);
  }

  leave(): Output {
    return this.#begin(9);
  }

  /** Is leave for a trusted master. A failure, unless it is empty, is logged, and the next master starts after a back-off. */
  endZone(failure: string | undefined): Output {
    return this.#begin(10).text(failure, "failure");
  }

  /** Asks how a join, a leave or a list has ended. */
  poll(): Output {
    return this.#begin(11);
  }

  /** Follows paused, with the answer if the last notice asked for one. The caller appends value. */
  resume(): Output {
    return this.#begin(12);
  }

  /** Follows paused if the game could not answer. */
  resumeFailed(message: string | undefined): Output {
    return this.#begin(13).text(message, "message");
  }

  /** The reply has all that has changed, such as followers' poses after a set. */
  refresh(): Output {
    return this.#begin(14);
  }

  /** The reply has its poses. */
  refreshEntity(entity: number): Output {
    return this.#begin(15).u32(entity);
  }

  stats(): Output {
    return this.#begin(16);
  }

  view(x1: number, y1: number, x2: number, y2: number): Output {
    return this.#begin(17).f64(x1).f64(y1).f64(x2).f64(y2);
  }

  viewOf(member: number, x1: number, y1: number, x2: number, y2: number): Output {
    return this.#begin(18).member(member).f64(x1).f64(y1).f64(x2).f64(y2);
  }

  fixedStep(dt: number): Output {
    return this.#begin(19).f64(dt);
  }

  /** Follows each of a trusted master's frames, with how long that and its update took. The reply has frame. */
  worked(took: number): Output {
    return this.#begin(20).f64(took);
  }

  /** The reply has entity, handle and given. The caller appends value. */
  spawn(kind: number): Output {
    return this.#begin(21).u32(kind);
  }

  /** The reply is as for spawn. The caller appends value. */
  spawnFor(kind: number, members: readonly number[]): Output {
    return this.#begin(22).u32(kind).members(members);
  }

  /** The reply is as for spawn. The caller appends value. */
  place(kind: number, index: number): Output {
    return this.#begin(23).u32(kind).int(whole("index", index));
  }

  /** An item that fails does not stop the rest. One that succeeds ends a newest pose, unless the entity follows. */
  set(): Output {
    return this.#begin(24);
  }

  despawn(entity: number): Output {
    return this.#begin(25).u32(entity);
  }

  showOnly(entity: number, members: readonly number[]): Output {
    return this.#begin(26).u32(entity).members(members);
  }

  showAll(entity: number): Output {
    return this.#begin(27).u32(entity);
  }

  hold(entity: number, promise: number): Output {
    return this.#begin(28).u32(entity).u32(promise);
  }

  /** Takes an ID, since even an entity that is gone may be held. */
  release(id: number): Output {
    return this.#begin(29).int(whole("id", id, 0));
  }

  /** A leader of 0 stops it. */
  follow(entity: number, leader: number, x: number, y: number, z: number, lag: number): Output {
    return this.#begin(30).u32(entity).int(whole("a leader's ID", leader, 0)).f64(x).f64(y).f64(z).f64(lag);
  }

  /** The reply has moment. It takes an ID, since an entity is remembered for longer than its handle. */
  drawnAt(id: number): Output {
    return this.#begin(31).int(whole("id", id, 0));
  }

  /** The reply has past. It takes an ID likewise. */
  at(kind: number, id: number, at: number): Output {
    return this.#begin(32).u32(kind).int(whole("id", id, 0)).f64(at);
  }

  setDriver(entity: number, driver: number): Output {
    return this.#begin(33).u32(entity).member(driver);
  }

  /** The value is of the input of the entity's kind. The reply has step, if one is due. The caller appends value. */
  give(entity: number): Output {
    return this.#begin(34).u32(entity);
  }

  /** The value is what the step has made of its entity, unless it failed. The reply has the next step, if one is due. The caller appends value. */
  endStep(despawn: boolean | undefined, failed: boolean | undefined): Output {
    return this.#begin(35).bool(despawn).bool(failed);
  }

  /** Is spawn for the step that is under way. The caller appends value. */
  spawnIn(kind: number): Output {
    return this.#begin(36).u32(kind);
  }

  /** The caller appends value. */
  send(event: number, audience: number, entity: number, members: readonly number[]): Output {
    return this.#begin(37).u32(event).u32(audience).int(whole("an entity's ID", entity, 0)).members(members);
  }

  /** Unless it fails, answered follows once. The caller appends value. */
  ask(promise: number, request: number, audience: number, entity: number, members: readonly number[]): Output {
    return this.#begin(38).u32(promise).u32(request).u32(audience).int(whole("an entity's ID", entity, 0)).members(members);
  }

  /** One that cannot be sent is logged, and its asker gets an error. The caller appends value. */
  answer(request: number, asker: number, asked: bigint): Output {
    return this.#begin(39).u32(request).member(asker).big(asked);
  }

  answerFailed(request: number, asker: number, asked: bigint, reason: string | undefined): Output {
    return this.#begin(40).u32(request).member(asker).big(asked).text(reason, "reason");
  }

  /** An item is of 0 unless it is for another member's objects. */
  commit(promise: number): Output {
    return this.#begin(41).u32(promise);
  }

  enter(zone: number): Output {
    return this.#begin(42).u32(id32("a zone", zone));
  }

  move(zone: number, members: readonly number[]): Output {
    return this.#begin(43).u32(id32("a zone", zone)).members(members);
  }

  startEncounter(): Output {
    return this.#begin(44);
  }

  endEncounter(): Output {
    return this.#begin(45);
  }

  invite(member: number): Output {
    return this.#begin(46).member(member);
  }

  accept(inviter: number): Output {
    return this.#begin(47).member(inviter);
  }

  decline(inviter: number): Output {
    return this.#begin(48).member(inviter);
  }

  /** The reply has partyOf. */
  partyOf(member: number): Output {
    return this.#begin(49).member(member);
  }

  leaveParty(): Output {
    return this.#begin(50);
  }

  kick(member: number, reason: string | undefined): Output {
    return this.#begin(51).member(member).text(reason, "a reason");
  }

  ban(member: number, length: number, reason: string | undefined): Output {
    return this.#begin(52).member(member).f64(length).text(reason, "a reason");
  }

  admit(knock: bigint): Output {
    return this.#begin(53).big(knock);
  }

  refuse(knock: bigint, reason: string | undefined): Output {
    return this.#begin(54).big(knock).text(reason, "a reason");
  }

  setOpen(open: boolean | undefined): Output {
    return this.#begin(55).bool(open);
  }

  startMatch(rules: number, snapshot: Uint8Array): Output {
    return this.#begin(56).u32(rules).bytes(snapshot);
  }

  /** The caller appends value. */
  issue(order: number): Output {
    return this.#begin(57).u32(order);
  }

  setPaused(paused: boolean | undefined): Output {
    return this.#begin(58).bool(paused);
  }

  endMatch(): Output {
    return this.#begin(59);
  }

  /** The reply has unit. */
  newUnit(): Output {
    return this.#begin(60);
  }
}

/** The caller appends value. */
export function writeSetItem(out: Output, entity: number, teleport: boolean | undefined): Output {
  return out.u32(entity).bool(teleport);
}

/** The caller appends value. */
export function writeCommitItem(out: Output, objects: number, of: number, sort: number, index: number): Output {
  return out.u32(objects).member(of).u32(sort).int(whole("index", index));
}

export interface MemberInfo {
  id: number;
  seat: number;
  zone: number;
  away: boolean;
  direct: boolean;
  name: string;
  subject: string;
  token: Uint8Array;
}

export function readMemberInfo(input: Input): MemberInfo {
  return { id: input.u32(), seat: input.u32(), zone: input.u32(), away: input.bool(), direct: input.bool(), name: input.text(), subject: input.text(), token: input.bytes() };
}

export interface FollowingInfo {
  leader: number;
  x: number;
  y: number;
  z: number;
  lag: number;
}

export function readFollowingInfo(input: Input): FollowingInfo {
  return { leader: input.int(), x: input.f64(), y: input.f64(), z: input.f64(), lag: input.f64() };
}

export interface LinkInfo {
  member: number;
  path: string;
  rtt: number;
  loss: number;
  bytesIn: number;
  bytesOut: number;
  packetsIn: number;
  packetsOut: number;
}

export function readLinkInfo(input: Input): LinkInfo {
  return { member: input.u32(), path: input.text(), rtt: input.f64(), loss: input.f64(), bytesIn: input.int(), bytesOut: input.int(), packetsIn: input.int(), packetsOut: input.int() };
}

export interface DropInfo {
  cause: string;
  count: number;
}

export function readDropInfo(input: Input): DropInfo {
  return { cause: input.text(), count: input.int() };
}

export interface LabelInfo {
  key: string;
  value: string;
}

export function readLabelInfo(input: Input): LabelInfo {
  return { key: input.text(), value: input.text() };
}

export interface ListingInfo {
  name: string;
  hub: boolean;
  seats: number;
  members: number;
  locked: boolean;
  moderated: boolean;
  labels: LabelInfo[];
}

export function readListingInfo(input: Input): ListingInfo {
  return { name: input.text(), hub: input.bool(), seats: input.u32(), members: input.u32(), locked: input.bool(), moderated: input.bool(), labels: input.list(() => readLabelInfo(input)) };
}

export interface OrderInfo {
  order: number;
  from: number;
  value: Uint8Array;
}

export function readOrderInfo(input: Input): OrderInfo {
  return { order: input.u32(), from: input.u32(), value: input.bytes() };
}

/** What the request has made or found. */
export interface HandleRecord {
  handle: number;
}

export function readHandleRecord(input: Input): HandleRecord {
  return { handle: input.u32() };
}

/** Trusted says that the room's masters are trusted ones, and serving that this member is one. */
export interface JoinedRecord {
  name: string;
  me: number;
  ticket: string;
  trusted: boolean;
  serving: boolean;
}

export function readJoinedRecord(input: Input): JoinedRecord {
  return { name: input.text(), me: input.u32(), ticket: input.text(), trusted: input.bool(), serving: input.bool() };
}

export interface StatusRecord {
  now: number;
  online: boolean;
  zone: number;
  master: number;
  moderator: number;
  party: number[];
}

export function readStatusRecord(input: Input): StatusRecord {
  return { now: input.f64(), online: input.bool(), zone: input.u32(), master: input.u32(), moderator: input.u32(), party: input.members() };
}

export interface MemberRecord {
  member: MemberInfo;
}

export function readMemberRecord(input: Input): MemberRecord {
  return { member: readMemberInfo(input) };
}

/** In order of joining. */
export interface RosterRecord {
  members: number[];
}

export function readRosterRecord(input: Input): RosterRecord {
  return { members: input.members() };
}

/** If handlers are to find it until its despawn, the one that says gone comes among the notices. */
export interface EntityRecord {
  entity: number;
  kind: number;
  id: number;
  owner: number;
  driver: number;
  mine: boolean;
  gone: boolean;
  following: FollowingInfo;
}

export function readEntityRecord(input: Input): EntityRecord {
  return { entity: input.u32(), kind: input.u32(), id: input.int(), owner: input.u32(), driver: input.u32(), mine: input.bool(), gone: input.bool(), following: readFollowingInfo(input) };
}

/** The handle is now free. This follows the notices, which may name it. */
export interface ForgetRecord {
  entity: number;
}

export function readForgetRecord(input: Input): ForgetRecord {
  return { entity: input.u32() };
}

/** A value of no bytes is zero. Of is 0 but for a trusted master's copy of a member's objects. */
export interface ObjectRecord {
  objects: number;
  of: number;
  index: number;
  value: Uint8Array;
}

export function readObjectRecord(input: Input): ObjectRecord {
  return { objects: input.u32(), of: input.u32(), index: input.int(), value: input.bytes() };
}

/** They are all zero. For a member who has gone, this follows the notices. */
export interface ClearedRecord {
  objects: number;
  of: number;
}

export function readClearedRecord(input: Input): ClearedRecord {
  return { objects: input.u32(), of: input.u32() };
}

export interface MatchRecord {
  turn: number;
  fraction: number;
  paused: boolean;
  outcome: Outcome;
}

export function readMatchRecord(input: Input): MatchRecord {
  return { turn: input.int(), fraction: input.f64(), paused: input.bool(), outcome: input.outcome() };
}

export interface StatsRecord {
  server: LinkInfo;
  clamped: number;
  corrections: number;
  peers: LinkInfo[];
  drops: DropInfo[];
}

export function readStatsRecord(input: Input): StatsRecord {
  return { server: readLinkInfo(input), clamped: input.int(), corrections: input.int(), peers: input.list(() => readLinkInfo(input)), drops: input.list(() => readDropInfo(input)) };
}

export interface UnitRecord {
  id: bigint;
}

export function readUnitRecord(input: Input): UnitRecord {
  return { id: input.big() };
}

/** Whether the entity that was spawned or placed is this member's and holds the value given, unrounded. */
export interface GivenRecord {
  given: boolean;
}

export function readGivenRecord(input: Input): GivenRecord {
  return { given: input.bool() };
}

/** The leader first, or none. */
export interface PartyOfRecord {
  members: number[];
}

export function readPartyOfRecord(input: Input): PartyOfRecord {
  return { members: input.members() };
}

export interface MomentRecord {
  at: number;
}

export function readMomentRecord(input: Input): MomentRecord {
  return { at: input.f64() };
}

/** How long it is until a trusted master's next frame, and whether it is to end its zone instead. */
export interface FrameRecord {
  next: number;
  stop: boolean;
}

export function readFrameRecord(input: Input): FrameRecord {
  return { next: input.f64(), stop: input.bool() };
}

/** For the game's log. */
export interface WarningRecord {
  text: string;
}

export function readWarningRecord(input: Input): WarningRecord {
  return { text: input.text() };
}

export interface PresenceRecord {
  member: MemberInfo;
  change: number;
}

export function readPresenceRecord(input: Input): PresenceRecord {
  return { member: readMemberInfo(input), change: input.u32() };
}

export interface InviteRecord {
  from: number;
}

export function readInviteRecord(input: Input): InviteRecord {
  return { from: input.u32() };
}

export interface ViolationRecord {
  member: number;
  entity: number;
  reason: string;
}

export function readViolationRecord(input: Input): ViolationRecord {
  return { member: input.u32(), entity: input.int(), reason: input.text() };
}

/** The host admits it if the game has no handler. */
export interface KnockRecord {
  number: bigint;
  name: string;
  token: Uint8Array;
}

export function readKnockRecord(input: Input): KnockRecord {
  return { number: input.big(), name: input.text(), token: input.bytes() };
}

export interface EditedRecord {
  objects: number;
  of: number;
  index: number;
  old: Uint8Array;
  now: Uint8Array;
}

export function readEditedRecord(input: Input): EditedRecord {
  return { objects: input.u32(), of: input.u32(), index: input.int(), old: input.bytes(), now: input.bytes() };
}

export interface SpawnRecord {
  entity: number;
}

export function readSpawnRecord(input: Input): SpawnRecord {
  return { entity: input.u32() };
}

export interface OwnerRecord {
  entity: number;
}

export function readOwnerRecord(input: Input): OwnerRecord {
  return { entity: input.u32() };
}

export interface ChangeRecord {
  entity: number;
  old: Uint8Array;
}

export function readChangeRecord(input: Input): ChangeRecord {
  return { entity: input.u32(), old: input.bytes() };
}

export interface ShowRecord {
  entity: number;
  old: Uint8Array;
}

export function readShowRecord(input: Input): ShowRecord {
  return { entity: input.u32(), old: input.bytes() };
}

export interface DespawnRecord {
  entity: number;
}

export function readDespawnRecord(input: Input): DespawnRecord {
  return { entity: input.u32() };
}

/** A flag or a real is an f64, a rotation is four, and an integer is 8 bytes. */
export interface CorrectionRecord {
  entity: number;
  step: number;
  field: string;
  sort: number;
  predicted: Uint8Array;
  actual: Uint8Array;
}

export function readCorrectionRecord(input: Input): CorrectionRecord {
  return { entity: input.int(), step: input.int(), field: input.text(), sort: input.u32(), predicted: input.bytes(), actual: input.bytes() };
}

/** The host drops a command if a handler has despawned the entity. */
export interface EventRecord {
  event: number;
  from: number;
  entity: number;
  value: Uint8Array;
}

export function readEventRecord(input: Input): EventRecord {
  return { event: input.u32(), from: input.u32(), entity: input.int(), value: input.bytes() };
}

/** It is owed one answer or answerFailed, now or later. The host fails it if the game has no handler, or a handler has despawned the entity. */
export interface QuestionRecord {
  request: number;
  from: number;
  entity: number;
  asked: bigint;
  value: Uint8Array;
}

export function readQuestionRecord(input: Input): QuestionRecord {
  return { request: input.u32(), from: input.u32(), entity: input.int(), asked: input.big(), value: input.bytes() };
}

/** An ask has ended. The value is empty unless the outcome is ok. */
export interface AnsweredRecord {
  promise: number;
  outcome: Outcome;
  value: Uint8Array;
}

export function readAnsweredRecord(input: Input): AnsweredRecord {
  return { promise: input.u32(), outcome: input.outcome(), value: input.bytes() };
}

/** A hold or a commit has ended. */
export interface DoneRecord {
  promise: number;
  outcome: Outcome;
}

export function readDoneRecord(input: Input): DoneRecord {
  return { promise: input.u32(), outcome: input.outcome() };
}

/** Its orders are an orderInfo for each. */
export interface TurnRecord {
  number: number;
  joined: number[];
  left: number[];
  orders: Uint8Array;
}

export function readTurnRecord(input: Input): TurnRecord {
  return { number: input.int(), joined: input.members(), left: input.members(), orders: input.bytes() };
}

export interface DesyncRecord {
  turn: number;
  members: number[];
  good: Uint8Array;
  hasBad: boolean;
  bad: Uint8Array;
}

export function readDesyncRecord(input: Input): DesyncRecord {
  return { turn: input.int(), members: input.members(), good: input.bytes(), hasBad: input.bool(), bad: input.bytes() };
}

/** Asks what the change at that place in a commit makes of the value. */
export interface EditRecord {
  promise: number;
  place: number;
  value: Uint8Array;
}

export function readEditRecord(input: Input): EditRecord {
  return { promise: input.u32(), place: input.u32(), value: input.bytes() };
}

/** Asks the simulation to read a snapshot. The answer is empty. */
export interface LoadRecord {
  turn: number;
  snapshot: Uint8Array;
}

export function readLoadRecord(input: Input): LoadRecord {
  return { turn: input.int(), snapshot: input.bytes() };
}

/** The game's, as they are saved. */
export interface DefinitionsRecord {
  file: string;
}

export function readDefinitionsRecord(input: Input): DefinitionsRecord {
  return { file: input.text() };
}

export interface ListingsRecord {
  rooms: ListingInfo[];
}

export function readListingsRecord(input: Input): ListingsRecord {
  return { rooms: input.list(() => readListingInfo(input)) };
}

/** A handler that is given an Input must read its bytes from there, count and all. */
export interface StateHandlers {
  applyHandle(record: HandleRecord): void;
  applyJoined(record: JoinedRecord): void;
  applyStatus(record: StatusRecord): void;
  applyMember(record: MemberRecord): void;
  applyRoster(record: RosterRecord): void;
  applyEntity(record: EntityRecord): void;
  applyValue(entity: number, value: Input): void;
  applyNewest(entity: number, pose: Input): void;
  applyDrawn(entity: number, pose: Input): void;
  applyDrawnValue(entity: number, value: Input): void;
  applyForget(record: ForgetRecord): void;
  applyObject(record: ObjectRecord): void;
  applyCleared(record: ClearedRecord): void;
  applyMatch(record: MatchRecord): void;
  applyStats(record: StatsRecord): void;
  applyUnit(record: UnitRecord): void;
  applyGiven(record: GivenRecord): void;
  applyPartyOf(record: PartyOfRecord): void;
  applyMoment(record: MomentRecord): void;
  applyPast(there: boolean, value: Input): void;
  applyStep(kind: number, entity: number, driver: number, number: number, dt: number, seenAt: number, final: boolean, replay: boolean, value: Input, given: Input): void;
  applyFrame(record: FrameRecord): void;
  applyWarning(record: WarningRecord): void;
}

export function apply(to: StateHandlers, tag: number, input: Input): void {
  switch (tag) {
    case Tag.handle: to.applyHandle(readHandleRecord(input)); break;
    case Tag.joined: to.applyJoined(readJoinedRecord(input)); break;
    case Tag.status: to.applyStatus(readStatusRecord(input)); break;
    case Tag.member: to.applyMember(readMemberRecord(input)); break;
    case Tag.roster: to.applyRoster(readRosterRecord(input)); break;
    case Tag.entity: to.applyEntity(readEntityRecord(input)); break;
    case Tag.value: to.applyValue(input.u32(), input); break;
    case Tag.newest: to.applyNewest(input.u32(), input); break;
    case Tag.drawn: to.applyDrawn(input.u32(), input); break;
    case Tag.drawnValue: to.applyDrawnValue(input.u32(), input); break;
    case Tag.forget: to.applyForget(readForgetRecord(input)); break;
    case Tag.object: to.applyObject(readObjectRecord(input)); break;
    case Tag.cleared: to.applyCleared(readClearedRecord(input)); break;
    case Tag.match: to.applyMatch(readMatchRecord(input)); break;
    case Tag.stats: to.applyStats(readStatsRecord(input)); break;
    case Tag.unit: to.applyUnit(readUnitRecord(input)); break;
    case Tag.given: to.applyGiven(readGivenRecord(input)); break;
    case Tag.partyOf: to.applyPartyOf(readPartyOfRecord(input)); break;
    case Tag.moment: to.applyMoment(readMomentRecord(input)); break;
    case Tag.past: to.applyPast(input.bool(), input); break;
    case Tag.step: to.applyStep(input.u32(), input.int(), input.u32(), input.int(), input.f64(), input.f64(), input.bool(), input.bool(), input, input); break;
    case Tag.frame: to.applyFrame(readFrameRecord(input)); break;
    case Tag.warning: to.applyWarning(readWarningRecord(input)); break;
    default: throw otherVersion();
  }
}

export interface NoticeHandlers {
  announcePresence(record: PresenceRecord): void;
  announceEnter(): void;
  announceMaster(): void;
  announceParty(): void;
  announceGap(): void;
  announceInvite(record: InviteRecord): void;
  announceViolation(record: ViolationRecord): void;
  announceKnock(record: KnockRecord): void;
  announceEdited(record: EditedRecord): void;
  announceSpawn(record: SpawnRecord): void;
  announceOwner(record: OwnerRecord): void;
  announceChange(record: ChangeRecord): void;
  announceShow(record: ShowRecord): void;
  announceDespawn(record: DespawnRecord): void;
  announceCorrection(record: CorrectionRecord): void;
  announceEvent(record: EventRecord): void;
  announceQuestion(record: QuestionRecord): void;
  announceAnswered(record: AnsweredRecord): void;
  announceDone(record: DoneRecord): void;
  announceTurn(record: TurnRecord): void;
  announceDesync(record: DesyncRecord): void;
  announceEdit(record: EditRecord): void;
  announceLoad(record: LoadRecord): void;
  announceSave(): void;
}

export function announce(to: NoticeHandlers, tag: number, input: Input): void {
  switch (tag) {
    case Tag.presence: to.announcePresence(readPresenceRecord(input)); break;
    case Tag.enter: to.announceEnter(); break;
    case Tag.master: to.announceMaster(); break;
    case Tag.party: to.announceParty(); break;
    case Tag.gap: to.announceGap(); break;
    case Tag.invite: to.announceInvite(readInviteRecord(input)); break;
    case Tag.violation: to.announceViolation(readViolationRecord(input)); break;
    case Tag.knock: to.announceKnock(readKnockRecord(input)); break;
    case Tag.edited: to.announceEdited(readEditedRecord(input)); break;
    case Tag.spawn: to.announceSpawn(readSpawnRecord(input)); break;
    case Tag.owner: to.announceOwner(readOwnerRecord(input)); break;
    case Tag.change: to.announceChange(readChangeRecord(input)); break;
    case Tag.show: to.announceShow(readShowRecord(input)); break;
    case Tag.despawn: to.announceDespawn(readDespawnRecord(input)); break;
    case Tag.correction: to.announceCorrection(readCorrectionRecord(input)); break;
    case Tag.event: to.announceEvent(readEventRecord(input)); break;
    case Tag.question: to.announceQuestion(readQuestionRecord(input)); break;
    case Tag.answered: to.announceAnswered(readAnsweredRecord(input)); break;
    case Tag.done: to.announceDone(readDoneRecord(input)); break;
    case Tag.turn: to.announceTurn(readTurnRecord(input)); break;
    case Tag.desync: to.announceDesync(readDesyncRecord(input)); break;
    case Tag.edit: to.announceEdit(readEditRecord(input)); break;
    case Tag.load: to.announceLoad(readLoadRecord(input)); break;
    case Tag.save: to.announceSave(); break;
    default: throw otherVersion();
  }
}
