// This file is the twin of ../game_test.go.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using Warren.FixedPoint;
using Warren.Orders;

namespace Warren.Stories
{
    /// <summary>Makes every call that a writer and a reader have.</summary>
    internal sealed class Chest : IToken
    {
        public bool Open;
        public ulong Small, Wide, Count;
        public long Ranged, Far, Signed;
        public double Stepped, Double;
        public float Single;
        public byte[] Data = Array.Empty<byte>();
        public string Text = "";
        public int N;

        public void Write(BitWriter writer)
        {
            writer.WriteBool(Open);
            writer.WriteUInt(Small, 5);
            writer.WriteUInt(Wide, 64);
            writer.WriteInt(Ranged, -10, 10);
            writer.WriteInt(Far, -1L << 40, 1L << 40);
            writer.WriteUVarint(Count);
            writer.WriteVarint(Signed);
            writer.WriteFloat(Stepped, -1, 1, 0.01);
            writer.WriteSingle(Single);
            writer.WriteDouble(Double);
            writer.WriteBytes(Data);
            writer.WriteString(Text);
            writer.WriteCount(N);
        }

        public void Read(BitReader reader)
        {
            (Open, Small, Wide, Ranged, Far) = (reader.ReadBool(), reader.ReadUInt(5), reader.ReadUInt(64), reader.ReadInt(-10, 10), reader.ReadInt(-1L << 40, 1L << 40));
            (Count, Signed, Stepped, Single) = (reader.ReadUVarint(), reader.ReadVarint(), reader.ReadFloat(-1, 1, 0.01), reader.ReadSingle());
            (Double, Data, Text, N) = (reader.ReadDouble(), reader.ReadBytes(), reader.ReadString(), reader.ReadCount(1000));
        }
    }

    /// <summary>A token that is a struct, and holds a reference.</summary>
    internal struct Label : IToken
    {
        public bool Bold;
        public string? Text;

        public readonly void Write(BitWriter writer)
        {
            writer.WriteBool(Bold);
            writer.WriteString(Text);
        }

        public void Read(BitReader reader) => (Bold, Text) = (reader.ReadBool(), reader.ReadString());
    }

    internal enum Suit : byte { Cups, Swords = 200 }

    internal struct Item
    {
        public string Name;
        [Bounds(0, 99)] public int Count;
        public short[] Marks;
    }

    internal struct Everything
    {
        public bool Yes;
        public sbyte I8;
        public short I16;
        public int I32;
        public long I64;
        public byte U8;
        public ushort U16;
        public uint U32;
        public ulong U64;
        public char Letter;
        public Suit Suit;
        public Suit[] Hand;
        [Bounds(-5, 5)] public long Ranged;
        public NetEntityId Entity;
        public MemberId Member;
        [Bounds(0, 0.1f)] public float F32;
        public double F64;
        [Bounds(-10, 10), Step(0.01f)] public double Stepped;
        [Angle(8)] public double Angle;
        public Vec2 V2;
        [Bounds(-8, 8), Step(1f / 4096)] public Vec3 V3;
        public Quat Turn;
        public WorldRect Box;
        public Vector2 Flat;
        public Vector3 Deep;
        public Quaternion Spin;
        [MaxLength(32)] public string Text;
        public byte[] Data;
        [MaxLength(4)] public Item[] Items;
        public int[][] Rows;
        [Named("Best")] public Item Favourite;
        [FixedLength(2)] public Vec2[] Few;
        [FixedLength(3)] public byte[] Colour;
        [FixedLength(300)] public bool[] Many;
        public Chest Chest;
        public Label[] Labels;
        public UnitId Unit;
        public UnitCollection Squad;
        public NumVec2 Spot;
        public Rand Dice;

        [Bounds(0, 7)] public int Property { get; set; }
    }

    internal struct Wolf
    {
        [Position(PlaneXY = true, Speed = 50), Bounds(0, 256), Step(1.0 / 64)] public Vector3 Pos;
        [Motion] public Quaternion Turn;
        [Motion, FixedLength(2), Angle] public float[] Ears;
        [Bounds(0, 100)] public int HP;
        [Handover] public int Plan;
    }

    internal struct March
    {
        public UnitCollection Squad;
        public NumVec2 To;
    }

    /// <summary>What one twin tells the other.</summary>
    internal struct Cue
    {
        public string Word;
        public ulong Turn;
        public byte[] Snapshot;
    }

    /// <summary>Stirs everything that happens into a few numbers.</summary>
    internal sealed class Brew : ISimulation
    {
        private readonly Rand dice = new(7);
        private UnitIds ids;
        private NumVec2 pos, goal;
        private uint mix;

        public int Marches { get; private set; }

        public Action<ulong>? Stepped { get; set; }

        public void March(MemberId from, March march)
        {
            Stir((uint)from);
            foreach (UnitId unit in march.Squad) Stir((uint)(unit.Value % 1009));
            Stir((uint)ids.Next().Value);
            goal = march.To;
            Marches++;
        }

        public void Step(Turn turn)
        {
            Stir((uint)turn.Number);
            for (int i = 0; i < turn.Joined.Count; i++) Stir((uint)turn.Joined[i]);
            for (int i = 0; i < turn.Left.Count; i++) Stir((uint)turn.Left[i]);
            pos = pos.Toward(goal, Num.One * 3 / 10).Rotated(dice.Between(0, Angles.Pi / 8));
            Stir((uint)pos.Length.Sqrt().Steps);
            Stepped?.Invoke(turn.Number);
        }

        public void Stir(uint n) => mix = mix * 31 + n;

        public void Write(BitWriter writer)
        {
            writer.WriteUInt(mix, 32);
            writer.WriteCount(Marches);
            pos.Write(writer);
            goal.Write(writer);
            dice.Write(writer);
            ids.Write(writer);
        }

        public void Read(BitReader reader)
        {
            (mix, Marches, pos, goal) = ((uint)reader.ReadUInt(32), reader.ReadCount(100_000), NumVec2.Read(reader), NumVec2.Read(reader));
            dice.Read(reader);
            ids.Read(reader);
        }
    }

    internal static class Twins
    {
        public static readonly Game Game = new("twins");
        public static readonly Kind<Everything> Things = Game.DefineKind<Everything>("thing");
        public static readonly Event<Everything> Parcels = Game.DefineEvent<Everything>("parcel");
        public static readonly Objects<Everything> Shelves = Game.DefineObjects<Everything>("shelf");
        public static readonly Kind<Wolf> Wolves = Game.DefineKind<Wolf>("wolf", ControlledBy.ZoneMaster, unscoped: true, noExtrapolation: true);
        public static readonly Event<Chest> Chests = Game.DefineEvent<Chest>("chest");
        public static readonly Event<Cue> Cues = Game.DefineEvent<Cue>("cue");
        public static readonly Event<Cue> LateCues = Game.DefineEvent<Cue>("late", timed: true);
        public static readonly Rules<Brew> War = Game.DefineRules<Brew>("war", TimeSpan.FromMilliseconds(20));
        public static readonly Order<March> Marches = War.DefineOrder<March>("march", (brew, from, march) => brew.March(from, march));

        public static Everything Sample => new()
        {
            Yes = true, I8 = sbyte.MinValue, I16 = short.MinValue, I32 = int.MinValue, I64 = long.MinValue,
            U8 = byte.MaxValue, U16 = ushort.MaxValue, U32 = uint.MaxValue, U64 = ulong.MaxValue,
            Letter = '\uffee', Suit = Suit.Swords, Hand = new[] { Suit.Swords, Suit.Cups }, Ranged = -5, Entity = (NetEntityId)((1UL << 53) - 1), Member = (MemberId)7,
            F32 = 0.1f, F64 = Math.E, Stepped = -0.07, Angle = Math.PI / 2,
            V2 = new Vec2(1.5, -2.25), V3 = new Vec3(1.0 / 4096, -8, 8), Turn = new Quat(0, 1, 0, 0), Box = new WorldRect(new Vec2(1, 2), new Vec2(3, 4)),
            Flat = new Vector2(0.5f, 7), Deep = new Vector3(1, 2, 3), Spin = new Quaternion(0, 0, 1, 0),
            Text = "\ufeffgob 🗡 é\0", Data = new byte[] { 0, 255, 7 },
            Items = new[] { new Item { Name = "axe", Count = 2, Marks = new short[] { -1, 300 } }, new Item { Name = "", Marks = Array.Empty<short>() } },
            Rows = new[] { Enumerable.Range(1, 2).ToArray(), Array.Empty<int>() },
            Favourite = new Item { Name = "bow", Count = 99, Marks = new short[] { 7 } },
            Few = new[] { new Vec2(1, 2), new Vec2(3, 4) }, Colour = new byte[] { 9, 0, 255 }, Many = Enumerable.Range(0, 300).Select(i => i == 299).ToArray(),
            Chest = new Chest
            {
                Open = true, Small = 21, Wide = ulong.MaxValue - 1, Ranged = -3, Far = (1L << 39) + 1, Count = ulong.MaxValue, Signed = long.MinValue,
                Stepped = -0.07, Single = 0.25f, Double = Math.PI, Data = new byte[] { 1, 2 }, Text = "é", N = 1000,
            },
            Labels = new[] { new Label { Bold = true, Text = "a" }, new Label { Text = "b" } },
            Unit = new UnitId((3UL << 38) | 9), Squad = Squad(new ulong[] { 1, 2, 3, 40, (1UL << 38) | 1 }.Concat(Enumerable.Range(0, 600).Select(i => (2UL << 38) + (ulong)i))),
            Spot = NumVec2.Polar(Num.Ratio(-7, 3), 1), Dice = new Rand(2026), Property = 5,
        };

        public static UnitCollection Squad(IEnumerable<ulong> ids) => new(ids.Select(id => new UnitId(id)));
    }
}
