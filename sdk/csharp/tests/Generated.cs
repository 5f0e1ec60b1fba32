using System;
using System.Linq;
using Circus;
using static Circus.Definitions;
using static Warren.Stories.Program;

namespace Warren.Stories
{
    /// <summary>The C# member of TestGeneratedDefinitionsShareARoom. It plays until the Go member has left.</summary>
    internal static class Generated
    {
        public static void Play()
        {
            Room room = Join(Definitions.Game, new JoinOptions { Room = "ring", Name = "cs", Guest = "a secret of C#'s own" });
            SaveRequest.In(room).Asked += question => question.Answer(new SaveAnswer { Text = Definitions.Game.GetDefinitions() });
            TrunkEvent.In(room).Received += message =>
            {
                Trunk trunk = message.Value;
                if (trunk.Hops++ != 1) return;
                Same((trunk.I64, trunk.Ticket.Seat, trunk.Best.Name, trunk.Grid[1][2]), (long.MinValue, 77UL, "bow", (sbyte)-1));
                TrunkEvent.In(room).Send(Target.Others, trunk);
            };
            Entity<Clown> clown = ClownKind.In(room).Spawn(new Clown { Name = "cs", Health = 3 });
            clown.SetDriver(room.Me);
            Until(() =>
            {
                PadInput.Give(clown, new Circus.Pad { Walk = 1 });
                return !room.Members.Any(member => member.Name == "go");
            }, room);
            Finish(room.LeaveAsync());
        }
    }

    /// <summary>Prints the definitions of the game whose code the Go tests generate just before they build this.</summary>
    internal static class Oddities
    {
        public static void Save()
        {
            var game = (Game)Type.GetType("Odd.Game.Definitions", true).GetField("Game").GetValue(null);
            using var output = Console.OpenStandardOutput();
            output.Write(System.Text.Encoding.UTF8.GetBytes(game.GetDefinitions()));
        }
    }
}
