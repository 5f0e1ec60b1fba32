using System;
using System.Collections.Generic;
using System.Threading;

namespace Warren.Serving
{
    /// <summary>
    /// Is to a master what an engine's main thread is to a script: what follows an await runs between its frames.
    /// What an async void method throws comes here too, where with no context it would end the whole process.
    /// </summary>
    internal sealed class MasterContext : SynchronizationContext
    {
        private readonly object running = new();
        private readonly Queue<(SendOrPostCallback Work, object? State)> posted = new();
        private readonly Action<Exception> thrownLate;
        private bool closed;

        public MasterContext(Action<Exception> thrownLate) => this.thrownLate = thrownLate;

        /// <summary>Makes this the thread's context, and the thread its only one, until the result is disposed.</summary>
        public Scope Enter() => new(this);

        public override SynchronizationContext CreateCopy() => this;

        public override void Post(SendOrPostCallback d, object? state)
        {
            lock (posted)
            {
                posted.Enqueue((d, state));
                if (closed) ThreadPool.QueueUserWorkItem(_ => RunLate());
            }
        }

        public override void Send(SendOrPostCallback d, object? state)
        {
            using Scope scope = Enter();
            d(state);
        }

        /// <summary>Runs what has been posted so far, until something throws. What that posts waits for the next frame.</summary>
        public void RunPosted()
        {
            int count;
            lock (posted) count = posted.Count;
            for (; count > 0; count--)
            {
                (SendOrPostCallback Work, object? State) next;
                lock (posted) next = posted.Dequeue();
                next.Work(next.State);
            }
        }

        /// <summary>Says that there are no more frames. Work still runs, one piece at a time, since it may have a lock to release.</summary>
        public void Close()
        {
            lock (posted) closed = true;
            RunLate();
        }

        private void RunLate()
        {
            using Scope scope = Enter();
            while (true)
            {
                try
                {
                    RunPosted();
                    return;
                }
                catch (Exception e)
                {
                    thrownLate(e);
                }
            }
        }

        public readonly struct Scope : IDisposable
        {
            private readonly MasterContext context;
            private readonly SynchronizationContext? outer;

            public Scope(MasterContext context)
            {
                Monitor.Enter(context.running);
                (this.context, outer) = (context, Current);
                SetSynchronizationContext(context);
            }

            public void Dispose()
            {
                SetSynchronizationContext(outer);
                Monitor.Exit(context.running);
            }
        }
    }
}
