using System;
using System.Linq;
using static Warren.Stories.Duel;
using static Warren.Stories.Program;

namespace Warren.Stories
{
    internal struct Fighter
    {
        [Position, Bounds(0, 1024), Step(1.0 / 64)] public Vec2 Pos;
        [Private] public int Hops, Hits;
    }

    internal struct Pad
    {
        [Bounds(-1, 1), Step(1.0 / 16)] public Vec2 Move;
        [Bounds(0, 1024), Step(1.0 / 64)] public double Aim;
        [Press] public bool Hop, Throw, Shoot;
    }

    internal struct Bolt
    {
        [Position, Bounds(0, 1024), Step(1.0 / 64)] public Vec2 Pos;
        [Motion, Bounds(0, 255)] public int Left;
    }

    internal struct Mark
    {
        [Position, Bounds(0, 1024), Step(1.0 / 64)] public Vec2 Pos;
        public bool Done;
    }

    /// <summary>The game of the stories of inputs. It is the twin of that in internal/lab/duel.</summary>
    internal static class Duel
    {
        public static readonly Game Game = new("duel");
        public static readonly Kind<Fighter> Fighters = Game.DefineKind<Fighter>("fighter");
        public static readonly Kind<Bolt> Bolts = Game.DefineKind<Bolt>("bolt");
        public static readonly Kind<Mark> Targets = Game.DefineKind<Mark>("target", unscoped: true);
        public static readonly Input<Fighter, Pad> Pads = Fighters.DefineInput<Pad>("pad", Fight, rate: 50, maxRewind: TimeSpan.FromMilliseconds(600));

        static Duel() => Bolts.DefineStep(Fly);

        /// <summary>A story's own part of each fighter's step.</summary>
        public static StepFunc<Fighter, Pad>? Also { get; set; }

        /// <summary>Where a target is at a time. It goes to and fro at 100 a second.</summary>
        public static Vec2 Sweep(TimeSpan now) => new(Math.Abs(now.TotalSeconds * 100 % 2000 - 1000), 0);

        private static void Fight(ref Fighter fighter, Pad pad, Step step)
        {
            fighter.Pos.X += pad.Move.X * 13 * step.Dt;
            fighter.Pos.Y += pad.Move.Y * (step.Number % 7) * step.Dt;
            if (pad.Hop) fighter.Hops++;
            for (int n = 1; pad.Throw && n <= 2; n++) Bolts.SpawnIn(step, new Bolt { Pos = fighter.Pos, Left = 10 * n });
            foreach (Entity<Mark> target in Targets.In(step.Room).Owned)
            {
                // Only a shot that needs the rewind counts.
                bool aimed = target.TryGetAt(step.SeenAt, out Mark then) && Math.Abs(then.Pos.X - pad.Aim) < 1;
                if (aimed && pad.Shoot && step.IsFinal && Math.Abs(target.Value.Pos.X - pad.Aim) > 4) fighter.Hits++;
            }
            Also?.Invoke(ref fighter, pad, step);
        }

        private static void Fly(ref Bolt bolt, Step step)
        {
            bolt.Pos.Y += 31 * step.Dt;
            if (--bolt.Left <= 0) step.Despawn();
        }
    }

    /// <summary>The other half of TestGoAndCSharpDriveEachOthersFighters. It plays as Go does.</summary>
    internal static class DuelWithGo
    {
        public static void Play()
        {
            using Room room = Join(Duel.Game, new JoinOptions { Room = "ring", Simulate = { Lag = TimeSpan.FromMilliseconds(30) } });
            Entity<Mark> own = Targets.In(room).Spawn(default);
            Entity<Fighter> owned = Fighters.In(room).Spawn(new Fighter { Pos = new Vec2(100, 100) });
            owned.SetDriver(room.Members[0].Id);
            Until(() => Targets.In(room).Count == 2 && Fighters.In(room).Any(fighter => fighter.Driver == room.Me), room);
            Entity<Mark> theirs = Targets.In(room).Single(target => !target.IsMine);
            Entity<Fighter> me = Fighters.In(room).Single(fighter => fighter.Driver == room.Me);

            void Give(Func<int, Pad> pad, Func<int, bool> isLast)
            {
                int frame = 0;
                Until(() =>
                {
                    own.Set(new Mark { Pos = Sweep(room.Now) });
                    Pads.Give(me, pad(++frame));
                    return isLast(frame);
                }, room);
            }

            int thrown = 0;
            Bolts.In(room).Spawned += bolt => thrown += bolt.Driver == room.Me ? 1 : 0;
            Until(() => // a round has a correction if a member is stalled
            {
                (int hops, ulong corrections, int bolts) = (me.Value.Hops, room.GetStats().Corrections, thrown);
                Give(frame => new Pad { Move = new Vec2(1, frame / 20 % 2 - 0.5), Hop = frame % 20 == 0, Throw = frame == 10 }, frame => frame == 80);
                TimeSpan end = room.Now + TimeSpan.FromMilliseconds(500);
                Give(_ => default, _ => room.Now > end);
                if (room.GetStats().Corrections != corrections) return false;
                Same((me.Value.Hops - hops, thrown - bolts), (4, 2));
                return true;
            });

            bool told = false;
            room.Corrected += miss => told |= miss.Entity == me.Id && miss.Field == "fighter.Hits" && miss.Predicted is 0L && miss.Actual is > 0L;
            Give(frame => new Pad { Aim = theirs.Smooth.Pos.X, Shoot = frame % 20 == 0 }, _ => told && me.Value.Hits >= 3);
            Until(() =>
            {
                own.Set(new Mark { Pos = Sweep(room.Now), Done = true });
                return room.Members.Count == 1;
            }, room);
            Check(owned.Value is { Hops: >= 4, Hits: >= 3, Pos: { X: > 100 } });
        }
    }
}
