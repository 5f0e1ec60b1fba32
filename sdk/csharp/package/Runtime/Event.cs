using System;
using Warren.Binding;
using Warren.Values;

namespace Warren
{
    /// <summary>A type of message between members, whose values are T.</summary>
    public sealed class Event<T> : Definition
    {
        private readonly Shape<T> shape;

        internal Event(Game game, int number, string name, bool unreliable, bool masterOnly, bool timed) : base(game, number, name) =>
            shape = new Shape<T>(name, Use.Message, Written.Bool(unreliable).Bool(masterOnly).Bool(timed));

        /// <summary>The events of this type in a room. It is the same object every time.</summary>
        public EventChannel<T> In(Room room) => (EventChannel<T>)SeatIn(room).Mirror.Events[Number];

        internal override object NewPart(Seat seat) => new EventChannel<T>(seat, Number, shape);
    }

    /// <summary>Sends and receives one type of event in one room.</summary>
    public sealed class EventChannel<T> : IEventInRoom
    {
        private readonly Seat seat;
        private readonly int number;
        private readonly Shape<T> shape;

        internal EventChannel(Seat seat, int number, Shape<T> shape) => (this.seat, this.number, this.shape) = (seat, number, shape);

        /// <summary>An event has come. Its handlers share the value.</summary>
        public event Action<Message<T>>? Received;

        /// <summary>Queues an event, which leaves with the next Update. If it throws, nobody gets it.</summary>
        /// <exception cref="RangeException">A number is out of its range, or something is too long.</exception>
        /// <exception cref="BacklogException">The queue to the hub, or to every recipient, is full.</exception>
        public void Send(Target to, in T value)
        {
            Output request = to.BeginSend(seat.Request, number);
            shape.Write(request, value);
            seat.Call(request);
        }

        void IEventInRoom.Receive(MemberId from, NetEntityId entity, Input data)
        {
            if (Received != null && shape.TryRead(data, seat.Warnings, out T value)) Received(new Message<T>(from, entity, value));
        }
    }

    /// <summary>An event that has come.</summary>
    public readonly struct Message<T>
    {
        internal Message(MemberId from, NetEntityId entity, T value) => (From, Entity, Value) = (from, entity, value);

        /// <summary>Its sender.</summary>
        public MemberId From { get; }

        /// <summary>What a command is for, which this member owns. For any other event it is None.</summary>
        public NetEntityId Entity { get; }

        /// <summary>What was sent.</summary>
        public T Value { get; }
    }

    /// <summary>Whom an event or a question is for. The default is nobody.</summary>
    public readonly struct Target
    {
        private readonly Audience audience;
        private readonly NetEntityId entity;
        private readonly MemberId member;
        private readonly MemberId[]? members;

        private Target(Audience audience, NetEntityId entity = default, MemberId member = default, MemberId[]? members = null) =>
            (this.audience, this.entity, this.member, this.members) = (audience, entity, member, members);

        /// <summary>Everyone in the room, the sender too.</summary>
        public static Target All => new(Audience.All);

        /// <summary>Everyone but the sender.</summary>
        public static Target Others => new(Audience.Others);

        /// <summary>Everyone in the sender's zone, the sender too.</summary>
        public static Target Zone => new(Audience.Zone);

        /// <summary>The sender and its party.</summary>
        public static Target Party => new(Audience.Party);

        /// <summary>The master of the sender's zone.</summary>
        public static Target Master => new(Audience.Master);

        /// <summary>One member.</summary>
        public static Target Member(MemberId id) => new(Audience.Named, member: id);

        /// <summary>The members named.</summary>
        public static Target Members(params MemberId[] ids) => new(Audience.Named, members: ids);

        /// <summary>Makes the event a command: it follows the entity from owner to owner, and is dropped if that is gone.</summary>
        public static Target OwnerOf(NetEntityId entity) => new(Audience.Owner, entity);

        internal Output BeginSend(Requests write, int number)
        {
            Span<MemberId> one = stackalloc MemberId[] { member };
            return write.Send(number, audience, entity, member != MemberId.None ? one : members);
        }

        internal Output BeginAsk(Requests write, uint promise, int number)
        {
            Span<MemberId> one = stackalloc MemberId[] { member };
            return write.Ask(promise, number, audience, entity, member != MemberId.None ? one : members);
        }
    }
}
