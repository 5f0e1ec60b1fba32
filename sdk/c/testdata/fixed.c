/* Prints what each fixed-point function makes of each pair of numbers that it is given. */
#include "warren.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int main(void) {
	uint64_t dice = 1;
	for (warren_fixed a, b; scanf("%" SCNd64 " %" SCNd64, &a, &b) == 2; puts("")) {
		double any;
		memcpy(&any, &a, sizeof any);
		const warren_fixed results[] = {
			warren_fixed_mul(a, b), warren_fixed_div(a, b), warren_fixed_sqrt(a), warren_fixed_hypot(a, b), warren_fixed_sin(a), warren_fixed_cos(a), warren_fixed_atan2(a, b),
			warren_fixed_between(&dice, a, b), warren_fixed_from(any), warren_fixed_from((double)a / 0x1p33),
		};
		for (size_t i = 0; i < sizeof results / sizeof *results; i++) printf("%s%" PRId64, i ? " " : "", results[i]);
	}
	return 0;
}
