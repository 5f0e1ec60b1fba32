using System.Threading;
using System.Threading.Tasks;

namespace Warren.Binding
{
    // How a stay ends.
    internal sealed partial class Seat
    {
        private Task? leaving;
        private bool leaveBegun, leavesLater;
        private WarrenException? undelivered;
        private string? failure; // of a trusted master

        /// <summary>Keeps Update and GetStats from a leave that is being polled, which may be on another thread.</summary>
        public object Gate { get; } = new();

        /// <summary>Why the room is over, from the moment that the game knows.</summary>
        public WarrenException? Over { get; private set; }

        public bool IsOver => Over != null;

        public Task LeaveAsync() => leaving ??= PollLeave();

        public void Leave()
        {
            lock (Gate)
            {
                Over ??= Left();
                leavesLater = IsInGame;
            }
            if (leavesLater) return;
            while (!TryLeave(polled: false)) Thread.Sleep(Core.PollEvery);
            Herald.EndTasks();
        }

        /// <summary>Takes the end of a trusted master as far as it can go without waiting, and reports whether it is over.</summary>
        public bool TryEndZone(string? why)
        {
            lock (Gate) (Over, failure) = (Over ?? Left(), why);
            return TryLeave(polled: false);
        }

        public void Abort()
        {
            lock (Gate) Close(new ClosedException($"warren: room \"{Mirror.Name}\" has been aborted"));
            if (!IsInGame) Herald.EndTasks();
        }

        private ClosedException Left() => new($"warren: this member has left room \"{Mirror.Name}\"");

        private async Task PollLeave()
        {
            Over ??= Left();
            // Change functions may yet run, so this stays in the caller's context.
            while (!TryLeave(polled: true)) await Task.Delay(Core.PollEvery).ConfigureAwait(true);
            Herald.EndTasks();
            if (undelivered != null) throw undelivered;
        }

        /// <summary>Takes a leave as far as it can go without waiting, and reports whether it is over.</summary>
        private bool TryLeave(bool polled)
        {
            lock (Gate)
            {
                if (IsInGame) return false;
                if (core.IsClosed) return true;
                if (polled) Mirror.Freeze(); // with no synchronisation context, polls run beside the game's reads
                if (!leaveBegun) Exchange(OwnRequest.Stats()); // the core gives none while it is leaving
                Ending ending = Drive(leaveBegun ? OwnRequest.Poll() : Mirror.IsServing ? OwnRequest.EndZone(failure) : OwnRequest.Leave());
                leaveBegun = true;
                if (ending.Unfinished != null) return false;
                undelivered = ending.Error;
                Drive(OwnRequest.Update()); // which ends every hold and commit
                Close(Over!);
                return true;
            }
        }

        /// <summary>Keeps the last stats, and frees the core's room.</summary>
        private void Close(WarrenException why)
        {
            Over ??= why;
            if (core.IsClosed) return;
            Exchange(OwnRequest.Stats());
            core.Dispose();
            Herald.FailAll(Over);
            vigil.Note(stillWaiting: false);
        }
    }
}
