using System;
using System.Collections.Generic;
using Warren.Binding;

namespace Warren
{
    /// <summary>The shape of a room. Game code is the same for both.</summary>
    public enum RoomMode
    {
        /// <summary>Each member has a link to every other.</summary>
        Mesh,
        /// <summary>Each member has only one link, to the server.</summary>
        Hub,
    }

    /// <summary>What is fixed when a room is created. Zero is each number's default.</summary>
    public sealed class RoomSettings
    {
        /// <summary>As <see cref="FarEvery"/>: motion out of view is not sent.</summary>
        public const int Never = -1;

        /// <summary>A mesh by default.</summary>
        public RoomMode Mode { get; set; }

        /// <summary>8 in a mesh and 256 in a hub by default.</summary>
        public int Seats { get; set; }

        /// <summary>Ticks a second, from 1 to 60. The default is 10, or 30 in a game with inputs.</summary>
        public int Rate { get; set; }

        /// <summary>The ticks between updates of motion that is out of view. The default is 25.</summary>
        public int FarEvery { get; set; }

        /// <summary>Lets the longest-standing member present answer knocks and kick.</summary>
        public bool Moderated { get; set; }

        /// <summary>Has the room deleted so long after it empties, saves and all. By default a room with objects stays.</summary>
        public TimeSpan Keep { get; set; }

        /// <summary>A room with labels is listed in the lobby.</summary>
        public IDictionary<string, string> Labels { get; } = new Dictionary<string, string>();
    }

    /// <summary>Makes a member's network worse, each way.</summary>
    public sealed class Conditions
    {
        /// <summary>Added to every packet.</summary>
        public TimeSpan Lag { get; set; }

        /// <summary>How much the lag varies.</summary>
        public TimeSpan Jitter { get; set; }

        /// <summary>From 0 to 1.</summary>
        public double Loss { get; set; }
    }

    /// <summary>What to join, and how.</summary>
    public sealed class JoinOptions
    {
        /// <summary>
        /// It is created if it does not exist. With no name, the join enters or creates an open room that has the settings'
        /// labels. With no labels either, it creates an unlisted room whose name is a short code.
        /// </summary>
        public string? Room { get; set; }

        /// <summary>Fails with a <see cref="NoRoomException"/> rather than create the room.</summary>
        public bool Existing { get; set; }

        /// <summary>
        /// A random secret of at least 16 bytes. Those who quick-join with it land in one room or not at all. Each waits 30 s
        /// for the rest, and then fails with a <see cref="NoRoomException"/>. With a <see cref="Room"/> it is not used.
        /// </summary>
        public string? Group { get; set; }

        /// <summary>How many are in the <see cref="Group"/>, this joiner included: at most 16.</summary>
        public int GroupSize { get; set; }

        /// <summary>These count only when this join creates the room.</summary>
        public RoomSettings Settings { get; set; } = new();

        /// <summary>Where the member starts, unless its ticket is to a kept seat.</summary>
        public uint Zone { get; set; }

        /// <summary>What the others see it as.</summary>
        public string? Name { get; set; }

        /// <summary>From <see cref="Warren.Room.Ticket"/>: be that member again.</summary>
        public string? Ticket { get; set; }

        /// <summary>Set by the room's creator, and asked of everyone after.</summary>
        public string? Passphrase { get; set; }

        /// <summary>At most 4 KiB, for the moderator's <see cref="Knock"/> and the others' <see cref="Member"/>.</summary>
        public IToken? Token { get; set; }

        /// <summary>A JWT, where the server asks for one.</summary>
        public string? Auth { get; set; }

        /// <summary>A random secret of at least 16 bytes, which the game makes once and keeps. Where there are no JWTs it gives the player a subject.</summary>
        public string? Guest { get; set; }

        /// <summary>
        /// With <see cref="Warren.Room.Offline"/>, runs in this process as <see cref="Warren.Room.ServeAsync"/> would run it:
        /// in the thread pool, and not on the game's thread. With any other URL it is not used.
        /// </summary>
        public MasterFunc? Master { get; set; }

        /// <summary>Keeps this member's address from the others in a mesh.</summary>
        public bool RelayOnly { get; set; }

        /// <summary>In a mesh with labels, connects directly to the others who set it, although that shows strangers this member's address.</summary>
        public bool Direct { get; set; }

        /// <summary>For trying a game on a bad network.</summary>
        public Conditions Simulate { get; set; } = new();

        /// <summary>
        /// Gets warnings inside Update, such as the first clamped value of each field. Those of an offline master,
        /// and the one that says that Update is not being called, come on any thread. The default is standard error.
        /// </summary>
        public Action<string>? Log { get; set; }

        internal Output Write(Requests write, string url, uint process)
        {
            if (Settings.Mode is not (RoomMode.Mesh or RoomMode.Hub)) throw new RangeException($"warren: mode {Settings.Mode} is neither Mesh nor Hub");
            return write.Join(
                url, process, room: Room, existing: Existing, group: Group, groupSize: GroupSize,
                zone: Zone, name: Name, ticket: Ticket, passphrase: Passphrase, auth: Auth, guest: Guest,
                token: Token == null ? null : Warren.Token.ToBytes(Token), relayOnly: RelayOnly, direct: Direct,
                lag: Simulate.Lag, jitter: Simulate.Jitter, loss: Simulate.Loss,
                hub: Settings.Mode == RoomMode.Hub, moderated: Settings.Moderated, seats: Settings.Seats, rate: Settings.Rate,
                farEvery: Settings.FarEvery, labels: Settings.Labels, keep: Settings.Keep);
        }
    }
}
