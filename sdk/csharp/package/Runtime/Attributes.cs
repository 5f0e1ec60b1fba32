using System;
using System.Globalization;

namespace Warren
{
    /// <summary>Says how a field, or an auto-property, travels.</summary>
    [AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
    public abstract class FieldAttribute : Attribute
    {
        private protected FieldAttribute() { }

        /// <summary>A number as the core reads it. An infinite one is none.</summary>
        private protected static string Spell(double value) =>
            double.IsInfinity(value) ? "" : value.ToString("R", CultureInfo.InvariantCulture);

        /// <summary>Takes 0.1f for 0.1, so that it agrees with another language's definition.</summary>
        private protected static string Spell(float value) =>
            float.IsInfinity(value) ? "" : value.ToString("R", CultureInfo.InvariantCulture);
    }

    /// <summary>The range of a number, or of a vector's or a colour's components or an array's elements, which sets the bits used.</summary>
    public sealed class BoundsAttribute : FieldAttribute
    {
        /// <summary>Allows min to max.</summary>
        public BoundsAttribute(long min, long max) =>
            (Min, Max) = (min.ToString(CultureInfo.InvariantCulture), max.ToString(CultureInfo.InvariantCulture));

        /// <inheritdoc cref="BoundsAttribute(long, long)"/>
        public BoundsAttribute(ulong min, ulong max) =>
            (Min, Max) = (min.ToString(CultureInfo.InvariantCulture), max.ToString(CultureInfo.InvariantCulture));

        /// <summary>Allows min to max. An infinity leaves that side open.</summary>
        public BoundsAttribute(double min, double max) => (Min, Max) = (Spell(min), Spell(max));

        /// <inheritdoc cref="BoundsAttribute(double, double)"/>
        public BoundsAttribute(float min, float max) => (Min, Max) = (Spell(min), Spell(max));

        internal string Min { get; }

        internal string Max { get; }
    }

    /// <summary>Rounds a float or a vector for everyone but its owner.</summary>
    public sealed class StepAttribute : FieldAttribute
    {
        /// <summary>Others see the nearest multiple of step, such as 1.0 / 64 or 0.01.</summary>
        public StepAttribute(double step) => Step = Spell(step);

        /// <inheritdoc cref="StepAttribute(double)"/>
        public StepAttribute(float step) => Step = IsPowerOfTwo(step) ? Spell((double)step) : Spell(step);

        internal string Step { get; }

        // A float holds 1f / 4096 exactly, but its shortest decimal is another number.
        private static bool IsPowerOfTwo(float value) => BitConverter.SingleToInt32Bits(value) << 9 == 0;
    }

    /// <summary>A float in radians. It wraps, and is smoothed the short way round.</summary>
    public sealed class AngleAttribute : FieldAttribute
    {
        /// <summary>Divides a turn into 2^bits, for 1 to 32 bits.</summary>
        public AngleAttribute(int bits = 16) => Bits = bits;

        internal int Bits { get; }
    }

    /// <summary>Gives a length to a field, or to the strings or arrays in it.</summary>
    public abstract class ExtentAttribute : FieldAttribute
    {
        private protected ExtentAttribute(int length) => Length = length;

        /// <summary>It is for the field's elements with 1, for their elements with 2, and so on.</summary>
        public int Depth { get; set; }

        internal int Length { get; }
    }

    /// <summary>The greatest length of an array, or of a string in UTF-8 bytes.</summary>
    [AttributeUsage(AttributeTargets.Field | AttributeTargets.Property, AllowMultiple = true)]
    public sealed class MaxLengthAttribute : ExtentAttribute
    {
        /// <summary>Allows up to length.</summary>
        public MaxLengthAttribute(int length) : base(length) { }
    }

    /// <summary>An array that always has the same length, as Go's arrays do. Null stands for one of zeros.</summary>
    [AttributeUsage(AttributeTargets.Field | AttributeTargets.Property, AllowMultiple = true)]
    public sealed class FixedLengthAttribute : ExtentAttribute
    {
        /// <summary>Requires exactly length elements.</summary>
        public FixedLengthAttribute(int length) : base(length) { }
    }

    /// <summary>A kind's field that is scoped by view. Its floats, vectors and rotations are smoothed.</summary>
    public sealed class MotionAttribute : FieldAttribute { }

    /// <summary>The one vector of a kind that says where the entity is. It is motion.</summary>
    public sealed class PositionAttribute : FieldAttribute
    {
        /// <summary>Measures views on a 3D position's X and Y, rather than its X and Z.</summary>
        public bool PlaneXY { get; set; }

        /// <summary>The greatest speed, in units a second. The default, 0, is any.</summary>
        public double Speed { get; set; }

        internal string SpeedText => Speed == 0 ? "" : Spell(Speed);
    }

    /// <summary>A kind's field for the AI's own notes: sent only to the next owner, and zero if the owner was lost.</summary>
    public sealed class HandoverAttribute : FieldAttribute { }

    /// <summary>A kind's field that is sent to the entity's driver alone. Other players read it as zero.</summary>
    public sealed class PrivateAttribute : FieldAttribute { }

    /// <summary>An input's bool that is true in exactly one step for each frame that gave it true.</summary>
    public sealed class PressAttribute : FieldAttribute { }

    /// <summary>A field that is never sent, and may be of any type.</summary>
    public sealed class NotSentAttribute : FieldAttribute { }

    /// <summary>A field's name in the schema. Names compare without case or underscores.</summary>
    public sealed class NamedAttribute : FieldAttribute
    {
        /// <summary>Uses name in place of the field's own.</summary>
        public NamedAttribute(string name) => Name = name;

        internal string Name { get; }
    }
}
