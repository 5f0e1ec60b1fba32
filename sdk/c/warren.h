/* Warren for C and C++. */
#ifndef WARREN_H
#define WARREN_H

#include <stddef.h>
#include <stdint.h>

#ifndef WARREN_API
#define WARREN_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum {
	WARREN_OK, WARREN_FAILED, WARREN_MISUSE, WARREN_DECLINED, WARREN_KICKED, WARREN_NO_ROOM, WARREN_ROOM_FULL,
	WARREN_REFUSED, WARREN_SCHEMA, WARREN_NOT_OWNER, WARREN_HELD, WARREN_GONE, WARREN_RANGE, WARREN_TOO_LARGE,
	WARREN_BACKLOG, WARREN_CLOSED, WARREN_SHORT, WARREN_HANDLE, WARREN_NULL
};

typedef uint64_t warren_context;

WARREN_API const char *warren_message(void);
WARREN_API int32_t warren_shutdown(void);
WARREN_API int32_t warren_context_new(warren_context *out);
WARREN_API int32_t warren_context_free(warren_context context);
WARREN_API int32_t warren_call(warren_context context, const void *request, size_t length, void *reply, size_t capacity, size_t *size);
WARREN_API int32_t warren_reply(warren_context context, void *reply, size_t capacity, size_t *size);

#ifdef __cplusplus
}
#endif
#endif
