/* What the C# package calls: the requests and replies of package internal/client/bind.
 * It is no part of the C API, and may change with any release. */
#ifndef WARREN_CONTEXT_H
#define WARREN_CONTEXT_H

#include "warren.h"

typedef uint64_t warren_context; /* a handle; never 0 */

WARREN_API int32_t warren_context_new(warren_context *context);
WARREN_API int32_t warren_context_free(warren_context context); /* stops its rooms */

/* Makes a request. Its own code is in the reply, whose length is *size. If that is over capacity,
 * nothing is written and the result is WARREN_ERR_SHORT; warren_reply then fetches it. */
WARREN_API int32_t warren_call(warren_context context, const void *request, size_t length, void *reply, size_t capacity, size_t *size);
WARREN_API int32_t warren_reply(warren_context context, void *reply, size_t capacity, size_t *size);

#endif
