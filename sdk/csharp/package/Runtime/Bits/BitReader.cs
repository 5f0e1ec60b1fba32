using System;
using System.IO;
using System.Text;

namespace Warren
{
    /// <summary>
    /// Takes a token's bits apart, with one method for each of <see cref="BitWriter"/>'s. Data that ends too soon, or
    /// holds a number out of range, is an <see cref="InvalidDataException"/>.
    /// </summary>
    public sealed class BitReader
    {
        private readonly byte[] data;
        private readonly long end;
        private long at; // in bits, as end is

        /// <summary>Starts reading data, which is not copied.</summary>
        public BitReader(byte[] data) : this(data, 0, data.Length) { }

        internal BitReader(byte[] data, int from, int length)
        {
            this.data = data;
            at = 8L * from;
            end = at + 8L * length;
        }

        /// <summary>Reads one bit.</summary>
        public bool ReadBool() => Take(1) != 0;

        /// <summary>Reads the given number of bits, from 0 to 64.</summary>
        public ulong ReadUInt(int bits)
        {
            Widths.Check(bits);
            return Take(bits);
        }

        /// <summary>Reads a number from min to max.</summary>
        public long ReadInt(long min, long max)
        {
            ulong offset = Take(Widths.OfRange(min, max));
            if (offset > unchecked((ulong)(max - min))) throw new InvalidDataException($"a number is outside {min}..{max}");
            return unchecked(min + (long)offset);
        }

        /// <summary>Reads an unsigned number of variable length.</summary>
        public ulong ReadUVarint() => ReadGolomb(Widths.VarOrder);

        /// <summary>Reads a signed number of variable length.</summary>
        public long ReadVarint()
        {
            ulong zigzag = ReadUVarint();
            return (long)(zigzag >> 1) ^ -(long)(zigzag & 1);
        }

        /// <summary>Reads the multiple of step nearest some number from min to max.</summary>
        public double ReadFloat(double min, double max, double step)
        {
            (long first, long last) = Widths.StepRange(min, max, step);
            return Widths.Multiple(ReadInt(first, last), step);
        }

        /// <summary>Reads an exact float, which may be NaN or infinite.</summary>
        public float ReadSingle() => BitConverter.Int32BitsToSingle(unchecked((int)Take(32)));

        /// <summary>Reads an exact double, which may be NaN or infinite.</summary>
        public double ReadDouble() => BitConverter.Int64BitsToDouble(unchecked((long)Take(64)));

        /// <summary>Reads bytes into a new array. It allocates nothing unless they are all there.</summary>
        public byte[] ReadBytes()
        {
            ulong length = ReadUVarint();
            if (length > (ulong)(end - at) / 8) throw EndsTooSoon();
            byte[] bytes = new byte[length];
            for (int i = 0; i < bytes.Length; i++) bytes[i] = (byte)Take(8);
            return bytes;
        }

        /// <summary>Reads a string. Bytes that are not UTF-8 become U+FFFD.</summary>
        public string ReadString() => Encoding.UTF8.GetString(ReadBytes());

        /// <summary>Reads a number of items, and refuses more than limit, so the result is safe to allocate for.</summary>
        public int ReadCount(int limit)
        {
            ulong count = ReadUVarint();
            if (limit < 0 || count > (ulong)limit) throw new InvalidDataException($"a count of {count} is over its limit of {limit}");
            return (int)count;
        }

        internal ulong ReadGolomb(int order)
        {
            int size = 0;
            while (size <= 64 && !ReadBool()) size++;
            ulong rest = Take(Math.Min(size, 64)), high = size < 64 ? (1UL << size) - 1 + rest : ulong.MaxValue;
            if (size > 64 || (size == 64 && rest != 0) || Widths.Of(high) + order > 64)
            {
                throw new InvalidDataException("a number does not fit in 64 bits");
            }
            return (high << order) | Take(order);
        }

        private ulong Take(int bits)
        {
            if (bits > end - at) throw EndsTooSoon();
            ulong value = 0;
            while (bits > 0)
            {
                int unread = 8 - (int)(at & 7), taken = Math.Min(unread, bits);
                value = (value << taken) | (uint)((data[at >> 3] >> (unread - taken)) & ((1 << taken) - 1));
                at += taken;
                bits -= taken;
            }
            return value;
        }

        private static InvalidDataException EndsTooSoon() => new("the data ends too soon");
    }
}
