using System;

namespace Warren.FixedPoint
{
    /// <summary>Trigonometry on <see cref="Num"/>. Angles are in radians, and a turn is exactly 2 * Pi.</summary>
    public static class Angles
    {
        private const long HalfTurn = 13493037704;

        // The Taylor series work in fractions of 2^64, so that their own rounding is lost far below a step.
        private static readonly ulong[] SinTerms = Reciprocals(6, 120, 5040, 362880, 39916800, 6227020800);
        private static readonly ulong[] CosTerms = Reciprocals(2, 24, 720, 40320, 3628800, 479001600);
        private static readonly ulong[] AtanTerms = Reciprocals(3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);

        /// <summary>π rounded down, which makes Pi / 2, Pi / 4 and Pi / 8 exact.</summary>
        public static Num Pi => Num.FromSteps(HalfTurn);

        /// <summary>The sine, within 2 steps from -2 * Pi to 2 * Pi, and exact at multiples of Pi / 2.</summary>
        public static Num Sin(Num angle) => SinInTurn(InTurn(angle.Steps));

        /// <summary>The cosine, as exactly as <see cref="Sin"/>.</summary>
        public static Num Cos(Num angle) => SinInTurn(InTurn(InTurn(angle.Steps) + HalfTurn / 2));

        /// <summary>The angle from the X axis to the point (x, y), from -Pi to Pi and within 2 steps. It is 0 for the origin.</summary>
        public static Num Atan2(Num y, Num x)
        {
            ulong across = x.Magnitude, up = y.Magnitude;
            ulong angle = AtanInOctant(Math.Min(across, up), Math.Max(across, up));
            if (up > across) angle = HalfTurn / 2 - angle;
            if (x.Steps < 0) angle = HalfTurn - angle;
            return Num.Signed(angle, y.Steps < 0);
        }

        /// <summary>The same direction as an angle above -Pi and up to Pi. Wrap(goal - heading) is the shorter way to turn.</summary>
        public static Num Wrap(Num angle)
        {
            long steps = InTurn(angle.Steps);
            return Num.FromSteps(steps > HalfTurn ? steps - 2 * HalfTurn : steps);
        }

        private static ulong[] Reciprocals(params ulong[] divisors) => Array.ConvertAll(divisors, divisor => new Wide(1, 0).Quotient(divisor));

        /// <summary>The same direction as an angle from 0 and below 2 * Pi.</summary>
        private static long InTurn(long angle)
        {
            angle = Math.Max(angle, -long.MaxValue) % (2 * HalfTurn);
            return angle < 0 ? angle + 2 * HalfTurn : angle;
        }

        /// <summary>Folds a turn into its first eighth, where the series converge quickly.</summary>
        private static Num SinInTurn(long angle)
        {
            bool negative = angle >= HalfTurn;
            if (negative) angle -= HalfTurn;
            angle = Math.Min(angle, HalfTurn - angle);
            ulong sine = angle <= HalfTurn / 4
                ? OddSeries((ulong)angle << 32, SinTerms)
                : (1UL << 32) - RoundFraction(Series((ulong)(HalfTurn / 2 - angle) << 32, CosTerms));
            return Num.Signed(sine, negative);
        }

        /// <summary>The arctangent of rise / run, where rise is at most run. Measured from the diagonal, a steep slope is below 1/3.</summary>
        private static ulong AtanInOctant(ulong rise, ulong run) =>
            rise == 0 ? 0
            : 2 * rise <= run ? OddSeries(new Wide(rise, 0).Quotient(run), AtanTerms)
            : HalfTurn / 4 - AtanInOctant(run - rise, run + rise);

        /// <summary>terms[0]·x² - terms[1]·x⁴ + …, by Horner's rule.</summary>
        private static ulong Series(ulong x, ulong[] terms)
        {
            ulong square = Wide.Product(x, x).High, sum = 0;
            for (int i = terms.Length - 1; i >= 0; i--) sum = Wide.Product(square, terms[i] - sum).High;
            return sum;
        }

        /// <summary>x - terms[0]·x³ + terms[1]·x⁵ - …, rounded.</summary>
        private static ulong OddSeries(ulong x, ulong[] terms) => RoundFraction(x - Wide.Product(x, Series(x, terms)).High);

        private static ulong RoundFraction(ulong x) => new Wide(0, x).Narrow();
    }
}
