using System;
using System.Threading;
using System.Threading.Tasks;
using Warren.Binding;
using Warren.Serving;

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

        internal Room(Core core, uint handle, Game game, Action<string> log) => Seat = new Seat(this, core, handle, game, log);

        /// <summary>Reliable events have been missed here. Entities and objects catch up by themselves.</summary>
        public event Action? Gap;

        /// <summary>This member, as a driver, has mispredicted a field. <see cref="Stats.Corrections"/> counts the times.</summary>
        public event Action<Correction>? Corrected;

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
                options ??= new JoinOptions();
                uint process = url == Offline && options.Master != null ? Process.ServeOffline(game, options, () => core.IsClosed) : 0;
                uint handle = core.Open(options.Write(new Requests(new Output(), game.DefineIn(core)), url, process));
                var room = new Room(core, handle, game, options.Log ?? Console.Error.WriteLine);
                while (!room.Seat.TryJoin()) await Task.Delay(Core.PollEvery, cancellationToken).ConfigureAwait(false);
                return room;
            }
            catch
            {
                core.Dispose();
                throw;
            }
        }

        /// <summary>
        /// Makes this process one of those that a server gives the zones of a trusted game to. It keeps trying while the
        /// server is out of reach. The task fails only if it is refused from the start, or by <see cref="AbortAll"/>.
        /// </summary>
        /// <param name="url">The server's, or that of any node of a cluster.</param>
        /// <param name="game">Its definitions end here.</param>
        /// <param name="master">Begins each zone.</param>
        /// <param name="options">The master key, and the rooms' settings.</param>
        /// <param name="cancellationToken">Has the zones handed on. The task then ends without an exception.</param>
        public static async Task ServeAsync(string url, Game game, MasterFunc master, ServeOptions? options = null, CancellationToken cancellationToken = default)
        {
            if (url == null) throw new ArgumentNullException(nameof(url));
            if (game == null) throw new ArgumentNullException(nameof(game));
            if (master == null) throw new ArgumentNullException(nameof(master));
            if (url == Offline) throw new RefusedException("warren: an offline room has no server to serve; give its master to JoinOptions.Master");
            await Process.Serve(url, game, master, options ?? new ServeOptions(), () => cancellationToken.IsCancellationRequested).ConfigureAwait(false);
        }

        /// <summary>
        /// Stops every room in the process, from any thread, as <see cref="Abort"/> does, and all serving.
        /// The native library outlives an editor's scripts, so this is for when they are reloaded.
        /// </summary>
        public static void AbortAll() => Core.Shutdown();

        /// <summary>
        /// Sends what is queued, takes in what has come, raises events and ends tasks. Call it once a frame, paused or not.
        /// What a handler or a step function throws is thrown again once the rest of the news has been told.
        /// </summary>
        /// <exception cref="ClosedException">The room is over. Its entities have been despawned.</exception>
        public void Update() => Seat.Update();

        /// <summary>Says what the member is looking at, so that motion elsewhere comes less often, and local entities not at all. Until then the whole zone is in view.</summary>
        public void SetView(in WorldRect view) => Seat.SetView(view);

        /// <summary>
        /// Is for a trusted master, and sets the view of a member of its zone until that member leaves the zone. The member's own
        /// <see cref="SetView"/> can only narrow it. Call it by the frame in which the member arrives, and that is never sent a local entity far outside it.
        /// </summary>
        public void SetViewOf(MemberId member, in WorldRect view) => Seat.Call(Seat.Request.ViewOf(member, view.Min.X, view.Min.Y, view.Max.X, view.Max.Y));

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
            return Seat.Promise(request, new Commit((Edit[])edits.Clone())).Task;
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

        /// <summary>Leaves, blocking for a second at most. In a handler or a step, it leaves when the Update or the Give ends.</summary>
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

        internal void Raise(in CorrectionRecord record) => Corrected?.Invoke(new Correction(record));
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
