using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using static Warren.Stories.Caves;
using static Warren.Stories.Program;

namespace Warren.Stories
{
    /// <summary>What is newest, what is drawn, and what was.</summary>
    internal static class Timelines
    {
        public static void SmoothIsTheWholeEntityAtTheMomentDrawn()
        {
            using Room ada = Host(), bo = Guest(ada);
            var (shell, seen) = Spawn(ada, bo, Numbered(0));
            List<string> own = Listen(ada), told = Listen(bo);
            bool lagged = false;
            // A slow frame may bring a change and its moment together, so it goes on until one has been known before it was drawn.
            for (int n = 1; !lagged; n++)
            {
                shell.Teleport(Numbered(n));
                Until(() =>
                {
                    Same(seen.Smooth, Numbered(told.Count == 2 ? n : n - 1));
                    Check(seen.TryGetAt(seen.DrawnAt, out Shell then));
                    Same(then, seen.Smooth);
                    lagged |= seen.Smooth.HP != seen.Value.HP;
                    return told.Count == 2;
                }, ada, bo);
                foreach (List<string> lines in new[] { own, told })
                {
                    Same(string.Join(", ", lines), $"change {n - 1} to {n}, show {n - 1} to {n}");
                    lines.Clear();
                }
            }

            static Shell Numbered(int n) => new() { Pos = new Vector2(n, 0), Spin = n, HP = n, Marks = new[] { n } };
        }

        public static void ATimedEventFindsItsEntityAtItsLastPlace()
        {
            using Room ada = Host(), bo = Guest(ada);
            var (shell, seen) = Spawn(ada, bo, default);
            float? burst = null;
            Blasts.In(bo).Received += _ => burst = Shells.In(bo).Find(shell.Id)?.Smooth.Pos.X;
            Shells.In(bo).Despawned += gone => Check(burst == 30 && gone.IsGone && Shells.In(bo).Count == 0);
            TimeSpan before = ada.Now - TimeSpan.FromMilliseconds(50);
            shell.Teleport(new Shell { Pos = new Vector2(30, 0) });
            Blasts.In(ada).Send(Target.Others, default);
            shell.Despawn();
            Check(shell.TryGetAt(before, out Shell then) && then.Pos.X == 0);
            Until(() => seen.IsGone, ada, bo);
            Check(burst == 30 && !seen.TryGetAt(bo.Now, out _));
            bo.Abort();
            Check(!seen.TryGetAt(before, out _) && seen.DrawnAt == bo.Now);
        }

        public static void FixedStepsKeepTheirPlacesInABatch()
        {
            using Room room = Alone(Caves.Game);
            Entity<Shell> shell = Shells.In(room).Spawn(default);
            Pass(room, room);
            using Batch batch = room.Batch();
            for (int x = 1; x <= 3; x++)
            {
                room.FixedStep(TimeSpan.FromMilliseconds(15));
                shell.Teleport(new Shell { Pos = new Vector2(x, 0) });
            }
            IEnumerable<float> history = Enumerable.Range(-20, 1000).Select(ms => shell.TryGetAt(room.Now + TimeSpan.FromMilliseconds(ms), out Shell then) ? then.Pos.X : -1);
            Same(string.Join(" ", history.Distinct().Take(4)), "0 1 2 3");
            Throws<RangeException>("fixed step", () => room.FixedStep(TimeSpan.Zero));
        }

        public static void ARiderWalksAndChangesWithoutGarbage()
        {
            using Room ada = Host(), bo = Guest(ada);
            Entity<Shell> deck = Spawn(ada, bo, new Shell { Pos = new Vector2(50, 50) }).Seen, lamp = Shells.In(bo).Spawn(default);
            var (rider, seen) = Spawn(bo, ada, new Shell { Marks = new int[1] });
            lamp.Follow(rider.Id, new Vec3(0, 1, 0));
            var (frames, clean, lagged) = (0, 0, 0);
            Until(() =>
            {
                long before = GC.GetAllocatedBytesForCurrentThread();
                ada.Update();
                bo.Update();
                bo.FixedStep(TimeSpan.FromMilliseconds(5));
                Shell next = rider.Value;
                (next.Spin, next.HP) = (frames / 8 % 16, frames / 30);
                rider.Set(next);
                float x = frames / 64f;
                rider.Follow(deck.Id, new Vec3(x, 0, 0));
                Check(lamp.Smooth.Pos == new Vector2(50 + x, 51));
                if (seen.TryGetAt(seen.DrawnAt, out Shell then) && then.HP < seen.Value.HP && seen.Smooth.HP == then.HP) lagged++;
                if (GC.GetAllocatedBytesForCurrentThread() > before) clean = lagged = 0;
                Check(frames++ < 1000);
                return ++clean >= 150;
            });
            Check(lagged > 10 && seen.Smooth.Pos.X > 50 && seen.Smooth.Pos.Y == 50);
        }

        private static Room Host() => Join(Caves.Game, new JoinOptions { Room = Fresh() });

        private static Room Guest(Room host) => Join(Caves.Game, new JoinOptions { Room = host.Name }, host);

        /// <summary>Returns a shell at its owner and at a viewer, once it has been at rest for a while.</summary>
        private static (Entity<Shell> Own, Entity<Shell> Seen) Spawn(Room owner, Room viewer, Shell value)
        {
            Entity<Shell> own = Shells.In(owner).Spawn(value);
            Until(() => Shells.In(viewer).Find(own.Id) != null, owner, viewer);
            Pass(owner, viewer);
            return (own, Shells.In(viewer).Find(own.Id)!);
        }

        private static void Pass(Room one, Room other)
        {
            TimeSpan end = one.Now + TimeSpan.FromMilliseconds(300);
            Until(() => one.Now > end, one, other);
        }

        private static List<string> Listen(Room room)
        {
            var told = new List<string>();
            Shells.In(room).Changed += (shell, old) => told.Add($"change {old.HP} to {shell.Value.HP}");
            Shells.In(room).Shown += (shell, old) => told.Add($"show {old.HP} to {shell.Smooth.HP}");
            return told;
        }
    }
}
