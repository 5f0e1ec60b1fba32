namespace Warren.FixedPoint
{
    /// <summary>An unsigned integer of 128 bits: a product that has not been rounded yet. Those made here are below 2^127.</summary>
    internal readonly struct Wide
    {
        private const ulong Half = 1UL << 32;

        public readonly ulong High, Low;

        public Wide(ulong high, ulong low) => (High, Low) = (high, low);

        public static Wide operator +(Wide a, Wide b) => new(a.High + b.High + (a.Low + b.Low < a.Low ? 1UL : 0), a.Low + b.Low);

        public static Wide operator -(Wide a, Wide b) => new(a.High - b.High - (a.Low < b.Low ? 1UL : 0), a.Low - b.Low);

        public static bool operator <(Wide a, Wide b) => a.High < b.High || (a.High == b.High && a.Low < b.Low);

        public static bool operator >(Wide a, Wide b) => b < a;

        public static Wide Product(ulong a, ulong b)
        {
            ulong a0 = a % Half, a1 = a / Half, b0 = b % Half, b1 = b / Half;
            ulong middle = a1 * b0 + a0 * b0 / Half, other = a0 * b1 + middle % Half;
            return new Wide(a1 * b1 + middle / Half + other / Half, a * b);
        }

        /// <summary>This / 2^32, rounded, or the greatest ulong if that does not fit.</summary>
        public ulong Narrow()
        {
            Wide w = this + new Wide(0, Half / 2);
            return w.High >= Half ? ulong.MaxValue : w.Shift(32);
        }

        /// <summary>This / divisor, rounded, or the greatest ulong if that does not fit. 0/0 is 0.</summary>
        public ulong Divide(ulong divisor)
        {
            if ((High | Low) == 0) return 0;
            Wide w = this + new Wide(0, divisor / 2);
            return w.High >= divisor ? ulong.MaxValue : w.Quotient(divisor);
        }

        /// <summary>This / divisor, rounded down, for a divisor above High. It is long division in base 2^32.</summary>
        public ulong Quotient(ulong divisor)
        {
            if (High == 0) return Low / divisor;
            int spare = 64 - Widths.Of(divisor);
            divisor <<= spare;
            ulong rest = Shift(64 - spare), low = Low << spare;
            ulong first = Digit(ref rest, low / Half, divisor);
            return first * Half + Digit(ref rest, low % Half, divisor);
        }

        /// <summary>The square root, rounded.</summary>
        public ulong Root()
        {
            int length = High != 0 ? 64 + Widths.Of(High) : Widths.Of(Low);
            if (length < 2) return Low;
            // Newton's method. Its first round, from a power of two, needs no division. No round goes below the floor of the root.
            int half = length / 2;
            ulong root = (1UL << (half - 1)) + Shift(half + 1);
            while (this < Product(root, root))
            {
                ulong quotient = Quotient(root);
                root = quotient + (root - quotient) / 2;
            }
            return Product(root, root + 1) < this ? root + 1 : root; // (root + ½)² is root × (root + 1) + ¼
        }

        /// <summary>Guesses a digit from the divisor's top half, which has its top bit set, so the guess is at most 2 too large.</summary>
        private static ulong Digit(ref ulong rest, ulong next, ulong divisor)
        {
            ulong top = divisor / Half, digit = rest / top, left = rest - digit * top;
            while (left < Half && (digit >= Half || digit * (divisor % Half) > left * Half + next))
            {
                digit--;
                left += top;
            }
            rest = rest * Half + next - digit * divisor;
            return digit;
        }

        /// <summary>The low 64 bits of this >> bits, for 1 to 64 bits. C# would take a shift by 64 for none.</summary>
        private ulong Shift(int bits) => bits == 64 ? High : (High << (64 - bits)) | (Low >> bits);
    }
}
