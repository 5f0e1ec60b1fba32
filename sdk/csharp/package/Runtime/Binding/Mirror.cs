using System;
using System.Collections.Generic;
using System.Linq;
using Warren.Orders;

namespace Warren.Binding
{
    /// <summary>A kind's part of a room, whatever its type. The next three are likewise.</summary>
    internal interface IKindInRoom
    {
        IStepper? Stepper { get; }

        Entity Add(uint handle, NetEntityId id);
    }

    internal interface IEventInRoom
    {
        void Receive(MemberId from, NetEntityId entity, Input data);
    }

    internal interface IRequestInRoom
    {
        void Receive(in QuestionRecord record, bool wanted);
    }

    internal interface IObjectsInRoom
    {
        int Count { get; }

        void Take(int index, ReadOnlySpan<byte> value);

        void Clear();

        void RaiseChanged(int index, Input old, Input now);
    }

    /// <summary>What a game can see of its room, kept up to date by the core's records of state. Reading it costs no crossing.</summary>
    internal sealed partial class Mirror
    {
        private readonly Seat seat;
        private readonly Warnings warnings;
        private readonly IObjectsInRoom[] objects;
        private readonly Dictionary<uint, Entity> byHandle = new();

        // These are by ID. With no JIT, Mono would box a key that is an enum.
        private readonly Dictionary<ulong, Entity> inSight = new();
        private readonly Dictionary<uint, IObjectsInRoom?[]> membersObjects = new(); // a trusted master's copies

        private bool frozen, rosterChanged;
        private Kept past;

        public Mirror(Seat seat)
        {
            (this.seat, warnings) = (seat, seat.Warnings);
            Kinds = PartsOf<IKindInRoom>(seat.Game.Kinds);
            Events = PartsOf<IEventInRoom>(seat.Game.Events);
            Requests = PartsOf<IRequestInRoom>(seat.Game.Requests);
            objects = PartsOf<IObjectsInRoom>(seat.Game.Objects);

            TPart[] PartsOf<TPart>(IReadOnlyList<Definition> definitions) => definitions.Select(d => (TPart)d.NewPart(seat)!).ToArray();
        }

        public IKindInRoom[] Kinds { get; }
        public IEventInRoom[] Events { get; }
        public IRequestInRoom[] Requests { get; }
        public Match? Match { get; set; }

        public string Name { get; private set; } = "";
        public MemberId Me { get; private set; }
        public string Ticket { get; private set; } = "";
        public bool IsServing { get; private set; } // this member is a trusted master
        public TimeSpan Now { get; private set; }
        public bool Online { get; private set; }
        public uint Zone { get; private set; }
        public MemberId Master { get; private set; }
        public MemberId Moderator { get; private set; }
        public IReadOnlyList<MemberId> Party { get; private set; } = Array.Empty<MemberId>();
        public IReadOnlyList<Member> Members { get; private set; } = Array.Empty<Member>();
        public Dictionary<MemberId, Member> MembersById { get; private set; } = new();

        // The results of the last calls that had them.
        public uint Handle { get; private set; }
        public MemberId[] PartyOf { get; private set; } = Array.Empty<MemberId>();
        public bool Given { get; private set; }
        public ulong Unit { get; private set; }
        public Stats? Stats { get; private set; }
        public TimeSpan Moment { get; private set; }
        public bool WasThere { get; private set; }
        public Input Past => past.Input;
        public FrameRecord Frame { get; private set; }

        public Entity EntityOf(uint handle) => byHandle[handle];

        public Entity? InSight(NetEntityId id) => inSight.TryGetValue((ulong)id, out Entity entity) ? entity : null;

        /// <summary>Returns a member's objects, or with None those that this member has itself.</summary>
        public IObjectsInRoom ObjectsOf(int number, MemberId of)
        {
            if (of == MemberId.None) return objects[number];
            if (!membersObjects.TryGetValue((uint)of, out IObjectsInRoom?[] all)) membersObjects[(uint)of] = all = new IObjectsInRoom?[objects.Length];
            return all[number] ??= (IObjectsInRoom)seat.Game.Objects[number].NewPart(seat)!;
        }

        /// <summary>Follows an Update's handlers, which could still read the objects of those who have left.</summary>
        public void ForgetTheDeparted()
        {
            if (!rosterChanged) return;
            rosterChanged = false;
            foreach ((uint id, IObjectsInRoom?[] all) in membersObjects.ToArray())
            {
                if (!MembersById.ContainsKey((MemberId)id) && all.All(some => some == null || some.Count == 0)) membersObjects.Remove(id);
            }
        }

        public void LoseSightOf(Entity entity)
        {
            if (InSight(entity.Id) == entity) inSight.Remove((ulong)entity.Id);
        }

        /// <summary>Returns those that the core has not forgotten, oldest first.</summary>
        public Entity[] AllEntities() => byHandle.Values.OrderBy(entity => entity.Handle).ToArray();

        /// <summary>From now on, records change nothing that the game may be reading. Its next Update despawns the entities.</summary>
        public void Freeze() => frozen = true;

        public void Apply(Tag tag, ref Input input)
        {
            if (frozen && tag is not (Tag.Stats or Tag.Warning or Tag.Step)) Skip(tag, ref input);
            else Dispatch(tag, ref input);
        }

        private void Apply(in HandleRecord record) => Handle = record.Handle;

        private void Apply(in PartyOfRecord record) => PartyOf = record.Members.ToArray();

        private void Apply(in GivenRecord record) => Given = record.Given;

        private void Apply(in UnitRecord record) => Unit = record.Id;

        private void Apply(in StatsRecord record) => Stats = new Stats(record, warnings);

        private void Apply(in MomentRecord record) => Moment = record.At;

        private void Apply(in PastRecord record)
        {
            WasThere = record.There;
            past.Set(record.Value.Rest);
        }

        private void Apply(in FrameRecord record) => Frame = record;

        private void Apply(in StepRecord record) => seat.Steps.Expect(record);

        private void Apply(in WarningRecord record) => warnings.Add(record.Text);

        private void Apply(in JoinedRecord record) => (Name, Me, Ticket, IsServing) = (record.Name, record.Me, record.Ticket, record.Serving);

        private void Apply(in StatusRecord record)
        {
            (Now, Online, Zone, Master, Moderator) = (record.Now, record.Online, record.Zone, record.Master, record.Moderator);
            if (!record.Party.IsSameAs(Party)) Party = Array.AsReadOnly(record.Party.ToArray());
        }

        private void Apply(in MemberRecord record) => MembersById[record.Member.Id] = new Member(record.Member);

        private void Apply(in RosterRecord record)
        {
            Members = Array.AsReadOnly(Array.ConvertAll(record.Members.ToArray(), id => MembersById[id]));
            MembersById = Members.ToDictionary(member => member.Id);
            rosterChanged = IsServing;
        }

        private void Apply(in EntityRecord record)
        {
            bool fresh = !byHandle.TryGetValue(record.Entity, out Entity entity);
            if (fresh) byHandle[record.Entity] = entity = Kinds[record.Kind].Add(record.Entity, record.Id);
            entity.Stand(record);
            if (fresh && !entity.IsGone) inSight[(ulong)record.Id] = entity;
        }

        private void Apply(in ValueRecord record) => EntityOf(record.Entity).Take(record.Value.Rest);

        private void Apply(in NewestRecord record) => EntityOf(record.Entity).Newest.Set(record.Pose.Rest);

        private void Apply(in DrawnRecord record) => EntityOf(record.Entity).Drawn.Set(record.Pose.Rest);

        private void Apply(in DrawnValueRecord record) => EntityOf(record.Entity).TakeDrawn(record.Value.Rest);

        /// <summary>One whose despawn came while leaving is kept for the game's next Update.</summary>
        private void Apply(in ForgetRecord record)
        {
            if (!EntityOf(record.Entity).IsAnnounced) byHandle.Remove(record.Entity);
        }

        private void Apply(in ObjectRecord record) => ObjectsOf(record.Objects, record.Of).Take((int)record.Index, record.Value.Rest);

        private void Apply(in ClearedRecord record) => ObjectsOf(record.Objects, record.Of).Clear();

        private void Apply(in MatchRecord record) => Match!.Apply(record);
    }
}
