/* Maps. A change takes constant time, so that a zone's million objects can come and go in one update. */
#include "core.h"

/* Returns the slot that leads to a key, or the empty one where it belongs. At least half are empty. */
static uint32_t *slot_of(const wr_map *m, uint64_t key) {
	const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15); /* spreads keys that count up */
	size_t mask = 2 * m->capacity - 1, i = (size_t)((key ^ key >> 32) * golden >> 32) & mask;
	while (m->slots[i] && m->pairs[m->slots[i] - 1].key != key) i = (i + 1) & mask;
	return &m->slots[i];
}

static int by_key(const void *a, const void *b) {
	uint64_t x = ((const wr_pair *)a)->key, y = ((const wr_pair *)b)->key;
	return (x > y) - (x < y);
}

/* Drops the pairs that were removed, sorts the rest, and leaves room for as many again. */
static void tidy(wr_map *m) {
	size_t kept = 0;
	for (size_t i = 0; i < m->used; i++)
		if (m->pairs[i].value) m->pairs[kept++] = m->pairs[i];
	if (m->shuffled) qsort(m->pairs, kept, sizeof *m->pairs, by_key);
	m->used = kept;
	m->shuffled = false;
	for (m->capacity = 8; m->capacity < 2 * kept;) m->capacity *= 2;
	m->pairs = wr_obtained(realloc(m->pairs, m->capacity * sizeof *m->pairs));
	free(m->slots);
	m->slots = wr_zeroed(2 * m->capacity, sizeof *m->slots);
	for (uint32_t i = 0; i < kept; i++) *slot_of(m, m->pairs[i].key) = i + 1;
}

void *wr_find(const wr_map *m, uint64_t key) {
	uint32_t place = m->count ? *slot_of(m, key) : 0;
	return place ? m->pairs[place - 1].value : NULL;
}

void *wr_put(wr_map *m, uint64_t key, void *value) {
	if (m->used == m->capacity) tidy(m);
	uint32_t *slot = slot_of(m, key);
	if (!*slot) {
		if (!value) return NULL;
		m->shuffled = m->shuffled || (m->used && key < m->pairs[m->used - 1].key);
		m->pairs[m->used++] = (wr_pair){key, NULL};
		*slot = (uint32_t)m->used;
	}
	void *old = m->pairs[*slot - 1].value;
	m->pairs[*slot - 1].value = value;
	m->count = m->count + (value != NULL) - (old != NULL);
	return old;
}

const wr_pair *wr_in_order(wr_map *m) {
	if (m->shuffled || m->count < m->used) tidy(m);
	return m->pairs;
}

void wr_clear(wr_map *m, void (*release)(void *value)) {
	for (size_t i = 0; release && i < m->used; i++)
		if (m->pairs[i].value) release(m->pairs[i].value);
	free(m->pairs);
	free(m->slots);
	*m = (wr_map){0};
}
