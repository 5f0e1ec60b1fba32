using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Threading.Tasks;
using Warren.Orders;
using static Warren.Stories.Caves;
using static Warren.Stories.Program;

namespace Warren.Stories
{
    /// <summary>C# members together: zones, parties, commits, moderation and matches.</summary>
    internal static class Company
    {
        public static void EachTargetReachesItsOwn()
        {
            var (ada, bo) = Meet(Caves.Game);
            using Room cy = Join(Caves.Game, new JoinOptions { Room = ada.Name, Zone = 1 }, ada, bo);
            Room[] all = { ada, bo, cy };
            Entity<Hero> hero = Heroes.In(bo).Spawn(Ada);
            Until(() => ada.Members.Count == 3 && Heroes.In(ada).Count == 1, all);
            Throws<NotOwnerException>("belongs to member", () => Heroes.In(ada).Single().Set(Ada));

            var heard = new SortedSet<string>(StringComparer.Ordinal);
            foreach (Room room in all) Gifts.In(room).Received += m => heard.Add($"{m.Value.N}{"abc"[Array.IndexOf(all, room)]}{(m.Entity == hero.Id ? "!" : "")}");
            Target[] targets = { Target.Others, Target.Zone, Target.Party, Target.Master, Target.Members(ada.Me, cy.Me), Target.OwnerOf(hero.Id), default, Target.All };
            for (int n = 0; n < targets.Length; n++) Gifts.In(ada).Send(targets[n], new Coins { N = n });
            Until(() => heard.Count >= 12, all);
            Same(string.Join(" ", heard), "0b 0c 1a 1b 2a 3a 4a 4c 5b! 7a 7b 7c");
            Part(ada, bo);
        }

        public static void OnlyOneMemberTakesTheCoins()
        {
            var (ada, bo) = Meet(Caves.Game);
            var changes = new List<(int, int, int)>();
            Crates.In(bo).Changed += (index, old, now) => changes.Add((index, old.N, now.N));
            Finish(ada.CommitAsync(Crates.Put(7, new Coins { N = 9 })), ada, bo);
            Until(() => Crates.In(bo)[7].N == 9, ada, bo);
            Edit[] loot =
            {
                Crates.Change(7, (ref Coins crate) => crate.N = crate.N > 0 ? 0 : throw new InvalidOperationException("too late")),
                Bags.Change(0, (ref Item bag) => bag.Count += 9),
            };
            Task[] tries = { ada.CommitAsync(loot), bo.CommitAsync(loot) };
            Until(() => tries.All(t => t.IsCompleted), ada, bo);
            Same(tries.Single(t => t.IsFaulted).Exception.InnerException.Message, "too late");
            Same(Bags.In(ada)[0].Count + Bags.In(bo)[0].Count, 9);
            Same(changes, new List<(int, int, int)> { (7, 0, 9), (7, 9, 0) });
            Throws<RangeException>("index -1", () => ada.CommitAsync(Crates.Put(-1, default)));
            Part(ada, bo);
        }

        public static void APartyFightsInAZoneOfItsOwn()
        {
            var (ada, bo) = Meet(Caves.Game);
            foreach (Room room in new[] { ada, bo }) room.Entered += zone => Mobs.In(room).Place(0, new Coins { N = Room.IsEncounter(zone) ? 50 : 1 });
            var (moves, parties, masters) = (0, 0, new List<MemberId>());
            ada.MemberChanged += (member, presence) => moves += member.Id == bo.Me && presence == Presence.Moved ? 1 : 0;
            bo.PartyChanged += () => parties++;
            bo.MasterChanged += masters.Add;
            bo.Invited += invitation => invitation.Accept();
            Finish(ada.CommitAsync(Crates.Put(1, new Coins { N = 1 })), ada, bo);
            ada.Invite(bo.Me);
            Until(() => ada.Party.Count == 2 && parties == 1, ada, bo);
            Same(bo.Party, new[] { ada.Me, bo.Me });
            Same(ada.PartyOf(bo.Me), bo.Party);

            ada.StartEncounter();
            Until(() => Room.IsEncounter(ada.Zone) && bo.Zone == ada.Zone, ada, bo);
            Entity<Coins> boss = Mobs.In(bo).Single();
            Check(boss.Value.N == 50 && Crates.In(bo).Count == 0);
            Finish(boss.HoldAsync(), ada, bo);
            Throws<HeldException>("", () => Finish(Mobs.In(ada).Single().HoldAsync(), ada, bo));
            boss.Release();
            ada.EndEncounter();
            Until(() => ada.Zone == 0 && bo.Zone == 0, ada, bo);
            Check(boss.IsGone && Crates.In(bo)[1].N == 1);

            bo.LeaveParty();
            bo.Enter(4);
            Until(() => moves == 3 && bo.Zone == 4 && bo.Party.Count == 0, ada, bo);
            Check(masters.Last() == bo.Me && ada.FindMember(bo.Me)?.Zone == 4);
            Part(ada, bo);
        }

        public static void AModeratorAnswersKnocksAndKicks()
        {
            using Room ada = Join(Caves.Game, new JoinOptions { Room = Fresh(), Settings = { Moderated = true } });
            using Room bo = Join(Caves.Game, new JoinOptions { Room = ada.Name }, ada); // with no handler, all are admitted
            ada.Knocked += knock =>
            {
                if (knock.ReadToken<Label>().Bold) knock.Admit();
                else knock.Refuse($"{knock.Name} is timid");
            };
            Throws<RefusedException>("Cy is timid", () => Join(Caves.Game, new JoinOptions { Room = ada.Name, Name = "Cy", Token = default(Label) }, ada, bo));
            using Room cy = Join(Caves.Game, new JoinOptions { Room = ada.Name, Token = new Label { Bold = true } }, ada, bo);
            Same(cy.Moderator, ada.Me);
            Throws<RefusedException>("moderator", () => cy.Kick(ada.Me, ""));
            ada.Kick(bo.Me, "cheating");
            Throws<KickedException>("cheating", () => Until(() => false, ada, bo, cy));
        }

        public static void AStraySimulationIsRepaired()
        {
            var (ada, bo) = Meet(Twins.Game);
            var (right, stray) = (new Brew(), new Brew());
            Match first = Twins.War.Start(ada, right);
            Until(() => first.Turn > 0, ada, bo);
            Match second = Twins.War.Start(bo, stray);
            Desync? desync = null;
            second.Desynced += found => desync = found;
            Until(() => second.Turn > 0, ada, bo);
            stray.Stir(1);
            Until(() => desync != null, ada, bo);
            Check(desync!.Members.Single() == bo.Me && !desync.Good.SequenceEqual(desync.Bad));

            first.SetPaused(true);
            Until(() => second.IsPaused && second.Turn == first.Turn && Token.ToBytes(right).SequenceEqual(Token.ToBytes(stray)), ada, bo);
            bo.Enter(1);
            Until(() => second.Error is GoneException, ada, bo);
            Throws<GoneException>("left", () => Twins.Marches.Issue(second, default));
            Part(ada, bo);
        }

        public static void AGroupLandsTogetherAndHasARematch()
        {
            var options = new JoinOptions { Group = Fresh(), GroupSize = 2, Settings = { Labels = { ["mode"] = Fresh() } } };
            Task<Room> waiting = Room.JoinAsync(Url, Twins.Game, options);
            Room bo = Join(Twins.Game, options), ada = Finish(waiting);
            Same(ada.Name, bo.Name);

            Match first = Twins.War.Start(ada, new Brew()), second = Twins.War.Start(bo, new Brew());
            Until(() => first.Turn > 0 && second.Turn > 0, ada, bo);
            first.End();
            Match again = Twins.War.Start(ada, new Brew());
            Check(first.Error is ClosedException);
            Until(() => second.Error is ClosedException && again.Turn > 0, ada, bo);
            second.End();
            Check(again.Error == null);
            Part(ada, bo);
        }

        private static (Room, Room) Meet(Game game)
        {
            var options = new JoinOptions { Room = Fresh(), Settings = { Mode = RoomMode.Hub } };
            return (Join(game, options), Join(game, options));
        }

        private static void Part(Room ada, Room bo) => Finish(Task.WhenAll(ada.LeaveAsync(), bo.LeaveAsync()));
    }

    /// <summary>Mistakes that break no rule. One takes seconds to be noticed, so they are told under one runtime.</summary>
    internal static class Surprises
    {
        public static void EachIsWarnedOfOnce()
        {
            var log = new ConcurrentQueue<string>();
            using Room room = Alone(Caves.Game, log.Enqueue);
            Entity<Hero> leader = Heroes.In(room).Spawn(Ada), rider = Heroes.In(room).Spawn(Ada);
            rider.Follow(leader.Id);
            Mobs.In(room).Spawned += _ => { };
            room.Update();
            rider.Set(rider.Value);
            room.Update();
            Same(log.Count, 0);

            Hero moved = Ada;
            for (int i = 1; i <= 2; i++)
            {
                Heroes.In(room).Spawned += _ => { };
                moved.Pos = new Vector2(50 * i, 0);
                rider.Set(moved);
                room.Update();
            }
            Task commit = room.CommitAsync(Crates.Put(0, new Coins { N = 1 }));
            Until(() => log.Count == 3);
            Finish(commit, room);
            foreach (string words in new[] { "before the first Update", "while it follows", "keep the frames running" }) Same(log.Count(line => line.Contains(words, StringComparison.Ordinal)), 1);
        }
    }

    /// <summary>The lobby of a server that asks for JWTs. The arguments are those of three players.</summary>
    internal static class Lobbies
    {
        public static void PlayersFindEachOther()
        {
            string mode = Fresh();
            JoinOptions Quick(int player) => new() { Auth = Arguments[player], Settings = { Seats = 4, Labels = { ["mode"] = mode } } };
            IReadOnlyList<Listing> List(string? after = null) =>
                Finish(Lobby.ListAsync(Url, Caves.Game, new ListOptions { Auth = Arguments[0], Labels = { ["mode"] = mode }, After = after }));

            Throws<RefusedException>("JWT", () => Join(Caves.Game, new JoinOptions()));
            Throws<RefusedException>("JWT", () => Finish(Lobby.ListAsync(Url, Caves.Game)));
            using Room ada = Join(Caves.Game, Quick(0)), bo = Join(Caves.Game, Quick(1), ada);
            Same(bo.Name, ada.Name);
            Until(() => List().Single().Members == 2, ada, bo);
            Check(List().Single() is { Seats: 4, Mode: RoomMode.Mesh, IsLocked: false, IsModerated: false } listing && listing.Name == ada.Name && listing.Labels["mode"] == mode);
            Same(List(after: ada.Name).Count, 0);

            ada.SetOpen(false);
            Until(() => List().Count == 0, ada, bo);
            Throws<RefusedException>("closed", () => Join(Caves.Game, new JoinOptions { Room = ada.Name, Auth = Arguments[2] }, ada, bo));
        }

        public static void AFriendJoinsByACode()
        {
            using Room ada = Join(Caves.Game, new JoinOptions { Auth = Arguments[0] });
            using Room bo = Join(Caves.Game, new JoinOptions { Auth = Arguments[1], Room = ada.Name, Existing = true }, ada);
            Check(ada.Name.Length is > 0 and < 12 && bo.Members.Count == 2);
        }
    }
}
