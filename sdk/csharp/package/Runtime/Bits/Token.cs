namespace Warren
{
    /// <summary>
    /// A value that chooses its own encoding, down to the bit, as Go's bitpack.Token does. It can be a field of an
    /// entity, event, object or order, or the whole of one. A class needs a constructor with no parameters.
    /// </summary>
    public interface IToken
    {
        /// <summary>Writes the value. Nothing in the bits names types or fields.</summary>
        void Write(BitWriter writer);

        /// <summary>
        /// Makes the same calls as Write, with the same widths and ranges. The bits may come from anyone, so take
        /// every length from <see cref="BitReader.ReadCount"/>, and throw to refuse a value.
        /// </summary>
        void Read(BitReader reader);
    }

    /// <summary>Turns tokens into bytes and back.</summary>
    public static class Token
    {
        /// <summary>Returns a token's bits, padded with zeros to whole bytes.</summary>
        public static byte[] ToBytes(IToken token)
        {
            var writer = new BitWriter();
            token.Write(writer);
            return writer.Written.ToArray();
        }

        /// <summary>Reads a token. Bits that it leaves unread are ignored, so that a later version may add to its end.</summary>
        /// <exception cref="System.IO.InvalidDataException">The data ends too soon, or holds a number out of range.</exception>
        public static T FromBytes<T>(byte[] data) where T : IToken, new()
        {
            var token = new T();
            token.Read(new BitReader(data));
            return token;
        }
    }
}
