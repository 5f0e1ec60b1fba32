using System;
using System.Threading.Tasks;
using Warren.Binding;
using Warren.Values;

namespace Warren
{
    /// <summary>Names an entity alike for every member. A spawned entity's is never used again in a room. It is Go's EntityID, whose name Unity has taken.</summary>
    public enum NetEntityId : ulong
    {
        /// <summary>No entity.</summary>
        None,
    }

    /// <summary>Says that an entity is where another was a while ago, plus an offset.</summary>
    public readonly struct Following
    {
        internal Following(NetEntityId leader, Vec3 offset, TimeSpan lag) => (Leader, Offset, Lag) = (leader, offset, lag);

        /// <summary>What it follows.</summary>
        public NetEntityId Leader { get; }

        /// <summary>Z is unused in 2D.</summary>
        public Vec3 Offset { get; }

        /// <summary>Zero rides on the leader; more walks its trail.</summary>
        public TimeSpan Lag { get; }
    }

    /// <summary>
    /// One thing in the world, whose owner decides its values.
    /// It is the same object for as long as it is in sight, and can still be read once it is gone.
    /// </summary>
    public abstract class Entity
    {
        // These stand in for its smoothed motion, unless they are empty.
        internal Kept Newest, Drawn;

        private bool mine;
        private Following following;
        private long setsSeen;

        private protected Entity(Seat seat, uint handle, NetEntityId id) => (Seat, Handle, Id) = (seat, handle, id);

        /// <summary>The same for every member.</summary>
        public NetEntityId Id { get; }

        /// <summary>The member who decides its values.</summary>
        public MemberId Owner { get; private set; }

        /// <summary>Whether this member may set it now. In a handover it is false a moment before <see cref="Owner"/> changes.</summary>
        public bool IsMine => mine && !Seat.IsOver;

        /// <summary>Who drives it, or drove the one whose step spawned it; or None.</summary>
        public MemberId Driver { get; private set; }

        /// <summary>Whether it has been despawned, or left behind.</summary>
        public bool IsGone { get; private set; }

        /// <summary>What it follows, if anything.</summary>
        public Following? Following => IsFollowing ? following : null;

        /// <summary>
        /// The moment that <see cref="Entity{T}.Smooth"/> shows, on the room's clock. Send it with a hit,
        /// and the owner can see with <see cref="Entity{T}.TryGetAt"/> what this member saw.
        /// </summary>
        public TimeSpan DrawnAt => Seat.TryCall(Seat.Request.DrawnAt(Id)) == null ? Seat.Mirror.Moment : Seat.Mirror.Now;

        /// <summary>The game's own, such as the scene's node that shows it. It is never sent.</summary>
        public object? UserData { get; set; }

        internal uint Handle { get; }

        /// <summary>Its spawn has been announced, and its despawn has not.</summary>
        internal bool IsAnnounced { get; set; }

        /// <summary>Its kind's <see cref="IStepper"/> keeps memory here.</summary>
        internal object? LastStep { get; set; }

        internal Seat Seat { get; }

        private protected bool IsFollowing { get; private set; }

        /// <summary>Its kind has steps, between which it is drawn, and it has been set since it was last posed.</summary>
        private protected bool IsSetBetweenSteps { get; set; }

        /// <summary>Ends the entity, for everyone. Viewers get its last values first.</summary>
        /// <exception cref="NotOwnerException">It is not this member's.</exception>
        public void Despawn() => Seat.Call(Seat.Request.Despawn(Handle));

        /// <summary>
        /// Hides this member's entity from all but these members, its owner and its zone's master. For the others it is
        /// despawned, while <see cref="Room.IsCatchingUp"/>, and nothing more of it is sent. A placed entity cannot be hidden.
        /// </summary>
        public void ShowOnly(params MemberId[] members) => Seat.Call(Seat.Request.ShowOnly(Handle, members ?? throw new ArgumentNullException(nameof(members))));

        /// <summary>Undoes <see cref="ShowOnly"/> and <see cref="EntityCollection{T}.SpawnFor"/>. For the others it is spawned as it is now.</summary>
        public void ShowAll() => Seat.Call(Seat.Request.ShowAll(Handle));

        /// <summary>
        /// Is for its owner, and lets a member of the zone drive it, or with None nobody. That is a change of state. The owner may still set it.
        /// It goes when its driver leaves the room. Unless it is placed or its spawner's, it also changes zone with its driver.
        /// </summary>
        public void SetDriver(MemberId member) => Seat.Call(Seat.Request.SetDriver(Handle, member));

        /// <summary>
        /// Makes this member its owner until <see cref="Release"/>. The task ends in a later Update,
        /// with a <see cref="HeldException"/> if another member holds it.
        /// </summary>
        public Task HoldAsync() => Seat.Promise(Seat.Request.Hold(Handle, Seat.NextPromise), new Commit(Array.Empty<Edit>())).Task;

        /// <summary>Ends this member's hold, if it has one.</summary>
        public void Release()
        {
            if (!Seat.IsOver) Seat.Call(Seat.Request.Release(Id));
        }

        /// <summary>Makes this member's entity follow another, whoever owns that. To walk about on the leader, give a new offset every frame.</summary>
        /// <param name="leader">An entity in the zone.</param>
        /// <param name="offset">From the leader. Z is unused in 2D.</param>
        /// <param name="lag">Zero rides on the leader; more, up to 30 seconds, walks its trail.</param>
        public void Follow(NetEntityId leader, Vec3 offset = default, TimeSpan lag = default) =>
            Seat.Follow(Seat.Request.Follow(Handle, leader, offset.X, offset.Y, offset.Z, lag), out setsSeen);

        /// <summary>Leaves the entity where following has brought it.</summary>
        public void StopFollowing() => Follow(NetEntityId.None);

        /// <summary>Takes what the core says of it.</summary>
        internal void Stand(in EntityRecord record)
        {
            (Owner, Driver, mine) = (record.Owner, record.Driver, record.Mine);
            if (record.Gone) Vanish();
            FollowingInfo info = record.Following;
            following = new Following(info.Leader, new Vec3(info.X, info.Y, info.Z), info.Lag);
            IsFollowing = following.Leader != NetEntityId.None;
        }

        internal void Vanish()
        {
            if (IsGone) return;
            IsGone = true;
            Seat.Mirror.LoseSightOf(this);
            LeaveHome();
        }

        internal abstract void Take(ReadOnlySpan<byte> value);

        internal abstract void TakeDrawn(ReadOnlySpan<byte> value);

        internal abstract void Raise(Tag notice);

        internal abstract void Raise(Tag notice, Input old);

        private protected abstract void LeaveHome();

        /// <summary>Only the core can pose a follower, whose pose changes with a Set of its own or of what it rides on, or one that has steps.</summary>
        private protected void CatchUpWithSets()
        {
            if (!IsGone && (IsSetBetweenSteps || (IsFollowing && (mine || following.Lag == TimeSpan.Zero)))) Seat.Refresh(Handle, ref setsSeen);
            IsSetBetweenSteps = false;
        }
    }

    /// <summary>An entity whose values are T.</summary>
    public sealed class Entity<T> : Entity
    {
        // A value of up to half the limit on an entity cannot be refused for its size.
        private const int SurelySmall = 32 << 10;

        private Stored<T> stored;
        private Stored<T> drawnValue; // it is drawn in place of that, unless it is empty

        internal Entity(Seat seat, EntityCollection<T> home, uint handle, NetEntityId id) : base(seat, handle, id) =>
            (Home, Drawn) = (home, new Kept(home.Shape.PoseBytes));

        /// <summary>
        /// The newest known value: use it for the rules. The owner gets it unrounded, and the driver as predicted.
        /// Changing an array or a token in it does not change the entity, though two reads may return the same one.
        /// </summary>
        public T Value
        {
            get
            {
                CatchUpWithSets();
                return Read(ref stored, Newest);
            }
        }

        /// <summary>
        /// The whole entity as it should be drawn in this frame, state included: as it was a little in the past,
        /// at <see cref="Entity.DrawnAt"/>. For the owner it is Value, except for a moment after a handover.
        /// What has steps is drawn between its last two, and for its driver with corrections eased in.
        /// </summary>
        public T Smooth
        {
            get
            {
                CatchUpWithSets();
                return Read(ref drawnValue.IsEmpty ? ref stored : ref drawnValue, Drawn.IsEmpty ? Newest : Drawn);
            }
        }

        internal EntityCollection<T> Home { get; }

        /// <summary>
        /// Gives the entity new values. Call it every frame for something that moves; what has not changed costs nothing.
        /// Numbers are clamped to their ranges. If it throws, nothing has changed.
        /// </summary>
        /// <exception cref="NotOwnerException">It is not this member's.</exception>
        /// <exception cref="GoneException">It has been despawned, or left behind.</exception>
        /// <exception cref="RangeException">The value has a NaN, or something too long.</exception>
        public void Set(in T value) => Set(value, false);

        /// <summary>Is <see cref="Set(in T)"/> without smoothing or the speed check: viewers see the entity jump.</summary>
        public void Teleport(in T value) => Set(value, true);

        /// <summary>Reads the entity as other members drew it at a time on the room's clock: rounded, and without its handover fields.</summary>
        /// <returns>False if it was not there then, or the time is not within the last second.</returns>
        public bool TryGetAt(TimeSpan time, out T value)
        {
            value = default!;
            if (Seat.TryCall(Seat.Request.At(Home.Number, Id, time)) != null || !Seat.Mirror.WasThere) return false;
            var input = new ValueInput { Data = Seat.Mirror.Past };
            value = Home.Shape.Read(ref input, stored.Last);
            return true;
        }

        /// <inheritdoc/>
        public override string ToString() => $"{Home.Shape.Name} {(ulong)Id}";

        internal override void Take(ReadOnlySpan<byte> value)
        {
            stored.Take(value);
            if (!IsMine) drawnValue.Reserve(value.Length); // so that its first change makes no garbage
        }

        internal override void TakeDrawn(ReadOnlySpan<byte> value)
        {
            if (drawnValue.IsEmpty) drawnValue.Last = stored.Last;
            drawnValue.Take(value);
        }

        internal void Give(in T value, ReadOnlySpan<byte> data, Findings findings) => stored.Give(Home.Shape, value, data, findings);

        internal override void Raise(Tag notice) => Home.Raise(notice, this);

        internal override void Raise(Tag notice, Input old) => Home.Raise(notice, this, old);

        private protected override void LeaveHome() => Home.Lose();

        private T Read(ref Stored<T> from, in Kept pose)
        {
            T value = from.Read(Home.Shape, Seat.Warnings);
            return pose.IsEmpty ? value : Home.Shape.Pose(value, pose.Input);
        }

        private void Set(in T value, bool teleport)
        {
            Output request = Requests.SetItem(Seat.Request.Set(), Handle, teleport);
            int start = request.Length + 4;
            Findings findings = Home.Shape.Write(request, value);
            Seat.Set(request, sure: IsMine && (findings & Findings.Doubtful) == 0 && request.Length <= SurelySmall);
            Give(value, request.Written[start..], findings);
            if (!IsFollowing) Newest.Clear();
            IsSetBetweenSteps = Home.Stepper != null;
        }
    }
}
