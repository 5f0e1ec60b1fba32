using System;
using Warren.Binding;

namespace Warren.Serving
{
    /// <summary>The life of one zone's trusted master. Nothing that the game throws gets past it.</summary>
    internal sealed class Master : IDisposable
    {
        private readonly Process process;
        private readonly Room room;
        private readonly Loop loop;
        private readonly MasterContext context;

        private Stage stage;
        private Action<TimeSpan>? frame;
        private TimeSpan lastFrame;
        private string? failure;

        private Master(Process process, Core core, uint handle) =>
            (this.process, room, loop, context) = (process, new Room(core, handle, process.Game, process.Log), new Loop(Step), new MasterContext(WarnOfLate));

        private enum Stage { Joining, Playing, Leaving }

        private Seat Seat => room.Seat;

        public static void Start(Process process, Core core, uint handle) => new Master(process, core, handle).loop.Start();

        public void Dispose()
        {
            loop.Dispose();
            context.Close();
            process.MasterEnded();
        }

        private TimeSpan? Step()
        {
            using MasterContext.Scope scope = context.Enter();
            try
            {
                if (stage == Stage.Joining) return Join();
                if (stage == Stage.Playing) return Play();
                if (!Seat.TryEndZone(failure)) return Core.PollEvery;
                room.Update(); // which despawns what is left, ends tasks and throws that the room is over
            }
            catch (Exception e) when (stage != Stage.Leaving)
            {
                if (Seat.IsOver) WarnOfLate(e);
                else failure = e.ToString();
                return Leave();
            }
            catch (Exception e)
            {
                WarnOfLate(e);
            }
            Dispose();
            return null;
        }

        private TimeSpan Join()
        {
            if (!Seat.TryJoin()) return Core.PollEvery;
            frame = process.Begin(room);
            (stage, lastFrame) = (Stage.Playing, loop.Now);
            return TimeSpan.Zero;
        }

        private TimeSpan Play()
        {
            TimeSpan start = loop.Now;
            long tasksEnded = Seat.Herald.TasksEnded;
            Update();
            if (Seat.Herald.TasksEnded != tasksEnded) Update(); // so that the answer that follows a commit need not wait a frame
            using (room.Batch()) frame?.Invoke(start - lastFrame);
            lastFrame = start;
            Seat.Call(Seat.Request.Worked(loop.Now - start));
            return Seat.Mirror.Frame.Stop ? Leave() : Seat.Mirror.Frame.Next;
        }

        private void Update()
        {
            room.Update();
            context.RunPosted();
        }

        private TimeSpan Leave()
        {
            stage = Stage.Leaving;
            return TimeSpan.Zero;
        }

        /// <summary>Once the room is over there is no master left to end, and it is no fault to have been told so.</summary>
        private void WarnOfLate(Exception error)
        {
            if (error is not ClosedException && error != Seat.Over) process.Warn($"warren: the master of zone {room.Zone} of room \"{room.Name}\" has thrown after its end: {error}");
        }
    }
}
