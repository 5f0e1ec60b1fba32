using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using Warren.Binding;
using Warren.Values;

namespace Warren.Orders
{
    /// <summary>
    /// The part of a game that every member runs alike. Its bits are its whole state, at most 4 MiB, and equal states must
    /// write equal bits. Read may be given a simulation that has been used, and must replace all of it.
    /// </summary>
    public interface ISimulation : IToken
    {
        /// <summary>Runs after the turn's orders.</summary>
        void Step(Turn turn);
    }

    /// <summary>One step of a match.</summary>
    public readonly struct Turn
    {
        internal Turn(ulong number, MemberId[] joined, MemberId[] left) => (Number, Joined, Left) = (number, joined, left);

        /// <summary>Counts from 1.</summary>
        public ulong Number { get; }

        /// <summary>The members who have started. Their first orders come in a later turn.</summary>
        public IReadOnlyList<MemberId> Joined { get; }

        /// <summary>The members who have left the zone or the room.</summary>
        public IReadOnlyList<MemberId> Left { get; }
    }

    /// <summary>A type of match: a simulation and its orders.</summary>
    public sealed class Rules<TSimulation> : Definition where TSimulation : class, ISimulation
    {
        private readonly List<Definition> orders = new();

        internal Rules(Game game, int number, string name, TimeSpan turn) : base(game, number, name)
        {
            if (turn.Ticks % TimeSpan.TicksPerMillisecond != 0) throw new SchemaException($"warren: rules \"{name}\": a turn of {turn} is not a whole number of milliseconds");
            Written.I64(turn.Ticks / TimeSpan.TicksPerMillisecond);
        }

        /// <summary>
        /// Defines an order. Every member calls apply for each, the issuer too, with the value as it travelled.
        /// Any player can issue any value, so apply must check that the member may do it.
        /// </summary>
        /// <typeparam name="T">A struct of public fields, or a token.</typeparam>
        public Order<T> DefineOrder<[DynamicallyAccessedMembers(Trimming.Kept)] T>(string name, Action<TSimulation, MemberId, T> apply)
        {
            if (apply == null) throw new ArgumentNullException(nameof(apply));
            Synchronous.Require($"what applies order \"{name}\"", apply.Method);
            return Game.Add(orders, name, number => new Order<T>(this, number, name, (simulation, from, value) => apply((TSimulation)simulation, from, value)));
        }

        /// <summary>
        /// Begins the zone's match from a simulation, or in a later Update reads the running one into it. From then on only
        /// orders and Step may change it. A member plays one match at a time, and leaves it with the zone.
        /// </summary>
        public Match Start(Room room, TSimulation simulation)
        {
            Seat seat = SeatIn(room);
            var match = new Match(seat, this, orders, simulation ?? throw new ArgumentNullException(nameof(simulation)));
            Synchronous.Require(simulation.GetType());
            ReadOnlyMemory<byte> snapshot = match.Save();
            seat.Call(seat.Request.StartMatch(Number, snapshot.Span));
            return seat.Mirror.Match = match;
        }

        private protected override void Write(Output output)
        {
            base.Write(output);
            WriteAll(output, orders);
        }
    }

    /// <summary>An order, whatever its type.</summary>
    internal interface IOrder
    {
        void Apply(ISimulation simulation, MemberId from, Input data, Warnings warnings);
    }

    /// <summary>A type of order, whose values are T.</summary>
    public sealed class Order<T> : Definition, IOrder
    {
        private readonly Definition rules;
        private readonly Shape<T> shape;
        private readonly Action<ISimulation, MemberId, T> apply;

        internal Order(Definition rules, int number, string name, Action<ISimulation, MemberId, T> apply) : base(rules.Game, number, name) =>
            (this.rules, this.apply, shape) = (rules, apply, new Shape<T>(name, Use.Message, Written.Bool(false).Bool(false).Bool(false)));

        /// <summary>Queues an order, which leaves with the next Update. A member's orders run once each, in the order issued.</summary>
        /// <exception cref="RangeException">A number is out of its range, or something is too long.</exception>
        public void Issue(Match match, in T value)
        {
            if (match == null) throw new ArgumentNullException(nameof(match));
            if (match.Rules != rules) throw new SchemaException($"warren: order \"{Name}\" was defined on other rules than this match's, \"{match.Rules.Name}\"");
            Output request = match.Request.Issue(Number);
            shape.Write(request, value);
            match.Seat.Call(request);
        }

        // An order with a token that cannot be read is skipped, as it is by every member.
        void IOrder.Apply(ISimulation simulation, MemberId from, Input data, Warnings warnings)
        {
            if (shape.TryRead(data, warnings, out T value)) apply(simulation, from, value);
        }
    }
}
