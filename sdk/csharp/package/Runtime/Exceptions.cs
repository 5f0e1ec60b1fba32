using System;

namespace Warren
{
    /// <summary>Every error that Warren reports, but for a bad argument and a call at the wrong time.</summary>
    public class WarrenException : Exception
    {
        internal WarrenException(string message, Exception? cause = null) : base(message, cause) { }

        internal static WarrenException OtherVersion() =>
            new("warren: the native library has sent what this package does not know; it may be of another version");
    }

    /// <summary>The room does not exist, and was not to be created.</summary>
    public sealed class NoRoomException : WarrenException
    {
        internal NoRoomException(string message) : base(message) { }
    }

    /// <summary>Every seat is taken. A member who is away keeps its seat.</summary>
    public sealed class RoomFullException : WarrenException
    {
        internal RoomFullException(string message) : base(message) { }
    }

    /// <summary>The server or the room's rules do not allow it.</summary>
    public sealed class RefusedException : WarrenException
    {
        internal RefusedException(string message) : base(message) { }
    }

    /// <summary>A definition is bad, or differs from the room's.</summary>
    public sealed class SchemaException : WarrenException
    {
        internal SchemaException(string message) : base(message) { }
    }

    /// <summary>The entity is another member's.</summary>
    public sealed class NotOwnerException : WarrenException
    {
        internal NotOwnerException(string message) : base(message) { }
    }

    /// <summary>Another member holds the entity.</summary>
    public sealed class HeldException : WarrenException
    {
        internal HeldException(string message) : base(message) { }
    }

    /// <summary>The entity has been despawned, or the zone left.</summary>
    public sealed class GoneException : WarrenException
    {
        internal GoneException(string message) : base(message) { }
    }

    /// <summary>A value is NaN, too long or out of its range, or a token cannot be written. Nothing has changed.</summary>
    public sealed class RangeException : WarrenException
    {
        internal RangeException(string message, Exception? cause = null) : base(message, cause) { }
    }

    /// <summary>One of Warren's limits would be passed.</summary>
    public sealed class TooLargeException : WarrenException
    {
        internal TooLargeException(string message) : base(message) { }
    }

    /// <summary>A queue of events, commits or orders is full.</summary>
    public sealed class BacklogException : WarrenException
    {
        internal BacklogException(string message) : base(message) { }
    }

    /// <summary>The room is over for this member.</summary>
    public class ClosedException : WarrenException
    {
        internal ClosedException(string message) : base(message) { }
    }

    /// <summary>This member's seat has been taken from it. The message has the reason.</summary>
    public sealed class KickedException : ClosedException
    {
        internal KickedException(string message) : base(message) { }
    }
}
