/* The twin of the game in internal/lab/duel. */
#include "check.h"

typedef struct { double pos[2]; int32_t hops, hits; } fighter;
typedef struct { double move[2], aim; bool hop, toss, shoot; } pad;
typedef struct { double pos[2]; int32_t left; } bolt;
typedef struct { double pos[2]; bool done; } target;

#define POSITION "position,min=0,max=1024,step=1/64"

static const warren_field fighter_fields[] = {
	WARREN_FIELD(fighter, pos, WARREN_VEC2, POSITION),
	WARREN_FIELD(fighter, hops, WARREN_INT, "private"),
	WARREN_FIELD(fighter, hits, WARREN_INT, "private"),
};
static const warren_field pad_fields[] = {
	WARREN_FIELD(pad, move, WARREN_VEC2, "min=-1,max=1,step=1/16"),
	WARREN_FIELD(pad, aim, WARREN_FLOAT, "min=0,max=1024,step=1/64"),
	WARREN_FIELD(pad, hop, WARREN_BOOL, "press"),
	WARREN_FIELD(pad, toss, WARREN_BOOL, "press,name=throw"),
	WARREN_FIELD(pad, shoot, WARREN_BOOL, "press"),
};
static const warren_field bolt_fields[] = {WARREN_FIELD(bolt, pos, WARREN_VEC2, POSITION), WARREN_FIELD(bolt, left, WARREN_INT, "motion,min=0,max=255")};
static const warren_field target_fields[] = {WARREN_FIELD(target, pos, WARREN_VEC2, POSITION), WARREN_FIELD(target, done, WARREN_BOOL, "")};

enum { BOLT, FIGHTER, TARGET };

/* A story's own part of each fighter's step. */
static warren_step_function *also;

static bool within(double a, double b, double distance) { return a - b < distance && b - a < distance; }

/* Only a shot that needs the rewind counts. */
static bool hits(const warren_step *step, double aim) {
	warren_entity_id id;
	target now, then;
	size_t count;
	OK(warren_read(step->room, TARGET, WARREN_MINE, &id, &now, sizeof now, 1, &count));
	return count && !warren_get_value_at(step->room, TARGET, id, step->seen_at, &then, sizeof then) && within(then.pos[0], aim, 1) &&
	       !within(now.pos[0], aim, 4);
}

static void fight(void *value, const void *input, const warren_step *step, void *user) {
	fighter *f = value;
	const pad *p = input;
	f->pos[0] += p->move[0] * 13 * step->dt;
	f->pos[1] += p->move[1] * (double)(step->number % 7) * step->dt;
	f->hops += p->hop;
	for (int n = 1; p->toss && n <= 2; n++) OK(warren_spawn_in(step->room, BOLT, &(bolt){{f->pos[0], f->pos[1]}, 10 * n}, sizeof(bolt)));
	f->hits += p->shoot && step->final && hits(step, p->aim);
	if (also) also(value, input, step, user);
}

static void fly(void *value, const void *input, const warren_step *step, void *user) {
	CHECK(!input && step->kind == BOLT && user);
	bolt *b = value;
	b->pos[1] += 31 * step->dt;
	if (--b->left <= 0) OK(warren_despawn_in(step->room));
}

static const warren_definition kinds[] = {
	WARREN_DEFINE("bolt", bolt, bolt_fields, 0),
	WARREN_DEFINE("fighter", fighter, fighter_fields, 0),
	WARREN_DEFINE("target", target, target_fields, WARREN_UNSCOPED),
};
static const warren_input inputs[] = {WARREN_DEFINE_INPUT("pad", FIGHTER, pad, pad_fields, fight, 50, 600)};
static const warren_stepper steppers[] = {{BOLT, fly}};
static const warren_game game = {.name = "duel", .kinds = WARREN_ALL(kinds), .inputs = WARREN_ALL(inputs), .steppers = WARREN_ALL(steppers)};

static inline fighter fighter_of(warren_room room, warren_entity_id id, uint32_t flags) {
	fighter f;
	OK(warren_get_value(room, FIGHTER, flags, id, &f, sizeof f));
	return f;
}

/* Returns 0 for an entity that is not there. */
static inline warren_member_id driver_of(warren_room room, warren_entity_id id) {
	warren_entity e;
	return warren_get_entity(room, id, &e) ? 0 : e.driver;
}

static inline uint64_t corrections_of(warren_room room) {
	warren_stats stats;
	OK(warren_get_stats(room, 0, &stats));
	return stats.corrections;
}
