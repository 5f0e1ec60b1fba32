using System;
using System.Buffers;
using System.Runtime.InteropServices;
using System.Text;

namespace Warren
{
    /// <summary>
    /// Builds a token's bits, most significant first, exactly as Go's bitpack.Writer does. A value that does not fit
    /// its width or range is an <see cref="ArgumentException"/>, and is never cut down to fit.
    /// </summary>
    public sealed class BitWriter
    {
        private byte[] data = new byte[32];
        private long length; // in bits

        /// <summary>The bits so far, padded with zeros to whole bytes. They are good until the next write.</summary>
        public ReadOnlySpan<byte> Written => Memory.Span;

        internal ReadOnlyMemory<byte> Memory => new(data, 0, (int)((length + 7) >> 3));

        /// <summary>Empties the writer, and keeps its memory.</summary>
        public void Reset() => length = 0;

        /// <summary>Writes one bit.</summary>
        public void WriteBool(bool value) => Put(value ? 1UL : 0, 1);

        /// <summary>Writes value in the given number of bits, from 0 to 64.</summary>
        public void WriteUInt(ulong value, int bits)
        {
            Widths.Check(bits);
            if (bits < 64 && value >> bits != 0) throw new ArgumentOutOfRangeException(nameof(value), $"{value} does not fit in {bits} bits");
            Put(value, bits);
        }

        /// <summary>Writes a value from min to max, in as few bits as that range needs.</summary>
        public void WriteInt(long value, long min, long max)
        {
            int width = Widths.OfRange(min, max);
            if (value < min || value > max) throw new ArgumentOutOfRangeException(nameof(value), $"{value} is outside {min}..{max}");
            Put(unchecked((ulong)(value - min)), width);
        }

        /// <summary>Writes value in 4 bits if it is below 8, and 2 more each time it doubles.</summary>
        public void WriteUVarint(ulong value) => WriteGolomb(value, Widths.VarOrder);

        /// <summary>Is <see cref="WriteUVarint"/> for numbers of either sign: -4 to 3 take 4 bits.</summary>
        public void WriteVarint(long value) => WriteUVarint(unchecked((ulong)((value << 1) ^ (value >> 63))));

        /// <summary>Writes the multiple of step nearest a value from min to max, in as few bits as that range needs.</summary>
        public void WriteFloat(double value, double min, double max, double step)
        {
            (long first, long last) = Widths.StepRange(min, max, step);
            if (!(value >= min && value <= max))
            {
                throw new ArgumentOutOfRangeException(nameof(value), FormattableString.Invariant($"{value} is outside {min}..{max}"));
            }
            WriteInt(Widths.Steps(value, step), first, last);
        }

        /// <summary>Writes value exactly, in 32 bits.</summary>
        public void WriteSingle(float value) => Put(unchecked((uint)BitConverter.SingleToInt32Bits(value)), 32);

        /// <summary>Writes value exactly, in 64 bits.</summary>
        public void WriteDouble(double value) => Put(unchecked((ulong)BitConverter.DoubleToInt64Bits(value)), 64);

        /// <summary>Writes bytes and their length.</summary>
        public unsafe void WriteBytes(ReadOnlySpan<byte> value)
        {
            WriteCount(value.Length);
            fixed (byte* bytes = &MemoryMarshal.GetReference(value)) // Mono 6.8 cannot bind to a ReadOnlySpan's indexer
            {
                for (int i = 0; i < value.Length; i++) Put(bytes[i], 8);
            }
        }

        /// <summary>Writes a string as UTF-8 bytes. Null is written as the empty string.</summary>
        public void WriteString(string? value)
        {
            value ??= "";
            byte[] text = ArrayPool<byte>.Shared.Rent(Encoding.UTF8.GetByteCount(value));
            WriteBytes(text.AsSpan(0, Encoding.UTF8.GetBytes(value, 0, value.Length, text, 0)));
            ArrayPool<byte>.Shared.Return(text);
        }

        /// <summary>Writes the number of items that follow.</summary>
        public void WriteCount(int count)
        {
            if (count < 0) throw new ArgumentOutOfRangeException(nameof(count), $"a count of {count} is negative");
            WriteUVarint((ulong)count);
        }

        /// <summary>Writes the Exp-Golomb code of an order: order + 1 bits below 2^order, and two more each time value doubles.</summary>
        internal void WriteGolomb(ulong value, int order)
        {
            ulong high = unchecked((value >> order) + 1); // zero stands for 2^64
            int size = high == 0 ? 64 : Widths.Of(high) - 1;
            Put(0, size);
            Put(1, 1);
            Put(high, size);
            Put(value, order);
        }

        /// <summary>Writes the low bits of value.</summary>
        private void Put(ulong value, int bits)
        {
            if ((length + bits + 7) >> 3 > data.Length) Array.Resize(ref data, checked(2 * data.Length));
            while (bits > 0)
            {
                int at = (int)(length >> 3), free = 8 - (int)(length & 7), taken = Math.Min(free, bits);
                bits -= taken;
                length += taken;
                int piece = (int)((value >> bits) & ((1UL << taken) - 1)) << (free - taken);
                data[at] = (byte)(free == 8 ? piece : data[at] | piece);
            }
        }
    }
}
