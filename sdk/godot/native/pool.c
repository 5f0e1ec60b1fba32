/* Pools, and the reading of variants into them. */
#include "native.h"

struct block {
	struct block *next;
	variant kept;
	max_align_t memory[];
};

/* Running out of memory ends the process, as it does in the library. */
void *must(void *memory) {
	if (!memory) abort();
	return memory;
}

void *take(pool *p, size_t count, size_t size) {
	struct block *b = must(calloc(1, sizeof *b + count * size));
	b->next = *p;
	*p = b;
	return b->memory;
}

const variant *keep(pool *p, variant v) {
	take(p, 0, 0);
	(*p)->kept = v;
	return &(*p)->kept;
}

const char *text_of(pool *p, const variant *v) {
	size_t size = gd_to_text(v, NULL, 0);
	char *text = take(p, size + 1, 1);
	gd_to_text(v, text, size);
	return text;
}

const variant *member_of(pool *p, const variant *v, const char *name) { return keep(p, gd_member(v, name)); }

void drain(pool *p) {
	for (struct block *b; (b = *p); free(b)) {
		*p = b->next;
		gd_drop(&b->kept);
	}
}
