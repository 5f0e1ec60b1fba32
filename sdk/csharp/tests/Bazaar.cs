using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using static Warren.Stories.Program;

namespace Warren.Stories
{
    internal struct Purse { public int Gold; }

    internal struct Lamp { [Position, Bounds(0, 4096), Step(1)] public Vec2 Pos; }

    internal struct Wish
    {
        public string Word;
        public int Gold;
        public MemberId Member;
    }

    internal struct Reply
    {
        public string Text;
        [Bounds(0, 1000)] public int Gold;
    }

    /// <summary>The game of the stories of requests, saves and masters. It is the twin of that in masters_test.go.</summary>
    internal static class Bazaar
    {
        public static readonly Game Game = new("bazaar");
        public static readonly Kind<Lamp> Lamps = Game.DefineKind<Lamp>("lamp", ControlledBy.ZoneMaster, local: true);
        public static readonly Kind<Purse> Rogues = Game.DefineKind<Purse>("rogue");
        public static readonly Objects<Purse> Purses = Game.DefineObjects<Purse>("purse", Reach.PerPlayer, masterOnly: true);
        public static readonly Objects<Purse> Tills = Game.DefineObjects<Purse>("till");
        public static readonly Request<Wish, Reply> Wishes = Game.DefineRequest<Wish, Reply>("wish");
        public static readonly Request<Label, Purse> Bribes = Game.DefineRequest<Label, Purse>("bribe");

        public static Room Visit(string room, string? guest = null, params Room[] others) =>
            Join(Game, new JoinOptions { Room = room, Guest = guest ?? Fresh() }, others);

        public static Task<Reply> Ask(Room room, string word, int gold = 0, MemberId member = default) =>
            Wishes.In(room).AskAsync(Target.Master, new Wish { Word = word, Gold = gold, Member = member });

        /// <summary>A master. It lights two lamps far apart, lets each member see only the first, and grants wishes.</summary>
        public static Action<TimeSpan> Keep(Room room)
        {
            if (Lamps.In(room).Count == 0)
            {
                foreach (int x in new[] { 10, 4000 }) Lamps.In(room).Spawn(new Lamp { Pos = new Vec2(x, 10) });
            }
            room.MemberChanged += (member, presence) =>
            {
                if (presence is Presence.Joined or Presence.Moved && room.FindMember(member.Id)?.Zone == room.Zone) room.SetViewOf(member.Id, WorldRect.Around(0, 0, 100, 100));
            };
            Wishes.In(room).Asked += async question =>
            {
                try
                {
                    question.Answer(await Grant(room, question.From, question.Value));
                }
                catch (InvalidOperationException e)
                {
                    question.Refuse(e.Message);
                }
            };
            return _ => { };
        }

        private static async Task<Reply> Grant(Room room, MemberId from, Wish wish)
        {
            Edit Add(MemberId member, int gold) => Purses.Of(member).Change(0, (ref Purse purse) =>
                purse.Gold = purse.Gold + gold >= 0 ? purse.Gold + gold : throw new InvalidOperationException("too poor"));

            switch (wish.Word)
            {
                case "earn": await room.CommitAsync(Add(from, wish.Gold)); break;
                case "give": await room.CommitAsync(Add(from, -wish.Gold), Add(wish.Member, wish.Gold - 1), Tills.Change(0, (ref Purse till) => till.Gold++)); break;
                case "whisper": Rogues.In(room).SpawnFor(new Purse { Gold = wish.Gold }, from); break;
                case "delve": room.Move(Room.NewEncounter, from); break;
                case "ban": room.Ban(wish.Member, TimeSpan.FromHours(1), "thief"); break;
            }
            return new Reply { Text = room.FindMember(from)!.Subject, Gold = Purses.Of(from).In(room)[0].Gold };
        }
    }

    /// <summary>A process that serves the bazaar until it is disposed. The master key is the program's first argument.</summary>
    internal sealed class Serving : IDisposable
    {
        private readonly CancellationTokenSource stop = new();
        private readonly Task served;

        public Serving(MasterFunc master) => served = Room.ServeAsync(Url, Bazaar.Game, master, new ServeOptions { Key = Arguments[0], Log = Log.Enqueue }, stop.Token);

        public ConcurrentQueue<string> Log { get; } = new();

        public bool HasLogged(string text) => Log.Any(line => line.Contains(text, StringComparison.Ordinal));

        public void CheckQuiet() => Same(string.Join("\n", Log), "");

        public void Stop() => stop.Cancel();

        public void Dispose()
        {
            if (!stop.IsCancellationRequested) Stop();
            Finish(served);
            stop.Dispose();
        }
    }
}
