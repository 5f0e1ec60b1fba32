using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Warren.Binding;

namespace Warren
{
    /// <summary>Finds rooms. A quick join, and a room with a code, are joins with no <see cref="JoinOptions.Room"/>.</summary>
    public static class Lobby
    {
        /// <summary>Returns a page of a game's open rooms that have labels, in order of name.</summary>
        public static async Task<IReadOnlyList<Listing>> ListAsync(string url, Game game, ListOptions? options = null, CancellationToken cancellationToken = default)
        {
            if (url == null) throw new ArgumentNullException(nameof(url));
            if (game == null) throw new ArgumentNullException(nameof(game));
            options ??= new ListOptions();
            using var core = new Core();
            Output list = new Requests(new Output(), game.DefineIn(core)).List(url, options.After, options.Limit, auth: options.Auth, labels: options.Labels);
            Output poll = new Requests(new Output(), core.Open(list)).Poll();
            for (byte[] buffer = Array.Empty<byte>(); ;)
            {
                await Task.Delay(Core.PollEvery, cancellationToken).ConfigureAwait(false);
                if (Read(core.Call(poll, ref buffer)) is { } listings) return listings;
            }
        }

        private static Listing[]? Read(Input reply)
        {
            if (new Outcome(ref reply).ToError() is { } error) throw error;
            return (Tag)reply.U32() == Tag.Listings ? Array.ConvertAll(new ListingsRecord(ref reply).Rooms, room => new Listing(room)) : null;
        }
    }

    /// <summary>Which rooms to list.</summary>
    public sealed class ListOptions
    {
        /// <summary>A room must have all of these.</summary>
        public IDictionary<string, string> Labels { get; } = new Dictionary<string, string>();

        /// <summary>A JWT, where the server asks for one.</summary>
        public string? Auth { get; set; }

        /// <summary>The last name of the page before.</summary>
        public string? After { get; set; }

        /// <summary>The most rooms on the page. Zero is the server's default.</summary>
        public int Limit { get; set; }
    }

    /// <summary>A room in the lobby.</summary>
    public sealed class Listing
    {
        internal Listing(in ListingInfo room)
        {
            var labels = new Dictionary<string, string>();
            (Name, Mode, Seats, Members, IsLocked, IsModerated, Labels) =
                (room.Name, room.Hub ? RoomMode.Hub : RoomMode.Mesh, room.Seats, room.Members, room.Locked, room.Moderated, labels);
            foreach (LabelInfo label in room.Labels) labels[label.Key] = label.Value;
        }

        /// <summary>For <see cref="JoinOptions.Room"/>.</summary>
        public string Name { get; }

        /// <summary>As it was created with.</summary>
        public IReadOnlyDictionary<string, string> Labels { get; }

        /// <summary>Its shape.</summary>
        public RoomMode Mode { get; }

        /// <summary>How many it holds.</summary>
        public int Seats { get; }

        /// <summary>How many seats are taken.</summary>
        public int Members { get; }

        /// <summary>It has a passphrase.</summary>
        public bool IsLocked { get; }

        /// <summary>Joiners must knock.</summary>
        public bool IsModerated { get; }
    }
}
