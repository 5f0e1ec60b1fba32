// Ends each script of docs/guides/engines.md while it is joining, and fails if its member stays in the room.

using System;
using System.Collections.Concurrent;
using System.Reflection;
using System.Threading;
using Warren;

// An engine's main thread, on which a script goes on after an await.
sealed class Scripts : SynchronizationContext
{
    const BindingFlags Hidden = BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;

    readonly BlockingCollection<Action> posted = new();
    int running;

    public static string Url { get; private set; } = "";

    public static string RoomName { get; private set; } = "";

    public override void Post(SendOrPostCallback callback, object? state) => posted.Add(() => callback(state));

    public override void OperationStarted() => running++;

    public override void OperationCompleted() => posted.Add(() => running--);

    static void Main(string[] args)
    {
        Url = args[0];
        Interrupt<Meadow>("freed", node => node._Ready(), node => node.Free());
        Interrupt<Meadow>("removed", node => node._Ready(), node => new Godot.Node().RemoveChild(node));
        Interrupt<Session>("destroyed", script => typeof(Session).GetMethod("Start", Hidden)!.Invoke(script, null), script =>
        {
            typeof(Session).GetMethod("OnDestroy", Hidden)!.Invoke(script, null);
            UnityEngine.Object.Destroy(script);
        });
    }

    static void Interrupt<T>(string how, Action<T> start, Action<T> end) where T : new()
    {
        RoomName = how;
        var game = (Game)typeof(T).GetField("Game", Hidden)!.GetValue(null)!;
        using Room witness = Room.JoinAsync(Url, game, new JoinOptions { Room = how }).Result;

        var thread = new Scripts();
        var script = new T();
        SetSynchronizationContext(thread);
        start(script);
        end(script);
        while (thread.running > 0) thread.posted.Take()();
        SetSynchronizationContext(null);

        // The witness hears of members in order, so once it has seen this one it knows of the script's.
        using Room last = Room.JoinAsync(Url, game, new JoinOptions { Room = how }).Result;
        bool Settled() => witness.Members.Count == 2 && witness.Members[1].Id == last.Me;
        for (DateTime limit = DateTime.UtcNow.AddSeconds(10); !Settled(); Thread.Sleep(5))
        {
            if (DateTime.UtcNow > limit) throw new TimeoutException($"{typeof(T).Name} was {how} while joining, and has kept its seat");
            witness.Update();
        }
    }
}
