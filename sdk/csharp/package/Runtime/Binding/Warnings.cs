using System.Collections.Generic;

namespace Warren.Binding
{
    /// <summary>
    /// What is waiting for the game's log, and the counts of input that was dropped on this side of the core.
    /// The game's reads add to it, and so does a leave that another thread is polling.
    /// </summary>
    internal sealed class Warnings
    {
        private readonly object gate = new();
        private readonly HashSet<string> warnedOf = new();
        private readonly Queue<string> unlogged = new();
        private readonly Dictionary<string, ulong> dropped = new();

        public void Add(string warning)
        {
            lock (gate) unlogged.Enqueue(warning);
        }

        /// <summary>Adds the first warning on a subject, and no other.</summary>
        public void AddOnce(string subject, string warning)
        {
            lock (gate)
            {
                if (warnedOf.Add(subject)) Add(warning);
            }
        }

        public string? NextUnlogged()
        {
            lock (gate) return unlogged.TryDequeue(out string warning) ? warning : null;
        }

        public void Drop(string cause)
        {
            lock (gate) dropped[cause] = dropped.GetValueOrDefault(cause) + 1;
        }

        public Dictionary<string, ulong> CopyDropped()
        {
            lock (gate) return new Dictionary<string, ulong>(dropped);
        }

        /// <summary>Counts a token that cannot be read, and logs the first of each definition's.</summary>
        public void Unreadable(string definition, string why)
        {
            Drop("unreadable");
            AddOnce(definition, why + "; the room's stats count the rest");
        }
    }
}
