using System;
using System.Threading.Tasks;

namespace Warren.Binding
{
    /// <summary>Warns once of a game that waits for a task and runs no frames. Tasks end only inside Update, so it would wait for ever.</summary>
    internal sealed class Vigil
    {
        // So many rings, a second apart and with no Update between them, mean that frames have stopped.
        // One long wait would also be ended by a debugger.
        private const int StalledRings = 3;

        private readonly Action<string> log;
        private readonly object gate = new();
        private int rings;
        private bool waiting, armed;

        public Vigil(Action<string> log) => this.log = log;

        /// <summary>Follows the making of a task.</summary>
        public void Begin()
        {
            lock (gate)
            {
                waiting = true;
                if (armed) return;
                (armed, rings) = (true, 0);
            }
            _ = Keep();
        }

        /// <summary>Follows each Update, and the end of the room.</summary>
        public void Note(bool stillWaiting)
        {
            lock (gate) (waiting, rings) = (stillWaiting, 0);
        }

        // The game's thread may be the one that is blocked, so this needs none of it.
        private async Task Keep()
        {
            for (bool stalled = false; !stalled;)
            {
                await Task.Delay(TimeSpan.FromSeconds(1)).ConfigureAwait(false);
                lock (gate)
                {
                    armed = waiting;
                    if (!waiting) return;
                    stalled = ++rings >= StalledRings;
                }
            }
            log("warren: a commit, hold or ask is waiting, and Update is not being called; they end only inside Update, so keep the frames running, and never wait for one in the frame loop");
        }
    }
}
