using System;
using System.Collections.Generic;

namespace Warren.Binding
{
    /// <summary>One room's conversation with the core: requests out, and replies in to the mirror and the herald.</summary>
    internal sealed partial class Seat
    {
        // A frame's reply for some hundreds of moving entities fits, so that the buffer seldom grows.
        private const int FirstReply = 64 << 10;

        // A handler makes calls while the reply that it hears of is still being read, so each depth has a buffer.
        // They are the thread's and not the seat's, since a process may be the master of a thousand zones.
        [ThreadStatic] private static Stack<byte[]>? spareReplies;

        private readonly Core core;
        private readonly Action<string> log;
        private readonly Vigil vigil;

        // The game's calls are written before they are known to be allowed, while another thread may be polling a leave.
        // So the seat's own requests have other memory.
        private readonly Output request = new(), sets = new(), ownRequest = new();

        private readonly uint handle;
        private WorldRect? view;
        private bool batching;
        private long setsMade, setsBeforeUpdate;

        public Seat(Room room, Core core, uint handle, Game game, Action<string> log)
        {
            (this.core, this.handle, Game, this.log) = (core, handle, game, log);
            new Requests(sets, handle).Set();
            Mirror = new Mirror(this);
            Herald = new Herald(this, room, Mirror);
            Steps = new Steps(room);
            vigil = new Vigil(log);
        }

        public Game Game { get; }
        public Warnings Warnings { get; } = new();
        public Mirror Mirror { get; }
        public Herald Herald { get; }
        public Steps Steps { get; }
        public bool IsUpdating { get; private set; }

        /// <summary>The number that the next <see cref="Promise"/>'s request must have.</summary>
        public uint NextPromise { get; private set; }

        /// <summary>Writes the game's requests.</summary>
        public Requests Request => new(request, handle);

        private Requests OwnRequest => new(ownRequest, handle);

        /// <summary>The core is waiting for the game's handlers or for a step function, and cannot be updated or left.</summary>
        private bool IsInGame => IsUpdating || Steps.IsRunning;

        /// <summary>Makes a call for the game, after the Sets that it has made so far.</summary>
        public void Call(Output call)
        {
            if (TryCall(call) is { } error) throw error;
        }

        public WarrenException? TryCall(Output call) => Over ?? Exchange(call).Error;

        /// <summary>Makes a call that ends in a later Update.</summary>
        public TPromise Promise<TPromise>(Output call, TPromise promise) where TPromise : Promise
        {
            Call(call);
            Herald.Await(NextPromise++, promise);
            vigil.Begin();
            return promise;
        }

        /// <summary>Only the core knows whether, and why, a Set fails that is not sure to succeed.</summary>
        public void Set(Output set, bool sure)
        {
            if (sure && (batching || IsUpdating)) sets.Raw(set.Written[Output.Header..]);
            else Call(set);
            setsMade++;
        }

        /// <summary>A Follow moves an entity as a Set does. Its reply poses that one, but not what rides on it.</summary>
        public void Follow(Output follow, out long setsSeen)
        {
            Call(follow);
            setsSeen = ++setsMade;
        }

        /// <summary>Inside an Update, it is that which throws what the steps have thrown.</summary>
        public void Give(Output give)
        {
            Call(give);
            if (!Steps.IsDue) return;
            lock (Gate) RunSteps();
            if (!IsUpdating) Conclude();
        }

        public Batch BeginBatch()
        {
            if (batching) return default;
            batching = true;
            return new Batch(this);
        }

        public void EndBatch()
        {
            batching = false;
            if (!IsUpdating && !IsOver) Flush(); // a leave takes them along
        }

        /// <summary>Has the core pose an entity again, if there have been Sets since that or Update last did.</summary>
        public void Refresh(uint entity, ref long setsSeen)
        {
            if (setsMade == setsSeen || setsMade == setsBeforeUpdate || IsOver) return;
            setsSeen = setsMade;
            Exchange(OwnRequest.RefreshEntity(entity));
        }

        public void SetView(in WorldRect rect)
        {
            if (IsOver || view == rect) return;
            view = rect;
            Exchange(Request.View(rect.Min.X, rect.Min.Y, rect.Max.X, rect.Max.Y));
        }

        public Stats GetStats()
        {
            lock (Gate)
            {
                WarrenException? error = core.IsClosed ? Over : Exchange(OwnRequest.Stats()).Error;
                return Mirror.Stats ?? throw error!;
            }
        }

        /// <summary>Reports whether the join has ended, and throws if it has failed.</summary>
        public bool TryJoin()
        {
            Ending ending = Exchange(OwnRequest.Poll());
            return ending.Error == null ? ending.Unfinished == null : throw ending.Error;
        }

        public void Update()
        {
            bool over;
            lock (Gate)
            {
                if (IsInGame) throw new InvalidOperationException("warren: Update was called from a handler or a step function, which runs inside Update or Give");
                (IsUpdating, batching, setsBeforeUpdate) = (true, false, setsMade);
                try
                {
                    over = IsOver;
                    if (!over && Drive(OwnRequest.Update()).Error is { } error)
                    {
                        over = !IsOver; // a handler that has aborted the room needs no telling
                        Close(error);
                    }
                    if (over) Herald.DespawnAll();
                    else Mirror.ForgetTheDeparted();
                    while (Warnings.NextUnlogged() is { } warning) Herald.Guard(log, warning);
                }
                finally
                {
                    IsUpdating = Herald.CatchingUp = false;
                    vigil.Note(Herald.IsAwaited);
                }
            }
            Conclude(); // if that throws, the room's own end waits for the next Update
            if (over) throw Over!;
        }

        /// <summary>Does what had to wait while the game's functions ran.</summary>
        private void Conclude()
        {
            if (leavesLater) Leave();
            Herald.EndTasks();
            Herald.Rethrow();
        }

        private void RunSteps()
        {
            while (Steps.IsDue) Exchange(Steps.Run(OwnRequest));
        }

        private void Flush()
        {
            if (sets.Length <= Output.Header) return;
            Take(sets); // it fails only once the room is over, which Update reports
            sets.Length = Output.Header;
        }

        private Ending Exchange(Output call)
        {
            Flush();
            return Take(call);
        }

        /// <summary>Makes a request, and resumes it each time that it has paused for the handlers or for steps.</summary>
        private Ending Drive(Output call)
        {
            Ending ending = Exchange(call);
            while (ending.Unfinished == Tag.Paused)
            {
                RunSteps();
                ending = Exchange(Herald.WriteAnswer(OwnRequest));
            }
            return ending;
        }

        private Ending Take(Output call)
        {
            Stack<byte[]> spares = spareReplies ??= new();
            if (!spares.TryPop(out byte[] buffer)) buffer = new byte[FirstReply];
            Input reply = core.Call(call, ref buffer);
            WarrenException? error = new Outcome(ref reply).ToError();
            Tag? unfinished = null;
            while (reply.Left > 0)
            {
                var tag = (Tag)reply.U32();
                if (tag < Tag.FirstNotice) Mirror.Apply(tag, ref reply);
                else if (tag < Tag.FirstEnding) Herald.Announce(tag, ref reply);
                else unfinished = tag;
            }
            spares.Push(buffer);
            return new Ending(error, unfinished);
        }

        /// <summary>How a reply ended.</summary>
        private readonly struct Ending
        {
            public readonly WarrenException? Error;
            public readonly Tag? Unfinished;

            public Ending(WarrenException? error, Tag? unfinished) => (Error, Unfinished) = (error, unfinished);
        }
    }
}
