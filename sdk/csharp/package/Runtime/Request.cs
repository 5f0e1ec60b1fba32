using System;
using System.Threading.Tasks;
using Warren.Binding;
using Warren.Values;

namespace Warren
{
    /// <summary>A type of question for one member, which has one answer.</summary>
    public sealed class Request<TQuestion, TAnswer> : Definition
    {
        private readonly Shape<TQuestion> questions;
        private readonly Shape<TAnswer> answers;

        internal Request(Game game, int number, string name) : base(game, number, name) =>
            (questions, answers) = (new Shape<TQuestion>(name, Use.Message, Written), new Shape<TAnswer>($"{name}'s answer", Use.Message, Written));

        /// <summary>The requests of this type in a room. It is the same object every time.</summary>
        public RequestChannel<TQuestion, TAnswer> In(Room room) => (RequestChannel<TQuestion, TAnswer>)SeatIn(room).Mirror.Requests[Number];

        internal override object NewPart(Seat seat) => new RequestChannel<TQuestion, TAnswer>(seat, Number, questions, answers);
    }

    /// <summary>Asks and answers one type of request in one room.</summary>
    public sealed class RequestChannel<TQuestion, TAnswer> : IRequestInRoom
    {
        private readonly Seat seat;
        private readonly int number;
        private readonly Shape<TQuestion> questions;
        private readonly Shape<TAnswer> answers;

        internal RequestChannel(Seat seat, int number, Shape<TQuestion> questions, Shape<TAnswer> answers) =>
            (this.seat, this.number, this.questions, this.answers) = (seat, number, questions, answers);

        /// <summary>A question has come. With no handler, it is refused.</summary>
        public event Action<Question<TQuestion, TAnswer>>? Asked;

        /// <summary>
        /// Sends a question to one member, the master or an entity's owner. What is wrong with it at once is thrown. The task ends in a later
        /// Update: with the answer; with a <see cref="RefusedException"/> if the receiver has refused, or the zone has had no master for 10
        /// seconds; or with a <see cref="ClosedException"/> if the outcome is unknown, as the receiver has gone, the room is over or a minute has passed.
        /// </summary>
        public Task<TAnswer> AskAsync(Target to, in TQuestion value)
        {
            var source = new TaskCompletionSource<TAnswer>();
            Ask(to, value, (answer, error) =>
            {
                if (error == null) source.SetResult(answer);
                else source.SetException(error);
            });
            return source.Task;
        }

        /// <summary>Is <see cref="AskAsync"/> with a callback, which may be null. Unless this throws, it runs once, where the task would end.</summary>
        public void Ask(Target to, in TQuestion value, Action<TAnswer, WarrenException?>? done)
        {
            Output request = to.BeginAsk(seat.Request, seat.NextPromise, number);
            questions.Write(request, value);
            seat.Promise(request, new Asking<TAnswer>(answers, done));
        }

        void IRequestInRoom.Receive(in QuestionRecord record, bool wanted)
        {
            if (!wanted) Refuse(record.From, record.Asked, "the entity is gone");
            else if (Asked == null) Refuse(record.From, record.Asked, $"its receiver has no handler for request {questions.Name}");
            else if (questions.TryRead(record.Value, seat.Warnings, out TQuestion value)) Asked(new Question<TQuestion, TAnswer>(this, record, value));
            else Refuse(record.From, record.Asked, $"{questions.Name} has a token that cannot be read");
        }

        // These two report no failure to send, since the asker then finds out by itself.

        internal void Answer(MemberId asker, ulong asked, in TAnswer value)
        {
            Output request = seat.Request.Answer(number, asker, asked);
            try
            {
                answers.Write(request, value);
            }
            catch (WarrenException e)
            {
                seat.Warnings.AddOnce($"writing {answers.Name}", $"{e.Message}; its asker gets an error");
                Refuse(asker, asked, e.Message);
                return;
            }
            seat.TryCall(request);
        }

        internal void Refuse(MemberId asker, ulong asked, string reason) => seat.TryCall(seat.Request.AnswerFailed(number, asker, asked, reason));
    }

    /// <summary>A question that has come. It may be kept and answered later, for a minute. Only the first answer counts.</summary>
    public sealed class Question<TQuestion, TAnswer>
    {
        private readonly ulong number;
        private RequestChannel<TQuestion, TAnswer>? channel; // null once it has been answered

        internal Question(RequestChannel<TQuestion, TAnswer> channel, in QuestionRecord record, TQuestion value) =>
            (this.channel, number, From, Entity, Value) = (channel, record.Asked, record.From, record.Entity, value);

        /// <summary>Who asks.</summary>
        public MemberId From { get; }

        /// <summary>The entity whose owner was asked, or None.</summary>
        public NetEntityId Entity { get; }

        /// <summary>What was sent.</summary>
        public TQuestion Value { get; }

        /// <summary>Sends the answer, after this member's commits so far. One that cannot be sent is logged, and is a refusal.</summary>
        public void Answer(in TAnswer value)
        {
            channel?.Answer(From, number, value);
            channel = null;
        }

        /// <summary>Gives the asker a <see cref="RefusedException"/> with up to 1,024 bytes of the reason.</summary>
        public void Refuse(string reason)
        {
            channel?.Refuse(From, number, reason);
            channel = null;
        }
    }
}
