using System;
using System.Linq;
using System.Threading;
using Warren.Binding;

namespace Warren.Values
{
    /// <summary>A token, whether a class or a struct. A new instance stands for Go's zero token, and null for a new instance.</summary>
    internal sealed unsafe class TokenCodec : BlobCodec
    {
        [ThreadStatic] private static BitWriter? spareWriter;

        private readonly string path;
        private readonly Type type;
        private readonly Use use;
        private readonly Layout.Leaf[] leaves;
        private IToken? spareBox; // a struct's methods can be called only on a box
        private byte[]? zero;

        public TokenCodec(string path, Type type, Use use)
        {
            this.path = path;
            this.type = type;
            this.use = use;
            leaves = Layout.Leaves(type).ToArray();
        }

        public override bool Shares => true;

        /// <summary>A new instance's bytes, or none if it cannot be written.</summary>
        private byte[] Zero
        {
            get
            {
                try
                {
                    return zero ??= Token.ToBytes(New());
                }
                catch (Exception)
                {
                    return zero = Array.Empty<byte>();
                }
            }
        }

        public override Findings Write(Output output, in Place place)
        {
            ReadOnlySpan<byte> bytes;
            try
            {
                bytes = BytesOf(place);
            }
            catch (Exception e)
            {
                throw new RangeException($"warren: {path} cannot be written: {e.Message}", e);
            }
            // An object that has never been written has no bytes, so nor has one that is zero again.
            output.Bytes(use == Use.Objects && bytes.SequenceEqual(Zero) ? default : bytes);
            return Findings.None;
        }

        public override bool Matches(ref ValueInput input, in Place place)
        {
            if (use == Use.Message || (!type.IsValueType && place.Reference == null)) return false;
            ReadOnlySpan<byte> wanted = input.Data.Bytes().Rest;
            if (wanted.IsEmpty) wanted = Zero;
            try
            {
                return BytesOf(place).SequenceEqual(wanted);
            }
            catch (Exception)
            {
                return false;
            }
        }

        public override void Share(in Place from, in Place to) => Layout.Copy(leaves, from, to);

        protected override void Replace(ref ValueInput input, in Place place)
        {
            Input bytes = input.Data.Bytes();
            IToken token = New();
            try
            {
                // An entity's handover fields, and an object's, may never have been written.
                if (bytes.Left > 0 || use == Use.Message) token.Read(bytes.Bits());
            }
            catch (Exception e)
            {
                input.Unreadable ??= $"warren: {path} cannot be read: {e.Message}";
                token = New();
            }
            if (!type.IsValueType) place.Reference = token;
            else fixed (byte* start = &Place.Start(token)) Layout.Copy(leaves, new Place(token, start, 0), place);
        }

        private IToken New() => (IToken)Activator.CreateInstance(type, nonPublic: true);

        /// <summary>The bytes are good until this thread next writes a token.</summary>
        private ReadOnlySpan<byte> BytesOf(in Place place)
        {
            BitWriter writer = spareWriter ?? new BitWriter();
            spareWriter = null;
            writer.Reset();
            if (type.IsValueType)
            {
                IToken box = Interlocked.Exchange(ref spareBox, null) ?? New();
                fixed (byte* start = &Place.Start(box)) Layout.Copy(leaves, place, new Place(box, start, 0));
                box.Write(writer);
                spareBox = box;
            }
            else
            {
                ((IToken?)place.Reference ?? New()).Write(writer);
            }
            spareWriter = writer;
            return writer.Written;
        }
    }
}
