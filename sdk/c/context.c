/* Contexts: package bind's requests and replies as they are, for other languages' bindings. */
#include "core.h"

typedef struct {
	wr_held held;
	uintptr_t session;
} context;

static void destroy(wr_held *held) {
	wr_go_close(((context *)held)->session);
	free(held);
}

static const wr_sort contexts = {"context", destroy};

int32_t warren_context_new(warren_context *out) {
	if (!out) return wr_null("out");
	context *c = wr_zeroed(sizeof *c);
	c->session = wr_go_open();
	*out = wr_register(&c->held, &contexts);
	return WARREN_OK;
}

int32_t warren_context_free(warren_context handle) { return wr_close(handle, &contexts); }

static int32_t exchange(warren_context handle, const void *request, size_t length, void *reply, size_t capacity, size_t *size) {
	if (!size) return wr_null("size");
	*size = 0;
	if (!reply && capacity) return wr_null("reply");
	int32_t code;
	context *c = (context *)wr_enter(handle, &contexts, &code);
	if (!c) return code;
	*size = wr_go_call(c->session, request, length, reply, capacity);
	if (*size > capacity) code = wr_fail(WARREN_SHORT, "warren: the reply does not fit; warren_reply fetches it");
	return wr_exit(&c->held, code);
}

int32_t warren_call(warren_context handle, const void *request, size_t length, void *reply, size_t capacity, size_t *size) {
	if (!request) return wr_null("request");
	if (length > INT32_MAX) return wr_fail(WARREN_TOO_LARGE, "warren: a request must be under 2 GiB");
	return exchange(handle, request, length, reply, capacity, size);
}

int32_t warren_reply(warren_context handle, void *reply, size_t capacity, size_t *size) {
	return exchange(handle, NULL, 0, reply, capacity, size);
}
