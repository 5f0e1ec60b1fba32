using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using static Warren.Stories.Bazaar;
using static Warren.Stories.Program;

namespace Warren.Stories
{
    /// <summary>Requests, hidden entities, moves and bans, on a server that does not trust the bazaar.</summary>
    internal static class Players
    {
        public static void EachQuestionEndsOnce()
        {
            using Room ada = Visit(Fresh()), bo = Visit(ada.Name, null, ada);
            Entity<Purse> rogue = Rogues.In(ada).Spawn(default);
            Until(() => ada.Members.Count == 2 && Rogues.In(bo).Count == 1, ada, bo);
            Throws<RefusedException>("no handler for request wish", () => Finish(Ask(bo, "hello"), ada, bo));
            Throws<RefusedException>("one receiver", () => Wishes.In(bo).Ask(Target.Others, default, (_, _) => Check(false)));

            var asked = new List<Question<Wish, Reply>>();
            var ends = new List<string>();
            Wishes.In(ada).Asked += asked.Add;
            foreach (Target to in new[] { Target.Master, Target.OwnerOf(rogue.Id), Target.Member(ada.Me), Target.Master })
            {
                Wishes.In(bo).Ask(to, new Wish { Word = "é" }, (reply, error) => ends.Add(error?.GetType().Name ?? reply.Text));
            }
            Until(() => asked.Count == 4, ada, bo);
            Check(asked.All(question => question.From == bo.Me && question.Value.Word == "é"));
            Question<Wish, Reply> ofOwner = asked.Single(question => question.Entity == rogue.Id);
            asked.Remove(ofOwner);
            ofOwner.Answer(new Reply { Text = "first" });
            ofOwner.Answer(new Reply { Text = "second" });
            asked[0].Refuse("no");
            asked[0].Answer(default);
            asked[1].Answer(new Reply { Gold = 1001 });
            Until(() => ends.Count == 3, ada, bo);
            Finish(ada.LeaveAsync(), bo);
            Until(() => ends.Count == 4, bo);
            asked[2].Answer(default);
            Same(string.Join(" ", ends), "first RefusedException RefusedException ClosedException");
        }

        public static void EveryWayOutEndsAQuestion()
        {
            foreach (Action<Room> way in new Action<Room>[] { room => room.Dispose(), room => room.Abort(), room => Finish(room.LeaveAsync()) })
            {
                using Room room = Alone(Bazaar.Game);
                int asked = 0, ends = 0;
                Wishes.In(room).Asked += _ => asked++;
                Task<Reply> task = Ask(room, "wait");
                Wishes.In(room).Ask(Target.Master, default, (_, error) => throw new ArithmeticException($"{error is ClosedException} {++ends}"));
                Until(() => asked == 2, room);
                way(room);
                Throws<ClosedException>("", () => Finish(task));
                Throws<ArithmeticException>("True 1", room.Update);
                Throws<ClosedException>("", room.Update);
            }
        }

        public static void ARogueIsSeenOnlyByThoseItChooses()
        {
            using Room master = Visit(Fresh()), ada = Visit(master.Name, null, master), bo = Visit(master.Name, null, master, ada);
            Room[] all = { master, ada, bo };
            var seen = new List<int>();
            Rogues.In(bo).Spawned += rogue => seen.Add(rogue.Value.Gold);
            Entity<Purse> hidden = Rogues.In(ada).SpawnFor(new Purse { Gold = 1 });
            Rogues.In(ada).SpawnFor(new Purse { Gold = 2 }, bo.Me);
            Until(() => Rogues.In(master).Count == 2 && seen.Count > 0, all);
            hidden.Set(new Purse { Gold = 3 });
            hidden.ShowAll();
            Until(() => seen.Count == 2, all);
            Same(seen, new List<int> { 2, 3 });
            Throws<NotOwnerException>("", () => Rogues.In(bo).Find(hidden.Id)!.ShowOnly());
            hidden.ShowOnly(master.Me);
            Until(() => Rogues.In(bo).Find(hidden.Id) == null, all);
        }

        public static void APlayerWhoIsMasterMovesAndAModeratorBans()
        {
            string secret = Fresh();
            using Room ada = Join(Bazaar.Game, new JoinOptions { Room = Fresh(), Guest = Fresh(), Settings = { Moderated = true } }), bo = Visit(ada.Name, secret, ada);
            Until(() => ada.Members.Count == 2, ada, bo);
            Throws<RefusedException>("only the master", () => bo.Move(1, ada.Me));
            Throws<RefusedException>("trusted", () => ada.SetViewOf(bo.Me, default));
            ada.Move(3, bo.Me);
            Until(() => bo.Zone == 3, ada, bo);
            Throws<RangeException>("above 0", () => ada.Ban(bo.Me, TimeSpan.Zero, ""));
            ada.Ban(bo.Me, TimeSpan.FromDays(7), "thief");
            Throws<KickedException>("thief", () => Until(() => false, ada, bo));
            Throws<RefusedException>("thief", () => Visit(ada.Name, secret, ada));
        }
    }
}
