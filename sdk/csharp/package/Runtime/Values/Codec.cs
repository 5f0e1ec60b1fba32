using System;
using System.Linq;
using Warren.Binding;

namespace Warren.Values
{
    /// <summary>What writing a value has found in it.</summary>
    [Flags]
    internal enum Findings
    {
        None = 0,
        /// <summary>A number that the core will clamp, if it is an entity's.</summary>
        OutOfRange = 1,
        /// <summary>Something that the core may refuse.</summary>
        Doubtful = 2,
    }

    /// <summary>A value that is being read.</summary>
    internal struct ValueInput
    {
        public Input Data;

        /// <summary>It is as the game gave it, so its numbers have yet to be clamped.</summary>
        public bool Unclamped;

        /// <summary>The first error of a token, which has been read as a new one.</summary>
        public string? Unreadable;
    }

    /// <summary>Carries a field between the game's memory and the core's bytes. Threads may share it.</summary>
    internal abstract class Codec
    {
        /// <summary>The bytes of the zero value, which are all zero.</summary>
        public abstract long ZeroSize { get; }

        /// <summary>Whether a copy of the value shares memory that the game can change.</summary>
        public virtual bool Shares => false;

        /// <summary>The floats that stand for it in a pose.</summary>
        public virtual int PoseSize => 0;

        public abstract Findings Write(Output output, in Place place);

        /// <summary>Keeps a string, array or token that is there if it is right, and never changes one.</summary>
        public abstract void Read(ref ValueInput input, in Place place);

        /// <summary>Reports whether Read would change nothing. If not, it leaves input anywhere.</summary>
        public abstract bool Matches(ref ValueInput input, in Place place);

        /// <summary>Copies only what <see cref="Shares"/> is about.</summary>
        public virtual void Share(in Place from, in Place to) { }

        public virtual void Pose(ref Input pose, in Place place) { }
    }

    /// <summary>A struct, or a vector.</summary>
    internal sealed class StructCodec : Codec
    {
        private readonly (int Offset, Codec Codec)[] fields, moving;

        public StructCodec((int Offset, Codec Codec)[] fields)
        {
            this.fields = fields;
            moving = Array.FindAll(fields, f => f.Codec.PoseSize > 0);
        }

        public override long ZeroSize => fields.Sum(f => f.Codec.ZeroSize);

        public override bool Shares => fields.Any(f => f.Codec.Shares);

        public override int PoseSize => moving.Sum(f => f.Codec.PoseSize);

        public override Findings Write(Output output, in Place place)
        {
            Findings findings = Findings.None;
            foreach ((int offset, Codec codec) in fields) findings |= codec.Write(output, place.Plus(offset));
            return findings;
        }

        public override void Read(ref ValueInput input, in Place place)
        {
            foreach ((int offset, Codec codec) in fields) codec.Read(ref input, place.Plus(offset));
        }

        public override bool Matches(ref ValueInput input, in Place place)
        {
            foreach ((int offset, Codec codec) in fields)
            {
                if (!codec.Matches(ref input, place.Plus(offset))) return false;
            }
            return true;
        }

        public override void Share(in Place from, in Place to)
        {
            foreach ((int offset, Codec codec) in fields) codec.Share(from.Plus(offset), to.Plus(offset));
        }

        public override void Pose(ref Input pose, in Place place)
        {
            foreach ((int offset, Codec codec) in moving) codec.Pose(ref pose, place.Plus(offset));
        }
    }

    /// <summary>A string, an array or a token: what takes memory to read, and so is read only when it differs.</summary>
    internal abstract class BlobCodec : Codec
    {
        public override long ZeroSize => 4;

        public sealed override void Read(ref ValueInput input, in Place place)
        {
            Input start = input.Data;
            if (Matches(ref input, place)) return;
            input.Data = start;
            Replace(ref input, place);
        }

        protected abstract void Replace(ref ValueInput input, in Place place);

        protected static Findings Judge(int length, int maxLength) => maxLength > 0 && length > maxLength ? Findings.Doubtful : Findings.None;
    }
}
