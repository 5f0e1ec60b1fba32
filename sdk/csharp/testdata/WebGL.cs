// A game's script in a WebGL build. It prints why it cannot join.

using System;
using Warren;

static class WebGL
{
    static void Main()
    {
        var game = new Game("page");
        game.DefineKind<Coin>("coin");
        Console.WriteLine(Room.JoinAsync(Room.Offline, game).Exception?.InnerException?.Message); // with no waiting, as a page has no threads
    }

    struct Coin { [Position] public Vec2 Pos; }
}
