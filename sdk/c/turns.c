/* Lockstep matches, whose simulation is the game's. */
#include "room.h"

/* The core refuses far less. This only keeps a wild size from being allocated. */
enum { MAX_SNAPSHOT = 1 << 30 };

/* Writes a snapshot in a buffer of the caller's own, since the game may call the library meanwhile. */
static int32_t save(const warren_simulation *s, wr_buffer *snapshot) {
	enum { FIRST_TRY = 4096 };
	wr_reserve(snapshot, FIRST_TRY);
	snapshot->size = s->save(s->state, snapshot->data, snapshot->capacity);
	if (snapshot->size > MAX_SNAPSHOT) return wr_fail(WARREN_ERR_TOO_LARGE, "warren: the simulation's snapshot is over 1 GiB");
	if (snapshot->size <= snapshot->capacity) return WARREN_OK;
	wr_reserve(snapshot, snapshot->size);
	if (s->save(s->state, snapshot->data, snapshot->capacity) == snapshot->size) return WARREN_OK;
	return wr_fail(WARREN_ERR_MISUSE, "warren: the simulation's save gave two sizes for one state");
}

static void free_buffer(const wr_buffer *b) { free(b->data); }

int32_t warren_start_match(warren_room room, uint32_t rules, const warren_simulation *simulation) {
	WR_ROOM(r, room);
	WR_NEED(simulation);
	WR_NEED(simulation->save);
	WR_NEED(simulation->load);
	WR_NEED(simulation->apply);
	WR_NEED(simulation->step);
	__attribute__((cleanup(free_buffer))) wr_buffer snapshot = {0};
	WR_TRY(save(simulation, &snapshot));
	begin_start_match(r, rules, snapshot.data, snapshot.size);
	WR_TRY(wr_ask(r));
	r->simulation = *simulation;
	r->orders = &r->game->orders[rules];
	wr_apply_match(r, (wr_match_record){0}); /* nothing of the last one is left */
	return WARREN_OK;
}

int32_t warren_issue(warren_room room, uint32_t order, const void *value, size_t size) {
	WR_ROOM(r, room);
	if (!r->orders) return wr_fail(WARREN_ERR_MISUSE, "warren: no match has been started");
	const wr_shape *shape;
	WR_TRY(wr_pick(r->orders, order, size, &shape));
	WR_TRY(wr_put_value(begin_issue(r, order), shape, value));
	return wr_ask(r);
}

int32_t warren_set_paused(warren_room room, bool paused) { WR_ASK(r, room, begin_set_paused(r, paused)); }

int32_t warren_end_match(warren_room room) { WR_ASK(r, room, begin_end_match(r)); }

int32_t warren_new_unit(warren_room room, uint64_t *id) {
	WR_ROOM(r, room);
	WR_NEED(id);
	begin_new_unit(r);
	WR_TRY(wr_ask(r));
	*id = r->unit;
	return WARREN_OK;
}

void wr_announce_turn(wr_room *r, wr_turn_record v) {
	warren_turn turn = {.number = v.number, .catching_up = r->catching_up};
	turn.joined = keep_members(&r->lent, v.joined, &turn.joined_count);
	turn.left = keep_members(&r->lent, v.left, &turn.left_count);
	r->status.turn = turn.number;
	while (v.orders.size && !r->held.closed) {
		wr_order_info issued = get_order_info(&v.orders);
		if (issued.order >= r->orders->count) continue; /* it is of a match that the handler has just replaced */
		/* The simulation has no way to tell that an order was cut, so it is given none that is. */
		if (wr_lend(&r->orders->shapes[issued.order], issued.value, r->value)) put_text(&r->warnings, warren_message());
		else r->simulation.apply(r->simulation.state, issued.order, issued.from, r->value);
	}
	if (!r->held.closed) r->simulation.step(r->simulation.state, &turn);
}

void wr_announce_load(wr_room *r, wr_load_record v) {
	r->status.turn = v.turn;
	if (!r->simulation.load(r->simulation.state, v.snapshot.data, v.snapshot.size)) {
		wr_fail(WARREN_ERR_DECLINED, "warren: the simulation's load returned false");
		wr_answer_failure(r);
	}
}

void wr_announce_save(wr_room *r) {
	__attribute__((cleanup(free_buffer))) wr_buffer snapshot = {0};
	if (save(&r->simulation, &snapshot)) wr_answer_failure(r);
	else put_bytes(begin_resume(r), snapshot.data, snapshot.size);
}
