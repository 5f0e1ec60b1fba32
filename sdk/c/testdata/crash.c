/* A game that loads the library and then crashes. Its arguments are the library, and how:
 * "handled", with a handler that prints the backtrace; "bare", with none; or "inside", by giving Go a bad address. */
#include "context.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

static void report(int signal) {
	void *frames[32];
	backtrace_symbols_fd(frames, backtrace(frames, 32), STDOUT_FILENO);
	_exit(signal);
}

static int *volatile nowhere = (int *)8;

void games_fault(void) { *nowhere = 1; }

void games_frame(void) { games_fault(); }

int main(int argc, char **argv) {
	if (argc != 3) return 1;
	backtrace(&(void *){0}, 1); /* which loads the unwinder */
	if (strcmp(argv[2], "bare")) sigaction(SIGSEGV, &(struct sigaction){.sa_handler = report}, NULL);
	void *library = dlopen(argv[1], RTLD_NOW);
	warren_context context;
	if (!library || FUNCTION(library, warren_context_new)(&context) != WARREN_OK) return 1;
	if (strcmp(argv[2], "inside")) games_frame();
	else FUNCTION(library, warren_call)(context, "?", 1, nowhere, 256, &(size_t){0});
	return 1;
}
