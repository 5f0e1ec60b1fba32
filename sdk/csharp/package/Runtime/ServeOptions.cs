using System;

namespace Warren
{
    /// <summary>
    /// Begins the trusted master of one zone of one room, <see cref="Room.Zone"/>. The package then calls Update and the frame in turn until
    /// the zone empties: once a tick, and at least 20 times a second. An exception from any of that, from a handler or from an async void
    /// method ends this master, and another begins from the server's copy. So does a call that takes over 2 seconds.
    /// </summary>
    /// <remarks>
    /// Masters run in the thread pool, those of different zones at the same time, so what they share needs a lock.
    /// Each has a synchronisation context, so what follows an await runs between its frames, and may use its room.
    /// </remarks>
    /// <returns>The frame, which is given the time since the last; or null.</returns>
    public delegate Action<TimeSpan>? MasterFunc(Room room);

    /// <summary>How a process serves a game.</summary>
    public sealed class ServeOptions
    {
        /// <summary>The server's master key. One that is open only to loopback needs none.</summary>
        public string? Key { get; set; }

        /// <summary>Those of the game's rooms, in place of their creators'. Labels stay the creator's, and the mode is always Hub.</summary>
        public RoomSettings Settings { get; set; } = new();

        /// <summary>The most that this process has at once. The default is no limit.</summary>
        public int MaxZones { get; set; }

        /// <summary>Gets the masters' failures and warnings, on any thread and on several at once. The default is standard error.</summary>
        public Action<string>? Log { get; set; }
    }
}
