using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Warren.Binding;
using Warren.Values;

namespace Warren
{
    /// <summary>Who shares objects.</summary>
    public enum Reach
    {
        /// <summary>Everyone in the room.</summary>
        RoomWide,
        /// <summary>Those in a zone. Each zone has its own.</summary>
        PerZone,
        /// <summary>Each member has its own.</summary>
        Private,
    }

    /// <summary>Alters an object's value in place.</summary>
    public delegate void Changer<T>(ref T value);

    /// <summary>
    /// Numbered values that nobody owns, and that cost nothing until they change.
    /// Each starts as zero. Indexes run from 0 to 2^31 - 1.
    /// </summary>
    public sealed class Objects<T> : Definition
    {
        private readonly Shape<T> shape;

        internal Objects(Game game, int number, string name, Reach reach, bool masterOnly) : base(game, number, name) =>
            shape = new Shape<T>(name, Use.Objects, Written.U32((uint)reach).Bool(masterOnly));

        /// <summary>The objects in a room. It is the same object every time.</summary>
        public ObjectCollection<T> In(Room room) => (ObjectCollection<T>)SeatIn(room).Mirror.Objects[Number];

        /// <summary>Gives an object a copy of value, whatever it was.</summary>
        public Edit Put(int index, in T value) => new(this, EditSort.Put, index, Encode(value));

        /// <summary>
        /// Lets change alter an object. It runs inside Update, and again if someone else changes the object first, so it
        /// should do nothing else. What it throws ends the commit, whose task fails with that.
        /// </summary>
        public Edit Change(int index, Changer<T> change)
        {
            if (change == null) throw new ArgumentNullException(nameof(change));
            return new Edit(this, EditSort.Change, index, Array.Empty<byte>(), (data, warnings) =>
            {
                if (!shape.TryRead(data.Left > 0 ? data : shape.Zero, warnings, out T value))
                {
                    throw new WarrenException($"warren: {Name} {index} has a token that cannot be read, so it cannot be changed");
                }
                change(ref value);
                return Encode(value);
            });
        }

        /// <summary>Makes all the objects zero: the room's, the zone's or this member's, by their reach.</summary>
        public Edit Clear() => new(this, EditSort.Clear, 0, Array.Empty<byte>());

        internal override object NewPart(Seat seat) => new ObjectCollection<T>(seat.Warnings, shape);

        private byte[] Encode(in T value)
        {
            var output = new Output();
            shape.Write(output, value);
            return output.Written[4..].ToArray();
        }
    }

    /// <summary>A change to objects, for <see cref="Room.CommitAsync"/>. It may be used any number of times.</summary>
    public sealed class Edit
    {
        private readonly EditSort sort;
        private readonly int index;
        private readonly byte[] value;

        internal Edit(Definition objects, EditSort sort, int index, byte[] value, Func<Input, Warnings, byte[]>? change = null) =>
            (Objects, this.sort, this.index, this.value, Change) = (objects, sort, index, value, change);

        internal Definition Objects { get; }

        /// <summary>Turns an object's bytes into the next.</summary>
        internal Func<Input, Warnings, byte[]>? Change { get; }

        internal void Write(Output output) => Requests.CommitItem(output, Objects.Number, default, sort, index).Bytes(value);
    }

    /// <summary>One type's objects in one room, as the server has confirmed them. A foreach gives those that are not zero, in order of index.</summary>
    public sealed class ObjectCollection<T> : IReadOnlyCollection<(int Index, T Value)>, IObjectsInRoom
    {
        private readonly Warnings warnings;
        private readonly Shape<T> shape;
        private readonly Dictionary<int, StrongBox<Stored<T>>> values = new();
        private StrongBox<Stored<T>>? zero;
        private int[]? indexes; // sorted, and null when they have changed

        internal ObjectCollection(Warnings warnings, Shape<T> shape) => (this.warnings, this.shape) = (warnings, shape);

        /// <summary>
        /// A commit has changed an object: its index, its old value and its new one.
        /// The first Update announces those that are not zero.
        /// </summary>
        public event Action<int, T, T>? Changed;

        /// <summary>How many are not zero.</summary>
        public int Count => values.Count;

        /// <summary>An object's value, which is zero until a commit changes it.</summary>
        public T this[int index] => (values.GetValueOrDefault(index) ?? Zero).Value.Read(shape, warnings);

        private StrongBox<Stored<T>> Zero
        {
            get
            {
                if (zero == null) (zero = new()).Value.Take(shape.Zero.Rest);
                return zero;
            }
        }

        /// <summary>Makes no garbage, unless objects have come or gone since the last.</summary>
        public Enumerator GetEnumerator() => new(this, indexes ??= values.Keys.OrderBy(index => index).ToArray());

        IEnumerator<(int Index, T Value)> IEnumerable<(int Index, T Value)>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        void IObjectsInRoom.Take(int index, ReadOnlySpan<byte> value)
        {
            int before = values.Count;
            if (value.IsEmpty) values.Remove(index);
            else (values.GetValueOrDefault(index) ?? (values[index] = new())).Value.Take(value);
            if (values.Count != before) indexes = null;
        }

        void IObjectsInRoom.Clear()
        {
            values.Clear();
            indexes = null;
        }

        void IObjectsInRoom.RaiseChanged(int index, Input old, Input now) => Changed?.Invoke(index, Decode(old), Decode(now));

        private T Decode(Input data)
        {
            shape.TryRead(data.Left > 0 ? data : shape.Zero, warnings, out T value);
            return value;
        }

        /// <summary>Goes through the objects that were not zero when it was made.</summary>
        public struct Enumerator : IEnumerator<(int Index, T Value)>
        {
            private readonly ObjectCollection<T> objects;
            private readonly int[] indexes;
            private int at;

            internal Enumerator(ObjectCollection<T> objects, int[] indexes) => (this.objects, this.indexes, at) = (objects, indexes, -1);

            /// <inheritdoc/>
            public readonly (int Index, T Value) Current => (indexes[at], objects[indexes[at]]);

            readonly object IEnumerator.Current => Current;

            /// <inheritdoc/>
            public bool MoveNext() => ++at < indexes.Length;

            /// <inheritdoc/>
            public void Reset() => at = -1;

            /// <inheritdoc/>
            public readonly void Dispose() { }
        }
    }
}
