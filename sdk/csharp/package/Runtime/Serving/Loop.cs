using System;
using System.Diagnostics;
using System.Threading;

namespace Warren.Serving
{
    /// <summary>Runs a step again and again in the thread pool. In between it holds no thread.</summary>
    internal sealed class Loop : IDisposable
    {
        private readonly Stopwatch clock = Stopwatch.StartNew();
        private readonly Func<TimeSpan?> step;
        private readonly Timer timer; // the runtime keeps it, and so the step's object, while it is set
        private TimeSpan due;

        /// <summary>The step returns how long it is until the next, or null if it was the last. It must not throw.</summary>
        public Loop(Func<TimeSpan?> step) => (this.step, timer) = (step, new Timer(_ => Fire(), null, Timeout.Infinite, Timeout.Infinite));

        public TimeSpan Now => clock.Elapsed;

        public void Start() => timer.Change(0, Timeout.Infinite);

        public void Dispose() => timer.Dispose();

        private void Fire()
        {
            if (Now >= due) // timers keep a coarser clock, and may be early
            {
                if (step() is not { } wait)
                {
                    Dispose();
                    return;
                }
                due = Now + wait;
            }
            timer.Change(Math.Max((int)Math.Ceiling((due - Now).TotalMilliseconds), 0), Timeout.Infinite);
        }
    }
}
