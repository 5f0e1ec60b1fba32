/* Each thread's last error, and the one failure that is not reported: running out of memory. */
#include "core.h"

#include <stdarg.h>
#include <stdio.h>

/* A message is on the heap, since a library that is loaded late gets very little thread-local storage. */
static pthread_key_t messages;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void make_key(void) { pthread_key_create(&messages, free); }

static char *last_message(void) {
	pthread_once(&once, make_key);
	return pthread_getspecific(messages);
}

const char *warren_message(void) {
	const char *message = last_message();
	return message ? message : "";
}

int32_t wr_fail(int32_t code, const char *format, ...) {
	va_list args;
	va_start(args, format);
	size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
	va_end(args);
	char *message = wr_zeroed(size + 1);
	va_start(args, format);
	vsnprintf(message, size, format, args);
	va_end(args);
	free(last_message());
	pthread_setspecific(messages, message);
	return code;
}

int32_t wr_null(const char *argument) { return wr_fail(WARREN_NULL, "warren: %s is null", argument); }

void *wr_resize(void *memory, size_t size) {
	void *resized = realloc(memory, size ? size : 1);
	if (!resized) {
		fputs("warren: out of memory\n", stderr);
		abort();
	}
	return resized;
}

void *wr_zeroed(size_t size) { return memset(wr_resize(NULL, size), 0, size); }
