// This file is the twin of internal/lab/coop.

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Threading;
using static Warren.Stories.Program;

namespace Warren.Stories
{
    /// <summary>One player of the coop workload. The arguments are its seed, and the seconds to warm up for and to measure for.</summary>
    internal static class Coop
    {
        private const double World = 256;
        private const int Monsters = 100, MaxHP = 1023;

        public static void Play()
        {
            double[] numbers = Array.ConvertAll(Arguments, a => double.Parse(a, CultureInfo.InvariantCulture));
            var (random, warm, end) = (new Random((int)numbers[0]), numbers[1], numbers[1] + numbers[2]);
            var game = new Game("bench");
            Kind<Body> playerKind = game.DefineKind<Body>("player", unscoped: true), monsterKind = game.DefineKind<Body>("monster");
            using Room room = Join(game, new JoinOptions { Room = "coop", Settings = { Mode = RoomMode.Hub } });
            EntityCollection<Body> players = playerKind.In(room), monsters = monsterKind.In(room);
            Walker[] walkers = Enumerable.Range(0, 1 + Monsters).Select(i => new Walker(random, i > 0)).ToArray();
            Entity<Body> me = players.Spawn(walkers[0].Body);
            foreach (Walker walker in walkers.Skip(1)) monsters.Spawn(walker.Body);

            var frames = new List<double>((int)(100 * end));
            var (clock, process) = (Stopwatch.StartNew(), Process.GetCurrentProcess());
            (TimeSpan cpu, long garbage, long drawn) = (default, 0, 0);
            for (double last = 0, now; (now = clock.Elapsed.TotalSeconds) < end; last = now)
            {
                foreach (Walker walker in walkers) walker.Step(now - last);
                if (now >= warm && frames.Count == 0) (cpu, garbage, drawn) = (process.TotalProcessorTime, GC.GetAllocatedBytesForCurrentThread(), 0);

                long began = Stopwatch.GetTimestamp();
                room.Update();
                me.Set(walkers[0].Move(me.Value));
                room.SetView(WorldRect.Around(walkers[0].Body.Pos.X, walkers[0].Body.Pos.Y, 64, 36));
                int next = 1;
                foreach (Entity<Body> monster in monsters.Owned) monster.Set(walkers[next++].Move(monster.Value));
                foreach (Entity<Body> player in players) drawn += player.Smooth.HP > 0 ? 1 : 0;
                foreach (Entity<Body> monster in monsters) drawn += monster.Smooth.HP > 0 ? 1 : 0;
                if (now >= warm) frames.Add((Stopwatch.GetTimestamp() - began) * 1e6 / Stopwatch.Frequency);

                Thread.Sleep(12 + random.Next(10));
            }
            garbage = GC.GetAllocatedBytesForCurrentThread() - garbage;
            process.Refresh();
            cpu = process.TotalProcessorTime - cpu;
            frames.Sort();
            int n = frames.Count;
            Console.WriteLine(FormattableString.Invariant($"{(double)drawn / n} {frames[n / 2]} {frames.Average()} {cpu.TotalMilliseconds * 1000 / n} {(double)garbage / n}"));
            for (end += 2; clock.Elapsed.TotalSeconds < end; Thread.Sleep(16)) room.Update(); // others may have started later
        }

        private struct Body
        {
            [Position, Bounds(0, 256), Step(1.0 / 64)] public Vec2 Pos;
            [Motion, Angle(8)] public double Heading;
            [Motion, Bounds(0, 15)] public int Anim;
            [Bounds(0, MaxHP)] public int HP;
        }

        private sealed class Walker
        {
            public Body Body;

            private readonly Random random;
            private readonly bool monster;
            private Vec2 goal;
            private double speed, rest;

            public Walker(Random random, bool monster)
            {
                (this.random, this.monster) = (random, monster);
                Body = new Body { Pos = new Vec2(World * random.NextDouble(), World * random.NextDouble()), HP = MaxHP };
                ChooseGoal();
            }

            public Body Move(Body body)
            {
                (body.Pos, body.Heading, body.Anim, body.HP) = (Body.Pos, Body.Heading, Body.Anim, Body.HP);
                return body;
            }

            public void Step(double seconds)
            {
                if (monster && random.NextDouble() < seconds / 10) Body.HP = Body.HP > 1 ? Body.HP - 1 : MaxHP;
                if ((rest -= seconds) > 0) return;
                double dx = goal.X - Body.Pos.X, dy = goal.Y - Body.Pos.Y, share = speed * seconds / Math.Sqrt(dx * dx + dy * dy);
                if (share < 1)
                {
                    (Body.Pos, Body.Heading, Body.Anim) = (new Vec2(Body.Pos.X + dx * share, Body.Pos.Y + dy * share), Math.Atan2(dy, dx), 1);
                    return;
                }
                (Body.Pos, Body.Anim, rest) = (goal, 0, monster ? 2 * random.NextDouble() : 0);
                ChooseGoal();
            }

            private void ChooseGoal()
            {
                double angle = 2 * Math.PI * random.NextDouble(), distance = Math.Sqrt(random.NextDouble()) * (monster ? 16 : 48);
                goal = new Vec2(Math.Clamp(Body.Pos.X + distance * Math.Cos(angle), 0, World), Math.Clamp(Body.Pos.Y + distance * Math.Sin(angle), 0, World));
                speed = monster ? 2 + 2 * random.NextDouble() : 5;
            }
        }
    }
}
