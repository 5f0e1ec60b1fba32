using System;
using System.Text;
using Warren.Binding;

namespace Warren.Values
{
    /// <summary>A string. Null is written as the empty one.</summary>
    internal sealed class StringCodec : BlobCodec
    {
        [ThreadStatic] private static Output? compared;

        private readonly int maxLength;

        public StringCodec(int maxLength) => this.maxLength = maxLength;

        public override Findings Write(Output output, in Place place)
        {
            int start = output.Length + 4;
            return Judge(output.Text((string?)place.Reference).Length - start, maxLength);
        }

        public override bool Matches(ref ValueInput input, in Place place)
        {
            Input bytes = input.Data.Bytes();
            return place.Reference is string text && Encoding.UTF8.GetByteCount(text) == bytes.Left &&
                (compared ??= new Output()).Reset().Text(text).Written[4..].SequenceEqual(bytes.Rest);
        }

        protected override void Replace(ref ValueInput input, in Place place) => place.Reference = input.Data.Text();
    }

    /// <summary>An array of bytes with no range, which passes as it is.</summary>
    internal sealed class BytesCodec : BlobCodec
    {
        private readonly int maxLength;

        public BytesCodec(int maxLength) => this.maxLength = maxLength;

        public override bool Shares => true;

        public override Findings Write(Output output, in Place place)
        {
            var bytes = (byte[]?)place.Reference;
            output.Bytes(bytes);
            return Judge(bytes?.Length ?? 0, maxLength);
        }

        public override bool Matches(ref ValueInput input, in Place place) => place.Reference is byte[] bytes && input.Data.Bytes().Rest.SequenceEqual(bytes);

        public override void Share(in Place from, in Place to) => to.Reference = from.Reference;

        protected override void Replace(ref ValueInput input, in Place place) => place.Reference = input.Data.Bytes().Rest.ToArray();
    }

    /// <summary>Any other array: one of Go's slices, or with a fixed length one of its arrays.</summary>
    internal sealed unsafe class ArrayCodec : BlobCodec
    {
        private readonly string path;
        private readonly Type elementType;
        private readonly Codec element;
        private readonly int first, stride, maxLength;
        private readonly int? fixedLength;
        private Array? blank; // what null stands for

        public ArrayCodec(string path, Type elementType, Codec element, int maxLength, int? fixedLength)
        {
            this.path = path;
            this.elementType = elementType;
            this.element = element;
            this.maxLength = maxLength;
            this.fixedLength = fixedLength;
            (first, stride) = Layout.Elements(New(2));
        }

        public override long ZeroSize => fixedLength * element.ZeroSize ?? base.ZeroSize;

        public override bool Shares => true;

        public override int PoseSize => fixedLength * element.PoseSize ?? 0;

        private Array Blank => blank ??= New(fixedLength ?? 0);

        public override Findings Write(Output output, in Place place)
        {
            Array array = (Array?)place.Reference ?? Blank;
            if (fixedLength == null) output.Count(array.Length);
            else if (array.Length != fixedLength) throw new RangeException($"warren: {path} has length {array.Length}, and must have {fixedLength}");
            Findings findings = Judge(array.Length, maxLength);
            fixed (byte* start = &Place.Start(array))
            {
                for (int i = 0; i < array.Length; i++) findings |= element.Write(output, At(array, start, i));
            }
            return findings;
        }

        public override bool Matches(ref ValueInput input, in Place place)
        {
            if (place.Reference is not Array array || array.Length != (fixedLength ?? input.Data.Count())) return false;
            fixed (byte* start = &Place.Start(array))
            {
                for (int i = 0; i < array.Length; i++)
                {
                    if (!element.Matches(ref input, At(array, start, i))) return false;
                }
            }
            return true;
        }

        public override void Share(in Place from, in Place to) => to.Reference = from.Reference;

        public override void Pose(ref Input pose, in Place place)
        {
            var array = (Array)((Array)place.Reference!).Clone();
            fixed (byte* start = &Place.Start(array))
            {
                for (int i = 0; i < array.Length; i++) element.Pose(ref pose, At(array, start, i));
            }
            place.Reference = array;
        }

        protected override void Replace(ref ValueInput input, in Place place)
        {
            int length = fixedLength ?? input.Data.Count();
            Array array = length == 0 ? Blank : New(length);
            fixed (byte* start = &Place.Start(array))
            {
                for (int i = 0; i < length; i++) element.Read(ref input, At(array, start, i));
            }
            place.Reference = array;
        }

        // A field has this array's type, so a compiler that works ahead of time has made it.
        private Array New(int length) => Array.CreateInstance(elementType, length);

        private Place At(Array array, byte* start, int index) => new(array, start, checked(first + index * stride));
    }
}
