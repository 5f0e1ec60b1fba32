using System;

namespace Warren
{
    /// <summary>A vector of doubles. An engine's own Vector2 can be a field in its place.</summary>
    public struct Vec2 : IEquatable<Vec2>
    {
        /// <summary>A component.</summary>
        public double X, Y;

        /// <summary>Makes one from its components.</summary>
        public Vec2(double x, double y) => (X, Y) = (x, y);

        /// <summary>Compares exactly.</summary>
        public static bool operator ==(Vec2 a, Vec2 b) => a.Equals(b);

        /// <summary>Compares exactly.</summary>
        public static bool operator !=(Vec2 a, Vec2 b) => !a.Equals(b);

        /// <inheritdoc/>
        public readonly bool Equals(Vec2 other) => X.Equals(other.X) && Y.Equals(other.Y);

        /// <inheritdoc/>
        public override readonly bool Equals(object? obj) => obj is Vec2 other && Equals(other);

        /// <inheritdoc/>
        public override readonly int GetHashCode() => HashCode.Combine(X, Y);

        /// <inheritdoc/>
        public override readonly string ToString() => FormattableString.Invariant($"({X}, {Y})");
    }

    /// <summary>A vector of doubles. An engine's own Vector3 can be a field in its place.</summary>
    public struct Vec3 : IEquatable<Vec3>
    {
        /// <summary>A component.</summary>
        public double X, Y, Z;

        /// <summary>Makes one from its components.</summary>
        public Vec3(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        /// <summary>Compares exactly.</summary>
        public static bool operator ==(Vec3 a, Vec3 b) => a.Equals(b);

        /// <summary>Compares exactly.</summary>
        public static bool operator !=(Vec3 a, Vec3 b) => !a.Equals(b);

        /// <inheritdoc/>
        public readonly bool Equals(Vec3 other) => X.Equals(other.X) && Y.Equals(other.Y) && Z.Equals(other.Z);

        /// <inheritdoc/>
        public override readonly bool Equals(object? obj) => obj is Vec3 other && Equals(other);

        /// <inheritdoc/>
        public override readonly int GetHashCode() => HashCode.Combine(X, Y, Z);

        /// <inheritdoc/>
        public override readonly string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
    }

    /// <summary>A rotation, which travels in 32 bits. An engine's own Quaternion can be a field in its place.</summary>
    public struct Quat : IEquatable<Quat>
    {
        /// <summary>A component.</summary>
        public double X, Y, Z, W;

        /// <summary>Makes one from its components.</summary>
        public Quat(double x, double y, double z, double w) => (X, Y, Z, W) = (x, y, z, w);

        /// <summary>Compares exactly.</summary>
        public static bool operator ==(Quat a, Quat b) => a.Equals(b);

        /// <summary>Compares exactly.</summary>
        public static bool operator !=(Quat a, Quat b) => !a.Equals(b);

        /// <inheritdoc/>
        public readonly bool Equals(Quat other) => X.Equals(other.X) && Y.Equals(other.Y) && Z.Equals(other.Z) && W.Equals(other.W);

        /// <inheritdoc/>
        public override readonly bool Equals(object? obj) => obj is Quat other && Equals(other);

        /// <inheritdoc/>
        public override readonly int GetHashCode() => HashCode.Combine(X, Y, Z, W);

        /// <inheritdoc/>
        public override readonly string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z}, {W})");
    }

    /// <summary>A rectangle in the world's units. It is Go's Rect, whose name engines have taken.</summary>
    public struct WorldRect : IEquatable<WorldRect>
    {
        /// <summary>A corner.</summary>
        public Vec2 Min, Max;

        /// <summary>Makes one from its corners.</summary>
        public WorldRect(Vec2 min, Vec2 max) => (Min, Max) = (min, max);

        /// <summary>Makes one of the given size, centred on a point.</summary>
        public static WorldRect Around(double x, double y, double width, double height) =>
            new(new Vec2(x - width / 2, y - height / 2), new Vec2(x + width / 2, y + height / 2));

        /// <summary>Compares exactly.</summary>
        public static bool operator ==(WorldRect a, WorldRect b) => a.Equals(b);

        /// <summary>Compares exactly.</summary>
        public static bool operator !=(WorldRect a, WorldRect b) => !a.Equals(b);

        /// <inheritdoc/>
        public readonly bool Equals(WorldRect other) => Min.Equals(other.Min) && Max.Equals(other.Max);

        /// <inheritdoc/>
        public override readonly bool Equals(object? obj) => obj is WorldRect other && Equals(other);

        /// <inheritdoc/>
        public override readonly int GetHashCode() => HashCode.Combine(Min, Max);

        /// <inheritdoc/>
        public override readonly string ToString() => $"{Min}..{Max}";
    }
}
