/* Each thread's last error. */
#include "core.h"

#include <stdarg.h>
#include <stdio.h>

/* A message is on the heap, since a library that is loaded late gets very little thread-local storage.
 * It never moves, so warren_message may be an argument beside the call that fails. */
enum { MESSAGE_SIZE = 4096 };

static pthread_key_t messages;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void make_key(void) { pthread_key_create(&messages, free); }

static char *threads_message(void) {
	pthread_once(&once, make_key);
	if (!pthread_getspecific(messages)) pthread_setspecific(messages, wr_zeroed(1, MESSAGE_SIZE));
	return pthread_getspecific(messages);
}

const char *warren_message(void) { return threads_message(); }

int32_t wr_fail(int32_t code, const char *format, ...) {
	va_list args;
	va_start(args, format);
	vsnprintf(threads_message(), MESSAGE_SIZE, format, args);
	va_end(args);
	return code;
}
