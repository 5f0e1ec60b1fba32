/* Contexts: package bind's requests and replies as they are, for the C# package. */
#include "core.h"

#include "context.h"

typedef struct {
	wr_held held;
	uintptr_t session;
} wr_context;

static void destroy(wr_held *held) {
	wr_go_close(((wr_context *)held)->session);
	free(held);
}

static const wr_sort contexts = {"context", destroy};

int32_t warren_context_new(warren_context *context) {
	WR_NEED(context);
	wr_context *c = wr_zeroed(1, sizeof *c);
	c->session = wr_go_open();
	*context = wr_register(&c->held, &contexts);
	return WARREN_OK;
}

int32_t warren_context_free(warren_context context) { return wr_close(context, &contexts); }

static int32_t exchange(warren_context context, const void *request, size_t length, void *reply, size_t capacity, size_t *size) {
	WR_NEED(size);
	*size = 0;
	WR_NEED_SOME(reply, capacity);
	WR_USE(const wr_context, c, context, &contexts);
	*size = wr_go_call(c->session, request, length, reply, capacity);
	return *size > capacity ? wr_fail(WARREN_ERR_SHORT, "warren: the reply does not fit; warren_reply fetches it") : WARREN_OK;
}

int32_t warren_call(warren_context context, const void *request, size_t length, void *reply, size_t capacity, size_t *size) {
	WR_NEED(request);
	if (length > INT32_MAX) return wr_fail(WARREN_ERR_TOO_LARGE, "warren: a request must be under 2 GiB");
	return exchange(context, request, length, reply, capacity, size);
}

int32_t warren_reply(warren_context context, void *reply, size_t capacity, size_t *size) {
	return exchange(context, NULL, 0, reply, capacity, size);
}
