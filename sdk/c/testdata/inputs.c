/* Drivers and owners, all in C. Its argument is the URL. */
#include "duel.h"

#include <math.h>

/* A member, and what it has been told. */
typedef struct {
	warren_room room;
	warren_entity_id bolts[4];
	int spawned, despawned, warnings, cuts;
	bool knocked, unconfirmed;
} member;

static member owner, driver, viewer;
static warren_entity_id id;

static void handle(warren_room room, const warren_notice *n, void *user) {
	member *m = user;
	CHECK(room == m->room);
	if (n->type == WARREN_ON_SPAWN && n->definition == BOLT) m->bolts[m->spawned++ % 4] = n->entity;
	m->despawned += n->type == WARREN_ON_DESPAWN && n->definition == BOLT;
	m->warnings += n->type == WARREN_ON_WARNING && strstr(n->text, "cannot be used");
	m->cuts += n->type == WARREN_ON_WARNING && strstr(n->text, "would lose the rest");
	const warren_correction *c = n->correction;
	if (!c) return;
	m->knocked |= n->entity == id && n->number && !strcmp(c->field, "fighter.pos.Y") && c->sort == WARREN_SORT_REAL && c->predicted.real == 100 && c->actual.real == 108;
	m->unconfirmed |= !strcmp(c->field, "bolt") && c->sort == WARREN_SORT_FLAG && c->predicted.flag && !c->actual.flag;
}

static void frame(void) {
	const member *all[] = {&owner, &driver, &viewer};
	for (int i = 0; i < 3; i++) {
		int32_t code = all[i]->room ? warren_update(all[i]->room) : WARREN_OK;
		if (code != WARREN_PENDING) OK(code);
	}
}

static void join(member *m, const char *url, double lag) {
	OK(warren_join(&game, url, &(warren_options){.room = "ring", .hub = true, .lag = lag, .handler = handle, .user = m}, &m->room));
	UNTIL(!warren_get_status(m->room, &(warren_status){0}));
}

static bool give(pad p) {
	OK(warren_give(driver.room, FIGHTER, id, &p, sizeof p));
	return true;
}

#define STAND_UNTIL(done) UNTIL(give((pad){0}) && (done))

static fighter real(void) { return fighter_of(owner.room, id, 0); }
static fighter driven(void) { return fighter_of(driver.room, id, 0); }

static void begin(const char *url) {
	join(&owner, url, 0);
	join(&driver, url, 30);
	join(&viewer, url, 0);
	UNTIL(status_of(owner.room).member_count == 3);
	OK(warren_spawn(owner.room, FIGHTER, &(fighter){.pos = {100, 100}}, sizeof(fighter), &id));
	OK(warren_set_driver(owner.room, id, status_of(driver.room).me));
	UNTIL(driver_of(driver.room, id) && driver_of(viewer.room, id));
	double settled = status_of(driver.room).now + 400;
	STAND_UNTIL(status_of(driver.room).now > settled);
}

static int finals, replays;

static void watch(void *value, const void *input, const warren_step *step, void *user) {
	CHECK(value && user == (step->final ? &owner : &driver) && step->room == ((member *)user)->room);
	CHECK(step->entity == id && step->kind == FIGHTER && step->driver == status_of(driver.room).me && step->dt == 0.02);
	FAILS(warren_update(step->room), WARREN_ERR_MISUSE, "inside");
	FAILS(warren_leave(step->room), WARREN_ERR_MISUSE, "inside");
	FAILS(warren_spawn_in(step->room, 9, NULL, 0), WARREN_ERR_MISUSE, "no kind");
	finals += step->final && ((const pad *)input)->hop;
	replays += step->replay;
}

static void a_driver_is_answered_at_once_and_alone_sees_private_fields(void) {
	also = watch;
	give((pad){.hop = true});
	STAND_UNTIL(driven().hops);
	CHECK(real().hops == 0);
	UNTIL(give((pad){.move = {9, 0}}) && fighter_of(viewer.room, id, 0).pos[0] > 102);
	CHECK(finals == 1 && real().hops == 1 && driven().hops == 1 && fighter_of(viewer.room, id, 0).hops == 0);
}

static void an_owners_write_is_replayed_from_and_told(void) {
	uint64_t before = corrections_of(driver.room);
	fighter knocked = {.pos = {100, 108}, .hits = 7};
	OK(warren_write(owner.room, FIGHTER, WARREN_TELEPORT, &id, &knocked, sizeof knocked, 1));
	CHECK(fighter_of(owner.room, id, WARREN_SMOOTH).pos[1] == 108);
	STAND_UNTIL(driven().hits == 7);
	CHECK(driver.knocked && replays && corrections_of(driver.room) > before && driven().pos[1] == 108);
}

static void bluff(void *value, const void *input, const warren_step *step, void *user) {
	if (((const pad *)input)->shoot && user == &driver) OK(warren_spawn_in(step->room, BOLT, &(bolt){.left = 255}, sizeof(bolt)));
	if (((const pad *)input)->aim == 1) ((fighter *)value)->pos[0] = NAN;
}

static void a_predicted_spawn_is_confirmed_or_goes(void) {
	warren_entity_id predicted[2];
	bolt bolts[2];
	size_t count;
	give((pad){.toss = true});
	STAND_UNTIL(!warren_read(driver.room, BOLT, 0, predicted, bolts, sizeof *bolts, 2, &count) && count == 2);
	CHECK(!owner.spawned && driver_of(driver.room, predicted[0]) == status_of(driver.room).me);
	STAND_UNTIL(driver.despawned == 2 && owner.despawned == 2);
	CHECK(driver.spawned == 2 && SAME(driver.bolts, owner.bolts) && SAME(predicted, owner.bolts));

	also = bluff;
	give((pad){.shoot = true});
	STAND_UNTIL(driver.despawned == 3);
	CHECK(driver.unconfirmed && driver.spawned == 3 && owner.spawned == 2);
}

static void a_bad_value_leaves_the_entity_as_it_was(void) {
	UNTIL(give((pad){.aim = 1}) && owner.warnings);
	CHECK(driver.warnings == 1 && real().pos[0] == driven().pos[0]);
}

static void bad_calls_say_why(void) {
	warren_entity_id mark;
	OK(warren_spawn(driver.room, TARGET, &(target){0}, sizeof(target), &mark));
	FAILS(warren_give(viewer.room, FIGHTER, id, &(pad){0}, sizeof(pad)), WARREN_ERR_NOT_OWNER, "drive");
	FAILS(warren_give(driver.room, FIGHTER, id, &(pad){.aim = NAN}, sizeof(pad)), WARREN_ERR_RANGE, "NaN");
	FAILS(warren_give(driver.room, FIGHTER, id, &(pad){0}, 1), WARREN_ERR_SHORT, "a pad takes");
	FAILS(warren_give(driver.room, FIGHTER, id, NULL, sizeof(pad)), WARREN_ERR_NULL, "value");
	FAILS(warren_give(driver.room, FIGHTER, mark, &(pad){0}, sizeof(pad)), WARREN_ERR_MISUSE, "not a fighter");
	FAILS(warren_give(driver.room, TARGET, mark, &(pad){0}, sizeof(pad)), WARREN_ERR_SCHEMA, "no input");
	FAILS(warren_set_driver(driver.room, id, 0), WARREN_ERR_NOT_OWNER, "");
	FAILS(warren_spawn_in(driver.room, BOLT, &(bolt){0}, sizeof(bolt)), WARREN_ERR_MISUSE, "step function");
	FAILS(warren_despawn_in(driver.room), WARREN_ERR_MISUSE, "step function");
}

static int32_t define(warren_input input, warren_stepper stepper) {
	warren_game bad = {.name = "bad", .kinds = WARREN_ALL(kinds), .inputs = &input, .input_count = 1, .steppers = &stepper, .stepper_count = 1};
	return warren_join(&bad, "offline:", NULL, &(warren_room){0});
}

static void bad_definitions_say_why(void) {
	FAILS(define((warren_input)WARREN_DEFINE_INPUT("pad", 9, pad, pad_fields, fight, 0, 0), *steppers), WARREN_ERR_SCHEMA, "number 9");
	FAILS(define((warren_input)WARREN_DEFINE_INPUT("pad", FIGHTER, pad, pad_fields, fight, 241, 0), *steppers), WARREN_ERR_SCHEMA, "240");
	FAILS(define(*inputs, (warren_stepper){BOLT, NULL}), WARREN_ERR_NULL, "step");
	FAILS(define(*inputs, (warren_stepper){FIGHTER, fly}), WARREN_ERR_SCHEMA, "fighter");
}

static void crash(void *value, const void *input, const warren_step *step, void *user) {
	if (value && input && user == &driver) OK(warren_abort(step->room));
}

static void a_step_may_abort_its_room(void) {
	give((pad){0});
	also = crash;
	int32_t code;
	while (!(code = warren_give(driver.room, FIGHTER, id, &(pad){0}, sizeof(pad))) && !(code = warren_update(driver.room))) next_frame();
	CHECK(code == WARREN_ERR_HANDLE);
}

typedef struct { int32_t paces; char name[16]; } knight;
typedef struct { int32_t paces; char name[4]; } page;

static void pace(void *value, const void *input, const warren_step *step, void *user) {
	++*(int32_t *)value;
	if (((const pad *)input)->hop && step->final && user == &owner) ((page *)value)->name[0] = 'b';
}

static void join_as(member *m, const char *url, warren_definition kind) {
	const warren_input input = WARREN_DEFINE_INPUT("pad", 0, pad, pad_fields, pace, 0, 0);
	const warren_game court = {.name = "court", .kinds = &kind, .kind_count = 1, .inputs = &input, .input_count = 1};
	OK(warren_join(&court, url, &(warren_options){.room = "yard", .hub = true, .handler = handle, .user = m}, &m->room));
	UNTIL(!warren_get_status(m->room, &(warren_status){0}));
}

/* The driver spawns a knight and then leaves it to a master whose struct is too small for its name. */
static void a_step_keeps_whole_what_it_is_given_cut(const char *url) {
	static const warren_field knight_fields[] = {WARREN_FIELD(knight, paces, WARREN_INT, ""), WARREN_FIELD(knight, name, WARREN_STRING, "")};
	static const warren_field page_fields[] = {WARREN_FIELD(page, paces, WARREN_INT, ""), WARREN_FIELD(page, name, WARREN_STRING, "")};
	owner = driver = viewer = (member){0};
	join_as(&owner, url, (warren_definition)WARREN_DEFINE("knight", page, page_fields, WARREN_ZONE_MASTER));
	join_as(&driver, url, (warren_definition)WARREN_DEFINE("knight", knight, knight_fields, WARREN_ZONE_MASTER));
	OK(warren_spawn(driver.room, 0, &(knight){.name = "Bedivere"}, sizeof(knight), &id));
	UNTIL(!warren_set_driver(owner.room, id, status_of(driver.room).me));
	UNTIL(!warren_give(driver.room, 0, id, &(pad){.hop = true}, sizeof(pad)));
	UNTIL(!warren_give(driver.room, 0, id, &(pad){0}, sizeof(pad)) && owner.cuts && corrections_of(driver.room));
	knight k;
	OK(warren_get_value(driver.room, 0, 0, id, &k, sizeof k));
	CHECK(k.paces > 0 && !strcmp(k.name, "Bedivere"));
}

int main(int argc, char **argv) {
	CHECK(argc == 2);
	begin(argv[1]);
	a_driver_is_answered_at_once_and_alone_sees_private_fields();
	an_owners_write_is_replayed_from_and_told();
	a_predicted_spawn_is_confirmed_or_goes();
	a_bad_value_leaves_the_entity_as_it_was();
	bad_calls_say_why();
	bad_definitions_say_why();
	a_step_may_abort_its_room();
	OK(warren_shutdown());
	a_step_keeps_whole_what_it_is_given_cut(argv[1]);
	OK(warren_shutdown());
	return 0;
}
