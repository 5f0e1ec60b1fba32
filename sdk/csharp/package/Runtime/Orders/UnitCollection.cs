using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Warren.Orders
{
    /// <summary>
    /// Go's orders.Units: a set of up to 1,048,576 units, for a field of an order. It travels as runs and the gaps
    /// between them, and is read in rising order and without duplicates, however it was written.
    /// </summary>
    public sealed class UnitCollection : List<UnitId>, IToken
    {
        private const int MaxUnits = 1 << 20;

        // This bounds the memory that a few bits can make a reader allocate.
        private const ulong MaxRun = 256;

        // These hold the Exp-Golomb order of a set's gaps.
        private const int GapOrderBits = 4;

        private const string TooMany = "a set has more than 1,048,576 units";

        /// <summary>Makes an empty set.</summary>
        public UnitCollection() { }

        /// <summary>Makes a set of the units given.</summary>
        public UnitCollection(IEnumerable<UnitId> units) : base(units) { }

        /// <inheritdoc/>
        public void Write(BitWriter writer)
        {
            ulong[] ids = this.Select(id => id.Value).Distinct().OrderBy(id => id).ToArray();
            if (ids.Length > MaxUnits) throw new InvalidOperationException(TooMany);
            List<(ulong First, ulong Last)> runs = RunsOf(ids);
            writer.WriteBool(ids.Length == 1);
            if (ids.Length != 1) writer.WriteGolomb((ulong)runs.Count, 1);
            if (ids.Length > 0) new UnitId(ids[0]).Write(writer);
            if (ids.Length <= 1) return;

            ulong[] gaps = runs.Skip(1).Select((run, i) => run.First - runs[i].Last - 1).ToArray();
            int order = gaps.Length > 0 ? GapOrder(gaps) : 0;
            if (gaps.Length > 0) writer.WriteUInt((ulong)order, GapOrderBits);
            for (int i = 0; i < runs.Count; i++)
            {
                writer.WriteGolomb(runs[i].Last - runs[i].First, 0);
                if (i < gaps.Length) writer.WriteGolomb(gaps[i], order);
            }
        }

        /// <inheritdoc/>
        public void Read(BitReader reader)
        {
            Clear();
            bool single = reader.ReadBool();
            ulong runs = single ? 1 : reader.ReadGolomb(1);
            UnitId id = default;
            if (runs > 0) id.Read(reader);
            int order = runs > 1 ? (int)reader.ReadUInt(GapOrderBits) : 0;
            for (ulong i = 0; i < runs; i++)
            {
                if (i > 0) id = id.Plus(1).Plus(reader.ReadGolomb(order));
                ulong more = single ? 0 : reader.ReadGolomb(0);
                if (more >= MaxRun || Count + (int)more >= MaxUnits) throw new InvalidDataException(TooMany);
                for (Add(id); more > 0; more--) Add(id = id.Plus(1));
            }
        }

        private static List<(ulong First, ulong Last)> RunsOf(ulong[] ids)
        {
            var runs = new List<(ulong First, ulong Last)>();
            foreach (ulong id in ids)
            {
                if (runs.Count > 0 && runs[^1].Last + 1 == id && id - runs[^1].First < MaxRun) runs[^1] = (runs[^1].First, id);
                else runs.Add((id, id));
            }
            return runs;
        }

        /// <summary>Suits the median gap, which the leaps between sources do not move.</summary>
        private static int GapOrder(ulong[] gaps) =>
            Math.Min(Widths.Of(gaps.OrderBy(gap => gap).ElementAt((gaps.Length - 1) / 2)), (1 << GapOrderBits) - 1);
    }
}
