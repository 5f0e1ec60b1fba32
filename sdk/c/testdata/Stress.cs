// Calls the library from several threads for two seconds, while they and one more collect garbage all the time.
using System;
using System.Runtime.InteropServices;
using System.Threading;

static class Stress {
	[DllImport("warren")] static extern int warren_context_new(out ulong context);
	[DllImport("warren")] static extern int warren_call(ulong context, byte[] request, UIntPtr length, byte[] reply, UIntPtr capacity, out UIntPtr size);
	[DllImport("libc")] static extern void _exit(int status);

	static volatile bool over;
	static string nothing = null;

	static void Play() {
		ulong context;
		UIntPtr size;
		if (warren_context_new(out context) != 0) Environment.Exit(2);
		while (!over) {
			if (warren_call(context, new byte[4], (UIntPtr)4, new byte[4096], (UIntPtr)4096, out size) != 0) Environment.Exit(2);
			try { nothing.Trim(); } catch (NullReferenceException) { }
		}
	}

	static void Collect() {
		while (!over) {
			GC.Collect();
			Thread.Yield();
		}
	}

	static void Main() {
		var threads = new[] { new Thread(Collect), new Thread(Play), new Thread(Play), new Thread(Play) };
		foreach (var t in threads) t.Start();
		Thread.Sleep(2000);
		over = true;
		foreach (var t in threads) t.Join();
		_exit(0); // Mono's own shutdown waits two seconds for threads that have ended, and sometimes fails an assertion
	}
}
