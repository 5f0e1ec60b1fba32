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

        public void Set(ReadOnlySpan<byte> bytes)
        {
            length = bytes.Length;
            if (length > (data?.Length ?? 0)) data = new byte[Math.Max(length, 2 * (data?.Length ?? 0))];
            bytes.CopyTo(data);
        }

        public void Clear() => length = 0;
    }
}
