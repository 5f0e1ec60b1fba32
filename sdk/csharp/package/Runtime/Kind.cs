using System;
using System.Collections;
using System.Collections.Generic;
using Warren.Binding;
using Warren.Values;

namespace Warren
{
    /// <summary>
    /// Who owns a kind's entities. Spawner ones travel and leave with their member.
    /// The others belong to their zone, and get a new owner when theirs is lost.
    /// </summary>
    public enum ControlledBy
    {
        /// <summary>The member who spawned it.</summary>
        Spawner,
        /// <summary>The member whose view is nearest.</summary>
        Nearest,
        /// <summary>The master of its zone.</summary>
        ZoneMaster,
    }

    /// <summary>A type of entity, whose values are T.</summary>
    public sealed class Kind<T> : Definition
    {
        private readonly Shape<T> shape;

        internal Kind(Game game, int number, string name, ControlledBy control, bool unscoped, bool noExtrapolation, bool local) : base(game, number, name) =>
            shape = new Shape<T>(name, Use.Kind, Written.U32((uint)control).Bool(unscoped).Bool(noExtrapolation).Bool(local));

        /// <summary>The kind's entities in a room. It is the same object every time.</summary>
        public EntityCollection<T> In(Room room) => (EntityCollection<T>)SeatIn(room).Mirror.Kinds[Number];

        internal override object NewPart(Seat seat) => new EntityCollection<T>(seat, Number, shape);
    }

    /// <summary>
    /// A kind's entities in the member's zone, oldest first. It is safe to spawn and despawn in a foreach; new entities wait
    /// for the next. A foreach is also a <see cref="Room.Batch"/>. Handlers run for this member's own doings too, in the next Update.
    /// </summary>
    public sealed class EntityCollection<T> : IReadOnlyCollection<Entity<T>>, IKindInRoom
    {
        // Gone entities stay in the list until there are this many, and they are half of it.
        private const int FewGone = 16;

        private readonly Seat seat;

        // A foreach may be under way, so the list is only ever added to, or replaced.
        private List<Entity<T>> list = new();

        internal EntityCollection(Seat seat, int number, Shape<T> shape) => (this.seat, Number, Shape) = (seat, number, shape);

        /// <summary>An entity has appeared. Another member's does when its spawn is drawn, or sooner if an event or state needs it.</summary>
        public event Action<Entity<T>>? Spawned;

        /// <summary>An entity's state has changed from the value given. It is raised at most once an Update, and not for motion alone.</summary>
        public event Action<Entity<T>, T>? Changed;

        /// <summary>
        /// Is <see cref="Changed"/> for the state that <see cref="Entity{T}.Smooth"/> gives. Start sounds and effects here.
        /// For this member's own entities it follows Changed at once.
        /// </summary>
        public event Action<Entity<T>, T>? Shown;

        /// <summary>An entity's owner has changed. It is raised before the new owner's first command.</summary>
        public event Action<Entity<T>>? OwnerChanged;

        /// <summary>Raised once for each entity that Spawned announced: when its last moment has been drawn, or in the Update that finds the room over.</summary>
        public event Action<Entity<T>>? Despawned;

        /// <summary>How many there are.</summary>
        public int Count { get; private set; }

        /// <summary>Those that this member owns.</summary>
        public OwnedEntities Owned => new(this);

        internal Shape<T> Shape { get; }

        internal int Number { get; }

        /// <summary>Creates an entity that this member owns, with no round trip. Numbers are clamped to their ranges.</summary>
        /// <exception cref="RangeException">The value has a NaN, or something too long.</exception>
        public Entity<T> Spawn(in T value) => Create(seat.Request.Spawn(Number), value, placed: false)!;

        /// <summary>Is <see cref="Spawn"/> for an entity that is hidden from the start, as by <see cref="Entity.ShowOnly"/>.</summary>
        public Entity<T> SpawnFor(in T value, params MemberId[] members) =>
            Create(seat.Request.SpawnFor(Number, members ?? throw new ArgumentNullException(nameof(members))), value, placed: false)!;

        /// <summary>
        /// Returns the zone's entity at an index from 0 to 99,999. Every member calls it in <see cref="Room.Entered"/>
        /// with the same value, which is not used if the entity is there.
        /// </summary>
        /// <returns>Null if it has been despawned.</returns>
        public Entity<T>? Place(int index, in T value) => Create(seat.Request.Place(Number, index), value, placed: true);

        /// <summary>Returns the entity with an ID, if it is of this kind and in the member's zone.</summary>
        public Entity<T>? Find(EntityId id) => seat.Mirror.InSight.GetValueOrDefault(id) is Entity<T> entity && entity.Home == this ? entity : null;

        /// <summary>Makes no garbage.</summary>
        public Enumerator GetEnumerator() => new(this, false);

        IEnumerator<Entity<T>> IEnumerable<Entity<T>>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        Entity IKindInRoom.Add(uint handle, EntityId id)
        {
            var entity = new Entity<T>(seat, this, handle, id);
            list.Add(entity);
            Count++;
            return entity;
        }

        internal void Lose()
        {
            if (list.Count > 2 * --Count + FewGone) list = list.FindAll(entity => !entity.IsGone);
        }

        internal void Raise(Tag notice, Entity<T> entity) => (notice == Tag.Spawn ? Spawned : notice == Tag.Owner ? OwnerChanged : Despawned)?.Invoke(entity);

        internal void Raise(Tag notice, Entity<T> entity, Input data)
        {
            if ((notice == Tag.Change ? Changed : Shown) is not { } handlers) return;
            Shape.TryRead(data, seat.Warnings, out T old);
            handlers(entity, old);
        }

        private Entity<T>? Create(Output request, in T value, bool placed)
        {
            int start = request.Length + 4;
            Findings findings = Shape.Write(request, value);
            WarrenException? error = seat.TryCall(request);
            if (error != null) return placed && error is GoneException ? null : throw error;
            var entity = (Entity<T>)seat.Mirror.EntityOf(seat.Mirror.Handle);
            if (seat.Mirror.Given) entity.Give(value, request.Written[start..], findings);
            return entity;
        }

        /// <summary>The entities of a kind that this member owns.</summary>
        public readonly struct OwnedEntities : IEnumerable<Entity<T>>
        {
            private readonly EntityCollection<T> all;

            internal OwnedEntities(EntityCollection<T> all) => this.all = all;

            /// <summary>Makes no garbage.</summary>
            public Enumerator GetEnumerator() => new(all, true);

            IEnumerator<Entity<T>> IEnumerable<Entity<T>>.GetEnumerator() => GetEnumerator();

            IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
        }

        /// <summary>Goes through the entities that were there when it was made, and still are.</summary>
        public struct Enumerator : IEnumerator<Entity<T>>
        {
            private readonly List<Entity<T>> list;
            private readonly int count;
            private readonly bool owned;
            private readonly Batch batch;
            private int at;

            internal Enumerator(EntityCollection<T> all, bool owned) =>
                (list, count, this.owned, batch, at) = (all.list, all.list.Count, owned, all.seat.BeginBatch(), -1);

            /// <inheritdoc/>
            public readonly Entity<T> Current => list[at];

            readonly object IEnumerator.Current => Current;

            /// <inheritdoc/>
            public bool MoveNext()
            {
                while (++at < count)
                {
                    if (owned ? Current.IsMine : !Current.IsGone) return true;
                }
                return false;
            }

            /// <inheritdoc/>
            public void Reset() => at = -1;

            /// <summary>Ends its batch.</summary>
            public readonly void Dispose() => batch.Dispose();
        }
    }
}
