using System;

namespace Warren.Binding
{
    /// <summary>A copy of some bytes, in memory that is used again for the next. It is a struct so that an empty one costs no cache miss.</summary>
    internal struct Kept
    {
        private byte[]? data;
        private int length;

        public Kept(int capacity) => (data, length) = (capacity > 0 ? new byte[capacity] : null, 0);

        public readonly bool IsEmpty => length == 0;

        public readonly Input Input => new(data!, 0, length);

        private readonly int Capacity => data?.Length ?? 0;

        public void Set(ReadOnlySpan<byte> bytes)
        {
            length = bytes.Length;
            if (length > Capacity) data = new byte[Math.Max(length, 2 * Capacity)];
            bytes.CopyTo(data);
        }

        /// <summary>Makes room ahead of a Set, unless it holds something.</summary>
        public void Reserve(int capacity)
        {
            if (IsEmpty && capacity > Capacity) data = new byte[capacity];
        }

        public void Clear() => length = 0;
    }
}
