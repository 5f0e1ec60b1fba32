/* Pools and buffers. */
#include "core.h"

#include <stdio.h>

void *wr_obtained(void *memory) {
	if (!memory) {
		fputs("warren: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *wr_zeroed(size_t count, size_t size) { return wr_obtained(count && size ? calloc(count, size) : calloc(1, 1)); }

struct wr_block {
	struct wr_block *next;
	void *memory;
};

void *wr_take(wr_pool *pool, size_t count, size_t size) {
	struct wr_block *block = wr_zeroed(1, sizeof *block);
	*block = (struct wr_block){*pool, wr_zeroed(count, size)};
	*pool = block;
	return block->memory;
}

void *wr_keep(wr_pool *pool, const void *data, size_t size) {
	void *copy = wr_take(pool, 1, size + 1);
	return size ? memcpy(copy, data, size) : copy;
}

void wr_merge(wr_pool *into, wr_pool *from) {
	while (*from) {
		struct wr_block *block = *from;
		*from = block->next;
		block->next = *into;
		*into = block;
	}
}

void wr_drain(wr_pool *pool) {
	while (*pool) {
		struct wr_block *block = *pool;
		*pool = block->next;
		free(block->memory);
		free(block);
	}
}

void wr_reserve(wr_buffer *b, size_t capacity) {
	if (capacity <= b->capacity) return;
	b->capacity = capacity > 2 * b->capacity ? capacity : 2 * b->capacity;
	b->data = wr_obtained(realloc(b->data, b->capacity));
}
