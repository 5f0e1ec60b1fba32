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
        /// <summary>Is Private, but kept for the member's subject, across all rooms of the game.</summary>
        PerPlayer,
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
        private readonly bool personal;

        internal Objects(Game game, int number, string name, Reach reach, bool masterOnly) : base(game, number, name) =>
            (shape, personal) = (new Shape<T>(name, Use.Objects, Written.U32((uint)reach).Bool(masterOnly)), reach is Reach.Private or Reach.PerPlayer);

        /// <summary>The objects in a room. It is the same object every time.</summary>
        public ObjectCollection<T> In(Room room) => In(room, MemberId.None);

        /// <summary>
        /// Is for a trusted master: the Private or PerPlayer objects of a member of its zone. It has them from that member's <see cref="Room.MemberChanged"/>
        /// on, and can read them in the handlers of the Update in which the member goes. A commit that comes later fails with a <see cref="GoneException"/>.
        /// </summary>
        public MemberObjects<T> Of(MemberId member) =>
            member != MemberId.None ? new(this, member) : throw new GoneException($"warren: {Name}.Of was given None, which is no member");

        /// <summary>Gives an object a copy of value, whatever it was.</summary>
        public Edit Put(int index, in T value) => Put(MemberId.None, index, value);

        /// <summary>
        /// Lets change alter an object. It runs inside Update, and again if someone else changes the object first, so it
        /// should do nothing else. What it throws ends the commit, whose task fails with that.
        /// </summary>
        public Edit Change(int index, Changer<T> change) => Change(MemberId.None, index, change);

        /// <summary>Makes all the objects zero: the room's, the zone's or this member's, by their reach.</summary>
        public Edit Clear() => Clear(MemberId.None);

        internal ObjectCollection<T> In(Room room, MemberId of)
        {
            Mirror mirror = SeatIn(room).Mirror;
            bool own = of == MemberId.None || of == mirror.Me;
            if (of != MemberId.None && !personal) throw new RefusedException($"warren: objects {Name} are not Private or PerPlayer, so no member has its own");
            if (own && personal && mirror.IsServing) throw new RefusedException($"warren: a trusted master has no objects {Name} of its own; name a member's with Of");
            if (!own && !mirror.IsServing) throw new RefusedException($"warren: only a trusted master has another member's objects {Name}");
            return (ObjectCollection<T>)mirror.ObjectsOf(Number, own ? MemberId.None : of);
        }

        internal Edit Put(MemberId of, int index, in T value) => new(this, of, EditSort.Put, index, Encode(value));

        internal Edit Change(MemberId of, int index, Changer<T> change)
        {
            if (change == null) throw new ArgumentNullException(nameof(change));
            return new Edit(this, of, EditSort.Change, index, Array.Empty<byte>(), (data, warnings) =>
            {
                if (!shape.TryRead(data.Left > 0 ? data : shape.Zero, warnings, out T value))
                {
                    throw new WarrenException($"warren: {Name} {index} has a token that cannot be read, so it cannot be changed");
                }
                change(ref value);
                return Encode(value);
            });
        }

        internal Edit Clear(MemberId of) => new(this, of, EditSort.Clear, 0, Array.Empty<byte>());

        internal override object NewPart(Seat seat) => new ObjectCollection<T>(seat.Warnings, shape);

        private byte[] Encode(in T value)
        {
            var output = new Output();
            shape.Write(output, value);
            return output.Written[4..].ToArray();
        }
    }

    /// <summary>One member's objects of a type, from <see cref="Objects{T}.Of"/>.</summary>
    public readonly struct MemberObjects<T>
    {
        private readonly Objects<T> objects;
        private readonly MemberId member;

        internal MemberObjects(Objects<T> objects, MemberId member) => (this.objects, this.member) = (objects, member);

        /// <summary>They are all zero while the member is not in the zone. It is the same object for as long as the member is in the room.</summary>
        public ObjectCollection<T> In(Room room) => objects.In(room, member);

        /// <inheritdoc cref="Objects{T}.Put(int, in T)"/>
        public Edit Put(int index, in T value) => objects.Put(member, index, value);

        /// <inheritdoc cref="Objects{T}.Change(int, Changer{T})"/>
        public Edit Change(int index, Changer<T> change) => objects.Change(member, index, change);

        /// <summary>Makes them all zero.</summary>
        public Edit Clear() => objects.Clear(member);
    }

    /// <summary>A change to objects, for <see cref="Room.CommitAsync"/>. It may be used any number of times.</summary>
    public sealed class Edit
    {
        private readonly MemberId of;
        private readonly EditSort sort;
        private readonly int index;
        private readonly byte[] value;

        internal Edit(Definition objects, MemberId of, EditSort sort, int index, byte[] value, Func<Input, Warnings, byte[]>? change = null) =>
            (Objects, this.of, this.sort, this.index, this.value, Change) = (objects, of, sort, index, value, change);

        internal Definition Objects { get; }

        /// <summary>Turns an object's bytes into the next.</summary>
        internal Func<Input, Warnings, byte[]>? Change { get; }

        internal void Write(Output output) => Requests.CommitItem(output, Objects.Number, of, sort, index).Bytes(value);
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
