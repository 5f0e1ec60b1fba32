using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.Text;

namespace Warren.Binding
{
    /// <summary>Builds a request, in memory that it keeps for the next.</summary>
    internal sealed class Output
    {
        /// <summary>The bytes of an op and a handle.</summary>
        public const int Header = 8;

        public byte[] Data { get; private set; } = Array.Empty<byte>();

        public int Length { get; set; }

        public ReadOnlySpan<byte> Written => new(Data, 0, Length);

        public Output Reset()
        {
            Length = 0;
            return this;
        }

        public Output Request(Op op, uint handle) => Reset().U32((uint)op).U32(handle);

        public Output U32(uint value)
        {
            BinaryPrimitives.WriteUInt32LittleEndian(Extend(4), value);
            return this;
        }

        public Output I64(long value)
        {
            BinaryPrimitives.WriteInt64LittleEndian(Extend(8), value);
            return this;
        }

        public Output U64(ulong value) => I64((long)value);

        public Output F64(double value) => I64(BitConverter.DoubleToInt64Bits(value));

        public Output Count(int value) => U32((uint)value);

        public Output Bool(bool value) => U32(value ? 1u : 0u);

        public Output Time(TimeSpan value) => F64(value.TotalMilliseconds);

        public Output Bytes(ReadOnlySpan<byte> value) => Count(value.Length).Raw(value);

        public Output Raw(ReadOnlySpan<byte> value)
        {
            value.CopyTo(Extend(value.Length));
            return this;
        }

        public Output Text(string? value)
        {
            value ??= "";
            int size = Encoding.UTF8.GetByteCount(value);
            Count(size).Extend(size);
            Encoding.UTF8.GetBytes(value, 0, value.Length, Data, Length - size);
            return this;
        }

        public Output Members(Span<MemberId> ids)
        {
            Count(ids.Length);
            foreach (MemberId id in ids) U32((uint)id);
            return this;
        }

        public Output Labels(IDictionary<string, string> labels)
        {
            Count(labels.Count);
            foreach (KeyValuePair<string, string> label in labels) Text(label.Key).Text(label.Value);
            return this;
        }

        /// <summary>Begin and Finish put a count of bytes before what is written between them.</summary>
        public int Begin() => U32(0).Length;

        public void Finish(int start) => BinaryPrimitives.WriteInt32LittleEndian(Data.AsSpan(start - 4), Length - start);

        private Span<byte> Extend(int size)
        {
            int start = Length;
            if (size > Data.Length - start) Grow(size);
            Length = start + size;
            return new Span<byte>(Data, start, size);
        }

        private void Grow(int size)
        {
            byte[] larger = new byte[Math.Max(checked(Length + size), 2 * Data.Length)];
            Written.CopyTo(larger);
            Data = larger;
        }
    }
}
