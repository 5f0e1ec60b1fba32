using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;

namespace Warren.Binding
{
    /// <summary>Runs a game's handlers for the core's notices, and answers the core's questions.</summary>
    internal sealed partial class Herald
    {
        private readonly Seat seat;
        private readonly Room room;
        private readonly Mirror mirror;
        private readonly Dictionary<uint, Promise> pending = new();
        private readonly Queue<Promise> ended = new();
        private readonly List<Exception> thrown = new();

        // The answer to the last question: bytes, or why there are none.
        private ReadOnlyMemory<byte> answer;
        private string? refusal;

        public Herald(Seat seat, Room room, Mirror mirror) => (this.seat, this.room, this.mirror) = (seat, room, mirror);

        public bool CatchingUp { get; set; }

        public bool IsAwaited => pending.Count > 0;

        public long TasksEnded { get; private set; }

        /// <summary>The room, unless its member has left. It then hears of nothing more, but for despawns.</summary>
        private Room? Listening => seat.IsOver ? null : room;

        public void Await(uint number, Promise promise) => pending[number] = promise;

        /// <summary>Each notice is read whole before any handler runs, so that one that throws spoils no other.</summary>
        public void Announce(Tag tag, ref Input input)
        {
            CatchingUp = input.Bool();
            try
            {
                Dispatch(tag, ref input);
            }
            catch (Exception e)
            {
                Keep(e);
            }
        }

        public Output WriteAnswer(Requests write)
        {
            Output request = refusal != null ? write.ResumeFailed(refusal) : write.Resume().Bytes(answer.Span);
            (answer, refusal) = (default, null);
            return request;
        }

        /// <summary>Gives every spawn that was announced its despawn, once the room is over.</summary>
        public void DespawnAll()
        {
            CatchingUp = true;
            foreach (Entity entity in mirror.AllEntities())
            {
                entity.Vanish();
                Guard(Despawn, entity);
            }
        }

        /// <summary>Ends the holds, commits and requests that the core no longer can.</summary>
        public void FailAll(WarrenException why)
        {
            foreach (Promise promise in pending.Values)
            {
                promise.Error = why;
                ended.Enqueue(promise);
            }
            pending.Clear();
        }

        /// <summary>Ends tasks. What awaits them may run at once, so the core must not be in the middle of anything.</summary>
        public void EndTasks()
        {
            for (; NextEnded() is { } promise; TasksEnded++) Guard(static promise => promise.End(), promise);
        }

        /// <summary>Calls the game, and keeps what it throws for <see cref="Rethrow"/>.</summary>
        public void Guard<T>(Action<T> call, T argument)
        {
            try
            {
                call(argument);
            }
            catch (Exception e)
            {
                Keep(e);
            }
        }

        /// <summary>A leave may end a request, and so call the game, on another thread.</summary>
        public void Keep(Exception error)
        {
            lock (thrown) thrown.Add(error);
        }

        public void Rethrow()
        {
            Exception error;
            lock (thrown)
            {
                if (thrown.Count == 0) return;
                error = thrown.Count == 1 ? thrown[0] : new AggregateException($"warren: {thrown.Count} handlers or steps threw", thrown);
                thrown.Clear();
            }
            ExceptionDispatchInfo.Capture(error).Throw();
        }

        private Promise? NextEnded()
        {
            lock (seat.Gate) return ended.TryDequeue(out Promise promise) ? promise : null;
        }

        private void Announce(in PresenceRecord record) => Listening?.Raise(new Member(record.Member), (Presence)record.Change);

        private void AnnounceEnter() => Listening?.RaiseEntered();

        private void AnnounceMaster() => Listening?.RaiseMasterChanged();

        private void AnnounceParty() => Listening?.RaisePartyChanged();

        private void AnnounceGap() => Listening?.RaiseGap();

        private void Announce(in InviteRecord record) => Listening?.Raise(new Invitation(seat, record.From));

        private void Announce(in ViolationRecord record) => Listening?.Raise(new Violation(record));

        private void Announce(in KnockRecord record) => Listening?.Raise(new Knock(seat, record));

        private void Announce(in CorrectionRecord record) => Listening?.Raise(record);

        private void Announce(in SpawnRecord record)
        {
            if (InNews(record.Entity) is not { } entity) return;
            entity.IsAnnounced = true;
            entity.Raise(Tag.Spawn);
        }

        private void Announce(in OwnerRecord record) => InNews(record.Entity)?.Raise(Tag.Owner);

        private void Announce(in ChangeRecord record) => InNews(record.Entity)?.Raise(Tag.Change, record.Old);

        private void Announce(in ShowRecord record) => InNews(record.Entity)?.Raise(Tag.Show, record.Old);

        /// <summary>One that leaving brings waits for the game's next Update.</summary>
        private void Announce(in DespawnRecord record)
        {
            if (seat.IsUpdating) Despawn(mirror.EntityOf(record.Entity));
        }

        /// <summary>Returns an entity, unless the game is to hear nothing of it now.</summary>
        private Entity? InNews(uint handle) => seat.IsUpdating && !seat.IsOver ? mirror.EntityOf(handle) : null;

        private static void Despawn(Entity entity)
        {
            if (!entity.IsAnnounced) return;
            entity.IsAnnounced = false;
            entity.Raise(Tag.Despawn);
        }

        /// <summary>What comes for an entity is not wanted if a handler has just despawned that.</summary>
        private bool IsWanted(NetEntityId entity) => entity == NetEntityId.None || mirror.InSight(entity)?.IsMine == true;

        private void Announce(in EventRecord record)
        {
            if (seat.IsOver) return;
            if (IsWanted(record.Entity)) mirror.Events[record.Event].Receive(record.From, record.Entity, record.Value);
            else seat.Warnings.Drop("gone");
        }

        private void Announce(in QuestionRecord record)
        {
            if (!seat.IsOver) mirror.Requests[record.Request].Receive(record, IsWanted(record.Entity));
        }

        private void Announce(in AnsweredRecord record)
        {
            if (!pending.Remove(record.Promise, out Promise promise)) return;
            ended.Enqueue(promise);
            promise.Error = record.Outcome.ToError() ?? ((Asking)promise).Take(record.Value, seat.Warnings);
        }

        private void Announce(in EditedRecord record)
        {
            if (!seat.IsOver) mirror.ObjectsOf(record.Objects, record.Of).RaiseChanged((int)record.Index, record.Old, record.Now);
        }

        private void Announce(in DoneRecord record)
        {
            if (!pending.Remove(record.Promise, out Promise promise)) return;
            if (record.Outcome.Code != Code.Declined) promise.Error = record.Outcome.ToError();
            ended.Enqueue(promise);
        }

        private void Announce(in EditRecord record)
        {
            if (!pending.TryGetValue(record.Promise, out Promise commit)) return; // a handler has aborted the room
            try
            {
                answer = ((Commit)commit).Edits[record.Place].Change!(record.Value, seat.Warnings);
            }
            catch (Exception e)
            {
                (commit.Error, refusal) = (e, "a change function threw");
            }
        }

        private void Announce(in TurnRecord record) => mirror.Match!.Run(record);

        private void Announce(in DesyncRecord record) => mirror.Match!.Raise(new Orders.Desync(record));

        private void Announce(in LoadRecord record)
        {
            Orders.Match match = mirror.Match!;
            try
            {
                match.Load(record.Turn, record.Snapshot);
            }
            catch (Exception e)
            {
                refusal = $"reading the simulation at turn {match.Turn}: {e.Message}";
            }
        }

        private void AnnounceSave()
        {
            Orders.Match match = mirror.Match!;
            try
            {
                answer = match.Save();
            }
            catch (Exception e)
            {
                refusal = $"writing the simulation at turn {match.Turn}: {e.Message}";
            }
        }
    }
}
