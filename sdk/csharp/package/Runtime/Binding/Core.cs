using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace Warren.Binding
{
    /// <summary>One context of the native library, for one thread at a time. Every crossing is here.</summary>
    internal sealed unsafe class Core : IDisposable
    {
        /// <summary>How often work that waits for the network is polled. The library never calls back.</summary>
        public static readonly TimeSpan PollEvery = TimeSpan.FromMilliseconds(2);

        private static volatile bool loaded;

        private long context;

        public Core()
        {
            long fresh;
            try
            {
                Check(warren_context_new(&fresh));
            }
            catch (DllNotFoundException e)
            {
                throw new WarrenException("warren: the native library (libwarren.so, libwarren.dylib or warren.dll) cannot be loaded; the package must be packed for this platform", e);
            }
            loaded = true;
            context = fresh;
        }

        // This also runs when an editor unloads its scripts, which the library outlives.
        ~Core() => Free();

        public bool IsClosed => context == 0;

        /// <summary>Frees every context in the process.</summary>
        public static void Shutdown()
        {
            if (loaded) Check(warren_shutdown());
        }

        /// <summary>Returns the reply, which is in a buffer that grows to hold it. The library's own refusal is put there as one.</summary>
        public Input Call(Output request, ref byte[] buffer)
        {
            Code code;
            nuint size;
            fixed (byte* from = request.Data, to = buffer)
            {
                code = warren_call(context, from, (nuint)request.Length, to, (nuint)buffer.Length, &size);
            }
            if (code == Code.Short)
            {
                buffer = new byte[checked((int)(size + size / 2))];
                fixed (byte* to = buffer) code = warren_reply(context, to, (nuint)buffer.Length, &size);
            }
            GC.KeepAlive(this);
            return code == Code.Ok ? new Input(buffer, 0, (int)size) : Refusal(code);
        }

        /// <summary>Makes a request whose reply starts with a handle.</summary>
        public uint Open(Output request)
        {
            Input record = Ask(request, Tag.Handle);
            return new HandleRecord(ref record).Handle;
        }

        /// <summary>Makes a request whose reply starts with a record of a known sort, and returns that from after its tag.</summary>
        public Input Ask(Output request, Tag first)
        {
            byte[] buffer = Array.Empty<byte>();
            Input reply = Call(request, ref buffer);
            if (new Outcome(ref reply).ToError() is { } error) throw error;
            return (Tag)reply.U32() == first ? reply : throw WarrenException.OtherVersion();
        }

        public void Dispose()
        {
            Free();
            GC.SuppressFinalize(this);
        }

        private void Free()
        {
            long held = Interlocked.Exchange(ref context, 0);
            if (held != 0) _ = warren_context_free(held); // it fails only if Shutdown has freed it
        }

        private static Input Refusal(Code code)
        {
            Output reply = code == Code.Handle
                ? new Output().U32((uint)Code.Closed).Text("warren: the room has been aborted")
                : new Output().U32((uint)code).Text(Message);
            return new Input(reply.Data, 0, reply.Length);
        }

        private static string Message => Marshal.PtrToStringUTF8(warren_message());

        private static void Check(Code code)
        {
            if (code != Code.Ok) throw new WarrenException(Message);
        }

#if UNITY_WEBGL && !UNITY_EDITOR
        // A game's scripts still compile, and its linker is asked for nothing that is not there.
        private static WarrenException NoBrowsers() =>
            new("warren: Unity's WebGL builds are not supported, as they cannot load the native library; a page can use Warren's JavaScript SDK");

        private static Code warren_context_new(long* context) => throw NoBrowsers();

        private static Code warren_context_free(long context) => throw NoBrowsers();

        private static Code warren_call(long context, byte* request, nuint length, byte* reply, nuint capacity, nuint* size) => throw NoBrowsers();

        private static Code warren_reply(long context, byte* reply, nuint capacity, nuint* size) => throw NoBrowsers();

        private static Code warren_shutdown() => throw NoBrowsers();

        private static IntPtr warren_message() => throw NoBrowsers();
#else
#if UNITY_IOS && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "warren";
#endif

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern Code warren_context_new(long* context);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern Code warren_context_free(long context);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern Code warren_call(long context, byte* request, nuint length, byte* reply, nuint capacity, nuint* size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern Code warren_reply(long context, byte* reply, nuint capacity, nuint* size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern Code warren_shutdown();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern IntPtr warren_message();
#endif
    }
}
