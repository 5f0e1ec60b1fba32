using System;
using System.Collections.Generic;
using Warren.Binding;

namespace Warren.Orders
{
    /// <summary>One member's part in a zone's match.</summary>
    public sealed class Match
    {
        private readonly List<Definition> orders;
        private readonly ISimulation simulation;
        private readonly BitWriter snapshot = new();
        private WarrenException? error;

        internal Match(Seat seat, Definition rules, List<Definition> orders, ISimulation simulation) =>
            (Seat, Rules, this.orders, this.simulation) = (seat, rules, orders, simulation);

        /// <summary>Some members' simulations have been found to be wrong. In those it is raised before they are restored.</summary>
        public event Action<Desync>? Desynced;

        /// <summary>The last turn that the simulation holds or is running, and 0 before the first. It goes back when the simulation is repaired.</summary>
        public ulong Turn { get; private set; }

        /// <summary>How far the last Update was on the way to the next turn, from 0 to just below 1, for drawing.</summary>
        public double Fraction { get; private set; }

        /// <summary>Whether the server has stopped closing turns at a player's wish.</summary>
        public bool IsPaused { get; private set; }

        /// <summary>
        /// Why the match is over for this member, if it is: a <see cref="ClosedException"/> after <see cref="End"/>, a <see cref="GoneException"/>
        /// after a change of zone, a <see cref="RefusedException"/> if the zone's match has other rules, the room's own end, or a simulation that cannot be written or read.
        /// </summary>
        public WarrenException? Error => error ?? Seat.Over;

        internal Seat Seat { get; }

        internal Definition Rules { get; }

        /// <summary>Stops the match for all, on the same turn, or lets it go on. Any player may do either.</summary>
        public void SetPaused(bool paused) => Seat.Call(Request.SetPaused(paused));

        /// <summary>
        /// Ends the match for all, on one turn, unless it has ended. Any player may. The next Start begins a new match.
        /// This member may Start at once, and then skips its last turns.
        /// </summary>
        public void End()
        {
            if (Error is not ClosedException) Seat.Call(Request.EndMatch());
        }

        /// <summary>
        /// Returns an ID that no other call returns in this room, for any member, with no round trip.
        /// The simulation itself must not call it, and has <see cref="UnitIds"/>.
        /// </summary>
        public UnitId NewId()
        {
            Seat.Call(Seat.Request.NewUnit());
            return new UnitId(Seat.Mirror.Unit);
        }

        /// <summary>The core knows only the latest match, so one that is over must not ask.</summary>
        internal Requests Request => Error == null ? Seat.Request : throw Error;

        internal void Apply(in MatchRecord record)
        {
            (Turn, Fraction, IsPaused) = (record.Turn, record.Fraction, record.Paused);
            error ??= record.Outcome.ToError();
        }

        internal void Load(ulong turn, Input data)
        {
            Turn = turn;
            simulation.Read(data.Bits());
        }

        /// <summary>The snapshot is good until the next.</summary>
        internal ReadOnlyMemory<byte> Save()
        {
            snapshot.Reset();
            simulation.Write(snapshot);
            return snapshot.Memory;
        }

        internal void Run(in TurnRecord turn)
        {
            Turn = turn.Number;
            for (Input left = turn.Orders; left.Left > 0;)
            {
                var issued = new OrderInfo(ref left);
                try
                {
                    ((IOrder)orders[issued.Order]).Apply(simulation, issued.From, issued.Value, Seat.Warnings);
                }
                catch (Exception e)
                {
                    Seat.Herald.Keep(e); // one player's bad order must not cost the others theirs, or the step
                }
            }
            simulation.Step(new Turn(turn.Number, turn.Joined.ToArray(), turn.Left.ToArray()));
        }

        internal void Raise(Desync desync)
        {
            if (!Seat.IsOver) Desynced?.Invoke(desync);
        }
    }

    /// <summary>Says that some members' simulations differed from the majority's.</summary>
    public sealed class Desync
    {
        internal Desync(in DesyncRecord record) =>
            (Turn, Members, Good, Bad) = (record.Turn, record.Members.ToArray(), record.Good.Rest.ToArray(), record.HasBad ? record.Bad.Rest.ToArray() : null);

        /// <summary>The first after which hashes were found to differ. They agreed about a second before.</summary>
        public ulong Turn { get; }

        /// <summary>Those at fault.</summary>
        public IReadOnlyList<MemberId> Members { get; }

        /// <summary>The majority's snapshot of that turn, for <see cref="Token.FromBytes"/>.</summary>
        public byte[] Good { get; }

        /// <summary>That of a member at fault, if one came in time.</summary>
        public byte[]? Bad { get; }
    }
}
