using System;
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

        public readonly int Left => end - at;

        public readonly ReadOnlySpan<byte> Rest => new(data, at, Left);

        public uint U32() => BitConverter.ToUInt32(data, Skip(4));

        public long I64() => BitConverter.ToInt64(data, Skip(8));

        public ulong U64() => (ulong)I64();

        public double F64() => BitConverter.Int64BitsToDouble(I64());

        public int Count() => (int)U32();

        public bool Bool() => U32() != 0;

        public MemberId Member() => (MemberId)U32();

        public EntityId Entity() => (EntityId)U64();

        // TimeSpan.FromMilliseconds rounds to whole milliseconds under Mono.
        public TimeSpan Time() => new((long)(F64() * TimeSpan.TicksPerMillisecond));

        /// <summary>The bytes are still the reply's.</summary>
        public Input Bytes()
        {
            int length = Count();
            return new Input(data, Skip(length), length);
        }

        public string Text()
        {
            Input text = Bytes();
            return text.Left == 0 ? "" : Encoding.UTF8.GetString(data, text.at, text.Left);
        }

        public MemberId[] Members()
        {
            int count = Count();
            MemberId[] members = count == 0 ? Array.Empty<MemberId>() : new MemberId[count];
            for (int i = 0; i < count; i++) members[i] = Member();
            return members;
        }

        /// <summary>Reads a code and a message.</summary>
        public WarrenException? Outcome() => WarrenException.Of((Code)U32(), Text());

        public readonly BitReader Bits() => new(data, at, Left);

        private int Skip(int size)
        {
            if ((uint)size > (uint)Left) throw WarrenException.OtherVersion();
            at += size;
            return at - size;
        }
    }
}
