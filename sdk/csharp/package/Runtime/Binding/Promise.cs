using System;
using System.Threading.Tasks;
using Warren.Values;

namespace Warren.Binding
{
    /// <summary>A call that ends in a later Update.</summary>
    internal abstract class Promise
    {
        /// <summary>How it has ended, or until then what a commit's change functions last threw.</summary>
        public Exception? Error { get; set; }

        /// <summary>Tells the game.</summary>
        public abstract void End();
    }

    /// <summary>A commit, or a hold, which has no edits.</summary>
    internal sealed class Commit : Promise
    {
        private readonly TaskCompletionSource<bool> source = new();

        public Commit(Edit[] edits) => Edits = edits;

        public Edit[] Edits { get; }

        public Task Task => source.Task;

        public override void End()
        {
            if (Error == null) source.SetResult(true);
            else source.SetException(Error);
        }
    }

    /// <summary>A question that this member has asked.</summary>
    internal abstract class Asking : Promise
    {
        /// <summary>Keeps the answer, or returns why it cannot.</summary>
        public abstract WarrenException? Take(Input data, Warnings warnings);
    }

    internal sealed class Asking<T> : Asking
    {
        private readonly Shape<T> shape;
        private readonly Action<T, WarrenException?>? done;
        private T answer = default!;

        public Asking(Shape<T> shape, Action<T, WarrenException?>? done) => (this.shape, this.done) = (shape, done);

        public override WarrenException? Take(Input data, Warnings warnings) =>
            shape.TryRead(data, warnings, out answer) ? null : new ClosedException($"warren: {shape.Name} has a token that cannot be read");

        public override void End() => done?.Invoke(Error == null ? answer : default!, (WarrenException?)Error);
    }
}
