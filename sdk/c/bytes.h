/* The types of which package bind's requests and replies are made. protocol.h has their layouts. */
#ifndef WARREN_BYTES_H
#define WARREN_BYTES_H

#include "core.h"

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

static inline void put_members(wr_buffer *b, const warren_member_id *ids, size_t count) {
	put_u32(b, (uint32_t)count);
	put_raw(b, ids, count * sizeof *ids);
}

static inline void put_labels(wr_buffer *b, const warren_label *labels, size_t count) {
	put_u32(b, (uint32_t)count);
	for (size_t i = 0; i < count; i++) {
		put_text(b, labels[i].key);
		put_text(b, labels[i].value);
	}
}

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
static inline wr_span get_members(wr_span *in) { return get_raw(in, get_u32(in) * sizeof(warren_member_id)); }

/* How something has ended. */
typedef struct {
	int32_t code;
	wr_span message;
} wr_result;

static inline wr_result get_result(wr_span *in) {
	int32_t code = (int32_t)get_u32(in);
	return (wr_result){code, get_bytes(in)};
}

/* Structs that have yet to be read. */
typedef struct {
	size_t count;
	wr_span items;
} wr_list;

static inline wr_list get_structs(wr_span *in, void (*skip)(wr_span *in)) {
	size_t count = get_u32(in);
	wr_span items = *in;
	for (size_t i = 0; i < count; i++) skip(in);
	return (wr_list){count, {items.data, items.size - in->size}};
}

/* These two copy a span into a pool. */

static inline char *keep_text(wr_pool *pool, wr_span text) { return wr_keep(pool, text.data, text.size); }

static inline const warren_member_id *keep_members(wr_pool *pool, wr_span ids, size_t *count) {
	*count = ids.size / sizeof(warren_member_id);
	return *count ? wr_keep(pool, ids.data, ids.size) : NULL;
}

#endif
