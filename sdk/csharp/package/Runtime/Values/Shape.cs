using System;
using System.Runtime.CompilerServices;
using Warren.Binding;

namespace Warren.Values
{
    /// <summary>
    /// The fields of a kind, an event, an order or objects, and their codec. A value is read and written in a cell:
    /// an array of one, since a struct needs an object round it to be pinned.
    /// </summary>
    internal sealed unsafe class Shape<T>
    {
        [ThreadStatic] private static T[]? spare;

        private readonly Codec codec;
        private readonly int first = Layout.Elements(new T[2]).First;
        private byte[]? zero;

        public Shape(string name, Use use, Output fields)
        {
            Name = name;
            codec = Describer.Describe(fields, name, typeof(T), use);
            Shares = codec.Shares;
        }

        public string Name { get; }

        /// <inheritdoc cref="Codec.Shares"/>
        public bool Shares { get; }

        /// <summary>Whether a value may hold a null, which is read back as an empty string.</summary>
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

        public void Read(ref ValueInput input, T[] cell)
        {
            fixed (byte* at = &Place.Start(cell)) codec.Read(ref input, new Place(cell, at, first));
        }

        /// <summary>Returns a value that shares nothing, and false if it has a token that cannot be read.</summary>
        public bool TryRead(Input data, Warnings warnings, out T value)
        {
            var input = new ValueInput { Data = data };
            T[] cell = Borrow(default!);
            Read(ref input, cell);
            value = Return(cell);
            if (input.Unreadable != null) warnings.Unreadable(Name, input.Unreadable);
            return input.Unreadable == null;
        }

        /// <summary>Puts a value in a cell, but leaves the cell its own arrays and tokens.</summary>
        public void Assign(T[] cell, in T value)
        {
            if (!Shares)
            {
                cell[0] = value;
                return;
            }
            T[] given = Borrow(value);
            fixed (byte* from = &Place.Start(cell), to = &Place.Start(given)) codec.Share(new Place(cell, from, first), new Place(given, to, first));
            cell[0] = Return(given);
        }

        /// <summary>Returns value with a pose in place of its smoothed motion.</summary>
        public T Pose(in T value, Output pose)
        {
            var input = new Input(pose.Data, 0, pose.Length);
            T[] cell = Borrow(value);
            fixed (byte* at = &Place.Start(cell)) codec.Pose(ref input, new Place(cell, at, first));
            return Return(cell);
        }

        private static T[] Borrow(in T value)
        {
            T[] cell = spare ?? new T[1];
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
