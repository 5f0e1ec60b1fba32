using System;

namespace Warren
{
    /// <summary>The arithmetic of widths and steps, on which a writer and a reader must agree.</summary>
    internal static class Widths
    {
        /// <summary>The Exp-Golomb order of counts, lengths and variable-length integers.</summary>
        public const int VarOrder = 3;

        // A rounded float within this many steps of zero gives the same bits when it is read and written again.
        private const double MaxSteps = 1L << 50;

        /// <summary>The bits that value needs: none for 0.</summary>
        public static int Of(ulong value)
        {
            int width = 0;
            for (int half = 32; half > 0; half >>= 1)
            {
                if (value >> half == 0) continue;
                value >>= half;
                width += half;
            }
            return width + (int)value;
        }

        public static void Check(int bits)
        {
            if (bits is < 0 or > 64) throw new ArgumentOutOfRangeException(nameof(bits), $"a width of {bits} bits is outside 0..64");
        }

        public static int OfRange(long min, long max) =>
            min <= max ? Of(unchecked((ulong)(max - min))) : throw new ArgumentException($"the range {min}..{max} is empty");

        /// <summary>The multiples of step that are nearest min and max.</summary>
        public static (long First, long Last) StepRange(double min, double max, double step) =>
            min <= max && step > 0 && step <= double.MaxValue && Math.Max(-min, max) / step < MaxSteps
                ? (Steps(min, step), Steps(max, step))
                : throw new ArgumentException(FormattableString.Invariant($"the range {min}..{max} cannot be divided into steps of {step}"));

        public static long Steps(double value, double step) => (long)Round(value / step);

        /// <summary>Undoes Steps. It divides where it can, so that 7 steps of 0.01 are the float nearest 0.07.</summary>
        public static double Multiple(long steps, double step)
        {
            double divisor = Round(1 / step);
            return 1 / divisor == step ? steps / divisor : steps * step;
        }

        /// <summary>Rounds halves away from zero, by operations that are exact in every runtime.</summary>
        public static double Round(double value)
        {
            double whole = Math.Truncate(value);
            return Math.Abs(value - whole) >= 0.5 ? whole + Math.Sign(value) : whole;
        }
    }
}
