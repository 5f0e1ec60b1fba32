/* Checks the library's map against an array, and then with as many keys as a room has objects. */
#include "../map.c"
#include "../memory.c"

#define CHECK(ok) ((ok) ? (void)0 : (fprintf(stderr, "line %d: %s does not hold\n", __LINE__, #ok), exit(1)))

static void it_agrees_with_an_array(void) {
	enum { KEYS = 300, STRIDE = 1 << 20 };
	static void *want[KEYS];
	static char values[7];
	wr_map m = {0};
	srand(1);
	for (int step = 0; step < 100000; step++) {
		uint64_t k = (uint64_t)rand() % KEYS;
		bool filling = step / 5000 % 2; /* so that it grows and shrinks */
		void *value = rand() % 10 < (filling ? 9 : 1) ? &values[rand() % 7] : NULL;
		CHECK(wr_find(&m, k * STRIDE) == want[k] && wr_put(&m, k * STRIDE, value) == want[k]);
		want[k] = value;
		if (rand() % 200) continue;
		const wr_pair *pairs = wr_in_order(&m);
		size_t n = 0;
		for (k = 0; k < KEYS; k++)
			if (want[k]) CHECK(n < m.count && pairs[n].key == k * STRIDE && pairs[n++].value == want[k]);
		CHECK(n == m.count);
	}
	wr_clear(&m, NULL);
}

/* These are the orders in which a sorted array would move every pair each time, and take minutes. */
static void a_million_come_and_go(void) {
	enum { KEYS = 1000000 };
	wr_map m = {0};
	for (uint64_t k = KEYS; k > 0; k--) wr_put(&m, k, &m);
	CHECK(m.count == KEYS && wr_in_order(&m)->key == 1);
	for (uint64_t k = 1; k <= KEYS; k++) CHECK(wr_put(&m, k, NULL) == &m);
	wr_in_order(&m);
	CHECK(m.count == 0 && m.capacity < 100);
	wr_clear(&m, NULL);
}

int main(void) {
	it_agrees_with_an_array();
	a_million_come_and_go();
	return 0;
}
