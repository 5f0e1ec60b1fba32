import { wrongType } from "./errors.js";
import type { Rect } from "./fields.js";
import type { Remove } from "./handlers.js";
import { copyMember, type Invitation, type Knock, type Member, type MemberId, type Presence, type Violation, type ZoneId } from "./member.js";
import { Edit } from "./objects.js";
import { writeCommitItem } from "./protocol.js";
import type { Seat } from "./seat.js";
import type { Stats } from "./stats.js";
import type { Correction } from "./step.js";

/** One member's seat in a room. What it shows changes only in the game's own calls, and handlers run only inside update. */
export class Room {
  /** @internal */
  readonly seat: Seat;
  readonly name: string;
  readonly me: MemberId;
  /** Lets any page join as this member again. Keep it as you would a password. */
  readonly ticket: string;

  /** @internal */
  constructor(seat: Seat) {
    this.seat = seat;
    seat.room = this;
    ({ name: this.name, me: this.me, ticket: this.ticket } = seat.mirror.joined);
  }

  /**
   * Sends what is queued, takes in what has come and runs the handlers. Call it once a frame, paused or not.
   * It throws ClosedError once the room is over. What a handler throws is thrown again when the rest have run.
   */
  update(): void {
    this.seat.update();
  }

  /** Delivers what is queued, for a second at most, and gives up the seat. It rejects with BacklogError if that was not enough. */
  leave(): Promise<void> {
    return this.seat.leave();
  }

  /** Says what the member is looking at, so that motion elsewhere comes less often, and local entities elsewhere not at all. Until then the whole zone is in view. */
  setView({ min, max }: Rect): void {
    if (!this.seat.left) this.seat.call(this.seat.request.view(min.x, min.y, max.x, max.y));
  }

  /**
   * For a trusted master: sets the view of a member of its zone until that member leaves the zone. The member's own setView can
   * only narrow it. Call it by the frame in which the member arrives, and that is never sent a local entity far outside it.
   */
  setViewOf(member: MemberId, { min, max }: Rect): void {
    this.seat.call(this.seat.request.viewOf(member, min.x, min.y, max.x, max.y));
  }

  /**
   * Says that the sets that follow are one step of dt milliseconds, up to 1,000, after the last step's. A game whose physics
   * runs in fixed steps calls it before each, so that others draw them evenly however they fall among the frames.
   */
  fixedStep(dt: number): void {
    if (!this.seat.left) this.seat.call(this.seat.request.fixedStep(dt));
  }

  /** The room's clock at the last update, in milliseconds. It is the same for every member. */
  get now(): number {
    return this.seat.mirror.status.now;
  }

  /** Whether the server was in reach at the last update. */
  get online(): boolean {
    return this.seat.mirror.status.online;
  }

  /** In a handler: what is being announced is not news. */
  get catchingUp(): boolean {
    return this.seat.herald.catchingUp;
  }

  /** The counts so far. */
  stats(): Stats {
    return this.seat.stats();
  }

  /** Calls f, at a driver, for each field that was mispredicted. Stats counts the times. */
  onCorrection(f: (correction: Correction) => void): Remove {
    return this.seat.herald.onCorrection.add(f);
  }

  /** Calls f where reliable events have been missed. Entities and objects catch up by themselves. */
  onGap(f: () => void): Remove {
    return this.seat.herald.onGap.add(f);
  }

  /** In order of joining, this member included. Trusted masters are not among them. */
  members(): Member[] {
    return Array.from(this.seat.mirror.members.values(), copyMember);
  }

  /** Calls f when a member's presence changes, this member's included. */
  onMember(f: (member: Member, presence: Presence) => void): Remove {
    return this.seat.herald.onMember.add(f);
  }

  /**
   * Applies edits all or none, after this member's earlier commits. What is wrong with them at once is thrown.
   * The promise settles in a later update, after onChange. ClosedError there means that the outcome is unknown.
   */
  commit(...edits: Edit[]): Promise<void> {
    return this.seat.promise({ edits }, (number) => {
      const out = this.seat.request.commit(number);
      for (const edit of edits) {
        if (!(edit instanceof Edit)) throw wrongType("an edit", "from put, change or clear", edit);
        this.seat.mustShare(edit.objects);
        writeCommitItem(out, edit.objects.number, edit.objects.whoseIn(this.seat), edit.sort, edit.index).bytes(edit.value);
      }
      return out;
    });
  }

  /** Where this member plays. It changes just before onEnter runs. */
  get zone(): ZoneId {
    return this.seat.mirror.status.zone;
  }

  /** Moves this member, with the entities that travel with it, to a zone. It stays in the old one until onEnter runs. In a trusted game it is refused. */
  enter(zone: ZoneId): void {
    this.seat.call(this.seat.request.enter(zone));
  }

  /**
   * For the master of this zone: moves some of its members to another, after the commits that this member has made to their objects.
   * With newEncounter up to 204 go to one fresh zone. A trusted master may also name an encounter that is under way.
   */
  move(zone: ZoneId, members: readonly MemberId[]): void {
    this.seat.call(this.seat.request.move(zone, members));
  }

  /** Calls f when this member has come to a zone, and in the first update. It is the place to call place, and to move one's own entities. */
  onEnter(f: (zone: ZoneId) => void): Remove {
    return this.seat.herald.onEnter.add(f);
  }

  /** The master of this member's zone. */
  get master(): MemberId {
    return this.seat.mirror.status.master;
  }

  /** Calls f when the zone's master changes, and after each onEnter. */
  onMaster(f: (master: MemberId) => void): Remove {
    return this.seat.herald.onMaster.add(f);
  }

  /** This member's party, the leader first. It is empty if there is none. */
  party(): MemberId[] {
    return [...this.seat.mirror.status.party];
  }

  /** Is party for any member. With it a master moves a party together. */
  partyOf(member: MemberId): MemberId[] {
    if (this.seat.left) return [];
    this.seat.call(this.seat.request.partyOf(member));
    return this.seat.mirror.partyOf;
  }

  onParty(f: () => void): Remove {
    return this.seat.herald.onParty.add(f);
  }

  /** Asks another member, in any zone, into this member's party. */
  invite(member: MemberId): void {
    this.seat.call(this.seat.request.invite(member));
  }

  onInvite(f: (invitation: Invitation) => void): Remove {
    return this.seat.herald.onInvite.add(f);
  }

  leaveParty(): void {
    this.seat.call(this.seat.request.leaveParty());
  }

  /** Moves this member's party, or it alone, to a fresh zone that nobody else can enter. */
  startEncounter(): void {
    this.seat.call(this.seat.request.startEncounter());
  }

  /** Returns everyone in this member's encounter to the zone that each came from. */
  endEncounter(): void {
    this.seat.call(this.seat.request.endEncounter());
  }

  /** The longest-standing member present, if the room is moderated and its game has no trusted masters. */
  get moderator(): MemberId | undefined {
    return this.seat.mirror.status.moderator || undefined;
  }

  /** Calls f, at the moderator or the trusted master of zone 0, for each joiner. With no handler, all are admitted. */
  onKnock(f: (knock: Knock) => void): Remove {
    return this.seat.herald.onKnock.add(f);
  }

  /** Takes a member's seat. Its update then throws KickedError. Only the moderator or a trusted master may kick. */
  kick(member: MemberId, reason: string): void {
    this.seat.call(this.seat.request.kick(member, reason));
  }

  /** Is kick for so many milliseconds, across restarts. A moderator's keeps the member out of this room, and a trusted master's keeps its subject out of the game. */
  ban(member: MemberId, length: number, reason: string): void {
    if (typeof length !== "number") throw wrongType("a ban's length", "a number", length);
    this.seat.call(this.seat.request.ban(member, length, reason));
  }

  /** A closed room leaves the lobby, and admits only those who have been in it. In a moderated room only the moderator may call this. */
  setOpen(open: boolean): void {
    this.seat.call(this.seat.request.setOpen(open));
  }

  /** Calls f when a member breaks a rule. Lag, loss and handovers never cause one. */
  onViolation(f: (violation: Violation) => void): Remove {
    return this.seat.herald.onViolation.add(f);
  }
}
