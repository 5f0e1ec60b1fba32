using System;
using System.Runtime.CompilerServices;
using Warren.Binding;

namespace Warren.Values
{
    /// <summary>
    /// The fields of a kind, an event, a question, an answer, an order or objects, and their codec. A value is read and written in a cell:
    /// an array's first element, since a struct needs an object round it to be pinned.
    /// </summary>
    internal sealed unsafe class Shape<T>
    {
        [ThreadStatic] private static T[]? spare;

        private readonly Codec codec;
        private readonly int first, stride;
        private byte[]? zero;

        public Shape(string name, Use use, Output fields)
        {
            Name = name;
            (first, stride) = Layout.Elements(new T[2]);
            codec = Describer.Describe(fields, name, typeof(T), use);
            (Shares, PoseBytes) = (codec.Shares && HoldsReferences, sizeof(double) * codec.PoseSize);
        }

        public string Name { get; }

        /// <inheritdoc cref="Codec.Shares"/>
        public bool Shares { get; }

        public int PoseBytes { get; }

        /// <summary>If not, a copy of a value is whole, and has no null to be read back as empty.</summary>
        public bool HoldsReferences { get; } = RuntimeHelpers.IsReferenceOrContainsReferences<T>();

        /// <summary>The bytes of the zero value.</summary>
        public Input Zero => new(zero ??= new byte[codec.ZeroSize]);

        /// <summary>Writes a value after its count of bytes.</summary>
        public Findings Write(Output output, in T value)
        {
            T[] cell = Borrow(value);
            int start = output.Begin();
            Findings findings;
            fixed (byte* at = &Place.Start(cell)) findings = codec.Write(output, new Place(cell, at, first));
            output.Finish(start);
            Return(cell);
            return findings;
        }

        /// <summary>Returns what input holds, in the strings, arrays and tokens of before wherever those are right.</summary>
        public T Read(ref ValueInput input, in T before)
        {
            T[] cell = Borrow(before);
            fixed (byte* at = &Place.Start(cell)) codec.Read(ref input, new Place(cell, at, first));
            return Return(cell);
        }

        /// <summary>Returns a value that shares nothing, and false if it has a token that cannot be read.</summary>
        public bool TryRead(Input data, Warnings warnings, out T value) => TryRead(data, default!, warnings, out value);

        /// <summary>Is the same, for one that shares with before.</summary>
        public bool TryRead(Input data, in T before, Warnings warnings, out T value)
        {
            var input = new ValueInput { Data = data };
            value = Read(ref input, before);
            if (input.Unreadable != null) warnings.Unreadable(Name, input.Unreadable);
            return input.Unreadable == null;
        }

        /// <summary>Returns value with the arrays and tokens of other.</summary>
        public T WithSharedOf(in T value, in T other)
        {
            T[] cell = Borrow(value);
            cell[1] = other;
            fixed (byte* at = &Place.Start(cell)) codec.Share(new Place(cell, at, first + stride), new Place(cell, at, first));
            cell[1] = default!;
            return Return(cell);
        }

        /// <summary>Returns value with a pose in place of its smoothed motion.</summary>
        public T Pose(in T value, Input pose)
        {
            T[] cell = Borrow(value);
            fixed (byte* at = &Place.Start(cell)) codec.Pose(ref pose, new Place(cell, at, first));
            return Return(cell);
        }

        private static T[] Borrow(in T value)
        {
            T[] cell = spare ?? new T[2];
            spare = null;
            cell[0] = value;
            return cell;
        }

        private static T Return(T[] cell)
        {
            T value = cell[0];
            cell[0] = default!;
            spare = cell;
            return value;
        }
    }
}
