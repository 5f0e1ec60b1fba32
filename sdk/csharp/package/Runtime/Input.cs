using System;
using Warren.Binding;
using Warren.Values;

namespace Warren
{
    /// <summary>
    /// Moves a driven entity by one step. The driver runs it at once, the owner runs it for real, and the driver runs it again
    /// whenever the two have come to differ. So it must make the same value of the same value, input and step.
    /// Both ends round the value after each step, and its fields that are not sent start as zero.
    /// </summary>
    public delegate void StepFunc<T, TInput>(ref T value, TInput input, Step step);

    /// <summary>Moves an entity that a step has spawned. It must be as repeatable as an input's.</summary>
    public delegate void StepFunc<T>(ref T value, Step step);

    /// <summary>What a driver gives to the entities of a kind, whose values are T. Its own values are TInput.</summary>
    public sealed class Input<T, TInput> : Definition
    {
        private readonly Kind<T> kind;

        internal Input(Kind<T> kind, int number, string name, int rate, TimeSpan maxRewind) : base(kind.Game, number, name)
        {
            // Rounding is away from zero, which stands for the default.
            long millis = Math.Sign(maxRewind.Ticks) * (long)Math.Ceiling(Math.Abs(maxRewind.TotalMilliseconds));
            (this.kind, Shape) = (kind, new Shape<TInput>(name, Use.Message, Written.Text(kind.Name).I64(rate).I64(millis)));
        }

        internal Shape<TInput> Shape { get; }

        /// <summary>
        /// Is for an entity's driver, once a frame. It runs the steps that are due, so the entity has answered when it returns, and
        /// then throws what they have thrown. Numbers are clamped to their ranges. When inputs stop, the last is repeated for
        /// 200 ms without its presses. The zero input follows, and after 2 seconds the entity rests.
        /// </summary>
        /// <exception cref="NotOwnerException">This member is not its driver.</exception>
        /// <exception cref="GoneException">It has been despawned, or left behind.</exception>
        public void Give(Entity<T> entity, in TInput input)
        {
            if (entity == null) throw new ArgumentNullException(nameof(entity));
            if (entity.Home.Shape != kind.Shape) throw new SchemaException($"warren: input {Name} is for kind {kind.Name} of game {Game.Name}, and not for {entity}");
            Output request = entity.Seat.Request.Give(entity.Handle);
            Shape.Write(request, input);
            entity.Seat.Give(request);
        }
    }

    /// <summary>Says that a kind has a step of its own.</summary>
    internal sealed class Stepped : Definition
    {
        public Stepped(Game game, int number, string kind) : base(game, number, kind) { }
    }

    /// <summary>One run of a step function.</summary>
    public readonly struct Step
    {
        private readonly long serial;

        internal Step(Room room, in StepRecord record, long serial) => (Room, Entity, Driver, Number, Dt, SeenAt, IsFinal, IsReplay, this.serial) =
            (room, record.Entity, record.Driver, record.Number, record.Dt, record.SeenAt, record.Final, record.Replay, serial);

        /// <summary>Where it runs. A step function may call anything there but Update.</summary>
        public Room Room { get; }

        /// <summary>The entity that it moves.</summary>
        public NetEntityId Entity { get; }

        /// <summary>Who drives that, or drove the one whose step spawned it.</summary>
        public MemberId Driver { get; }

        /// <summary>Counts this entity's steps from 1. It is the same at both ends, so it can seed a roll. It skips some when an owner has been lost.</summary>
        public ulong Number { get; }

        /// <summary>In seconds. It is no TimeSpan, which would round it otherwise than other languages do.</summary>
        public double Dt { get; }

        /// <summary>
        /// The moment of the owner's entities that the driver was drawing, for <see cref="Entity{T}.TryGetAt"/>. One that is
        /// further back than the driver's round trip explains, or than the input's maxRewind, is brought forward.
        /// </summary>
        public TimeSpan SeenAt { get; }

        /// <summary>This is the owner's run: deal damage, commit.</summary>
        public bool IsFinal { get; }

        /// <summary>The driver is running it again: make no sound.</summary>
        public bool IsReplay { get; }

        /// <summary>Ends the step's entity, with the value that the step leaves. A driver sees that at once, unless it is the driven entity itself.</summary>
        /// <exception cref="RefusedException">Its step function has returned.</exception>
        public void Despawn() => UnderWay().Steps.Despawns = true;

        /// <summary>Returns the seat in which this step is running.</summary>
        internal Seat UnderWay() => Room?.Seat is { } seat && seat.Steps.IsRunning && seat.Steps.Serial == serial
            ? seat
            : throw new RefusedException("warren: a Step may be used only by the step function that it was given to, while that runs");
    }

    /// <summary>One field in which a driver's prediction was wrong.</summary>
    public sealed class Correction
    {
        internal Correction(in CorrectionRecord record) =>
            (Entity, Step, Field, Predicted, Actual) = (record.Entity, record.Step, record.Field, Read(record.Sort, record.Predicted), Read(record.Sort, record.Actual));

        /// <summary>The driven entity, or one that it has spawned.</summary>
        public NetEntityId Entity { get; }

        /// <summary>The <see cref="Step.Number"/> of the driven entity's step after which the two ends differed.</summary>
        public ulong Step { get; }

        /// <summary>A path such as "hero.Pos.X". For a spawn that only one end has, it is the kind's name, and the values are bools.</summary>
        public string Field { get; }

        /// <summary>The driver's value: a bool, a long or ulong, a double, a <see cref="Quat"/>, or a byte[] for any other field.</summary>
        public object Predicted { get; }

        /// <summary>The owner's, likewise.</summary>
        public object Actual { get; }

        /// <inheritdoc/>
        public override string ToString() => $"{Field} of entity {(ulong)Entity} was {Spell(Actual)} after step {Step}, and not {Spell(Predicted)}";

        private static object Read(FieldSort sort, Input value) => sort switch
        {
            FieldSort.Flag => value.F64() != 0,
            FieldSort.Integer => value.I64(),
            FieldSort.Unsigned => value.U64(),
            FieldSort.Real => value.F64(),
            FieldSort.Rotation => new Quat(value.F64(), value.F64(), value.F64(), value.F64()),
            _ => value.Rest.ToArray(),
        };

        private static string Spell(object value) => value is byte[] bytes ? $"[{BitConverter.ToString(bytes)}]" : FormattableString.Invariant($"{value}");
    }
}
