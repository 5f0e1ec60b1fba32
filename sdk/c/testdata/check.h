/* What the test programs share. Each ends with a message at its first failure. */
#include "warren.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline void check(bool ok, const char *what, int line) {
	if (ok) return;
	fprintf(stderr, "line %d: %s does not hold; the last error was: %s\n", line, what, warren_message());
	exit(1);
}

static inline void expect(int32_t got, int32_t want, const char *words, const char *call, int line) {
	if (got == want && strstr(warren_message(), words)) return;
	fprintf(stderr, "line %d: %s = %d (%s), want %d (%s)\n", line, call, got, warren_message(), want, words);
	exit(1);
}

#define CHECK(ok) check(ok, #ok, __LINE__)
#define OK(call) expect(call, WARREN_OK, "", #call, __LINE__)
#define FAILS(call, code, words) expect(call, code, words, #call, __LINE__)
#define SAME(a, b) (memcmp(&(a), &(b), sizeof(a)) == 0)

static inline void next_frame(void) {
	struct timespec frame = {0, 4000000};
	nanosleep(&frame, NULL);
}

/* Runs the program's frame() until something holds, for a minute at most. */
#define UNTIL(done) \
	for (time_t start = time(NULL); !(done); frame(), next_frame()) check(time(NULL) - start < 60, #done, __LINE__)

static inline warren_status status_of(warren_room room) {
	warren_status status;
	OK(warren_get_status(room, &status));
	return status;
}
