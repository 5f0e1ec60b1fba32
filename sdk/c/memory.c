/* Pools, buffers and maps. */
#include "core.h"

#include <stdio.h>

static void *obtained(void *memory) {
	if (!memory) {
		fputs("warren: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *wr_zeroed(size_t count, size_t size) { return obtained(count && size ? calloc(count, size) : calloc(1, 1)); }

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
	b->data = obtained(realloc(b->data, b->capacity));
}

/* Returns where a key is, or belongs. */
static size_t place_of(const wr_map *m, uint64_t key) {
	size_t low = 0, high = m->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (m->pairs[middle].key < key) low = middle + 1;
		else high = middle;
	}
	return low;
}

void *wr_find(const wr_map *m, uint64_t key) {
	size_t i = place_of(m, key);
	return i < m->count && m->pairs[i].key == key ? m->pairs[i].value : NULL;
}

void *wr_put(wr_map *m, uint64_t key, void *value) {
	size_t i = place_of(m, key);
	void *old = i < m->count && m->pairs[i].key == key ? m->pairs[i].value : NULL;
	if (old && !value) memmove(&m->pairs[i], &m->pairs[i + 1], (--m->count - i) * sizeof *m->pairs);
	if (!old && value) {
		if (m->count == m->capacity) {
			m->capacity = 2 * m->capacity + 8;
			m->pairs = obtained(realloc(m->pairs, m->capacity * sizeof *m->pairs));
		}
		memmove(&m->pairs[i + 1], &m->pairs[i], (m->count++ - i) * sizeof *m->pairs);
	}
	if (value) m->pairs[i] = (struct wr_pair){key, value};
	return old;
}

void wr_clear(wr_map *m, void (*release)(void *value)) {
	for (size_t i = 0; release && i < m->count; i++) release(m->pairs[i].value);
	free(m->pairs);
	*m = (wr_map){0};
}
