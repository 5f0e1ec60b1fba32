using System;
using System.Globalization;
using Warren.Binding;

namespace Warren.Values
{
    /// <summary>A float, or a bool or an integer of up to 32 bits: all pass as a double.</summary>
    internal sealed unsafe class NumberCodec : Codec
    {
        private readonly TypeCode type;
        private readonly double min, max;
        private readonly bool smoothed;

        public NumberCodec(TypeCode type, BoundsAttribute? bounds, bool moving)
        {
            this.type = type;
            min = Narrow(Parse(bounds?.Min, double.NegativeInfinity));
            max = Narrow(Parse(bounds?.Max, double.PositiveInfinity));
            smoothed = moving && type is TypeCode.Single or TypeCode.Double;
        }

        public override long ZeroSize => 8;

        public override int PoseSize => smoothed ? 1 : 0;

        public override Findings Write(Output output, in Place place)
        {
            double value = Load(place.Address);
            output.F64(value);
            return (value >= min && value <= max ? Findings.None : Findings.OutOfRange) | (double.IsFinite(value) ? Findings.None : Findings.Doubtful);
        }

        public override void Read(ref ValueInput input, in Place place) => Store(place.Address, Next(ref input));

        public override bool Matches(ref ValueInput input, in Place place) =>
            BitConverter.DoubleToInt64Bits(Load(place.Address)) == BitConverter.DoubleToInt64Bits(Narrow(Next(ref input)));

        public override void Pose(ref Input pose, in Place place) => Store(place.Address, pose.F64());

        private static double Parse(string? bound, double none) => string.IsNullOrEmpty(bound) ? none : double.Parse(bound, CultureInfo.InvariantCulture);

        private double Narrow(double value) => type == TypeCode.Single ? (float)value : value;

        private double Next(ref ValueInput input)
        {
            double value = input.Data.F64();
            return input.Unclamped ? Math.Min(Math.Max(value, min), max) : value;
        }

        private double Load(byte* at) => type switch
        {
            TypeCode.Boolean => *at != 0 ? 1 : 0,
            TypeCode.SByte => *(sbyte*)at,
            TypeCode.Byte => *at,
            TypeCode.Int16 => *(short*)at,
            TypeCode.UInt16 or TypeCode.Char => *(ushort*)at,
            TypeCode.Int32 => *(int*)at,
            TypeCode.UInt32 => *(uint*)at,
            TypeCode.Single => *(float*)at,
            _ => *(double*)at,
        };

        private void Store(byte* at, double value)
        {
            switch (type)
            {
                case TypeCode.Double: *(double*)at = value; break;
                case TypeCode.Single: *(float*)at = (float)value; break;
                case TypeCode.Int32 or TypeCode.UInt32: *(int*)at = unchecked((int)(long)value); break;
                case TypeCode.Int16 or TypeCode.UInt16 or TypeCode.Char: *(short*)at = unchecked((short)(long)value); break;
                default: *at = unchecked((byte)(long)value); break;
            }
        }
    }

    /// <summary>An integer of 64 bits, which passes as it is.</summary>
    internal sealed unsafe class WideCodec : Codec
    {
        // Flipping an unsigned number's top bit lets it be compared as a signed one.
        private readonly long flip, min, max;

        public WideCodec(bool signed, BoundsAttribute? bounds)
        {
            flip = signed ? 0 : long.MinValue;
            min = Parse(bounds?.Min, long.MinValue);
            max = Parse(bounds?.Max, long.MaxValue);
        }

        public override long ZeroSize => 8;

        public override Findings Write(Output output, in Place place)
        {
            long value = *(long*)place.Address;
            output.I64(value);
            return Clamp(value) == value ? Findings.None : Findings.OutOfRange;
        }

        public override void Read(ref ValueInput input, in Place place) => *(long*)place.Address = Next(ref input);

        public override bool Matches(ref ValueInput input, in Place place) => *(long*)place.Address == Next(ref input);

        private long Next(ref ValueInput input) => input.Unclamped ? Clamp(input.Data.I64()) : input.Data.I64();

        private long Clamp(long value) => Math.Min(Math.Max(value ^ flip, min), max) ^ flip;

        /// <summary>A bound that does not suit the type is for the core to refuse.</summary>
        private long Parse(string? bound, long none)
        {
            const NumberStyles style = NumberStyles.Float;
            if (flip == 0) return long.TryParse(bound, style, CultureInfo.InvariantCulture, out long signed) ? signed : none;
            return ulong.TryParse(bound, style, CultureInfo.InvariantCulture, out ulong unsigned) ? unchecked((long)unsigned) ^ flip : none;
        }
    }
}
