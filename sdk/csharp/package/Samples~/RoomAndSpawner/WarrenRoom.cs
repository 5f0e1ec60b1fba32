#nullable enable
using System;
using System.Threading;
using UnityEngine;

namespace Warren.Samples
{
    /// <summary>Joins a room when the scene starts, updates it before other scripts run, and leaves when it is destroyed.</summary>
    [DisallowMultipleComponent, DefaultExecutionOrder(-100)]
    public sealed class WarrenRoom : MonoBehaviour
    {
        [Tooltip("That of your \"warren serve\", or \"offline:\" to play alone.")]
        public string Url = "ws://127.0.0.1:7450";

        [Tooltip("Only members of the same game can share a room.")]
        public string GameName = "sample";

        [Tooltip("If this is empty, a new room is made, whose name is a short code.")]
        public string RoomName = "friday";

        readonly CancellationTokenSource destroyed = new();
        Game? game;

        /// <summary>Raised before the room's first Update, so that handlers added here hear of all that is in it.</summary>
        public event Action<Room>? Joined;

        /// <summary>The join has failed, or the room is over.</summary>
        public event Action<WarrenException>? Ended;

        /// <summary>Other components define their kinds, events and objects on it in Awake.</summary>
        public Game Game => game ??= new Game(GameName);

        /// <summary>Null until it is joined, and once it is over.</summary>
        public Room? Room { get; private set; }

        async void Start()
        {
            Application.runInBackground = true; // or a window that is behind another would stop updating
            try
            {
                Room room = await Room.JoinAsync(Url, Game, new JoinOptions { Room = RoomName, Log = Debug.LogWarning }, destroyed.Token);
                if (destroyed.IsCancellationRequested) room.Dispose();
                else Room = room;
            }
            catch (OperationCanceledException)
            {
                return;
            }
            catch (WarrenException e)
            {
                End(e);
            }
            if (Room != null) Joined?.Invoke(Room);
        }

        void Update()
        {
            try
            {
                Room?.Update();
            }
            catch (ClosedException e)
            {
                End(e);
            }
        }

        void OnDestroy()
        {
            destroyed.Cancel();
            Room?.Dispose();
            Room = null;
        }

        void End(WarrenException why)
        {
            Room?.Dispose();
            Room = null;
            Debug.LogWarning(why.Message);
            Ended?.Invoke(why);
        }
    }
}
