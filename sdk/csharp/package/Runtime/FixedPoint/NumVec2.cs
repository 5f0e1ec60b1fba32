using System;

namespace Warren.FixedPoint
{
    /// <summary>
    /// A point or a direction: Go's fixed.Vec2. Squares and products are held in 128 bits, so distances are right
    /// on any map whose coordinates are within ±10^9.
    /// </summary>
    public struct NumVec2 : IEquatable<NumVec2>
    {
        /// <summary>A component.</summary>
        public Num X, Y;

        /// <summary>Makes one from its components.</summary>
        public NumVec2(Num x, Num y) => (X, Y) = (x, y);

        /// <summary>The length, rounded.</summary>
        public readonly Num Length => Num.Signed(Square.Root(), false);

        /// <summary>The angle from the X axis.</summary>
        public readonly Num Angle => Angles.Atan2(Y, X);

        /// <summary>The same direction with a length of 1. The zero vector stays zero.</summary>
        public readonly NumVec2 Normalized => WithLength(Num.One);

        private readonly Wide Square => Wide.Product(X.Magnitude, X.Magnitude) + Wide.Product(Y.Magnitude, Y.Magnitude);

#pragma warning disable CS1591 // these work on each component, as Num's do
        public static NumVec2 operator +(NumVec2 a, NumVec2 b) => new(a.X + b.X, a.Y + b.Y);
        public static NumVec2 operator -(NumVec2 a, NumVec2 b) => new(a.X - b.X, a.Y - b.Y);
        public static NumVec2 operator -(NumVec2 a) => new(-a.X, -a.Y);
        public static NumVec2 operator *(NumVec2 a, Num b) => new(a.X * b, a.Y * b);
        public static NumVec2 operator /(NumVec2 a, Num b) => new(a.X / b, a.Y / b);
        public static bool operator ==(NumVec2 a, NumVec2 b) => a.X == b.X && a.Y == b.Y;
        public static bool operator !=(NumVec2 a, NumVec2 b) => !(a == b);
#pragma warning restore CS1591

        /// <summary>The vector of the given length at an angle from the X axis.</summary>
        public static NumVec2 Polar(Num length, Num angle) => new NumVec2(Angles.Cos(angle), Angles.Sin(angle)) * length;

        /// <summary>Reads what <see cref="Write"/> wrote.</summary>
        public static NumVec2 Read(BitReader reader) => new(Num.Read(reader), Num.Read(reader));

        /// <summary>Writes X and then Y, in 64 bits each.</summary>
        public readonly void Write(BitWriter writer)
        {
            X.Write(writer);
            Y.Write(writer);
        }

        /// <summary>The dot product, rounded once. It overflows with lengths of about 46,341, so compare distances with <see cref="Within"/>.</summary>
        public readonly Num Dot(NumVec2 other)
        {
            Wide x = Wide.Product(X.Magnitude, other.X.Magnitude), y = Wide.Product(Y.Magnitude, other.Y.Magnitude);
            bool xNegative = Opposite(X, other.X), yNegative = Opposite(Y, other.Y);
            if (xNegative == yNegative) return Num.Signed((x + y).Narrow(), xNegative);
            return x < y ? Num.Signed((y - x).Narrow(), yNegative) : Num.Signed((x - y).Narrow(), xNegative);
        }

        /// <summary>The cross product, rounded once. It is positive if the shorter turn to other is by a positive angle.</summary>
        public readonly Num Cross(NumVec2 other) => Dot(new NumVec2(other.Y, -Num.Max(other.X, Num.MinValue)));

        /// <summary>The distance, rounded.</summary>
        public readonly Num DistanceTo(NumVec2 other) => (other - this).Length;

        /// <summary>Whether other is at most radius away. It is exact, and takes no root.</summary>
        public readonly bool Within(NumVec2 other, Num radius) => radius.Steps >= 0 && !(Wide.Product(radius.Magnitude, radius.Magnitude) < (other - this).Square);

        /// <summary>The vector of the given length in this direction, or against it if length is negative. The zero vector stays zero.</summary>
        public readonly NumVec2 WithLength(Num length)
        {
            // Made as large as fits, it has a length whose rounding no longer matters.
            int spare = 63 - Widths.Of(X.Magnitude | Y.Magnitude);
            ulong x = X.Magnitude << spare, y = Y.Magnitude << spare, current = (Wide.Product(x, x) + Wide.Product(y, y)).Root();
            return new NumVec2(
                Num.Signed(Wide.Product(x, length.Magnitude).Divide(current), Opposite(X, length)),
                Num.Signed(Wide.Product(y, length.Magnitude).Divide(current), Opposite(Y, length)));
        }

        /// <summary>This point moved by distance straight toward goal. It stops exactly on goal, so == tells when a unit has arrived.</summary>
        public readonly NumVec2 Toward(NumVec2 goal, Num distance) => Within(goal, distance) ? goal : this + (goal - this).WithLength(distance);

        /// <summary>This vector turned by an angle, from the X axis toward the Y axis. Quarter turns are exact.</summary>
        public readonly NumVec2 Rotated(Num angle)
        {
            Num sin = Angles.Sin(angle), cos = Angles.Cos(angle);
            return new NumVec2(Dot(new NumVec2(cos, -sin)), Dot(new NumVec2(sin, cos)));
        }

        /// <summary>For drawing.</summary>
        public readonly Vec2 ToVec2() => new(X.ToDouble(), Y.ToDouble());

        /// <inheritdoc/>
        public readonly bool Equals(NumVec2 other) => this == other;

        /// <inheritdoc/>
        public override readonly bool Equals(object? obj) => obj is NumVec2 other && this == other;

        /// <inheritdoc/>
        public override readonly int GetHashCode() => X.GetHashCode() * 31 + Y.GetHashCode();

        /// <inheritdoc/>
        public override readonly string ToString() => $"({X}, {Y})";

        private static bool Opposite(Num a, Num b) => (a.Steps ^ b.Steps) < 0;
    }
}
