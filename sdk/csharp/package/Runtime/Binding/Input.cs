using System;
using System.Collections.Generic;
using System.Text;

namespace Warren.Binding
{
    /// <summary>Takes a reply, or a part of one, apart. A copy goes on from the same place.</summary>
    internal struct Input
    {
        private readonly byte[] data;
        private readonly int end;
        private int at;

        public Input(byte[] data, int from, int length)
        {
            this.data = data;
            at = from;
            end = from + length;
        }

        public Input(byte[] data) : this(data, 0, data.Length) { }

        public delegate T Reader<T>(ref Input input);

        public readonly int Left => end - at;

        public readonly ReadOnlySpan<byte> Rest => new(data, at, Left);

        public uint U32() => BitConverter.ToUInt32(data, Skip(4));

        public long I64() => BitConverter.ToInt64(data, Skip(8));

        public ulong U64() => (ulong)I64();

        public double F64() => BitConverter.Int64BitsToDouble(I64());

        public int Count() => (int)U32();

        public bool Bool() => U32() != 0;

        public MemberId Member() => (MemberId)U32();

        public NetEntityId Entity() => (NetEntityId)U64();

        // TimeSpan.FromMilliseconds rounds to whole milliseconds under Mono.
        public TimeSpan Time() => new((long)(F64() * TimeSpan.TicksPerMillisecond));

        /// <summary>The bytes are still the reply's.</summary>
        public Input Bytes() => Take(Count());

        public Input Take(int length) => new(data, Skip(length), length);

        public string Text() => Bytes().AsText();

        public T[] List<T>(Reader<T> read)
        {
            var items = new T[Count()];
            for (int i = 0; i < items.Length; i++) items[i] = read(ref this);
            return items;
        }

        public readonly string AsText() => Left == 0 ? "" : Encoding.UTF8.GetString(data, at, Left);

        public readonly BitReader Bits() => new(data, at, Left);

        private int Skip(int size)
        {
            if ((uint)size > (uint)Left) throw WarrenException.OtherVersion();
            at += size;
            return at - size;
        }
    }

    /// <summary>The IDs of members, which are still the reply's.</summary>
    internal readonly struct MemberList
    {
        private readonly Input ids;

        public MemberList(ref Input input) => ids = input.Take(input.Count() * sizeof(MemberId));

        private int Count => ids.Left / sizeof(MemberId);

        public bool IsSameAs(IReadOnlyList<MemberId> other)
        {
            Input left = ids;
            bool same = Count == other.Count;
            for (int i = 0; same && i < Count; i++) same = left.Member() == other[i];
            return same;
        }

        public MemberId[] ToArray()
        {
            Input left = ids;
            MemberId[] members = Count == 0 ? Array.Empty<MemberId>() : new MemberId[Count];
            for (int i = 0; i < members.Length; i++) members[i] = left.Member();
            return members;
        }
    }

    /// <summary>How a call, a hold, a commit or a match has ended. Its message is still the reply's.</summary>
    internal readonly partial struct Outcome
    {
        public readonly Code Code;
        private readonly Input message;

        public Outcome(ref Input input)
        {
            Code = (Code)input.U32();
            message = input.Bytes();
        }

        public WarrenException? ToError() => Code == Code.Ok ? null : ErrorOf(Code, message.AsText());
    }
}
