using System;

namespace Warren
{
    /// <summary>A vector of doubles. An engine's own Vector2 can be a field in its place.</summary>
    public struct Vec2
    {
        /// <summary>A component.</summary>
        public double X, Y;

        /// <summary>Makes one from its components.</summary>
        public Vec2(double x, double y) => (X, Y) = (x, y);

        /// <inheritdoc/>
        public override readonly string ToString() => FormattableString.Invariant($"({X}, {Y})");
    }

    /// <summary>A vector of doubles. An engine's own Vector3 can be a field in its place.</summary>
    public struct Vec3
    {
        /// <summary>A component.</summary>
        public double X, Y, Z;

        /// <summary>Makes one from its components.</summary>
        public Vec3(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        /// <inheritdoc/>
        public override readonly string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
    }

    /// <summary>A rotation, which travels in 32 bits. An engine's own Quaternion can be a field in its place.</summary>
    public struct Quat
    {
        /// <summary>A component.</summary>
        public double X, Y, Z, W;

        /// <summary>Makes one from its components.</summary>
        public Quat(double x, double y, double z, double w) => (X, Y, Z, W) = (x, y, z, w);

        /// <inheritdoc/>
        public override readonly string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z}, {W})");
    }

    /// <summary>A rectangle in the world's units. It is Go's Rect, whose name engines have taken.</summary>
    public struct WorldRect
    {
        /// <summary>A corner.</summary>
        public Vec2 Min, Max;

        /// <summary>Makes one from its corners.</summary>
        public WorldRect(Vec2 min, Vec2 max) => (Min, Max) = (min, max);

        /// <summary>Makes one of the given size, centred on a point.</summary>
        public static WorldRect Around(double x, double y, double width, double height) =>
            new(new Vec2(x - width / 2, y - height / 2), new Vec2(x + width / 2, y + height / 2));

        /// <inheritdoc/>
        public override readonly string ToString() => $"{Min}..{Max}";
    }
}
