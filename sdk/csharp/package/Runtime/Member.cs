using Warren.Binding;

namespace Warren
{
    /// <summary>Names a member alike for everyone in its room.</summary>
    public enum MemberId : uint
    {
        /// <summary>Nobody.</summary>
        None,
    }

    /// <summary>What has happened to a member.</summary>
    public enum Presence
    {
        /// <summary>It has taken a seat.</summary>
        Joined,
        /// <summary>It is out of reach, and keeps its seat.</summary>
        Away,
        /// <summary>It is in reach again.</summary>
        Back,
        /// <summary>It has gone to another zone.</summary>
        Moved,
        /// <summary>It has given up its seat, or lost it.</summary>
        Left,
    }

    /// <summary>Someone with a seat in the room, as it was at one moment.</summary>
    public sealed class Member
    {
        private readonly byte[] token;

        internal Member(in MemberInfo info) => (Id, Seat, Zone, IsAway, IsDirect, Name, Subject, token) =
            (info.Id, info.Seat, info.Zone, info.Away, info.Direct, info.Name, info.Subject, info.Token.Rest.ToArray());

        /// <summary>The same for everyone, and again after a join by ticket.</summary>
        public MemberId Id { get; }

        /// <summary>Counts from 0, and is the same while the member stays.</summary>
        public int Seat { get; }

        /// <summary>Where it plays.</summary>
        public uint Zone { get; }

        /// <summary>It is out of reach. Its seat and its entities are kept.</summary>
        public bool IsAway { get; }

        /// <summary>It is reached without the server.</summary>
        public bool IsDirect { get; }

        /// <summary>What it joined as.</summary>
        public string Name { get; }

        /// <summary>That of its JWT, or one made from its <see cref="JoinOptions.Guest"/>. It is empty except for a trusted master.</summary>
        public string Subject { get; }

        /// <summary>Reads the token that it joined with, and throws as that does.</summary>
        public T ReadToken<T>() where T : IToken, new() => Token.FromBytes<T>(token);

        /// <inheritdoc/>
        public override string ToString() => $"{Name} (member {(uint)Id})";
    }

    /// <summary>An invitation into a party. It may be kept and answered later. Only the first answer counts.</summary>
    public sealed class Invitation
    {
        private readonly Seat seat;

        internal Invitation(Seat seat, MemberId from) => (this.seat, From) = (seat, from);

        /// <summary>Who asks.</summary>
        public MemberId From { get; }

        /// <summary>Joins the party.</summary>
        public void Accept() => seat.Call(seat.Request.Accept(From));

        /// <summary>Ends the invitation.</summary>
        public void Decline() => seat.Call(seat.Request.Decline(From));
    }

    /// <summary>Someone who asks to join a moderated room. It may be kept and answered later, for a minute.</summary>
    public sealed class Knock
    {
        private readonly Seat seat;
        private readonly ulong number;
        private readonly byte[] token;

        internal Knock(Seat seat, in KnockRecord record) => (this.seat, number, Name, token) = (seat, record.Number, record.Name, record.Token.Rest.ToArray());

        /// <summary>What it would join as.</summary>
        public string Name { get; }

        /// <summary>Reads the token that it has brought, and throws as that does.</summary>
        public T ReadToken<T>() where T : IToken, new() => Token.FromBytes<T>(token);

        /// <summary>Gives it a seat.</summary>
        public void Admit() => seat.Call(seat.Request.Admit(number));

        /// <summary>Fails its join with a <see cref="RefusedException"/> that has the reason.</summary>
        public void Refuse(string reason) => seat.Call(seat.Request.Refuse(number, reason));
    }

    /// <summary>A rule that a member broke. Lag, loss and handovers never cause one.</summary>
    public sealed class Violation
    {
        internal Violation(in ViolationRecord record) => (Member, Entity, Reason) = (record.Member, record.Entity, record.Reason);

        /// <summary>Who broke it.</summary>
        public MemberId Member { get; }

        /// <summary>The entity concerned, or None.</summary>
        public NetEntityId Entity { get; }

        /// <summary>Which rule.</summary>
        public string Reason { get; }
    }
}
