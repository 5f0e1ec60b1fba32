/* A room's conversation with the core: requests out, and the records of replies to where they belong. */
#include "room.h"

wr_buffer *wr_begin(wr_room *r, uint32_t op) {
	wr_buffer *out = op == OP_RESUME || op == OP_RESUME_FAILED ? &r->answer : &r->request;
	out->size = 0;
	put_u32(out, op);
	put_u32(out, r->handle);
	return out;
}

void wr_answer_failure(wr_room *r) { begin_resume_failed(r, warren_message() + strlen("warren: ")); /* the core puts that back */ }

static wr_span call(const wr_room *r, const wr_buffer *request, wr_buffer *reply) {
	reply->size = wr_go_call(r->session, request->data, request->size, reply->data, reply->capacity);
	if (reply->size > reply->capacity) {
		wr_reserve(reply, reply->size);
		wr_go_call(r->session, NULL, 0, reply->data, reply->capacity);
	}
	return span_of(reply);
}

/* Takes a reply's records in. The message is set last, since a handler's own calls may fail. */
static int32_t take(wr_room *r, wr_span in, bool *paused) {
	wr_result result = get_result(&in);
	*paused = false;
	while (in.size && !r->held.closed) {
		uint32_t tag = get_u32(&in);
		if (tag == TAG_WORKING) return wr_fail(WARREN_PENDING, "warren: the server has yet to answer");
		if (tag >= FIRST_NOTICE && tag < FIRST_ENDING) r->catching_up = get_u32(&in);
		if (tag == TAG_PAUSED) *paused = true;
		else if (tag == TAG_DEFINITIONS) r->definitions = get_definitions_record(&in).file;
		else if (tag == TAG_LISTINGS) wr_keep_listings(r, get_listings_record(&in).rooms);
		else if (!dispatch(r, tag, &in)) return wr_fail(WARREN_ERR_FAILED, "warren: the core sent the unknown tag %u", tag);
	}
	if (r->held.closed) {
		*paused = false;
		return wr_fail(WARREN_ERR_HANDLE, "warren: the handle was closed during the call");
	}
	return result.code ? wr_fail(result.code, "%.*s", (int)result.message.size, (const char *)result.message.data) : WARREN_OK;
}

int32_t wr_ask(wr_room *r) {
	bool paused;
	return take(r, call(r, &r->request, &r->reply), &paused);
}

int32_t wr_drive(wr_room *r, const wr_buffer *request) {
	for (;; request = &r->answer) {
		wr_span reply = call(r, request, &r->news);
		put_u32(begin_resume(r), 0); /* unless there is a question */
		bool paused;
		int32_t code = take(r, reply, &paused);
		if (!paused) return code;
		WR_TRY(wr_run_steps(r));
	}
}

int32_t wr_ask_promise(wr_room *r, void *tag, uint32_t request, const warren_edit *edits, size_t count) {
	WR_TRY(wr_ask(r));
	wr_promise *p = wr_zeroed(1, sizeof *p + count * sizeof *edits);
	p->tag = tag;
	p->request = request;
	if (count) memcpy(p->edits, edits, count * sizeof *edits);
	wr_put(&r->promises, ++r->last_promise, p);
	return WARREN_OK;
}
