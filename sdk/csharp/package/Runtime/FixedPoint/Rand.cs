using System;

namespace Warren.FixedPoint
{
    /// <summary>
    /// A seeded random source, SplitMix64, with the numbers of Go's fixed.Rand. Keep it in the simulation and write it with
    /// the rest. Each draw advances it once, whatever the arguments. Anyone who has its state can predict it.
    /// </summary>
    public sealed class Rand : IToken
    {
        private ulong state;

        /// <summary>Makes the source for seed 0.</summary>
        public Rand() { }

        /// <summary>Makes the source for a seed. Any will do.</summary>
        public Rand(ulong seed) => state = seed;

        /// <summary>64 random bits. They repeat after 2^64 draws.</summary>
        public ulong NextBits()
        {
            ulong z = state += 0x9e3779b97f4a7c15; // these constants and shifts define SplitMix64
            z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
            z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
            return z ^ (z >> 31);
        }

        /// <summary>An integer from 0 and below limit, or 0 if there is none. It is Go's IntN.</summary>
        public int Next(int limit) => (int)Between(default, Num.FromSteps(limit)).Steps;

        /// <summary>A number from min and below max, or min if there is none.</summary>
        public Num Between(Num min, Num max) =>
            min + Num.FromSteps((long)Wide.Product(NextBits(), (ulong)(Math.Max(min.Steps, max.Steps) - min.Steps)).High);

        /// <summary>True with the given probability: never for 0, and always for 1.</summary>
        public bool Chance(Num probability) => Between(default, Num.One) < probability;

        /// <inheritdoc/>
        public void Write(BitWriter writer) => writer.WriteUInt(state, 64);

        /// <inheritdoc/>
        public void Read(BitReader reader) => state = reader.ReadUInt(64);
    }
}
