using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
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
        private IStepper? stepper;

        internal Kind(Game game, int number, string name, ControlledBy control, bool unscoped, bool noExtrapolation, bool local) : base(game, number, name) =>
            Shape = new Shape<T>(name, Use.Kind, Written.U32((uint)control).Bool(unscoped).Bool(noExtrapolation).Bool(local));

        internal Shape<T> Shape { get; }

        /// <summary>The kind's entities in a room. It is the same object every time.</summary>
        public EntityCollection<T> In(Room room) => (EntityCollection<T>)SeatIn(room).Mirror.Kinds[Number];

        /// <summary>Lets the kind's entities be driven. A kind has one input or one step.</summary>
        /// <typeparam name="TInput">A struct of public fields, or a token, of at most 128 bytes.</typeparam>
        /// <param name="name">Its name in the schema.</param>
        /// <param name="step">What the driver and the owner both run.</param>
        /// <param name="rate">Steps a second, from 1 to 240, whatever the frame rate or the room's ticks.</param>
        /// <param name="maxRewind">The furthest that <see cref="Step.SeenAt"/> lies in the owner's past, up to a second. The default is 250 ms.</param>
        public Input<T, TInput> DefineInput<[DynamicallyAccessedMembers(Trimming.Kept)] TInput>(
            string name, StepFunc<T, TInput> step, int rate = 60, TimeSpan maxRewind = default)
        {
            if (step == null) throw new ArgumentNullException(nameof(step));
            return Game.Add(Game.Inputs, name, number =>
            {
                var input = new Input<T, TInput>(this, number, name, rate, maxRewind);
                stepper = new Stepper<T, TInput>(Shape, input.Shape, step);
                return input;
            });
        }

        /// <summary>Moves the entities that <see cref="SpawnIn"/> has made, once for each step of their spawner's, and at that rate once it has gone.</summary>
        public void DefineStep(StepFunc<T> step)
        {
            if (step == null) throw new ArgumentNullException(nameof(step));
            Game.Add(Game.Stepped, Name, number =>
            {
                stepper = new Stepper<T, bool>(Shape, null, (ref T value, bool _, Step run) => step(ref value, run));
                return new Stepped(Game, number, Name);
            });
        }

        /// <summary>
        /// Spawns from inside a step. The entity is the step's owner's. The driver has it at once, and it stays the
        /// same object, with the same ID, when the owner's comes. If the owner has made none, it is despawned.
        /// </summary>
        /// <exception cref="RefusedException">The step's function has returned.</exception>
        public void SpawnIn(Step step, in T value)
        {
            step.UnderWay();
            Seat seat = SeatIn(step.Room);
            Output request = seat.Request.SpawnIn(Number);
            Shape.Write(request, value);
            seat.Call(request);
        }

        internal override object NewPart(Seat seat) => new EntityCollection<T>(seat, Number, Shape, stepper);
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

        private Action<Entity<T>>? spawned;
        private bool watched; // it has had a handler for that

        internal EntityCollection(Seat seat, int number, Shape<T> shape, IStepper? stepper) => (this.seat, Number, Shape, Stepper) = (seat, number, shape, stepper);

        /// <summary>
        /// An entity has appeared. Another member's does when its spawn is drawn, or sooner if an event or state needs it.
        /// Add a handler before the first Update, which announces the entities that are there already.
        /// </summary>
        public event Action<Entity<T>>? Spawned
        {
            add
            {
                if (!watched && list.Exists(entity => entity.IsAnnounced))
                {
                    seat.Warnings.Add($"warren: the first Spawned handler of {Shape.Name} will not hear of the entities that have been announced already; add it before the first Update");
                }
                (spawned, watched) = (spawned + value, true);
            }
            remove => spawned -= value;
        }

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

        internal IStepper? Stepper { get; }

        IStepper? IKindInRoom.Stepper => Stepper;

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
        public Entity<T>? Find(NetEntityId id) => seat.Mirror.InSight(id) is Entity<T> entity && entity.Home == this ? entity : null;

        /// <summary>Makes no garbage.</summary>
        public Enumerator GetEnumerator() => new(this, false);

        IEnumerator<Entity<T>> IEnumerable<Entity<T>>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        Entity IKindInRoom.Add(uint handle, NetEntityId id)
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

        internal void Raise(Tag notice, Entity<T> entity) => (notice == Tag.Spawn ? spawned : notice == Tag.Owner ? OwnerChanged : Despawned)?.Invoke(entity);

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
