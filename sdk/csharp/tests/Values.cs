using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using static Warren.Stories.Caves;
using static Warren.Stories.Program;

namespace Warren.Stories
{
    /// <summary>Definitions, and what becomes of the game's values.</summary>
    internal static class Values
    {
        public static void BadDefinitionsNameTheirField()
        {
            static void Refused<T>(string text) => Throws<SchemaException>(text, () =>
            {
                var game = new Game("bad");
                game.DefineKind<T>("k");
                game.Check();
            });
            Refused<string>("not a struct or an IToken");
            Refused<One<List<int>>>("k.Field: type System.Collections.Generic.List");
            Refused<One<int?>>("k.Field: type System.Nullable");
            Refused<One<decimal>>("k.Field: type System.Decimal");
            Refused<One<int[,]>>("k.Field: type System.Int32[,]");
            Refused<One<IToken>>("needs a constructor");
            Refused<One<Guid>>("not public");
            Refused<Tree>("recursive");
            Refused<Contradiction>("k.Field: handover contradicts motion");
            Refused<LongNumber>("k.Field: [MaxLength] is for strings");
            Refused<SteppedInteger>("k.Field");

            Caves.Game.Check();
            Throws<SchemaException>("after its game's first join", () => Caves.Game.DefineEvent<Coins>("late"));
            using Room room = Alone(Caves.Game);
            Throws<SchemaException>("another Game", () => Twins.Things.In(room));
            Throws<SchemaException>("another Game", () => room.CommitAsync(Twins.Shelves.Clear()));
        }

        public static void NumbersAreClampedAndLoggedOnce()
        {
            var log = new List<string>();
            using Room room = Alone(Caves.Game, log.Add);
            Hero wild = Ada;
            (wild.HP, wild.Score, wild.Pos.X, wild.Pos.Y, wild.Sprite) = (-7, ulong.MaxValue, 999, 1.001f, log);
            Entity<Hero> hero = Heroes.In(room).Spawn(wild);
            using (room.Batch()) hero.Set(wild);
            Check(hero.Value is { HP: 0, Score: ulong.MaxValue - 1, Pos: { X: 256, Y: 1.001f } } && hero.Value.Sprite == log);
            room.Update();
            Check(log.Count == 3 && log.Any(line => line.Contains("hero.HP", StringComparison.Ordinal)) && room.GetStats().Clamped == 6);
        }

        public static void ARefusedValueChangesNothingEvenInABatch()
        {
            using Room room = Alone(Caves.Game);
            Entity<Hero> hero = Heroes.In(room).Spawn(Ada);
            void Refused(string text, Changer<Hero> spoil)
            {
                Hero value = Ada;
                value.HP = 1;
                spoil(ref value);
                using (room.Batch()) Throws<RangeException>(text, () => hero.Set(value));
                Same(hero.Value, Ada);
            }
            Refused("hero.Pos.X is NaN", (ref Hero h) => h.Pos.X = float.NaN);
            Refused("hero.Name", (ref Hero h) => h.Name = "ééééé");
            Refused("hero.Charges", (ref Hero h) => h.Charges = new float[4]);
            Refused("hero.Chest cannot be written: 32 does not fit", (ref Hero h) => h.Chest.Small = 32);
            Throws<TooLargeException>("64 KiB", () => hero.Set(new Hero { Score = 5, Chest = new Chest { Data = new byte[70_000] } }));
            Throws<RangeException>("gift.N = 101 is outside 0..100", () => Gifts.In(room).Send(Target.All, new Coins { N = 101 }));
            Throws<RangeException>("shelf.Few has length 1, and must have 2", () => Twins.Shelves.Put(0, new Everything { Few = new Vec2[1] }));
            hero.Despawn();
            Throws<GoneException>("despawned", () => hero.Set(Ada));
            Check(hero.IsGone && hero.Value.Name == "Ada" && Heroes.In(room).Count == 0);
        }

        public static void ChangingAnArrayOrATokenDoesNotChangeTheEntity()
        {
            using Room room = Alone(Caves.Game);
            Hero given = Ada;
            Entity<Hero> hero = Heroes.In(room).Spawn(given);
            (given.Charges[0], given.Chest.N) = (5, 5);
            Hero taken = hero.Value;
            (taken.Charges[1], taken.Chest.N) = (6, 6);
            Same(hero.Value, Ada);
            hero.Set(taken);
            Same(hero.Value, taken);
            Check(hero.Value.Charges != taken.Charges);
        }

        public static void AnEntityMayBeATokenOrHoldOneWithNoReferences()
        {
            var game = new Game("tokens");
            (Kind<One<Orders.UnitId>> units, Kind<Chest> chests) = (game.DefineKind<One<Orders.UnitId>>("unit"), game.DefineKind<Chest>("chest"));
            var options = new JoinOptions { Room = Fresh() };
            using Room ada = Join(game, options), bo = Join(game, options, ada);
            units.In(ada).Spawn(default).Set(new() { Field = new Orders.UnitId(7) });
            chests.In(ada).Spawn(new Chest()).Set(Twins.Sample.Chest);
            foreach (Room room in new[] { ada, bo })
            {
                Until(() => units.In(room).SingleOrDefault()?.Value.Field.Value == 7 && chests.In(room).SingleOrDefault()?.Value.Open == true, ada, bo);
                Same(chests.In(room).Single().Value, Twins.Sample.Chest);
            }
        }

        public static void UnitysCellsAndColoursTravelAsPlainStructs()
        {
            var (unity, plain) = (new Game("tiles"), new Game("tiles"));
            (Kind<Tile> tiles, Kind<PlainTile> plainTiles) = (unity.DefineKind<Tile>("tile"), plain.DefineKind<PlainTile>("tile"));
            var options = new JoinOptions { Room = Fresh(), Log = _ => { } };
            using Room ada = Join(unity, options), bo = Join(plain, options, ada);
            var tile = new Tile { Cell = new Vector2Int(-3, 99), Glow = new Color { r = 0.25f, a = 1 }, Tint = new Color32 { g = 7, a = 255 } };
            tiles.In(ada).Spawn(tile);
            Until(() => plainTiles.In(bo).Count == 1, ada, bo);
            PlainTile seen = plainTiles.In(bo).Single().Value;
            Check(seen is { Cell: { X: -3, Y: 8 }, Glow: { R: 0.25f, G: 0, A: 1 }, Tint: { R: 0, G: 7, A: 255 } });

            plainTiles.In(bo).Spawn(seen);
            Until(() => tiles.In(ada).Count == 2, ada, bo);
            tile.Cell = new Vector2Int(-3, 8);
            Same(tiles.In(ada).Last().Smooth, tile);
        }

        public static void NullIsReadAsEmpty()
        {
            using Room room = Alone(Twins.Game);
            foreach (Everything zero in new[] { Twins.Things.In(room).Spawn(default).Value, Twins.Shelves.In(room)[9] })
            {
                Check(zero is { Text: "", Data: { Length: 0 }, Many: { Length: 300 }, Favourite: { Marks: { Length: 0 } }, Chest: { N: 0 }, Squad: { Count: 0 } });
            }
            Finish(room.CommitAsync(Twins.Shelves.Put(1, Twins.Sample), Twins.Shelves.Put(2, Twins.Sample), Twins.Shelves.Put(1, default)), room);
            Same(Twins.Shelves.In(room).Single().Index, 2);
        }

        public static void AnEventWhoseTokenCannotBeReadIsDroppedAndCounted()
        {
            var (game, log, heard) = (new Game("liars"), new List<string>(), 0);
            Event<Liar> lies = game.DefineEvent<Liar>("lie");
            using Room room = Alone(game, log.Add);
            lies.In(room).Received += _ => heard++;
            lies.In(room).Send(Target.All, default);
            lies.In(room).Send(Target.All, default);
            Until(() => room.GetStats().Dropped.GetValueOrDefault("unreadable") == 2, room);
            Check(heard == 0 && log.Single().Contains("lie cannot be read", StringComparison.Ordinal));
        }

        public static void ASteadyFrameMakesNoGarbage()
        {
            var options = new JoinOptions { Room = Fresh() };
            using Room ada = Join(Caves.Game, options), bo = Join(Caves.Game, options, ada);
            Room[] rooms = { ada, bo };
            var (gifts, changes, drawn, frames) = (0, 0, 0f, 0);
            foreach (Room room in rooms)
            {
                for (int i = 0; i < 20; i++) Heroes.In(room).Spawn(Ada);
                Mobs.In(room).Spawn(default);
                Gifts.In(room).Received += _ => gifts++;
                Mobs.In(room).Changed += (_, _) => changes++;
                Finish(room.CommitAsync(Bags.Put(0, Twins.Sample.Favourite)), rooms);
            }
            void Frame(Room room)
            {
                room.Update();
                room.SetView(WorldRect.Around(frames % 50, 0, 600, 600));
                foreach (Entity<Hero> hero in Heroes.In(room).Owned)
                {
                    Hero value = hero.Value;
                    value.Pos.X = frames / 16f % 256;
                    hero.Set(value);
                }
                foreach (Entity<Coins> mob in Mobs.In(room).Owned) mob.Set(new Coins { N = frames % 100 });
                foreach (Entity<Hero> hero in Heroes.In(room)) drawn += hero.Smooth.Pos.X + hero.Smooth.Charges[0];
                foreach ((_, Item item) in Bags.In(room)) drawn += item.Marks[0];
                Gifts.In(room).Send(Target.Member(bo.Me), new Coins { N = 1 });
            }
            // Buffers grow as the frames first need them, so the test is that a long run of frames then allocates nothing.
            long clean = 0;
            Until(() =>
            {
                long before = GC.GetAllocatedBytesForCurrentThread();
                foreach (Room room in rooms) Frame(room);
                if (GC.GetAllocatedBytesForCurrentThread() > before) clean = gifts = changes = 0;
                Check(frames++ < 1000);
                return ++clean >= 150;
            });
            Check(gifts > 50 && changes > 50 && drawn > 0 && Heroes.In(ada).All(hero => hero.Value.Pos.X > 0));
        }

        public static void AMatchsTurnsMakeNoGarbage()
        {
            using Room room = Alone(Twins.Game);
            Orders.Match match = Twins.War.Start(room, new Brew());
            Until(() => match.Turn > 55, room);
            long garbage = 0;
            Until(() =>
            {
                garbage -= GC.GetAllocatedBytesForCurrentThread();
                room.Update();
                garbage += GC.GetAllocatedBytesForCurrentThread();
                return match.Turn > 110;
            });
            Same(garbage, 0);
        }

        private struct One<T> { public T Field; }

        private struct Tile
        {
            [Bounds(-8, 8)] public Vector2Int Cell;
            [Motion, Bounds(0, 1), Step(0.25)] public Color Glow;
            public Color32 Tint;
        }

        // These three are laid out as Unity's are.
        private readonly struct Vector2Int
        {
            private readonly int m_X, m_Y;

            public Vector2Int(int x, int y) => (m_X, m_Y) = (x, y);

            public override string ToString() => $"({m_X}, {m_Y})";
        }

        private struct Color { public float r, g, b, a; }

        [StructLayout(LayoutKind.Explicit)]
        private struct Color32
        {
            [FieldOffset(0)] private readonly int rgba;
            [FieldOffset(0)] public byte r;
            [FieldOffset(1)] public byte g;
            [FieldOffset(2)] public byte b;
            [FieldOffset(3)] public byte a;

            public override readonly string ToString() => $"{rgba:x8}";
        }

        private struct PlainTile
        {
            public Cell Cell;
            [Motion] public Glow Glow;
            public Tint Tint;
        }

        private struct Cell { [Bounds(-8, 8)] public int X, Y; }

        private struct Glow { [Bounds(0, 1), Step(0.25)] public float R, G, B, A; }

        private struct Tint { public byte R, G, B, A; }

        private struct Tree { public Tree[] Branches; }

        private struct Contradiction { [Motion, Handover] public int Field; }

        private struct LongNumber { [MaxLength(3)] public int Field; }

        private struct SteppedInteger { [Step(0.5)] public int Field; }

        private struct Liar : IToken
        {
            public readonly void Write(BitWriter writer) => writer.WriteBool(true);

            public readonly void Read(BitReader reader) => reader.ReadUInt(64);
        }
    }
}
