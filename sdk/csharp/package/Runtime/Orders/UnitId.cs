using System;
using System.IO;

namespace Warren.Orders
{
    /// <summary>Names a unit alike for every member. It comes from <see cref="Match.NewId"/> or <see cref="UnitIds.Next"/>, and is never 0.</summary>
    public struct UnitId : IToken, IEquatable<UnitId>, IComparable<UnitId>
    {
        // An ID is its source and then a count, which has an Exp-Golomb code of this order.
        private const int CountBits = 38, CountOrder = 8;

        /// <summary>Makes the ID that has a value.</summary>
        public UnitId(ulong value) => Value = value;

        /// <summary>The same number as Go's orders.UnitID.</summary>
        public ulong Value { readonly get; private set; }

#pragma warning disable CS1591 // operators mean what they always do
        public static bool operator ==(UnitId a, UnitId b) => a.Value == b.Value;
        public static bool operator !=(UnitId a, UnitId b) => a.Value != b.Value;
        public static bool operator <(UnitId a, UnitId b) => a.Value < b.Value;
        public static bool operator >(UnitId a, UnitId b) => a.Value > b.Value;
        public static bool operator <=(UnitId a, UnitId b) => a.Value <= b.Value;
        public static bool operator >=(UnitId a, UnitId b) => a.Value >= b.Value;
#pragma warning restore CS1591

        /// <inheritdoc/>
        public readonly void Write(BitWriter writer)
        {
            writer.WriteGolomb(Value >> CountBits, 0);
            writer.WriteGolomb(Value & ((1UL << CountBits) - 1), CountOrder);
        }

        /// <inheritdoc/>
        public void Read(BitReader reader)
        {
            ulong source = reader.ReadGolomb(0), count = reader.ReadGolomb(CountOrder);
            Value = source >> (64 - CountBits) == 0 && count >> CountBits == 0 ? (source << CountBits) | count : throw TooLarge();
        }

        /// <inheritdoc/>
        public readonly bool Equals(UnitId other) => this == other;

        /// <inheritdoc/>
        public override readonly bool Equals(object? obj) => obj is UnitId other && this == other;

        /// <inheritdoc/>
        public override readonly int GetHashCode() => Value.GetHashCode();

        /// <inheritdoc/>
        public readonly int CompareTo(UnitId other) => Value.CompareTo(other.Value);

        /// <inheritdoc/>
        public override readonly string ToString() => $"unit {Value}";

        internal readonly UnitId Plus(ulong by) => by <= ulong.MaxValue - Value ? new UnitId(Value + by) : throw TooLarge();

        private static InvalidDataException TooLarge() => new("a unit's ID does not fit in 64 bits");
    }

    /// <summary>Names the units that a simulation creates by itself, and is part of its state. Keep it in a field that is not readonly.</summary>
    public struct UnitIds : IToken
    {
        private UnitId last;

        /// <summary>Returns 1, then 2, and so on. <see cref="Match.NewId"/> returns none of them.</summary>
        public UnitId Next() => last = last.Plus(1);

        /// <inheritdoc/>
        public readonly void Write(BitWriter writer) => last.Write(writer);

        /// <inheritdoc/>
        public void Read(BitReader reader) => last.Read(reader);
    }
}
