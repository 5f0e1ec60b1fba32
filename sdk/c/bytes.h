/* The requests and replies of package bind, whose ops.go and records.go explain these numbers. */
#ifndef WARREN_BYTES_H
#define WARREN_BYTES_H

#include "core.h"

enum {
	OP_DEFINE, OP_JOIN, OP_CLOSE, OP_UPDATE, OP_RESUME, OP_LEAVE, OP_POLL, OP_REFRESH, OP_STATS, OP_VIEW,
	OP_SPAWN, OP_PLACE, OP_SET, OP_DESPAWN, OP_HOLD, OP_RELEASE, OP_FOLLOW, OP_SEND, OP_COMMIT, OP_ASK,
	OP_START, OP_ISSUE, OP_PAUSE, OP_NEW_ID, OP_LIST
};

enum {
	TAG_HANDLE, TAG_JOINED, TAG_STATUS, TAG_MEMBER, TAG_ROSTER, TAG_ENTITY, TAG_VALUE, TAG_NEWEST, TAG_DRAWN, TAG_FORGET,
	TAG_OBJECT, TAG_CLEARED, TAG_MATCH, TAG_STATS, TAG_UNIT, TAG_GIVEN, TAG_WARNING, TAG_LISTINGS,

	TAG_PRESENCE = 32, TAG_ENTER, TAG_MASTER, TAG_PARTY, TAG_GAP, TAG_INVITE, TAG_VIOLATION, TAG_KNOCK, TAG_EDITED,
	TAG_SPAWN, TAG_OWNER, TAG_CHANGE, TAG_DESPAWN, TAG_EVENT, TAG_DONE, TAG_TURN, TAG_DESYNC, TAG_EDIT, TAG_LOAD, TAG_SAVE,

	TAG_PAUSED = 64, TAG_WORKING
};

static inline void put_raw(wr_buffer *b, const void *data, size_t size) {
	if (!size) return;
	if (b->size + size > b->capacity) wr_reserve(b, b->size + size);
	memcpy(b->data + b->size, data, size);
	b->size += size;
}

static inline void put_u32(wr_buffer *b, uint32_t v) { put_raw(b, &v, sizeof v); }
static inline void put_u64(wr_buffer *b, uint64_t v) { put_raw(b, &v, sizeof v); }
static inline void put_i64(wr_buffer *b, int64_t v) { put_raw(b, &v, sizeof v); }
static inline void put_f64(wr_buffer *b, double v) { put_raw(b, &v, sizeof v); }

static inline void put_bytes(wr_buffer *b, const void *data, size_t size) {
	put_u32(b, (uint32_t)size);
	put_raw(b, data, size);
}

static inline void put_text(wr_buffer *b, const char *text) { put_bytes(b, text, text ? strlen(text) : 0); }

/* A span is bytes that have yet to be read. Past its end are zeros, so no bytes are a zero value. */
typedef struct {
	const uint8_t *data;
	size_t size;
} wr_span;

static inline wr_span span_of(const wr_buffer *b) { return (wr_span){b->data, b->size}; }

static inline wr_span get_raw(wr_span *in, size_t size) {
	if (!size || size > in->size) {
		if (size) in->size = 0;
		return (wr_span){(const uint8_t *)"", 0};
	}
	wr_span taken = {in->data, size};
	*in = (wr_span){in->data + size, in->size - size};
	return taken;
}

static inline void get_into(wr_span *in, void *v, size_t size) {
	wr_span taken = get_raw(in, size);
	if (taken.size) memcpy(v, taken.data, size);
	else memset(v, 0, size);
}

static inline uint32_t get_u32(wr_span *in) { uint32_t v; get_into(in, &v, sizeof v); return v; }
static inline uint64_t get_u64(wr_span *in) { uint64_t v; get_into(in, &v, sizeof v); return v; }
static inline double get_f64(wr_span *in) { double v; get_into(in, &v, sizeof v); return v; }
static inline wr_span get_bytes(wr_span *in) { return get_raw(in, get_u32(in)); }

static inline char *get_text(wr_span *in, wr_pool *pool) {
	wr_span text = get_bytes(in);
	return wr_keep(pool, text.data, text.size);
}

static inline const warren_member_id *get_members(wr_span *in, wr_pool *pool, size_t *count) {
	wr_span ids = get_raw(in, get_u32(in) * sizeof(warren_member_id));
	*count = ids.size / sizeof(warren_member_id);
	return *count ? wr_keep(pool, ids.data, ids.size) : NULL;
}

#endif
