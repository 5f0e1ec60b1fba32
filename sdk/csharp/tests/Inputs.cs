using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using static Warren.Stories.Duel;
using static Warren.Stories.Program;

namespace Warren.Stories
{
    /// <summary>Drivers and owners, all in C#.</summary>
    internal static class Inputs
    {
        public static void ADriverIsAnsweredAtOnceAndAloneSeesPrivateFields()
        {
            using var bout = new Bout();
            using Room viewer = Join(Duel.Game, new JoinOptions { Room = bout.Owner.Name }, bout.Owner, bout.Driver);
            var steps = new List<Step>();
            Also = (ref Fighter _, Pad pad, Step step) => steps.AddRange(pad.Hop ? new[] { step } : Array.Empty<Step>());
            bout.Press(new Pad { Move = new Vec2(9, 0), Hop = true }, () => bout.Driven.Value.Hops == 1);
            Check(bout.Real.Value.Hops == 0 && bout.Driver.GetStats().Clamped == 1);
            bout.Play(default, () => bout.Real.Value.Hops == 1);
            Step first = steps[0], final = steps.Single(step => step.IsFinal);
            Check(!first.IsFinal && !first.IsReplay && first.Room == bout.Driver && final.Room == bout.Owner);
            Same((final.Entity, final.Driver, final.Dt), (bout.Real.Id, bout.Driver.Me, 0.02));

            bout.Play(new Pad { Move = new Vec2(1, 0) }, () => bout.Real.Value.Pos.X > 102);
            Until(() => Fighters.In(viewer).Find(bout.Real.Id)?.Value.Pos.X > 102, viewer, bout.Owner, bout.Driver);
            Entity<Fighter> seen = Fighters.In(viewer).Single();
            Same((seen.Value.Hops, seen.Driver), (0, bout.Driver.Me));
            Throws<NotOwnerException>("drive", () => Pads.Give(seen, default));
            Throws<NotOwnerException>("", () => bout.Driven.SetDriver(viewer.Me));
            Throws<RangeException>("NaN", () => Pads.Give(bout.Driven, new Pad { Aim = double.NaN }));
            Throws<RefusedException>("step function", first.Despawn);
            Throws<RefusedException>("step function", () => Bolts.SpawnIn(default, default));

            bout.Real.SetDriver(MemberId.None);
            Same(bout.Real.Driver, MemberId.None);
            Until(() => bout.Driven.Driver == MemberId.None, bout.Owner, bout.Driver);
        }

        public static void APredictedSpawnIsConfirmedOrGoes()
        {
            using var bout = new Bout();
            EntityCollection<Bolt> bolts = Bolts.In(bout.Driver);
            var (spawned, despawned, real) = (new List<Entity<Bolt>>(), new List<Entity<Bolt>>(), new List<NetEntityId>());
            bolts.Spawned += spawned.Add;
            bolts.Despawned += despawned.Add;
            Bolts.In(bout.Owner).Spawned += bolt => real.Add(bolt.Id);
            Also = (ref Fighter _, Pad pad, Step step) =>
            {
                if (pad.Hop && !step.IsFinal) Bolts.SpawnIn(step, new Bolt { Left = 255 });
            };
            bout.Press(new Pad { Throw = true }, () => bolts.Count == 2);
            Entity<Bolt>[] predicted = bolts.ToArray();
            Check(real.Count == 0 && predicted.All(bolt => bolt.Driver == bout.Driver.Me && bolt.Owner == bout.Owner.Me && !bolt.IsMine));
            bout.Play(default, () => despawned.Count == 2 && real.Count == 2 && Bolts.In(bout.Owner).Count == 0);
            Check(spawned.SequenceEqual(predicted) && despawned.SequenceEqual(predicted) && real.SequenceEqual(predicted.Select(bolt => bolt.Id)));

            var misses = new List<Correction>();
            bout.Driver.Corrected += misses.Add;
            bout.Press(new Pad { Hop = true }, () => bolts.Count == 1);
            bout.Play(default, () => despawned.Count == 3);
            Check(real.Count == 2 && despawned[2].Value.Left > 0 && misses.Any(miss => miss is { Field: "bolt", Predicted: true, Actual: false }));
        }

        public static void AnOwnersSetIsReplayedFromAndTold()
        {
            using var bout = new Bout();
            var misses = new List<Correction>();
            bool replayed = false;
            bout.Driver.Corrected += misses.Add;
            Also = (ref Fighter _, Pad _, Step step) => replayed |= step.IsReplay;
            ulong before = bout.Driver.GetStats().Corrections;
            bout.Real.Set(new Fighter { Pos = new Vec2(100, 108), Hits = 7 });
            bout.Play(default, () => bout.Driven.Value.Hits == 7);
            Check(replayed && bout.Driver.GetStats().Corrections > before && misses.All(miss => miss.Entity == bout.Real.Id && miss.Step > 0));
            Check(misses.Any(miss => miss is { Field: "fighter.Pos.Y", Predicted: 100.0, Actual: 108.0 }) && bout.Driven.Value.Pos.Y == 108);
            bout.Play(default, () => bout.Driven.Smooth.Pos.Y == 108);

            bout.Play(new Pad { Move = new Vec2(1, 0) }, () => bout.Real.Smooth.Pos.X < bout.Real.Value.Pos.X);
            bout.Real.Teleport(new Fighter { Pos = new Vec2(500, 500) });
            Same(bout.Real.Smooth.Pos, new Vec2(500, 500));
        }

        public static void AStepThatThrowsLeavesItsEntityAsItWas()
        {
            using var bout = new Bout();
            Also = (ref Fighter fighter, Pad pad, Step step) =>
            {
                if (pad.Hop && !step.IsReplay) throw new ArithmeticException(step.IsFinal ? "at the owner" : "at the driver");
                if (pad.Shoot && !step.IsReplay) step.Room.Update();
                if (pad.Aim == 1) fighter.Pos.X = double.NaN;
            };
            Throws<ArithmeticException>("at the driver", () => bout.Press(new Pad { Hop = true }, () => false));
            Throws<ArithmeticException>("at the owner", () => bout.Play(default, () => false));
            Same(bout.Real.Value.Hops, 0);
            Throws<InvalidOperationException>("Update", () => bout.Press(new Pad { Shoot = true }, () => false));
            Throws<InvalidOperationException>("Update", () => bout.Play(default, () => false));
            bout.Play(new Pad { Aim = 1 }, () => bout.Log.Any(line => line.Contains("cannot be used", StringComparison.Ordinal)));

            Also = null;
            bout.Press(new Pad { Hop = true }, () => true);
            bout.Play(default, () => bout.Real.Value.Hops == 1 && bout.Driven.Value.Hops == 1);
        }

        public static void AStepMayEndItsRoom()
        {
            foreach (Action<Room> way in new Action<Room>[] { room => room.Dispose(), room => room.Abort() })
            {
                using var bout = new Bout();
                Also = (ref Fighter _, Pad pad, Step step) =>
                {
                    if (pad.Hop) way(step.Room);
                };
                Throws<ClosedException>("", () => bout.Press(new Pad { Hop = true }, () => false));
                Also = null;
                Until(() => bout.Owner.Members.Count == 1 || bout.Owner.Members[1].IsAway, bout.Owner);
            }
        }

        public static void StepsMakeNoGarbage()
        {
            var game = new Game("joust");
            Kind<Knight> knights = game.DefineKind<Knight>("knight");
            Input<Knight, Reins> reins = knights.DefineInput("reins", (ref Knight knight, Reins input, Step step) =>
            {
                Check(knight.Scribble++ == 0 && knight.Name.Length == 3);
                knight.Pos.X += input.Pull[0] * step.Dt;
                knight.Gait[step.Number % 2]++;
                knights.In(step.Room).Find(step.Entity)!.TryGetAt(step.SeenAt - TimeSpan.FromSeconds(5), out _);
            });
            using Room owner = Join(game, new JoinOptions { Room = Fresh() }), driver = Join(game, new JoinOptions { Room = owner.Name }, owner);
            Until(() => owner.Members.Count == 2, owner, driver);
            Entity<Knight> real = knights.In(owner).Spawn(new Knight { Name = "Kay", Scribble = 1 });
            real.SetDriver(driver.Me);
            knights.In(owner).Spawn(new Knight { Name = "Tor" }).SetDriver(driver.Me);
            Until(() => knights.In(driver).Count(knight => knight.Driver == driver.Me) == 2, owner, driver);

            var (input, frames, clean) = (new Reins { Pull = new float[] { 2 } }, 0, 0);
            Until(() =>
            {
                long before = GC.GetAllocatedBytesForCurrentThread();
                owner.Update();
                driver.Update();
                foreach (Entity<Knight> knight in knights.In(driver)) reins.Give(knight, input);
                if (GC.GetAllocatedBytesForCurrentThread() > before) clean = 0;
                Check(frames++ < 2000);
                return ++clean >= 150;
            });
            Check(real.Value.Pos.X > 1 && real.Value.Gait.All(count => count > 10));
        }

        public static void AMasterOwnsAFighterOffline()
        {
            MasterFunc master = room =>
            {
                room.MemberChanged += (member, presence) =>
                {
                    if (presence == Presence.Joined) Fighters.In(room).Spawn(default).SetDriver(member.Id);
                };
                return null;
            };
            Also = (ref Fighter fighter, Pad pad, Step step) =>
            {
                if (pad.Hop && step.IsFinal && step.Room.Me == step.Room.Master) fighter.Hits++;
            };
            using Room ada = Finish(Room.JoinAsync(Room.Offline, Duel.Game, new JoinOptions { Master = master }));
            Until(() => Fighters.In(ada).Any(fighter => fighter.Driver == ada.Me), ada);
            Entity<Fighter> me = Fighters.In(ada).Single();
            Pads.Give(me, new Pad { Hop = true });
            Until(() =>
            {
                Pads.Give(me, new Pad { Move = new Vec2(1, 0) });
                return me.Value is { Hops: 1, Hits: 1, Pos: { X: > 1 } };
            }, ada);
            Also = null;
        }

        public static void AnOwnerDrivesItsOwnFighter()
        {
            using Room room = Alone(Duel.Game);
            Entity<Fighter> me = Fighters.In(room).Spawn(default);
            me.SetDriver(room.Me);
            Pads.Give(me, new Pad { Hop = true, Throw = true });
            Until(() => me.Value.Hops == 1 && Bolts.In(room).Any(bolt => bolt.IsMine && bolt.Value.Pos.Y > 0), room);
            Throws<SchemaException>("no input", () => Targets.In(room).Spawn(default).SetDriver(room.Me));
        }

        public static void BadDefinitionsSayWhy()
        {
            static void Refused(string why, Action<Game, Kind<Fighter>> define) => Throws<SchemaException>(why, () =>
            {
                var game = new Game("bad");
                define(game, game.DefineKind<Fighter>("fighter"));
                game.Check();
            });
            static void Still(ref Fighter fighter, Pad pad, Step step) { }

            Refused("240", (_, kind) => kind.DefineInput<Pad>("pad", Still, rate: 241));
            Refused("ewind", (_, kind) => kind.DefineInput<Pad>("pad", Still, maxRewind: TimeSpan.FromTicks(-1)));
            Refused("press is for an input", (game, _) => game.DefineEvent<Pad>("pad"));
            Refused("private", (_, kind) => kind.DefineInput("pad", (ref Fighter _, Fighter _, Step _) => { }));
            Refused("private contradicts motion", (game, _) => game.DefineKind<Muddle>("muddle"));
            Refused("fighter", (_, kind) =>
            {
                kind.DefineInput<Pad>("pad", Still);
                kind.DefineStep((ref Fighter _, Step _) => { });
            });
            Throws<SchemaException>("first join", () => Targets.DefineStep((ref Mark _, Step _) => { }));
            Throws<ArgumentNullException>("step", () => Targets.DefineStep(null!));

            using Room room = Alone(Duel.Game);
            Input<Fighter, Pad> foreign = new Game("other").DefineKind<Fighter>("fighter").DefineInput<Pad>("pad", Still);
            Throws<SchemaException>("is for kind", () => foreign.Give(Fighters.In(room).Spawn(default), default));
        }

        private struct Muddle { [Motion, Private] public int Both; }

        private struct Knight
        {
            [Position, Bounds(0, 1024), Step(1.0 / 64)] public Vec2 Pos;
            public string Name;
            [Private, FixedLength(2)] public int[] Gait;
            [NotSent] public int Scribble;
        }

        private struct Reins { [FixedLength(1)] public float[] Pull; }

        /// <summary>One fighter, as its owner and its driver have it.</summary>
        private sealed class Bout : IDisposable
        {
            public Bout()
            {
                Also = null;
                Owner = Join(Duel.Game, new JoinOptions { Room = Fresh(), Settings = { Mode = RoomMode.Hub }, Log = Log.Add });
                Driver = Join(Duel.Game, new JoinOptions { Room = Owner.Name, Simulate = { Lag = TimeSpan.FromMilliseconds(30) }, Log = _ => { } }, Owner);
                Until(() => Owner.Members.Count == 2, Owner, Driver);
                Real = Fighters.In(Owner).Spawn(new Fighter { Pos = new Vec2(100, 100) });
                Real.SetDriver(Driver.Me);
                Until(() => Fighters.In(Driver).Find(Real.Id)?.Driver == Driver.Me, Owner, Driver);
                Driven = Fighters.In(Driver).Single();
                TimeSpan settled = Driver.Now + TimeSpan.FromMilliseconds(400);
                Play(default, () => Driver.Now > settled);
            }

            public List<string> Log { get; } = new();
            public Room Owner { get; }
            public Room Driver { get; }
            public Entity<Fighter> Real { get; }
            public Entity<Fighter> Driven { get; }

            /// <summary>Gives an input in every frame, until something holds when a Give has returned.</summary>
            public void Play(Pad pad, Func<bool> done) => Until(() =>
            {
                Pads.Give(Driven, pad);
                return done();
            }, Owner, Driver);

            /// <summary>Gives one in the first frame only.</summary>
            public void Press(Pad pad, Func<bool> done)
            {
                Pads.Give(Driven, pad);
                Play(default, done);
            }

            public void Dispose()
            {
                Also = null;
                Finish(Task.WhenAll(Owner.LeaveAsync(), Driver.LeaveAsync()));
            }
        }
    }
}
