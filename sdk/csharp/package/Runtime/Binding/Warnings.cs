using System.Collections.Generic;

namespace Warren.Binding
{
    /// <summary>What is waiting for the game's log, and the counts of input that was dropped on this side of the core.</summary>
    internal sealed class Warnings
    {
        private readonly HashSet<string> warnedOf = new();

        public Queue<string> Unlogged { get; } = new();

        public Dictionary<string, ulong> Dropped { get; } = new();

        public void Drop(string cause) => Dropped[cause] = Dropped.GetValueOrDefault(cause) + 1;

        /// <summary>Counts a token that cannot be read, and logs the first of each definition's.</summary>
        public void Unreadable(string definition, string why)
        {
            Drop("unreadable");
            if (warnedOf.Add(definition)) Unlogged.Enqueue(why + "; the room's stats count the rest");
        }
    }
}
