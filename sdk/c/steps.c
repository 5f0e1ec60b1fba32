/* Inputs, and the running of the game's step functions. */
#include "room.h"

_Static_assert((int)WARREN_SORT_FLAG == FIELD_SORT_FLAG && (int)WARREN_SORT_BYTES == FIELD_SORT_BYTES, "a field's sort comes from the core as it is");

int32_t warren_set_driver(warren_room room, warren_entity_id id, warren_member_id member) {
	WR_ROOM(r, room);
	wr_entity *e;
	WR_TRY(wr_find_entity(r, id, &e));
	begin_set_driver(r, e->handle, member);
	return wr_ask(r);
}

int32_t warren_give(warren_room room, uint32_t kind, warren_entity_id id, const void *input, size_t size) {
	WR_ROOM(r, room);
	const wr_shape *shape;
	wr_entity *e;
	WR_TRY(wr_pick(&r->game->kinds, kind, SIZE_MAX, &shape));
	if (!r->game->inputs.shapes[kind].path) return wr_fail(WARREN_ERR_SCHEMA, "warren: a %s has no input", shape->path);
	WR_TRY(wr_pick(&r->game->inputs, kind, size, &shape));
	WR_TRY(wr_find_of_kind(r, kind, id, &e));
	WR_TRY(wr_put_value(begin_give(r, e->handle), shape, input));
	WR_TRY(wr_ask(r));
	return wr_run_steps(r);
}

static int32_t inside_step(const wr_room *r) {
	return r->steps.running ? WARREN_OK : wr_fail(WARREN_ERR_MISUSE, "warren: the call is only for a step function, in the room of its step");
}

int32_t warren_spawn_in(warren_room room, uint32_t kind, const void *value, size_t size) {
	WR_ROOM(r, room);
	WR_TRY(inside_step(r));
	const wr_shape *shape;
	WR_TRY(wr_pick(&r->game->kinds, kind, size, &shape));
	WR_TRY(wr_put_value(begin_spawn_in(r, kind), shape, value));
	return wr_ask(r);
}

int32_t warren_despawn_in(warren_room room) {
	WR_ROOM(r, room);
	WR_TRY(inside_step(r));
	r->steps.despawns = true;
	return WARREN_OK;
}

void wr_apply_step(wr_room *r, wr_step_record v) {
	wr_steps *s = &r->steps;
	s->step = (warren_step){r->held.handle, v.kind, v.entity, v.driver, v.number, v.dt, v.seen_at, v.final, v.replay};
	s->due = true;
	s->before.size = 0;
	put_raw(&s->before, v.value.data, v.value.size);
	s->cut = wr_lend(&r->game->kinds.shapes[v.kind], v.value, s->value) != WARREN_OK;
	wr_lend(&r->game->inputs.shapes[v.kind], v.given, s->input); /* what is cut from an input is not missed later */
}

/* Runs the step that is due, and writes the request that ends it. */
static void run(wr_room *r) {
	wr_steps *s = &r->steps;
	const uint32_t kind = s->step.kind;
	r->game->steps[kind](s->value, r->game->inputs.shapes[kind].path ? s->input : NULL, &s->step, r->user);

	wr_reading before = {.in = span_of(&s->before)};
	if (!wr_put_over(begin_end_step(r, s->despawns, false), &r->game->kinds.shapes[kind], s->value, s->cut ? &before : NULL)) return;
	put_u32(begin_end_step(r, s->despawns, true), 0);
	if (!s->warned) put_text(&r->warnings, warren_message());
	s->warned = true;
}

int32_t wr_run_steps(wr_room *r) {
	while (r->steps.due) {
		r->steps.due = r->steps.despawns = false;
		r->steps.running = true;
		run(r);
		r->steps.running = false;
		WR_TRY(wr_ask(r));
	}
	return WARREN_OK;
}
