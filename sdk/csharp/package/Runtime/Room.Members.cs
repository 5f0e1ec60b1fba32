using System;
using System.Collections.Generic;

namespace Warren
{
    // Who is in the room, and where: members, zones, parties and moderation.
    public sealed partial class Room
    {
        /// <summary>For <see cref="Move"/>: a fresh zone that nobody else can enter.</summary>
        public const uint NewEncounter = uint.MaxValue;

        private const uint FirstEncounter = 1u << 31;

        /// <summary>A member's presence has changed, this member's included.</summary>
        public event Action<Member, Presence>? MemberChanged;

        /// <summary>
        /// This member has come to a zone. It is also raised in the first Update. It is the place to call
        /// <see cref="EntityCollection{T}.Place"/>, and to move one's own entities to the door.
        /// </summary>
        public event Action<uint>? Entered;

        /// <summary>The zone's master has changed. It is also raised after each <see cref="Entered"/>.</summary>
        public event Action<MemberId>? MasterChanged;

        /// <summary>This member's <see cref="Party"/> has changed.</summary>
        public event Action? PartyChanged;

        /// <summary>Another member asks this one into its party.</summary>
        public event Action<Invitation>? Invited;

        /// <summary>Raised at the moderator, or the trusted master of zone 0, for each joiner. With no handler, all are admitted.</summary>
        public event Action<Knock>? Knocked;

        /// <summary>A member has broken a rule.</summary>
        public event Action<Violation>? Violated;

        /// <summary>In order of joining, this member included. A change makes a new list.</summary>
        public IReadOnlyList<Member> Members => Seat.Mirror.Members;

        /// <summary>Where this member plays. It changes just before <see cref="Entered"/>.</summary>
        public uint Zone => Seat.Mirror.Zone;

        /// <summary>The master of this member's zone. A trusted one is not in <see cref="Members"/>, and between two it is None.</summary>
        public MemberId Master => Seat.Mirror.Master;

        /// <summary>This member's party, the leader first. It is empty if there is none.</summary>
        public IReadOnlyList<MemberId> Party => Seat.Mirror.Party;

        /// <summary>The longest-standing member present if the room is moderated and its game is not trusted, and otherwise None.</summary>
        public MemberId Moderator => Seat.Mirror.Moderator;

        /// <summary>Whether a zone is one that <see cref="StartEncounter"/> or <see cref="NewEncounter"/> made.</summary>
        public static bool IsEncounter(uint zone) => zone >= FirstEncounter;

        /// <summary>Returns the member with an ID, if it has a seat.</summary>
        public Member? FindMember(MemberId id) => Seat.Mirror.MembersById.GetValueOrDefault(id);

        /// <summary>Is <see cref="Party"/> for any member. With it a master moves a party together.</summary>
        public MemberId[] PartyOf(MemberId member)
        {
            Seat.Call(Seat.Request.PartyOf(member));
            return Seat.Mirror.PartyOf;
        }

        /// <summary>Moves this member, with its Spawner entities, to a zone below 2^31. It stays in the old one until <see cref="Entered"/>.</summary>
        public void Enter(uint zone) => Seat.Call(Seat.Request.Enter(zone));

        /// <summary>
        /// Is for the master of this zone, and moves some of its members to another, after the commits that this member has made to
        /// their objects. Up to 204 may go to one <see cref="NewEncounter"/>. In a trusted game, members change zone in no other way.
        /// </summary>
        public void Move(uint zone, params MemberId[] members) => Seat.Call(Seat.Request.Move(zone, members ?? throw new ArgumentNullException(nameof(members))));

        /// <summary>Asks another member, in any zone, into this member's party.</summary>
        public void Invite(MemberId member) => Seat.Call(Seat.Request.Invite(member));

        /// <summary>Takes this member out of its party.</summary>
        public void LeaveParty() => Seat.Call(Seat.Request.LeaveParty());

        /// <summary>Moves this member's party, or it alone, to a fresh zone that nobody else can enter.</summary>
        public void StartEncounter() => Seat.Call(Seat.Request.StartEncounter());

        /// <summary>Returns everyone in this member's encounter to the zone that each came from.</summary>
        public void EndEncounter() => Seat.Call(Seat.Request.EndEncounter());

        /// <summary>Takes a member's seat. Its Update then throws a <see cref="KickedException"/>. Only the moderator or a trusted master may kick.</summary>
        public void Kick(MemberId member, string reason) => Seat.Call(Seat.Request.Kick(member, reason));

        /// <summary>
        /// Is <see cref="Kick"/> for a length of time, across restarts, unless the operator lifts it. A moderator's
        /// keeps the member out of this room. A trusted master's keeps its subject out of the whole game.
        /// </summary>
        public void Ban(MemberId member, TimeSpan length, string reason) => Seat.Call(Seat.Request.Ban(member, length, reason));

        internal void Raise(Member member, Presence presence) => MemberChanged?.Invoke(member, presence);

        internal void RaiseEntered() => Entered?.Invoke(Zone);

        internal void RaiseMasterChanged() => MasterChanged?.Invoke(Master);

        internal void RaisePartyChanged() => PartyChanged?.Invoke();

        internal void Raise(Invitation invitation) => Invited?.Invoke(invitation);

        internal void Raise(Violation violation) => Violated?.Invoke(violation);

        internal void Raise(Knock knock)
        {
            if (Knocked != null)
            {
                Knocked(knock);
                return;
            }
            try
            {
                knock.Admit();
            }
            catch (WarrenException)
            {
                // If the answer cannot be sent, the joiner is refused in the end.
            }
        }
    }
}
