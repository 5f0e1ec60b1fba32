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
            var request = new Output();
            request.Request(Op.List, game.DefineIn(core)).Text(url).Text(options.Auth).Text(options.After).I64(options.Limit).Labels(options.Labels);
            request.Request(Op.Poll, core.Open(request));
            for (byte[] buffer = Array.Empty<byte>(); ;)
            {
                await Task.Delay(Core.PollEvery, cancellationToken).ConfigureAwait(false);
                if (Read(core.Call(request, ref buffer)) is { } listings) return listings;
            }
        }

        private static Listing[]? Read(Input reply)
        {
            if (reply.Outcome() is { } error) throw error;
            if ((Tag)reply.U32() != Tag.Listings) return null;
            var listings = new Listing[reply.Count()];
            for (int i = 0; i < listings.Length; i++) listings[i] = new Listing(ref reply);
            return listings;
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
        internal Listing(ref Input record)
        {
            var labels = new Dictionary<string, string>();
            (Name, Mode, Seats, Members, IsLocked, IsModerated, Labels) =
                (record.Text(), record.Bool() ? RoomMode.Hub : RoomMode.Mesh, record.Count(), record.Count(), record.Bool(), record.Bool(), labels);
            for (int n = record.Count(); n > 0; n--) labels[record.Text()] = record.Text();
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
