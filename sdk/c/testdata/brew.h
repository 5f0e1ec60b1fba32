/* The twin of brew in game_test.go: a simulation that stirs all that happens into one number. */
#include "game.h"

#include <string.h>

typedef struct {
	uint64_t mix, dice, marches;
} brew;

static void stir(brew *b, warren_fixed n) { b->mix = b->mix * 31 + (uint64_t)n; }

/* bitpack writes the most significant bit first. */
static size_t save(void *state, uint8_t *snapshot, size_t capacity) {
	uint64_t words[3];
	memcpy(words, state, sizeof words);
	for (size_t i = 0; i < sizeof words && i < capacity; i++) snapshot[i] = (uint8_t)(words[i / 8] >> (56 - i % 8 * 8));
	return sizeof words;
}

static bool load(void *state, const uint8_t *snapshot, size_t size) {
	uint64_t words[3] = {0};
	if (size != sizeof words) return false;
	for (size_t i = 0; i < size; i++) words[i / 8] = words[i / 8] << 8 | snapshot[i];
	memcpy(state, words, sizeof words);
	return true;
}

static void apply(void *state, uint32_t order, warren_member_id from, const void *value) {
	brew *b = state;
	const march *m = value;
	stir(b, order + from);
	stir(b, (warren_fixed)m->unit);
	stir(b, warren_fixed_div(warren_fixed_hypot(m->x, m->y), warren_fixed_atan2(m->y, m->x)));
	b->marches++;
}

static void step(void *state, const warren_turn *turn) {
	brew *b = state;
	warren_fixed angle = warren_fixed_between(&b->dice, -WARREN_FIXED_PI, WARREN_FIXED_PI);
	stir(b, warren_fixed_mul(warren_fixed_sin(angle), warren_fixed_cos(angle)) + warren_fixed_sqrt((warren_fixed)turn->number));
	for (size_t i = 0; i < turn->joined_count; i++) stir(b, turn->joined[i]);
	for (size_t i = 0; i < turn->left_count; i++) stir(b, -(warren_fixed)turn->left[i]);
}
