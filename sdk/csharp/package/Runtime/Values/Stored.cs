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
    internal sealed class Stored<T>
    {
        private readonly Shape<T> shape;
        private readonly T[] cell = new T[1];
        private readonly Output bytes = new();
        private bool unclamped, stale;

        public Stored(Shape<T> shape) => this.shape = shape;

        /// <summary>Keeps the core's bytes. None of the game's code runs until they are read.</summary>
        public void Take(ReadOnlySpan<byte> data)
        {
            bytes.Reset().Raw(data);
            (unclamped, stale) = (false, true);
        }

        /// <summary>Keeps a value that the game has given, and the bytes that it was written as.</summary>
        public void Give(in T value, ReadOnlySpan<byte> data, Findings findings)
        {
            shape.Assign(cell, value);
            bytes.Reset().Raw(data);
            (unclamped, stale) = (true, findings != Findings.None || shape.HoldsReferences);
        }

        public ref readonly T Read(Warnings warnings)
        {
            if (stale || shape.Shares) Decode(warnings);
            return ref cell[0];
        }

        private void Decode(Warnings warnings)
        {
            var input = new ValueInput { Data = new Input(bytes.Data, 0, bytes.Length), Unclamped = unclamped };
            shape.Read(ref input, cell);
            if (stale && input.Unreadable != null) warnings.Unreadable(shape.Name, input.Unreadable);
            stale = false;
        }
    }
}
