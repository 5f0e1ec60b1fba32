/* A host that stops threads by signals, as collectors do, and then loads the library that is its argument. */
#define _GNU_SOURCE
#include "context.h"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CHECK(ok) (void)((ok) || (fprintf(stderr, "line %d: %s does not hold\n", __LINE__, #ok), exit(1), 0))
#define FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

static pthread_t caller;
static char *stack;
static size_t stack_size;
static atomic_int handled, strays;
static sigjmp_buf recovery;

static void on_stop(int signal) {
	char *here = __builtin_frame_address(0);
	strays += here < stack || here >= stack + stack_size;
	handled += signal != 0;
}

static void on_fault(int signal) { siglongjmp(recovery, signal); }

/* The library's calls come here too. The flag must not change even for a moment. */
int sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
	CHECK(signal != SIGPWR || !action || !(action->sa_flags & SA_ONSTACK));
	return FUNCTION(RTLD_NEXT, sigaction)(signal, action, old);
}

static void *stop_often(void *unused) {
	for (int i = 0; handled < 2000; i++, usleep(20)) pthread_kill(caller, i % 2 ? SIGPWR : SIGRTMIN + i / 2 % 2);
	return unused;
}

/* Counts the threads that would take a signal sent to the process. */
static int threads_open_to(int signal) {
	int count = 0;
	DIR *tasks = opendir("/proc/self/task");
	for (struct dirent *task; (task = readdir(tasks));) {
		char text[300];
		snprintf(text, sizeof text, "/proc/self/task/%s/status", task->d_name);
		FILE *status = *task->d_name == '.' ? NULL : fopen(text, "r");
		for (unsigned long long blocked; status && fgets(text, sizeof text, status);)
			if (sscanf(text, "SigBlk: %llx", &blocked) == 1) count += !(blocked >> (signal - 1) & 1);
		if (status) fclose(status);
	}
	closedir(tasks);
	return count;
}

int main(int argc, char **argv) {
	pthread_attr_t attributes;
	CHECK(argc == 2 && !pthread_getattr_np(caller = pthread_self(), &attributes) && !pthread_attr_getstack(&attributes, (void **)&stack, &stack_size));
	struct sigaction stop = {.sa_handler = on_stop, .sa_flags = SA_RESTART}, now;
	CHECK(!sigaction(SIGPWR, &stop, NULL) && !sigaction(SIGRTMIN, &stop, NULL));
	static const int faults[] = {SIGSEGV, SIGFPE, SIGILL, SIGTRAP, SIGBUS};
	for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) CHECK(!sigaction(faults[i], &(struct sigaction){.sa_handler = on_fault}, NULL));

	void *library = dlopen(argv[1], RTLD_NOW);
	warren_context context;
	CHECK(library && FUNCTION(library, warren_context_new)(&context) == WARREN_OK);
	CHECK(!sigaction(SIGPWR, NULL, &now) && !(now.sa_flags & SA_ONSTACK) && (now.sa_flags & SA_RESTART));
	for (size_t i = 1; i < sizeof faults / sizeof *faults; i++) /* Go takes only the first */
		CHECK(!sigaction(faults[i], NULL, &now) && now.sa_handler == on_fault && !(now.sa_flags & SA_ONSTACK));
	CHECK(threads_open_to(SIGINT) == 1);
	CHECK(!sigaction(SIGRTMIN + 1, &stop, NULL)); /* one that Go never saw */

	__typeof__(warren_call) *call = FUNCTION(library, warren_call);
	pthread_t stopper;
	CHECK(!pthread_create(&stopper, NULL, stop_often, NULL));
	for (char reply[256]; handled < 2000;) CHECK(call(context, "?", 1, reply, sizeof reply, &(size_t){0}) == WARREN_OK);
	CHECK(!pthread_join(stopper, NULL) && strays == 0);

	/* A runtime turns its own faults into exceptions, and unblocks only the signal that it has taken. */
	static volatile int *volatile nowhere;
	if (!sigsetjmp(recovery, 0)) CHECK((*nowhere = 1) && !"a fault");
	sigset_t blocked;
	CHECK(!pthread_sigmask(SIG_BLOCK, NULL, &blocked) && sigismember(&blocked, SIGSEGV) && !sigismember(&blocked, SIGPWR));
	return 0;
}
