using System;
using System.IO;
using System.Linq;
using System.Security.Cryptography;
using System.Text;
using Warren.FixedPoint;
using Warren.Orders;
using static Warren.Stories.Program;

namespace Warren.Stories
{
    /// <summary>Fixed-point maths and bits. The first argument is the digest in package fixed's golden_test.go.</summary>
    internal static class Arithmetic
    {
        private const long One = 1L << 32, Pi = 13493037704;

        private static readonly long[] Edges =
        {
            0, 1, -1, 2, 3, One / 2, -One / 2, One - 1, One, -One, One + 1, Pi / 4, Pi / 2, Pi, -Pi, 2 * Pi,
            46340 * One, 46341 * One, 1L << 62, -1L << 62, long.MaxValue - One, long.MaxValue - 1, long.MaxValue, -long.MaxValue, long.MinValue,
        };

        public static void EveryResultHasGosBits()
        {
            var (dice, all) = (new Rand(2026), new BitWriter());
            Num[] edges = Array.ConvertAll(Edges, Num.FromSteps);
            foreach ((Num a, Num b, Num c) in from a in edges from b in edges from c in edges select (a, b, c)) Record(all, dice, a, b, c, b);
            for (int i = 0; i < 50000; i++) Record(all, dice, AnySize(dice), AnySize(dice), AnySize(dice), AnySize(dice));
            using var sha = SHA256.Create();
            Same(BitConverter.ToString(sha.ComputeHash(all.Written.ToArray())).Replace("-", ""), Arguments[0].ToUpperInvariant());
        }

        public static void IntegersScaleStepsAsInGo()
        {
            Same((Num.One * 3 / 10).Steps, 3 * One / 10);
            Same((-2 * Num.One / -1).Steps, 2 * One);
            Same(Num.Ratio(1, 10).ToString(), "0.1");
        }

        public static void AWriterRefusesWhatDoesNotFit()
        {
            var writer = new BitWriter();
            Throws<ArgumentException>("32 does not fit in 5 bits", () => writer.WriteUInt(32, 5));
            Throws<ArgumentException>("65 bits", () => writer.WriteUInt(0, 65));
            Throws<ArgumentException>("11 is outside -10..10", () => writer.WriteInt(11, -10, 10));
            Throws<ArgumentException>("is empty", () => writer.WriteInt(0, 1, 0));
            Throws<ArgumentException>("NaN is outside", () => writer.WriteFloat(double.NaN, 0, 1, 0.5));
            Throws<ArgumentException>("steps of 0", () => writer.WriteFloat(0, 0, 1, 0));
            Throws<ArgumentException>("negative", () => writer.WriteCount(-1));
            Same(writer.Written.Length, 0);
        }

        public static void AReaderRefusesAnythingWithOneSortOfException()
        {
            byte[] whole = Token.ToBytes(Twins.Sample.Chest);
            for (int length = 0; length < whole.Length; length++) Throws<InvalidDataException>("too soon", () => Token.FromBytes<Chest>(whole[..length]));
            Throws<InvalidDataException>("64 bits", () => new BitReader(new byte[20]).ReadUVarint());
            Throws<InvalidDataException>("over its limit of 6", () => new BitReader(new byte[] { 0xff }).ReadCount(6));

            var dice = new Rand(1);
            int accepted = 0;
            for (int i = 0; i < 500; i++)
            {
                byte[] noise = Enumerable.Range(0, dice.Next(24)).Select(_ => (byte)(dice.NextBits() & dice.NextBits())).ToArray();
                try
                {
                    UnitCollection units = Token.FromBytes<UnitCollection>(noise);
                    Same(Token.FromBytes<UnitCollection>(Token.ToBytes(units)), units);
                    accepted++;
                }
                catch (InvalidDataException)
                {
                    // as most noise is
                }
            }
            Check(accepted > 50);
        }

        private static Num AnySize(Rand dice) => Num.FromSteps((long)dice.NextBits() >> dice.Next(64));

        private static void Record(BitWriter all, Rand dice, Num a, Num b, Num c, Num d)
        {
            static Num Steps(long n) => Num.FromSteps(n);
            NumVec2 v = new(a, b), u = new(c, d);
            Num[] numbers =
            {
                a.Abs(), a * b, a / b, a.Sqrt(), Steps(a.Floor()), Steps(a.Ceiling()), Steps(a.Round()),
                (int)a.Steps, Num.Ratio((int)a.Steps, (int)b.Steps), Num.FromDouble(a.ToDouble() / 3),
                Angles.Sin(a), Angles.Cos(a), Angles.Atan2(a, b), Angles.Wrap(a),
                v.Dot(u), v.Cross(u), v.Length, v.DistanceTo(u), v.Angle, Steps(v.Within(u, a) ? 1 : 0),
                dice.Between(a, b), Steps(dice.Next((int)c.Steps)), Steps(dice.Chance(d) ? 1 : 0),
            };
            foreach (Num n in numbers) n.Write(all);
            foreach (NumVec2 w in new[] { v + u, v - u, v * c, v / c, v.Normalized, v.WithLength(c), v.Toward(u, a), v.Rotated(c), NumVec2.Polar(a, b) }) w.Write(all);
            foreach (byte letter in Encoding.ASCII.GetBytes(a.ToString())) all.WriteUInt(letter, 8);
        }
    }
}
