/* Fixed-point maths, as "Reproducing the bits" in the comment of Go's package fixed gives it. It is in C since a call of Go would cost far more. */
#include "core.h"

typedef unsigned __int128 wide;

enum { FRACTION_BITS = 32 };

/* The one int64 below the least number counts as that. */
static warren_fixed limited(warren_fixed a) { return a == INT64_MIN ? -INT64_MAX : a; }
static uint64_t magnitude(warren_fixed a) { return (uint64_t)(a < 0 ? -limited(a) : a); }

static warren_fixed with_sign(wide size, bool negative) {
	warren_fixed a = size > INT64_MAX ? INT64_MAX : (warren_fixed)size;
	return negative ? -a : a;
}

static wide narrow(wide steps) { return (steps + WARREN_FIXED_ONE / 2) >> FRACTION_BITS; }

static wide root(wide n) {
	wide r = 0;
	for (wide bit = (wide)1 << 126; bit; bit >>= 2) {
		bool set = n >= r + bit;
		if (set) n -= r + bit;
		r = (r >> 1) + (set ? bit : 0);
	}
	return r + (n > r);
}

warren_fixed warren_fixed_from(double input) {
	double steps = (input < 0 ? -input : input) * (double)WARREN_FIXED_ONE;
	if (!(steps < 0x1p63)) return steps > 0 ? with_sign(INT64_MAX, input < 0) : 0;
	uint64_t whole = (uint64_t)steps;
	return with_sign(whole + (steps - (double)whole >= 0.5), input < 0);
}

warren_fixed warren_fixed_mul(warren_fixed a, warren_fixed b) { return with_sign(narrow((wide)magnitude(a) * magnitude(b)), (a ^ b) < 0); }

warren_fixed warren_fixed_div(warren_fixed a, warren_fixed b) {
	if (!b) return with_sign(a ? INT64_MAX : 0, a < 0);
	return with_sign((((wide)magnitude(a) << FRACTION_BITS) + magnitude(b) / 2) / magnitude(b), (a ^ b) < 0);
}

warren_fixed warren_fixed_sqrt(warren_fixed a) { return a < 0 ? 0 : (warren_fixed)root((wide)a << FRACTION_BITS); }

warren_fixed warren_fixed_hypot(warren_fixed x, warren_fixed y) {
	return with_sign(root((wide)magnitude(x) * magnitude(x) + (wide)magnitude(y) * magnitude(y)), false);
}

/* Series are summed in fractions of 2^64. A zero ends each one's terms. */
#define OVER(d) (uint64_t)(((wide)1 << 64) / (d))

static const uint64_t sin_terms[] = {OVER(6), OVER(120), OVER(5040), OVER(362880), OVER(39916800), OVER(6227020800), 0};
static const uint64_t cos_terms[] = {OVER(2), OVER(24), OVER(720), OVER(40320), OVER(3628800), OVER(479001600), 0};
static const uint64_t atan_terms[] = {OVER(3),  OVER(5),  OVER(7),  OVER(9),  OVER(11), OVER(13), OVER(15), OVER(17),
                                      OVER(19), OVER(21), OVER(23), OVER(25), OVER(27), OVER(29), OVER(31), 0};

static uint64_t times(uint64_t a, uint64_t b) { return (uint64_t)((wide)a * b >> 64); }
static uint64_t series(uint64_t square, const uint64_t *terms) { return *terms ? times(square, *terms - series(square, terms + 1)) : 0; }
static warren_fixed odd_series(uint64_t x, const uint64_t *terms) { return (warren_fixed)narrow(x - times(x, series(times(x, x), terms))); }

static warren_fixed in_turn(warren_fixed angle) {
	angle = limited(angle) % (2 * WARREN_FIXED_PI);
	return angle < 0 ? angle + 2 * WARREN_FIXED_PI : angle;
}

warren_fixed warren_fixed_sin(warren_fixed angle) {
	angle = in_turn(angle);
	if (angle >= WARREN_FIXED_PI) return -warren_fixed_sin(angle - WARREN_FIXED_PI);
	if (angle > WARREN_FIXED_PI - angle) angle = WARREN_FIXED_PI - angle;
	if (angle <= WARREN_FIXED_PI / 4) return odd_series((uint64_t)angle << FRACTION_BITS, sin_terms);
	uint64_t x = (uint64_t)(WARREN_FIXED_PI / 2 - angle) << FRACTION_BITS;
	return WARREN_FIXED_ONE - (warren_fixed)narrow(series(times(x, x), cos_terms));
}

warren_fixed warren_fixed_cos(warren_fixed angle) { return warren_fixed_sin(in_turn(angle) + WARREN_FIXED_PI / 2); }

static warren_fixed in_octant(uint64_t rise, uint64_t run) {
	if (!rise) return 0;
	if (rise <= run / 2) return odd_series((uint64_t)(((wide)rise << 64) / run), atan_terms);
	return WARREN_FIXED_PI / 4 - in_octant(run - rise, run + rise);
}

warren_fixed warren_fixed_atan2(warren_fixed y, warren_fixed x) {
	uint64_t across = magnitude(x), up = magnitude(y);
	warren_fixed angle = up > across ? WARREN_FIXED_PI / 2 - in_octant(across, up) : in_octant(up, across);
	if (x < 0) angle = WARREN_FIXED_PI - angle;
	return y < 0 ? -angle : angle;
}

warren_fixed warren_fixed_between(uint64_t *state, warren_fixed low, warren_fixed high) {
	if (!state) return low;
	uint64_t z = *state += 0x9e3779b97f4a7c15; /* these constants and shifts define SplitMix64 */
	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return (warren_fixed)((uint64_t)low + times(z ^ z >> 31, high > low ? (uint64_t)high - (uint64_t)low : 0));
}
