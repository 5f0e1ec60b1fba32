using System;
using System.Threading;
using System.Threading.Tasks;
using Warren.Binding;

namespace Warren.Serving
{
    /// <summary>Takes the zones that the core's serving process is given, and starts a master for each.</summary>
    internal sealed class Process : IDisposable
    {
        /// <summary>A join to an empty zone waits for its master, so for up to this long more.</summary>
        private static readonly TimeSpan AskEvery = TimeSpan.FromMilliseconds(10);

        /// <summary>How long the masters have for their last handlers, once the core's process has ended. One that hangs is left behind.</summary>
        private static readonly TimeSpan FinishWithin = TimeSpan.FromSeconds(1);

        private readonly TaskCompletionSource<bool> ended = new(TaskCreationOptions.RunContinuationsAsynchronously);
        private readonly Output request = new();
        private readonly Func<bool> stops;
        private readonly Loop loop;
        private readonly uint number;

        // The process lasts as long as its own context. Each zone has another, so that masters can run at once.
        private readonly Core own = new();
        private Core? spare;

        private byte[] reply = Array.Empty<byte>();
        private int masters;
        private TimeSpan? endedAt;

        private Process(string url, Game game, MasterFunc begin, ServeOptions options, Func<bool> stops)
        {
            (Game, Begin, Log, this.stops, loop) = (game, begin, options.Log ?? Console.Error.WriteLine, stops, new Loop(Step));
            try
            {
                RoomSettings settings = options.Settings;
                number = own.Open(new Requests(request, game.DefineIn(own)).Serve(
                    url, options.Key, options.MaxZones, settings.Moderated, settings.Seats, settings.Rate, settings.FarEvery, settings.Keep));
            }
            catch
            {
                Dispose();
                throw;
            }
            loop.Start();
        }

        public Game Game { get; }
        public MasterFunc Begin { get; }
        public Action<string> Log { get; }

        /// <summary>Serves until stops, which is asked now and then, says so.</summary>
        public static Task Serve(string url, Game game, MasterFunc begin, ServeOptions options, Func<bool> stops) =>
            new Process(url, game, begin, options, stops).ended.Task;

        /// <summary>Starts a server in this process and serves it. It returns the number that a join needs.</summary>
        public static uint ServeOffline(Game game, JoinOptions join, Func<bool> stops) =>
            new Process(Room.Offline, game, join.Master!, new ServeOptions { Settings = join.Settings, Log = join.Log }, stops).number;

        public void MasterEnded() => Interlocked.Decrement(ref masters);

        /// <summary>Logs where there is no master to fail, and so nobody to throw to.</summary>
        public void Warn(string warning)
        {
            try
            {
                Log(warning);
            }
            catch (Exception e)
            {
                Console.Error.WriteLine($"{warning}\nwarren: the log has thrown: {e}");
            }
        }

        public void Dispose()
        {
            loop.Dispose();
            spare?.Dispose();
            own.Dispose();
        }

        private TimeSpan? Step()
        {
            Exception? failure = null;
            try
            {
                if (endedAt == null && TakeZones()) return AskEvery;
                endedAt ??= loop.Now;
                if (Volatile.Read(ref masters) > 0 && loop.Now - endedAt < FinishWithin) return AskEvery;
            }
            catch (Exception e)
            {
                failure = e;
            }
            Dispose();
            if (failure == null) ended.SetResult(true);
            else ended.SetException(failure);
            return null;
        }

        /// <summary>Reports whether the core's process goes on.</summary>
        private bool TakeZones()
        {
            if (stops()) own.Call(new Requests(request, 0).StopServing(number), ref reply);
            while (true)
            {
                spare ??= new Core();
                Input input = spare.Call(new Requests(request, 0).NextZone(number), ref reply);
                WarrenException? error = new Outcome(ref input).ToError();
                Tag? tag;
                while ((tag = input.Left > 0 ? (Tag)input.U32() : null) == Tag.Warning) Warn(new WarningRecord(ref input).Text);
                if (error != null) throw error;
                if (tag != Tag.Handle) return tag == Tag.Working;
                Interlocked.Increment(ref masters);
                Master.Start(this, spare, new HandleRecord(ref input).Handle);
                spare = null;
            }
        }
    }
}
