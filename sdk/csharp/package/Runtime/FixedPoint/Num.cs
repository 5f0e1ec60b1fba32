using System;
using System.Globalization;

namespace Warren.FixedPoint
{
    /// <summary>
    /// A number with 32 bits on each side of the binary point, for a lockstep simulation. Every result has the same bits on
    /// every machine, and in Go's package fixed. As a field it travels as its <see cref="Steps"/>.
    /// </summary>
    /// <remarks>
    /// To round is to take the nearest step of 2^-32, halves away from zero. Sums and differences wrap on overflow,
    /// as does a product with an int; other results stop at <see cref="MinValue"/> or <see cref="MaxValue"/>.
    /// </remarks>
    public readonly struct Num : IEquatable<Num>, IComparable<Num>
    {
        private const int FractionBits = 32;
        private const long Unit = 1L << FractionBits;

        private Num(long steps) => Steps = steps;

        /// <summary>1.</summary>
        public static Num One => new(Unit);

        /// <summary>One step short of 2^31.</summary>
        public static Num MaxValue => new(long.MaxValue);

        /// <summary>-MaxValue, so that a result can always be negated.</summary>
        public static Num MinValue => new(-long.MaxValue);

        /// <summary>How many times 2^-32 it is.</summary>
        public long Steps { get; }

        /// <summary>Below 2^63, which leaves room to add two of them, or two of their products.</summary>
        internal ulong Magnitude => (ulong)Abs().Steps;

        /// <summary>The whole number.</summary>
        public static implicit operator Num(int whole) => new(Math.Max(whole * Unit, -long.MaxValue));

        /// <summary>The product, rounded.</summary>
        public static Num operator *(Num a, Num b) => Signed(Wide.Product(a.Magnitude, b.Magnitude).Narrow(), (a.Steps ^ b.Steps) < 0);

        /// <summary>The quotient, rounded. Dividing by zero gives MaxValue, MinValue or 0, by the sign of a.</summary>
        public static Num operator /(Num a, Num b) => Signed(Wide.Product(a.Magnitude, Unit).Divide(b.Magnitude), (a.Steps ^ b.Steps) < 0);

        /// <summary>Scales the steps, as Go's * does with a plain integer.</summary>
        public static Num operator *(Num a, int b) => new(a.Steps * b);

        /// <summary>Scales the steps, as Go's * does with a plain integer.</summary>
        public static Num operator *(int a, Num b) => b * a;

        /// <summary>Divides the steps toward zero, as Go's / does with a plain integer. Like that, it throws for zero.</summary>
        public static Num operator /(Num a, int b) => b == -1 ? -a : new Num(a.Steps / b);

#pragma warning disable CS1591 // these mean what they always do
        public static Num operator +(Num a, Num b) => new(a.Steps + b.Steps);
        public static Num operator -(Num a, Num b) => new(a.Steps - b.Steps);
        public static Num operator -(Num a) => new(-a.Steps);
        public static bool operator ==(Num a, Num b) => a.Steps == b.Steps;
        public static bool operator !=(Num a, Num b) => a.Steps != b.Steps;
        public static bool operator <(Num a, Num b) => a.Steps < b.Steps;
        public static bool operator >(Num a, Num b) => a.Steps > b.Steps;
        public static bool operator <=(Num a, Num b) => a.Steps <= b.Steps;
        public static bool operator >=(Num a, Num b) => a.Steps >= b.Steps;
#pragma warning restore CS1591

        /// <summary>The number that is so many times 2^-32.</summary>
        public static Num FromSteps(long steps) => new(steps);

        /// <summary>a / b, rounded: Ratio(1, 10) is the Num nearest 0.1.</summary>
        public static Num Ratio(long a, long b) => new Num(a) / new Num(b);

        /// <summary>Rounds value, and gives 0 for NaN. It is for input: a float computed inside a simulation may differ between members.</summary>
        public static Num FromDouble(double value)
        {
            double steps = Widths.Round(value * Unit);
            return double.IsNaN(steps) ? default : steps >= long.MaxValue ? MaxValue : steps <= -long.MaxValue ? MinValue : new Num((long)steps);
        }

        /// <summary>The lesser of two.</summary>
        public static Num Min(Num a, Num b) => a < b ? a : b;

        /// <summary>The greater of two.</summary>
        public static Num Max(Num a, Num b) => a > b ? a : b;

        /// <summary>Reads what <see cref="Write"/> wrote.</summary>
        public static Num Read(BitReader reader) => new((long)reader.ReadUInt(64));

        /// <summary>Writes it exactly, in 64 bits.</summary>
        public void Write(BitWriter writer) => writer.WriteUInt((ulong)Steps, 64);

        /// <summary>For drawing. It is exact within ±2^21.</summary>
        public double ToDouble() => (double)Steps / Unit;

        /// <summary>Without its sign.</summary>
        public Num Abs() => Max(this, -Max(this, MinValue));

        /// <summary>The square root, rounded, or 0 for a negative number.</summary>
        public Num Sqrt() => new((long)Wide.Product((ulong)Math.Max(Steps, 0), Unit).Root());

        /// <summary>The greatest integer that is not above it, such as a position's cell in a grid.</summary>
        public int Floor() => (int)(Steps >> FractionBits);

        /// <summary>The least integer that is not below it, up to 2^31 - 1.</summary>
        public int Ceiling() => FloorPlus(Unit - 1);

        /// <summary>The nearest integer, halves away from zero, up to 2^31 - 1.</summary>
        public int Round() => FloorPlus(Steps < 0 ? Unit / 2 - 1 : Unit / 2);

        /// <inheritdoc/>
        public bool Equals(Num other) => this == other;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Num other && this == other;

        /// <inheritdoc/>
        public override int GetHashCode() => Steps.GetHashCode();

        /// <inheritdoc/>
        public int CompareTo(Num other) => Steps.CompareTo(other.Steps);

        /// <summary>The shortest decimal that rounds to it, so that different numbers never look alike.</summary>
        public override string ToString()
        {
            ulong steps = (ulong)(Steps < 0 ? -Steps : Steps), fraction = steps % Unit;
            string whole = (Steps < 0 ? "-" : "") + (steps >> FractionBits).ToString(CultureInfo.InvariantCulture);
            if (fraction == 0) return whole;
            for (ulong scale = 10; ; scale *= 10)
            {
                ulong digits = Wide.Product(fraction, scale).Narrow();
                // Adding scale keeps the leading zeros, behind a 1 that is then left out.
                if (Wide.Product(digits, Unit).Divide(scale) == fraction) return whole + "." + (scale + digits).ToString(CultureInfo.InvariantCulture)[1..];
            }
        }

        /// <summary>Undoes <see cref="Magnitude"/>, stopping at MinValue or MaxValue.</summary>
        internal static Num Signed(ulong magnitude, bool negative)
        {
            long steps = (long)Math.Min(magnitude, long.MaxValue);
            return new Num(negative ? -steps : steps);
        }

        private int FloorPlus(long bias) => new Num(Math.Min(Steps, long.MaxValue - bias) + bias).Floor();
    }
}
