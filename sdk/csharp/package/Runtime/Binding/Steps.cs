using System;
using Warren.Values;

namespace Warren.Binding
{
    /// <summary>Runs a room's step functions, one for each step that the core says is due.</summary>
    internal sealed class Steps
    {
        private readonly Room room;

        private Step step;
        private int kind;
        private Kept value, input; // the reply's memory is used again by the step function's own calls

        public Steps(Room room) => this.room = room;

        /// <summary>The core is waiting for a step to be run.</summary>
        public bool IsDue { get; private set; }

        public bool IsRunning { get; private set; }

        /// <summary>Counts the steps that have come due.</summary>
        public long Serial { get; private set; }

        /// <summary>The step that is running has despawned its entity.</summary>
        public bool Despawns { get; set; }

        public void Expect(in StepRecord record)
        {
            (step, kind, IsDue, Despawns) = (new Step(room, record, ++Serial), record.Kind, true, false);
            value.Set(record.Value.Rest);
            input.Set(record.Given.Rest);
        }

        /// <summary>Runs the step that is due, and returns the request that ends it. If it throws, its entity stays as it was.</summary>
        public Output Run(Requests write)
        {
            (IsDue, IsRunning) = (false, true);
            try
            {
                if (!room.IsOver) return room.Seat.Mirror.Kinds[kind].Stepper!.Run(step, value.Input, input.Input, write);
            }
            catch (Exception e)
            {
                room.Seat.Herald.Keep(e);
            }
            finally
            {
                IsRunning = false;
            }
            return write.EndStep(despawn: false, failed: true).Count(0);
        }
    }

    /// <summary>A kind's step function, whatever its types. Rooms share it.</summary>
    internal interface IStepper
    {
        Output Run(in Step step, Input value, Input input, Requests write);
    }

    internal sealed class Stepper<T, TInput> : IStepper
    {
        private readonly Shape<T> shape;
        private readonly Shape<TInput>? inputShape; // null if the kind has no input
        private readonly StepFunc<T, TInput> function;

        public Stepper(Shape<T> shape, Shape<TInput>? inputShape, StepFunc<T, TInput> function) =>
            (this.shape, this.inputShape, this.function) = (shape, inputShape, function);

        public Output Run(in Step step, Input value, Input input, Requests write)
        {
            Seat seat = step.Room.Seat;
            Arguments? last = LastOf(seat, step.Entity);
            TInput given = default!;
            shape.TryRead(value, last == null ? default! : last.Value, seat.Warnings, out T stepped);
            inputShape?.TryRead(input, last == null ? default! : last.Input, seat.Warnings, out given);
            if (last != null) (last.Value, last.Input) = (stepped, given);
            function(ref stepped, given, step);
            Output request = write.EndStep(seat.Steps.Despawns, failed: false);
            shape.Write(request, stepped);
            return request;
        }

        /// <summary>Returns what an entity's last step was given, if that has strings, arrays or tokens for the next to use again.</summary>
        private Arguments? LastOf(Seat seat, NetEntityId id) =>
            (shape.HoldsReferences || inputShape?.HoldsReferences == true) && seat.Mirror.InSight(id) is { } entity
                ? entity.LastStep as Arguments ?? (Arguments)(entity.LastStep = new Arguments())
                : null;

        private sealed class Arguments
        {
            public T Value = default!;
            public TInput Input = default!;
        }
    }
}
