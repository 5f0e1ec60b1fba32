using System;
using System.Collections.Generic;
using Warren.Binding;

namespace Warren
{
    /// <summary>A member's counts since it joined.</summary>
    public sealed class Stats
    {
        internal Stats(in StatsRecord record, Warnings warnings)
        {
            var peers = new Dictionary<MemberId, LinkStats>();
            Dictionary<string, ulong> dropped = warnings.CopyDropped();
            (Server, Clamped, Corrections, Peers, Dropped) = (new LinkStats(record.Server), record.Clamped, record.Corrections, peers, dropped);
            foreach (LinkInfo peer in record.Peers) peers[peer.Member] = new LinkStats(peer);
            foreach (DropInfo drop in record.Drops) dropped[drop.Cause] = dropped.GetValueOrDefault(drop.Cause) + drop.Count;
        }

        /// <summary>The link to the server.</summary>
        public LinkStats Server { get; }

        /// <summary>In a mesh, the link to each other member.</summary>
        public IReadOnlyDictionary<MemberId, LinkStats> Peers { get; }

        /// <summary>The fields that Spawn, Set and Give have clamped.</summary>
        public ulong Clamped { get; }

        /// <summary>The times that a prediction was wrong.</summary>
        public ulong Corrections { get; }

        /// <summary>Input that was not used, by cause.</summary>
        public IReadOnlyDictionary<string, ulong> Dropped { get; }
    }

    /// <summary>The counts of one link.</summary>
    public sealed class LinkStats
    {
        internal LinkStats(in LinkInfo link) => (Path, RoundTrip, Loss, BytesIn, BytesOut, PacketsIn, PacketsOut) =
            (link.Path, link.Rtt, link.Loss, link.BytesIn, link.BytesOut, link.PacketsIn, link.PacketsOut);

        /// <summary>"websocket", "udp", "webrtc" or "relay".</summary>
        public string Path { get; }

        /// <summary>Smoothed.</summary>
        public TimeSpan RoundTrip { get; }

        /// <summary>The share of recent packets from here that did not arrive.</summary>
        public double Loss { get; }

        /// <summary>Bytes received.</summary>
        public ulong BytesIn { get; }

        /// <summary>Bytes sent.</summary>
        public ulong BytesOut { get; }

        /// <summary>Packets received.</summary>
        public ulong PacketsIn { get; }

        /// <summary>Packets sent.</summary>
        public ulong PacketsOut { get; }
    }
}
