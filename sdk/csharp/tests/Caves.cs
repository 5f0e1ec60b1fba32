using System.Numerics;

namespace Warren.Stories
{
    internal struct Hero
    {
        [Position, Bounds(0, 256), Step(1.0 / 64)] public Vector2 Pos;
        [Bounds(0, 100)] public int HP;
        [Bounds(5UL, ulong.MaxValue - 1)] public ulong Score;
        [MaxLength(8)] public string Name;
        [Step(0.01), MaxLength(3)] public float[] Charges;
        public Label Title;
        public Chest Chest;
        [NotSent] public object? Sprite;
    }

    internal struct Shell
    {
        [Position, Bounds(0, 256), Step(1.0 / 64)] public Vector2 Pos;
        [Motion, Bounds(0, 15)] public int Spin;
        [Bounds(0, 100)] public int HP;
        [MaxLength(3)] public int[] Marks;
    }

    internal struct Coins
    {
        [Bounds(0, 100)] public int N;
    }

    /// <summary>The game of the stories in which every member is C#.</summary>
    internal static class Caves
    {
        public static readonly Game Game = new("caves");
        public static readonly Kind<Hero> Heroes = Game.DefineKind<Hero>("hero", unscoped: true);
        public static readonly Kind<Coins> Mobs = Game.DefineKind<Coins>("mob", ControlledBy.ZoneMaster);
        public static readonly Event<Coins> Gifts = Game.DefineEvent<Coins>("gift");
        public static readonly Kind<Shell> Shells = Game.DefineKind<Shell>("shell", unscoped: true);
        public static readonly Event<Coins> Blasts = Game.DefineEvent<Coins>("blast", timed: true);
        public static readonly Objects<Coins> Crates = Game.DefineObjects<Coins>("crate", Reach.PerZone);
        public static readonly Objects<Item> Bags = Game.DefineObjects<Item>("bag", Reach.Private);

        public static Hero Ada => new() { HP = 100, Score = 5, Name = "Ada", Charges = new[] { 0.07f, 1 }, Title = new Label { Text = "Sir" }, Chest = new Chest { N = 3 } };
    }
}
