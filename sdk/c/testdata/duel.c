/* The other half of TestGoAndCDriveEachOthersFighters, which plays as Go does. Its argument is the URL. */
#include "duel.h"

static warren_room room;
static warren_entity_id own, theirs, me;
static int thrown;
static bool told, done;

static void handle(warren_room r, const warren_notice *n, void *user) {
	CHECK(user == &room);
	warren_member_id self = status_of(r).me;
	if (n->type == WARREN_ON_SPAWN && n->definition != BOLT && n->from != self) *(n->definition == TARGET ? &theirs : &me) = n->entity;
	if (n->type == WARREN_ON_SPAWN && n->definition == BOLT) thrown += n->from != self;
	const warren_correction *c = n->correction;
	if (c && !strcmp(c->field, "fighter.hits")) told |= n->entity == me && c->sort == WARREN_SORT_INTEGER && !c->predicted.integer && c->actual.integer > 0;
}

static void frame(void) {
	OK(warren_update(room));
	double x = (double)((int64_t)(status_of(room).now * 100) % 2000000) / 1000 - 1000;
	OK(warren_write(room, TARGET, 0, &own, &(target){{x < 0 ? -x : x, 0}, done}, sizeof(target), 1));
}

static bool give(pad p) {
	OK(warren_give(room, FIGHTER, me, &p, sizeof p));
	return true;
}

/* Runs, hops four times and throws two bolts. There is a correction if a member is stalled. */
static bool round_is_foreseen(void) {
	int hops = fighter_of(room, me, 0).hops, bolts = thrown, n = 1;
	uint64_t corrections = corrections_of(room);
	UNTIL(give((pad){{1, n / 25 % 2 - 0.5}, .hop = n % 25 == 0, .toss = n == 10}) && n++ == 100);
	double end = status_of(room).now + 500;
	UNTIL(give((pad){0}) && status_of(room).now > end);
	if (corrections_of(room) != corrections) return false;
	CHECK(fighter_of(room, me, 0).hops == hops + 4 && thrown == bolts + 2);
	return true;
}

static pad aimed(bool shoot) {
	target drawn;
	OK(warren_get_value(room, TARGET, WARREN_SMOOTH, theirs, &drawn, sizeof drawn));
	return (pad){.aim = drawn.pos[0], .shoot = shoot};
}

int main(int argc, char **argv) {
	CHECK(argc == 2);
	OK(warren_join(&game, argv[1], &(warren_options){.room = "ring", .lag = 30, .handler = handle, .user = &room}, &room));
	while (warren_update(room) == WARREN_PENDING) next_frame();
	warren_entity_id owned;
	OK(warren_spawn(room, TARGET, &(target){0}, sizeof(target), &own));
	OK(warren_spawn(room, FIGHTER, &(fighter){.pos = {100, 100}}, sizeof(fighter), &owned));
	OK(warren_set_driver(room, owned, status_of(room).members[0].id));
	UNTIL(theirs && driver_of(room, me) == status_of(room).me);

	UNTIL(round_is_foreseen());
	int n = 0;
	UNTIL(give(aimed(++n % 25 == 0)) && told && fighter_of(room, me, 0).hits >= 3);
	done = true;
	UNTIL(status_of(room).member_count == 1);
	OK(warren_leave(room));
	return 0;
}
