/* The only way into Go, which keeps the host's signal handlers and Go's stacks apart.
 *
 * A handler must not run on a goroutine's small stack, so as Go loads it adds
 * SA_ONSTACK to every handler that the host has installed. But a collector that
 * stops threads by a signal, as Boehm's does, takes the handler's stack for the
 * thread's, and scans from there into unmapped memory.
 *
 * So the host's flags are kept, and instead those signals are blocked wherever Go
 * runs: in a host's thread during a call, and in Go's own threads for good. Both halves are
 * needed: blocking does not help while a flag is changed, and with only the flag put back a
 * handler can land on a goroutine's stack. To compare with a library that has no shim:
 * WARREN_LABS=1 go test ./sdk/c -v -run Boehm -compare 10
 *
 * Go loads by calling sigaction for each signal and then pthread_create. The library
 * has its own of both, which nothing outside it can see. It has no initialiser for
 * this, since linkers differ on whether that would run before Go's or after.
 */
#define _GNU_SOURCE /* RTLD_DEFAULT */
#include "core.h"

#include "_cgo_export.h"

#ifdef _WIN32

#include <windows.h>

/* Go cannot be unloaded, and an engine frees its plug-ins as it ends, while Go's threads still run. */
__attribute__((constructor)) static void stay_loaded(void) {
	static HMODULE self;
	GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (LPCWSTR)&self, &self);
}

#endif

/* Windows has no signals. On iOS the library is linked into the game, whose calls it would take for Go's. */
#if defined _WIN32 || defined __ENVIRONMENT_IPHONE_OS_VERSION_MIN_REQUIRED__

typedef int signal_mask;
static void enter_go(signal_mask *old) { *old = 0; }
static void exit_go(const signal_mask *old) { (void)old; }

#else

#include <dlfcn.h>
#include <signal.h>

typedef sigset_t signal_mask;

/* These stay as Go leaves them. It needs SIGURG to preempt, and unblocks the others in its threads, so they need SA_ONSTACK. */
static const int left_to_go[] = {SIGURG, SIGCHLD, SIGPROF};

/* A fault cannot be blocked. Apart from bad addresses, sound Go raises none and checks its divisors, so they keep the host's
 * whole action. Passed on by Go, they would come on the alternate stack, where .NET crashes rather than throw a DivideByZeroException. */
static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};

static bool is_bad_address(int s) {
#ifdef __APPLE__
	if (s == SIGBUS) return true; /* which a null pointer can raise there */
#endif
	return s == SIGSEGV;
}

static sigset_t hosts_faults;
static sigset_t hosts_signals; /* all the others, since a host may install a handler later */
static struct sigaction before_go[NSIG];
static void (*gos_handler)(int, siginfo_t *, void *);
static __typeof__(sigaction) *system_sigaction;
static __typeof__(pthread_create) *system_pthread_create;
static _Atomic bool loading;

/* Runs in the thread that loads the library, before Go has changed anything or started another. */
static void begin_loading(void) {
	system_sigaction = dlsym(RTLD_DEFAULT, "sigaction");
	system_pthread_create = dlsym(RTLD_DEFAULT, "pthread_create");
	sigfillset(&hosts_signals);
	sigemptyset(&hosts_faults);
	for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
		sigdelset(&hosts_signals, faults[i]);
		sigaddset(&hosts_faults, faults[i]);
	}
	for (size_t i = 0; i < sizeof left_to_go / sizeof *left_to_go; i++) sigdelset(&hosts_signals, left_to_go[i]);
	for (int s = 1; s < NSIG; s++) system_sigaction(s, NULL, &before_go[s]);
	loading = true;
}

static bool host_handles(int s) { return before_go[s].sa_handler != SIG_DFL && before_go[s].sa_handler != SIG_IGN; }

/* Gives a bad address to the host's handler, with the mask that it expects. Go's has every signal blocked, and .NET throws
 * from its handler and never returns. The thread would stay deaf to the collector, and die of its next fault. */
static void pass_on(int s, siginfo_t *info, void *context) {
	const struct sigaction *hosts = &before_go[s];
	sigset_t mask = ((const ucontext_t *)context)->uc_sigmask;
	for (int other = 1; other < NSIG; other++)
		if (sigismember(&hosts->sa_mask, other) == 1) sigaddset(&mask, other);
	if (!(hosts->sa_flags & SA_NODEFER)) sigaddset(&mask, s);
	if (hosts->sa_flags & SA_RESETHAND) system_sigaction(s, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	if (hosts->sa_flags & SA_SIGINFO) hosts->sa_sigaction(s, info, context);
	else hosts->sa_handler(s);
}

/* Go needs its own bad addresses, to panic. The game's must not pass through it, since no unwinder gets past Go's handler,
 * and the crash would lose its backtrace. Go runs only with the host's signals blocked, SIGTTIN among them, which a game
 * has no reason to block. If one does, Go passes the fault on. */
static void on_bad_address(int s, siginfo_t *info, void *context) {
	if (sigismember(&((const ucontext_t *)context)->uc_sigmask, SIGTTIN) == 1) {
		gos_handler(s, info, context);
	} else if (host_handles(s)) {
		pass_on(s, info, context);
	} else {
		system_sigaction(s, &before_go[s], NULL); /* the fault comes again on return, and ends the process where it happened */
		if (info->si_code <= 0) raise(s);         /* unless it was sent */
	}
}

/* Reports whether an action of Go's must give way to what the host has. */
static bool is_hosts(int s, const struct sigaction *action) {
	return sigismember(&hosts_faults, s) == 1 || (sigismember(&hosts_signals, s) == 1 && action->sa_handler == before_go[s].sa_handler);
}

/* The system's headers have declared the next two, after which not every compiler lets an attribute hide them. */
#ifdef __APPLE__
__asm__(".private_extern _sigaction\n.private_extern _pthread_create");
#else
__asm__(".hidden sigaction\n.hidden pthread_create");
#endif

/* A flag of the host's is never changed, even for a moment: a collection on another thread could come before its repair. */
int sigaction(int s, const struct sigaction *action, struct sigaction *old) {
	if (!system_sigaction) begin_loading();
	if (!loading) return system_sigaction(s, action, old);
	if (!is_bad_address(s)) return system_sigaction(s, action && is_hosts(s, action) ? NULL : action, old);

	if (old) {
		*old = before_go[s];
		if (host_handles(s)) *old = (struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO};
	}
	if (!action) return 0;
	gos_handler = action->sa_sigaction;
	struct sigaction ours = *action;
	ours.sa_sigaction = on_bad_address;
	return system_sigaction(s, &ours, NULL);
}

/* Go gives all its threads the mask that the first was born with. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
	loading = false;
	sigset_t old;
	pthread_sigmask(SIG_BLOCK, &hosts_signals, &old);
	int error = system_pthread_create(thread, attributes, run, argument);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return error;
}

static void enter_go(signal_mask *old) {
	static _Thread_local bool known_to_go;
	pthread_sigmask(SIG_BLOCK, &hosts_signals, old);
	if (!known_to_go) {
		/* A thread's first call unblocks signal 34, by which .NET stops threads, so that call does nothing. */
		known_to_go = true;
		wrGoEnter();
		pthread_sigmask(SIG_BLOCK, &hosts_signals, NULL);
	}
}

static void exit_go(const signal_mask *old) { pthread_sigmask(SIG_SETMASK, old, NULL); }

#endif

uintptr_t wr_go_open(void) {
	signal_mask old;
	enter_go(&old);
	uintptr_t session = wrGoOpen();
	exit_go(&old);
	return session;
}

void wr_go_close(uintptr_t session) {
	signal_mask old;
	enter_go(&old);
	wrGoClose(session);
	exit_go(&old);
}

size_t wr_go_call(uintptr_t session, const void *request, size_t length, void *reply, size_t capacity) {
	signal_mask old;
	enter_go(&old);
	size_t size = wrGoCall(session, (uint8_t *)request, length, reply, capacity);
	exit_go(&old);
	return size;
}
