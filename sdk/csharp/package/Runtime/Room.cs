using System;
using System.Threading;
using System.Threading.Tasks;
using Warren.Binding;

namespace Warren
{
    /// <summary>
    /// One member's seat in a room. It and its entities belong to one thread at a time. What it shows changes only in the
    /// game's own calls. Its events are raised only inside <see cref="Update"/>, and their handlers may call anything but that.
    /// </summary>
    public sealed partial class Room : IDisposable, IAsyncDisposable
    {
        /// <summary>The URL of a room of one seat inside this process.</summary>
        public const string Offline = "offline:";

        private Room(Core core, Game game, Action<string>? log) => Seat = new Seat(this, core, game, log ?? Console.Error.WriteLine);

        /// <summary>Reliable events have been missed here. Entities and objects catch up by themselves.</summary>
        public event Action? Gap;

        /// <summary>The name that others join it by, which the server has chosen if the join gave none.</summary>
        public string Name => Seat.Mirror.Name;

        /// <summary>This member.</summary>
        public MemberId Me => Seat.Mirror.Me;

        /// <summary>Lets any process join as this member again, for the room's life. Keep it as you would a password.</summary>
        public string Ticket => Seat.Mirror.Ticket;

        /// <summary>The room's clock at the last Update. It is the same for every member.</summary>
        public TimeSpan Now => Seat.Mirror.Now;

        /// <summary>Whether the server was in reach at the last Update.</summary>
        public bool IsOnline => Seat.Mirror.Online && !IsOver;

        /// <summary>Whether this member has left, or an Update has found the room over.</summary>
        public bool IsOver => Seat.IsOver;

        /// <summary>In a handler: what is being announced is not news, so skip its effects.</summary>
        public bool IsCatchingUp => Seat.Herald.CatchingUp;

        internal Seat Seat { get; }

        /// <summary>
        /// Takes a seat in a room. Its members, objects and the zone's entities can then be read, and the first Update announces them.
        /// </summary>
        /// <param name="url">Such as "ws://127.0.0.1:7450", or <see cref="Offline"/>.</param>
        /// <param name="game">Its definitions end here, and must be those of the room.</param>
        /// <param name="options">Which room, and as whom.</param>
        /// <param name="cancellationToken">Bounds the joining, not the stay.</param>
        public static async Task<Room> JoinAsync(string url, Game game, JoinOptions? options = null, CancellationToken cancellationToken = default)
        {
            if (url == null) throw new ArgumentNullException(nameof(url));
            if (game == null) throw new ArgumentNullException(nameof(game));
            cancellationToken.ThrowIfCancellationRequested();
            var core = new Core();
            try
            {
                var room = new Room(core, game, options?.Log);
                await room.Seat.JoinAsync(url, options ?? new JoinOptions(), cancellationToken).ConfigureAwait(false);
                return room;
            }
            catch
            {
                core.Dispose();
                throw;
            }
        }

        /// <summary>
        /// Stops every room in the process, from any thread, as <see cref="Abort"/> does.
        /// The native library outlives an editor's scripts, so this is for when they are reloaded.
        /// </summary>
        public static void AbortAll() => Core.Shutdown();

        /// <summary>
        /// Sends what is queued, takes in what has come, raises events and ends tasks. Call it once a frame, paused or not.
        /// What a handler throws is thrown again once the rest of the news has been told.
        /// </summary>
        /// <exception cref="ClosedException">The room is over. Its entities have been despawned.</exception>
        public void Update() => Seat.Update();

        /// <summary>Says what the member is looking at, so that motion elsewhere comes less often. Until then the whole zone is in view.</summary>
        public void SetView(in WorldRect view) => Seat.SetView(view);

        /// <summary>
        /// Says that the Sets that follow are one step of dt after the last step's. A game whose physics runs in
        /// fixed steps calls it before each, so that others draw them evenly however they fall among the frames.
        /// </summary>
        /// <exception cref="RangeException">The step is not above zero, or is over a second.</exception>
        public void FixedStep(TimeSpan dt)
        {
            if (!IsOver) Seat.Call(Seat.Request.FixedStep(dt));
        }

        /// <summary>
        /// Gathers the Sets that are made until the result is disposed, and passes them to the native library together, which
        /// is quicker. Keep it within a frame: a Set is timed when it passes. Only the cost differs, and not what can be read.
        /// </summary>
        public Batch Batch() => Seat.BeginBatch();

        /// <summary>
        /// Applies edits all or none, after this member's earlier commits. What is wrong with them at once is thrown. The task ends
        /// in a later Update, once they are on the server's disk. A <see cref="ClosedException"/> there means that the outcome is unknown.
        /// </summary>
        public Task CommitAsync(params Edit[] edits)
        {
            if (edits == null) throw new ArgumentNullException(nameof(edits));
            Output request = Seat.Request.Commit(Seat.NextPromise);
            foreach (Edit edit in edits)
            {
                if (edit == null) throw new ArgumentNullException(nameof(edits));
                edit.Objects.SeatIn(this);
                edit.Write(request);
            }
            return Seat.Promise(request, (Edit[])edits.Clone());
        }

        /// <summary>Opens or closes the room to joiners. A closed room admits only tickets.</summary>
        public void SetOpen(bool open) => Seat.Call(Seat.Request.SetOpen(open));

        /// <summary>The counts so far.</summary>
        public Stats GetStats() => Seat.GetStats();

        /// <summary>
        /// Delivers what is queued, for a second at most, and gives up the seat.
        /// The task fails with a <see cref="BacklogException"/> if that was not enough. The room can still be
        /// read, and stays as it was until the next Update.
        /// </summary>
        public Task LeaveAsync() => Seat.LeaveAsync();

        /// <summary>Stops at once and tells nobody, as a crash would. The seat is kept for the <see cref="Ticket"/>.</summary>
        public void Abort() => Seat.Abort();

        /// <summary>Leaves, blocking for a second at most. In a handler, it leaves when the Update ends.</summary>
        public void Dispose() => Seat.Leave();

        /// <summary>Leaves, whether or not everything is delivered.</summary>
        public async ValueTask DisposeAsync()
        {
            try
            {
                await LeaveAsync().ConfigureAwait(false);
            }
            catch (WarrenException)
            {
                // LeaveAsync is for those who want to know.
            }
        }

        internal void RaiseGap() => Gap?.Invoke();
    }

    /// <summary>The scope of <see cref="Room.Batch"/>.</summary>
    public readonly struct Batch : IDisposable
    {
        private readonly Seat? seat; // null inside another batch

        internal Batch(Seat seat) => this.seat = seat;

        /// <summary>Passes the Sets on, unless an outer batch is open.</summary>
        public void Dispose() => seat?.EndBatch();
    }
}
