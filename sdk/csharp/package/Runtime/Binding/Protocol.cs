// The numbers of the core's requests and replies. The Go package internal/client/bind says what each holds.

namespace Warren.Binding
{
    internal enum Op : uint
    {
        Define, Join, Close,
        Update, Resume, Leave, Poll, Refresh, Stats, View,
        Spawn, Place, Set, Despawn, Hold, Release, Follow,
        Send, Commit, Ask,
        Start, Issue, Pause, NewId,
        List,
    }

    internal enum Tag : uint
    {
        Handle, Joined, Status, Member, Roster, Entity, Value, Newest, Drawn, Forget,
        Object, Cleared, Match, Stats, Unit, Given, Warning, Listings,

        Presence = 32, Enter, Master, Party, Gap, Invite, Violation, Knock, Edited,
        Spawn, Owner, Change, Despawn, Event, Done, Turn, Desync, Edit, Load, Save,

        Paused = 64, Working,
    }

    internal enum Code : uint
    {
        Ok, Other, Misuse, Declined, Kicked, NoRoom, RoomFull, Refused, Schema,
        NotOwner, Held, Gone, Range, TooLarge, Backlog, Closed,

        // These two are the C library's own.
        Short, Stale,
    }

    internal enum Ask : uint
    {
        Enter, StartEncounter, EndEncounter, Invite, Accept, Decline, LeaveParty, Kick, Admit, Refuse, SetOpen,
    }

    internal enum Audience : uint { Named, All, Others, Zone, Party, Master, Owner }

    internal enum EditSort : uint { Put, Change, Clear }
}
