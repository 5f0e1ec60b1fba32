using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using static Warren.Stories.Bazaar;
using static Warren.Stories.Program;

namespace Warren.Stories
{
    /// <summary>Masters in C#, on a server that trusts the bazaar.</summary>
    internal static class Masters
    {
        [ThreadStatic] private static long allocated;

        public static void APurseFollowsItsPlayerAndOnlyAMasterFillsIt()
        {
            var seen = new ConcurrentQueue<string>();
            using var serving = new Serving(room =>
            {
                Throws<RefusedException>("of its own", () => Purses.In(room));
                Throws<RefusedException>("not Private or PerPlayer", () => Tills.Of(room.Me).In(room));
                room.MemberChanged += (member, presence) =>
                {
                    ObjectCollection<Purse> purse = Purses.Of(member.Id).In(room);
                    seen.Enqueue($"{presence} with {purse[0].Gold}");
                    if (presence == Presence.Joined) purse.Changed += (_, old, now) => seen.Enqueue($"{old.Gold} to {now.Gold}");
                };
                return Keep(room);
            });
            string secret = Fresh();
            using Room ada = Visit(Fresh(), secret), bo = Visit(ada.Name, null, ada);
            Reply first = Finish(Ask(ada, "earn", 30), ada, bo);
            Check(first.Gold == 30 && Purses.In(ada)[0].Gold == 30 && Purses.Of(ada.Me).In(ada) == Purses.In(ada));
            Check(first.Text != "" && ada.Members.All(member => member.Subject == "" && member.Id != ada.Master));
            Throws<RefusedException>("only a trusted master", () => Purses.Of(ada.Me).In(bo));
            Throws<GoneException>("no member", () => Purses.Of(MemberId.None));
            Throws<RefusedException>("master", () => Finish(ada.CommitAsync(Purses.Put(0, new Purse { Gold = 999 })), ada, bo));
            Throws<RefusedException>("too poor", () => Finish(Ask(ada, "give", 31, bo.Me), ada, bo));
            Finish(ada.LeaveAsync(), bo);
            Until(() => seen.Contains("Left with 30"), bo);

            using Room again = Visit(Fresh(), secret, bo);
            Same(Finish(Ask(again, "earn", 1), again, bo), first.With(31));
            Check(seen.Contains("0 to 30") && seen.Contains("Joined with 30") && seen.Contains("30 to 31"));
            serving.CheckQuiet();
        }

        public static void AnExceptionEndsOneMasterAlone()
        {
            string calm = Fresh();
            string[] ways = { "begin", "frame", "handler", "await" };
            var begun = new ConcurrentDictionary<string, int>();
            int released = 0;
            using var serving = new Serving(room =>
            {
                bool first = begun.AddOrUpdate(room.Name, 1, (_, n) => n + 1) == 1;
                void Fail(string way)
                {
                    if (first && room.Name == calm + way) throw new ArithmeticException($"a fault in the {way}");
                }
                async void Wait()
                {
                    await Task.Delay(10);
                    Check(room.IsOver || Lamps.In(room).Count == 2);
                    Fail("await");
                }
                async void HoldALock()
                {
                    while (!room.IsOver) await Task.Delay(100);
                    Interlocked.Increment(ref released);
                }
                HoldALock();
                Fail("begin");
                Keep(room);
                Wait();
                room.Entered += _ => Fail("handler");
                return _ => Fail("frame");
            });
            using Room bystander = Visit(calm);
            Task<Room>[] joins = ways.Select(way => Room.JoinAsync(Url, Bazaar.Game, new JoinOptions { Room = calm + way, Guest = Fresh() })).ToArray();
            Room[] rooms = Finish(Task.WhenAll(joins), bystander).Append(bystander).ToArray();
            Until(() => released == ways.Length && ways.All(way => begun[calm + way] == 2 && serving.HasLogged($"a fault in the {way}")), rooms);
            Until(() => rooms.All(room => room.Master != MemberId.None), rooms);
            foreach (Room room in rooms) Same(Finish(Ask(room, "earn", 2), rooms).Gold, 2);
            Same(begun[calm], 1);
            Same(serving.Log.Where(line => !line.Contains("a fault in", StringComparison.Ordinal)).ToArray(), Array.Empty<string>());
            Finish(Task.WhenAll(rooms.Select(room => room.LeaveAsync())));
        }

        public static void AProcessThatIsStoppedHandsItsZonesOn()
        {
            int shown = 0;
            string name = Fresh();
            using var old = new Serving(room =>
            {
                if (room.Name != name) return null; // an earlier story's zone, which has just emptied
                Lamps.In(room).Spawned += _ => Interlocked.Increment(ref shown);
                Lamps.In(room).Despawned += _ => Interlocked.Decrement(ref shown);
                return Keep(room);
            });
            using Room ada = Visit(name);
            Finish(Ask(ada, "earn", 5), ada);
            Until(() => shown == 2 && Lamps.In(ada).Count == 1, ada);
            Entity<Lamp> lamp = Lamps.In(ada).Single();
            old.Dispose();
            Same(shown, 0);

            Until(() => ada.Master == MemberId.None, ada);
            Task<Reply> waiting = Ask(ada, "earn", 1);
            using var next = new Serving(Keep);
            Check(Finish(waiting, ada).Gold == 6 && !lamp.IsGone);
            old.CheckQuiet();
        }

        public static void ACommitThatIsUnderWayAtAStopIsAnswered()
        {
            Serving? serving = null;
            using (serving = new Serving(room =>
            {
                Wishes.In(room).Asked += _ =>
                {
                    serving!.Stop();
                    Thread.Sleep(100); // by when the core knows
                };
                return Keep(room);
            }))
            {
                using Room ada = Visit(Fresh());
                Same(Finish(Ask(ada, "earn", 5), ada).Gold, 5);
            }
        }

        public static void ServingThatCannotBeginSaysWhy()
        {
            Throws<RefusedException>("key", () => Finish(Room.ServeAsync(Url, Bazaar.Game, Keep, new ServeOptions { Key = Fresh() })));
            Throws<RefusedException>("caves", () => Finish(Room.ServeAsync(Url, Caves.Game, Keep, new ServeOptions { Key = Arguments[0] })));
            Throws<RangeException>("MaxZones", () => Finish(Room.ServeAsync(Url, Bazaar.Game, Keep, new ServeOptions { MaxZones = -1 })));
            Throws<RefusedException>("JoinOptions.Master", () => Finish(Room.ServeAsync(Room.Offline, Bazaar.Game, Keep)));
            Throws<ArgumentNullException>("master", () => Finish(Room.ServeAsync(Url, Bazaar.Game, null!)));
            Task served = Room.ServeAsync(Url, Bazaar.Game, Keep, new ServeOptions { Key = Arguments[0] });
            Room.AbortAll();
            Throws<ClosedException>("", () => Finish(served));
        }

        public static void AnOfflineRoomHasItsMasterUntilItIsLeft()
        {
            var masters = new ConcurrentQueue<Room>();
            var options = new JoinOptions { Master = room => { masters.Enqueue(room); return Keep(room); } };
            using Room ada = Finish(Room.JoinAsync(Room.Offline, Bazaar.Game, options));
            Check(Finish(Ask(ada, "earn", 7), ada).Gold == 7 && Purses.In(ada)[0].Gold == 7 && ada.Master != ada.Me);
            Throws<RefusedException>("", () => ada.Enter(1));
            Finish(Ask(ada, "delve"), ada);
            Until(() => Room.IsEncounter(ada.Zone), ada);
            Same(Finish(Ask(ada, "earn", 1), ada).Gold, 8);
            ada.Dispose();
            Until(() => masters.Count == 2 && masters.All(master => master.IsOver));
        }

        public static void MastersShareThreadsAndTheirFramesMakeNoGarbage()
        {
            const int Zones = 16;
            bool timersAllocate = Type.GetType("Mono.Runtime") != null;
            int clean = 0;
            using var serving = new Serving(room =>
            {
                Keep(room);
                return dt =>
                {
                    if (timersAllocate) allocated = GC.GetAllocatedBytesForCurrentThread();
                    foreach (Entity<Lamp> lamp in Lamps.In(room).Owned) lamp.Set(new Lamp { Pos = new Vec2(lamp.Value.Pos.X, room.Now.Seconds) });
                    for (int i = 0; i < room.Members.Count; i++) Check(Purses.Of(room.Members[i].Id).In(room)[0].Gold == 0);
                    Check(Thread.CurrentThread.IsThreadPoolThread && dt >= TimeSpan.Zero);

                    // Under .NET this counts all that the thread has done since its last frame, of whichever zone.
                    long now = GC.GetAllocatedBytesForCurrentThread();
                    if (now == allocated) Interlocked.Increment(ref clean);
                    else clean = 0;
                    allocated = now;
                };
            });
            Room[] rooms = Enumerable.Range(0, Zones).Select(_ => Visit(Fresh())).ToArray();
            clean = 0;
            Until(() => clean >= 10 * Zones, rooms);
            serving.CheckQuiet();
            Finish(Task.WhenAll(rooms.Select(room => room.LeaveAsync())));
        }

        private static Reply With(this Reply reply, int gold) => new() { Text = reply.Text, Gold = gold };
    }

    /// <summary>The other half of TestAMasterServesGoAndCSharp: a master, and a player whom Go's pays and then has banned.</summary>
    internal static class ServingGo
    {
        public static void Play()
        {
            using var serving = new Serving(Keep);
            string secret = Fresh();
            using Room room = Visit("square", secret);
            Bribes.In(room).Asked += question => question.Answer(new Purse { Gold = question.Value.Bold ? Purses.In(room)[0].Gold : 0 });
            Rogues.In(room).Spawned += rogue => Check(rogue.Value.Gold != 1); // that one is for Go's eyes
            Throws<KickedException>("thief", () => Until(() => false, room));
            Throws<RefusedException>("thief", () => Visit("elsewhere", secret));
            Console.In.ReadToEnd();
            serving.CheckQuiet();
        }
    }
}
