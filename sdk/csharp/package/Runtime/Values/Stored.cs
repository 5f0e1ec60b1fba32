using System;
using Warren.Binding;

namespace Warren.Values
{
    /// <summary>
    /// An entity's or an object's value, as the core's bytes and as the game's struct.
    /// </summary>
    /// <remarks>
    /// Copying arrays and tokens at every read would make garbage, so the same ones are handed out again for as long
    /// as they match the bytes. One that the game has changed no longer does, and becomes the game's own.
    /// </remarks>
    internal struct Stored<T>
    {
        private T value;
        private bool current; // value is as the bytes are, and the game cannot have changed it
        private bool unclamped, fresh;
        private Kept bytes;

        public readonly bool IsEmpty => bytes.IsEmpty;

        /// <summary>As it was last read or given. Another value of the entity's starts from it, for its unsent fields and to share what is alike.</summary>
        public T Last { readonly get => value; set => this.value = value; }

        public void Reserve(int capacity) => bytes.Reserve(capacity);

        /// <summary>Keeps the core's bytes. None of the game's code runs until they are read.</summary>
        public void Take(ReadOnlySpan<byte> data)
        {
            bytes.Set(data);
            (current, unclamped, fresh) = (false, false, true);
        }

        /// <summary>Keeps a value that the game has given, and the bytes that it was written as.</summary>
        public void Give(Shape<T> shape, in T given, ReadOnlySpan<byte> data, Findings findings)
        {
            value = shape.Shares ? shape.WithSharedOf(given, value) : given;
            (current, unclamped) = (findings == Findings.None && !shape.HoldsReferences, true);
            if (!current) bytes.Set(data);
        }

        public T Read(Shape<T> shape, Warnings warnings)
        {
            if (!current) Decode(shape, warnings);
            return value;
        }

        private void Decode(Shape<T> shape, Warnings warnings)
        {
            var input = new ValueInput { Data = bytes.Input, Unclamped = unclamped };
            value = shape.Read(ref input, value);
            if (fresh && input.Unreadable != null) warnings.Unreadable(shape.Name, input.Unreadable);
            (current, fresh) = (!shape.Shares, false);
        }
    }
}
