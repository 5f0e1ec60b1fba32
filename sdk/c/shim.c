/* The only way into Go, which keeps the host's signal handlers and Go's stacks apart.
 *
 * A handler must not run on a goroutine's small stack, so as Go loads it adds
 * SA_ONSTACK to every handler that the host has installed. But a collector that
 * stops threads by a signal, as Boehm's does, takes the handler's stack for the
 * thread's, and scans from there into unmapped memory.
 *
 * So the host's flags are kept, and instead those signals are blocked wherever Go
 * runs: in a host's thread during a call, and in Go's own threads for good.
 */
#include "core.h"

#include "_cgo_export.h"

#ifdef _WIN32

typedef int signal_mask;
static void enter_go(signal_mask *old) { *old = 0; }
static void exit_go(const signal_mask *old) { (void)old; }

#else

#include <signal.h>

typedef sigset_t signal_mask;

/* These stay as Go leaves them. It needs to see bad addresses, which it forwards unless they are its own,
 * and SIGURG to preempt. It unblocks SIGCHLD and SIGPROF in its threads, so they need SA_ONSTACK. */
static const int left_to_go[] = {
	SIGSEGV, SIGURG, SIGCHLD, SIGPROF,
#ifdef __APPLE__
	SIGBUS, /* which a null pointer can raise there */
#endif
};

/* Sound Go raises none of these, and checks its divisors, so they keep the host's whole action. Passed on by Go,
 * they would come on the alternate stack, where .NET crashes rather than throw a DivideByZeroException. */
static const int hosts_faults[] = {SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGBUS};

static sigset_t faults;        /* of those, the ones not left to Go. A fault cannot be blocked */
static sigset_t hosts_signals; /* all the others, since a host may install a handler later */
static sigset_t loaders_mask;
static struct sigaction before_go[NSIG];
static bool loading;

/* Reports whether an action of Go's must give way to what the host had. */
static bool is_hosts(int s, const struct sigaction *action) {
	return sigismember(&faults, s) == 1 || (sigismember(&hosts_signals, s) == 1 && action->sa_handler == before_go[s].sa_handler);
}

#ifdef __linux__
int __real_sigaction(int s, const struct sigaction *action, struct sigaction *old);

/* The linker sends Go's calls here. A collection on another thread can come between Go's change of a flag
 * and its repair, so where it is possible the change is never made. */
int __wrap_sigaction(int s, const struct sigaction *action, struct sigaction *old) {
	return __real_sigaction(s, loading && action && is_hosts(s, action) ? NULL : action, old);
}
#endif

/* Go passes a bad address on with every signal blocked, and .NET throws from its handler and never returns. The thread
 * would stay deaf to the collector, and die of its next fault. So Go is given this, which sets the mask that the host expects. */
static void pass_on(int s, siginfo_t *info, void *context) {
	const struct sigaction *hosts = &before_go[s];
	sigset_t mask = ((const ucontext_t *)context)->uc_sigmask;
	for (int other = 1; other < NSIG; other++)
		if (sigismember(&hosts->sa_mask, other) == 1) sigaddset(&mask, other);
	if (!(hosts->sa_flags & SA_NODEFER)) sigaddset(&mask, s);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	if (hosts->sa_flags & SA_SIGINFO) hosts->sa_sigaction(s, info, context);
	else hosts->sa_handler(s);
}

static void stand_in_for_host(int s) {
	struct sigaction action = before_go[s];
	if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
	action.sa_sigaction = pass_on;
	action.sa_flags |= SA_SIGINFO;
	sigaction(s, &action, NULL);
}

/* In a shared library Go starts between these two, from a constructor with no priority in the first object linked. */
__attribute__((constructor(101))) static void before_loading(void) {
	sigfillset(&hosts_signals);
	sigemptyset(&faults);
	for (size_t i = 0; i < sizeof hosts_faults / sizeof *hosts_faults; i++) {
		sigdelset(&hosts_signals, hosts_faults[i]);
		sigaddset(&faults, hosts_faults[i]);
	}
	for (size_t i = 0; i < sizeof left_to_go / sizeof *left_to_go; i++) {
		sigdelset(&hosts_signals, left_to_go[i]);
		sigdelset(&faults, left_to_go[i]);
	}
	pthread_sigmask(SIG_BLOCK, &hosts_signals, &loaders_mask); /* Go's threads inherit this */
	for (int s = 1; s < NSIG; s++) sigaction(s, NULL, &before_go[s]);
	stand_in_for_host(SIGSEGV);
	loading = true;
}

__attribute__((constructor)) static void after_loading(void) {
	loading = false;
	for (int s = 1; s < NSIG; s++) {
		struct sigaction now;
		if (sigaction(s, NULL, &now) != 0 || !is_hosts(s, &now)) continue;
		if (now.sa_flags != before_go[s].sa_flags || now.sa_handler != before_go[s].sa_handler) sigaction(s, &before_go[s], NULL);
	}
	pthread_sigmask(SIG_SETMASK, &loaders_mask, NULL);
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
