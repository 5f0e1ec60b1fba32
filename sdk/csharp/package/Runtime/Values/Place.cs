using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Warren.Values
{
    /// <summary>
    /// Where a value lies inside an array or a box, which must be pinned by way of <see cref="Start"/>.
    /// </summary>
    /// <remarks>
    /// Reflection boxes every field that it reads, and code cannot be generated on a platform that compiles ahead of
    /// time. So reflection only finds offsets, once, and fields are then reached through their addresses. References
    /// are stored through managed references, so that the collector's write barrier sees them.
    /// </remarks>
    internal readonly unsafe struct Place
    {
        private readonly object holder;
        private readonly int offset;

        public Place(object holder, byte* start, int offset)
        {
            this.holder = holder;
            this.offset = offset;
            Address = start + offset;
        }

        public byte* Address { get; }

        /// <summary>The reference that is here.</summary>
        public ref object? Reference => ref ReferenceAt(holder, offset);

        public Place Plus(int bytes) => new(holder, Address - offset, offset + bytes);

        /// <summary>The first byte after an object's header, from which offsets count.</summary>
        [MethodImpl(MethodImplOptions.NoInlining)] // so that no optimiser relies on the overlay's types
        public static ref byte Start(object holder) => ref new Overlay { Holder = holder }.Bytes!.First;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static ref object? ReferenceAt(object holder, int offset)
        {
            int word = offset / IntPtr.Size;
            return ref MemoryMarshal.CreateSpan(ref new Overlay { Holder = holder }.References!.First, word + 1)[word];
        }

        /// <summary>What Unsafe.As does, which is not in .NET Standard.</summary>
        [StructLayout(LayoutKind.Explicit)]
        private struct Overlay
        {
            [FieldOffset(0)] public object Holder;
            [FieldOffset(0)] public Bytes Bytes;
            [FieldOffset(0)] public References References;
        }

        private sealed class Bytes
        {
            public byte First;
        }

        private sealed class References
        {
            public object? First;
        }
    }
}
