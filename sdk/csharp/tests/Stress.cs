using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using static Warren.Stories.Program;
using static Warren.Stories.Twins;

namespace Warren.Stories
{
    /// <summary>Plays on two threads while a third makes the collector stop them all, inside Go and out, and move their values.</summary>
    internal static class Stress
    {
        private const int Collections = 60, Parcelled = 10;

        private static int collections;

        public static void PlayWhileCollecting()
        {
            var options = new JoinOptions { Room = Fresh() };
            Task[] players = { OnAThread(() => Play(Join(Twins.Game, options))), OnAThread(() => Play(Alone(Twins.Game))) };
            var kept = new object?[500];
            for (int i = 0; !players.All(player => player.IsCompleted); i++)
            {
                for (int j = 0; j < 200; j++) kept[(i * 7 + j) % kept.Length] = new byte[j * 8];
                Throws<NullReferenceException>("", () => GC.KeepAlive(((Chest?)(kept[0] as Chest))!.Text)); // a fault, which Go's handler passes on
                Throws<DivideByZeroException>("", () => GC.KeepAlive(i / (kept.Length - 500))); // and one that it must not see
                if (i == 20) Abandon();
                GC.Collect(i % 4 == 0 ? GC.MaxGeneration : 0);
                Interlocked.Increment(ref collections);
                Thread.Sleep(1);
            }
            Task.WaitAll(players);
        }

        /// <summary>Leaves a room to the finalizer's thread.</summary>
        private static void Abandon() => Alone(Twins.Game).Update();

        private static Task OnAThread(Action action) => Task.Factory.StartNew(action, TaskCreationOptions.LongRunning);

        private static void Play(Room room)
        {
            using (room)
            {
                Entity<Everything> thing = Things.In(room).Spawn(Sample);
                int parcels = 0, until = Volatile.Read(ref collections) + Collections;
                Parcels.In(room).Received += message =>
                {
                    Same(message.Value, Sample);
                    parcels++;
                };
                for (int frame = 0; parcels < Parcelled || Volatile.Read(ref collections) < until; frame++)
                {
                    for (int i = 0; i < 20; i++) room.Update();
                    Everything value = Sample;
                    value.Items[0].Name = $"axe {frame}";
                    thing.Set(value);
                    Same(thing.Value, value);
                    Parcels.In(room).Send(Target.All, Sample);
                }
            }
        }
    }

    /// <summary>Under Mono: joins the room that the first argument names from a domain, which it then unloads as Unity's editor does.</summary>
    internal static class Reload
    {
        private static Room? open;

        public static void RoomsEndWithTheirDomain()
        {
            if (!AppDomain.CurrentDomain.IsDefaultAppDomain())
            {
                open = Join(Caves.Game, new JoinOptions { Room = Arguments[0] });
                open.Update();
                return;
            }
            var scripts = AppDomain.CreateDomain("scripts");
            Same(scripts.ExecuteAssembly(typeof(Reload).Assembly.Location, new[] { Url, nameof(Reload), Arguments[0] }), 0);
            AppDomain.Unload(scripts);
            using Room after = Join(Caves.Game, new JoinOptions { Room = Arguments[0], Existing = true });
            Until(() => after.Members[0].IsAway, after);
        }
    }
}
