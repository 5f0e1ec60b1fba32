// What Defs.cs needs, as sdk/internal/twin/circus has it in Go.

using Warren;
using Warren.Orders;

#pragma warning disable CS1591 // as in Defs.cs

namespace Circus
{
    public static partial class Definitions
    {
        private static partial void StepClown(ref Clown value, Pad input, Step step) => value.Pos.X += input.Walk * step.Dt;

        private static partial void StepPie(ref Pie value, Step step) => value.Pos.X += step.Dt;

        private static partial void ApplyMarch(ParadeSimulation simulation, MemberId from, March value) => simulation.Marched += value.Troupe.Count;
    }

    public struct Ticket : IToken
    {
        public ulong Seat;

        public void Write(BitWriter writer) => writer.WriteUInt(Seat, 10);

        public void Read(BitReader reader) => Seat = reader.ReadUInt(10);
    }

    public sealed class ParadeSimulation : ISimulation
    {
        public int Marched { get; set; }

        public void Write(BitWriter writer) => writer.WriteCount(Marched);

        public void Read(BitReader reader) => Marched = reader.ReadCount(1000);

        public void Step(Turn turn) { }
    }
}
