using System;
using System.Collections.Generic;
using System.Linq;
using Warren.FixedPoint;
using Warren.Orders;
using static Warren.Stories.Program;
using static Warren.Stories.Twins;

namespace Warren.Stories
{
    /// <summary>The other half of TestWithAGoMember, whose room the first argument names.</summary>
    internal sealed class WithGo
    {
        private readonly Dictionary<string, Cue> cues = new();
        private Room room;

        private WithGo() => room = Enter(null);

        public static void Play()
        {
            var story = new WithGo();
            story.AgreeOnFields();
            story.ShareAMatch();
            story.RejoinByTicket();
            story.TakeOverWolves();
            Finish(story.room.LeaveAsync());
        }

        private Room Enter(string? ticket)
        {
            Room entered = Join(Twins.Game, new JoinOptions { Room = Arguments[0], Existing = true, Name = "Sharp", Ticket = ticket, Token = Sample.Chest });
            Cues.In(entered).Received += message => cues[message.Value.Word] = message.Value;
            return entered;
        }

        private void Say(string word, ulong turn = 0, byte[]? snapshot = null) =>
            Cues.In(room).Send(Target.Others, new Cue { Word = word, Turn = turn, Snapshot = snapshot! });

        private void Hear(string word) => Until(() => cues.ContainsKey(word), room);

        private void AgreeOnFields()
        {
            var (parcels, chests) = (new List<Everything>(), new List<Chest>());
            Parcels.In(room).Received += message => parcels.Add(message.Value);
            Chests.In(room).Received += message => chests.Add(message.Value);
            Things.In(room).Spawn(Sample);
            Finish(room.CommitAsync(Shelves.Put(2, Sample)), room);
            Parcels.In(room).Send(Target.Others, Sample);
            Chests.In(room).Send(Target.Others, Sample.Chest);

            Until(() => parcels.Count > 0 && chests.Count > 0 && Things.In(room).Count == 2 && Shelves.In(room).Count == 2, room);
            Same(parcels.Single(), Sample);
            Same(chests.Single(), Sample.Chest);
            Same(Things.In(room).Single(thing => !thing.IsMine).Value, Sample);
            Same(Shelves.In(room)[1], Sample);
            Same(room.Members[0].ReadToken<Chest>(), Sample.Chest);

            bool mesh = Arguments[1] == "mesh";
            Until(() => mesh ? room.Members[0].IsDirect : room.GetStats().Server.Path == "udp", room);
            Same(room.GetStats().Peers.Count, mesh ? 1 : 0);
        }

        private void ShareAMatch()
        {
            var brew = new Brew();
            var snapshots = new Dictionary<ulong, byte[]>();
            brew.Stepped = turn => snapshots[turn] = Token.ToBytes(brew);
            Match match = War.Start(room, brew);
            match.Desynced += desync => throw new InvalidOperationException($"the hashes of turn {desync.Turn} differ");
            for (int i = 0; i < 3; i++) Marches.Issue(match, new March { Squad = new() { match.NewId(), match.NewId() }, To = new NumVec2(i, Num.Ratio(-1000, 7)) });
            Until(() => brew.Marches == 6, room);

            ulong last = match.Turn + 75; // the server compares hashes about once a second
            Until(() => match.Turn >= last, room);
            Say("snapshot", last, snapshots[last]);
            Hear("snapshot");
            Same(snapshots[cues["snapshot"].Turn], cues["snapshot"].Snapshot);
            Check(match.Error == null);
        }

        private void RejoinByTicket()
        {
            (MemberId me, NetEntityId thing) = (room.Me, Things.In(room).Owned.Single().Id);
            room.Abort();
            room = Enter(room.Ticket);
            Same(room.Me, me);
            Until(() => Things.In(room).Find(thing)?.IsMine == true, room);
            Same(Things.In(room).Find(thing)!.Value, Sample);
        }

        private void TakeOverWolves()
        {
            EntityCollection<Wolf> wolves = Wolves.In(room);
            Until(() => wolves.Count == 3, room);
            Entity<Wolf> runner = wolves.Single(wolf => wolf.Value.HP == 40);
            Until(() => runner.Smooth.Pos.X < runner.Value.Pos.X && runner.Smooth.Ears[1] < runner.Value.Ears[1], room); // it is drawn in the past

            Entity<Wolf> held = wolves.Single(wolf => wolf.Value.HP == 41);
            Same(held.Value.Plan, 0);
            Finish(held.HoldAsync(), room);
            Check(held.IsMine && held.Value.Plan == 9);

            int inherited = 0;
            wolves.OwnerChanged += wolf => inherited += wolf.IsMine && wolf != held ? 1 : 0;
            Say("crash");
            Until(() => inherited == 2 && room.Master == room.Me, room);
            foreach (Entity<Wolf> wolf in wolves.Owned)
            {
                Wolf value = wolf.Value;
                value.HP -= 30;
                wolf.Set(value);
            }
            Hear("farewell");
        }
    }
}
