/* Entities: read from the room's copy, and written to the core a frame at a time. */
#include "room.h"

int32_t wr_find_entity(const wr_room *r, warren_entity_id id, wr_entity **e) {
	*e = wr_find(&r->in_sight, id);
	return *e ? WARREN_OK : wr_fail(WARREN_ERR_GONE, "warren: entity %.0f has been despawned, or is not in this zone", (double)id);
}

int32_t wr_find_of_kind(const wr_room *r, uint32_t kind, warren_entity_id id, wr_entity **e) {
	WR_TRY(wr_find_entity(r, id, e));
	const wr_shape *kinds = r->game->kinds.shapes;
	if ((*e)->standing.kind == kind) return WARREN_OK;
	return wr_fail(WARREN_ERR_MISUSE, "warren: entity %.0f is a %s, not a %s", (double)id, kinds[(*e)->standing.kind].path, kinds[kind].path);
}

static int32_t check_flags(uint32_t flags, uint32_t allowed) {
	return (flags & ~allowed) ? wr_fail(WARREN_ERR_MISUSE, "warren: the flags %u are not for this call", flags & ~allowed) : WARREN_OK;
}

/* Finishes the spawn or place that was begun. */
static int32_t create(wr_room *r, wr_buffer *out, uint32_t kind, const void *value, size_t size, warren_entity_id *id) {
	const wr_shape *shape;
	WR_TRY(wr_pick(&r->game->kinds, kind, size, &shape));
	size_t start = out->size;
	WR_TRY(wr_put_value(out, shape, value));
	WR_TRY(wr_ask(r));
	wr_entity *e = wr_find(&r->entities, r->made);
	if (r->given) wr_store(e, get_bytes(&(wr_span){out->data + start, out->size - start}), true);
	if (id) *id = e->id;
	return WARREN_OK;
}

int32_t warren_spawn(warren_room room, uint32_t kind, const void *value, size_t size, warren_entity_id *id) {
	WR_ROOM(r, room);
	return create(r, begin_spawn(r, kind), kind, value, size, id);
}

int32_t warren_spawn_for(warren_room room, uint32_t kind, const warren_member_id *members, size_t count, const void *value, size_t size,
                         warren_entity_id *id) {
	WR_ROOM(r, room);
	WR_NEED_SOME(members, count);
	return create(r, begin_spawn_for(r, kind, members, count), kind, value, size, id);
}

int32_t warren_place(warren_room room, uint32_t kind, int32_t index, const void *value, size_t size, warren_entity_id *id) {
	WR_ROOM(r, room);
	return create(r, begin_place(r, kind, index), kind, value, size, id);
}

int32_t warren_despawn(warren_room room, warren_entity_id id) {
	WR_ROOM(r, room);
	wr_entity *e;
	WR_TRY(wr_find_entity(r, id, &e));
	begin_despawn(r, e->handle);
	return wr_ask(r);
}

int32_t warren_show_only(warren_room room, warren_entity_id id, const warren_member_id *members, size_t count) {
	WR_ROOM(r, room);
	WR_NEED_SOME(members, count);
	wr_entity *e;
	WR_TRY(wr_find_entity(r, id, &e));
	begin_show_only(r, e->handle, members, count);
	return wr_ask(r);
}

int32_t warren_show_all(warren_room room, warren_entity_id id) {
	WR_ROOM(r, room);
	wr_entity *e;
	WR_TRY(wr_find_entity(r, id, &e));
	begin_show_all(r, e->handle);
	return wr_ask(r);
}

int32_t warren_hold(warren_room room, warren_entity_id id, void *tag) {
	WR_ROOM(r, room);
	wr_entity *e;
	WR_TRY(wr_find_entity(r, id, &e));
	begin_hold(r, e->handle, r->last_promise + 1);
	return wr_ask_promise(r, tag, 0, NULL, 0);
}

int32_t warren_release(warren_room room, warren_entity_id id) { WR_ASK(r, room, begin_release(r, id)); }

int32_t warren_follow(warren_room room, warren_entity_id id, const warren_following *following) {
	WR_ROOM(r, room);
	wr_entity *e;
	WR_TRY(wr_find_entity(r, id, &e));
	warren_following f = following ? *following : (warren_following){0};
	begin_follow(r, e->handle, f.leader, f.offset[0], f.offset[1], f.offset[2], f.lag);
	r->moved = true; /* what rides on it has moved too */
	return wr_ask(r);
}

/* Only the core can pose a follower, whose pose changes with a write of its own or of what it rides on, or one that has steps. */
static bool is_behind(const wr_room *r, const wr_entity *e) {
	const warren_following *f = &e->standing.following;
	return r->moved && !e->gone && (e->unposed || (f->leader && (e->standing.mine || f->lag == 0)));
}

int32_t wr_refresh(wr_room *r, wr_entity *e) {
	if (!is_behind(r, e)) return WARREN_OK;
	e->unposed = false;
	begin_refresh_entity(r, e->handle);
	return wr_ask(r);
}

/* Refreshes every entity in one request, if one of a kind needs it. */
static int32_t refresh_all(wr_room *r, uint32_t kind) {
	const wr_pair *all = wr_in_order(&r->entities);
	for (size_t i = 0; r->moved && i < r->entities.count; i++) {
		const wr_entity *e = all[i].value;
		if (e->standing.kind != kind || !is_behind(r, e)) continue;
		r->moved = false;
		begin_refresh(r);
		return wr_ask(r);
	}
	return WARREN_OK;
}

int32_t warren_read(warren_room room, uint32_t kind, uint32_t flags, warren_entity_id *ids, void *values, size_t size, size_t capacity,
                    size_t *count) {
	if (count) *count = 0;
	WR_ROOM(r, room);
	WR_NEED(count);
	const wr_shape *shape;
	WR_TRY(wr_pick(&r->game->kinds, kind, size, &shape));
	WR_NEED_SOME(values, capacity && size);
	WR_TRY(check_flags(flags, WARREN_MINE | WARREN_SMOOTH));
	WR_TRY(refresh_all(r, kind));
	int32_t code = WARREN_OK;
	const wr_pair *all = wr_in_order(&r->entities);
	for (size_t i = 0; i < r->entities.count; i++) {
		const wr_entity *e = all[i].value;
		if (e->gone || e->standing.kind != kind || ((flags & WARREN_MINE) && !e->standing.mine)) continue;
		size_t n = (*count)++;
		if (n >= capacity) continue;
		if (ids) ids[n] = e->id;
		if (size && wr_read_entity(r, e, flags, (uint8_t *)values + n * size)) code = WARREN_ERR_TOO_LARGE;
	}
	return *count > capacity ? wr_fail(WARREN_ERR_SHORT, "warren: there is no room for every %s", shape->path) : code;
}

int32_t warren_get_entity(warren_room room, warren_entity_id id, warren_entity *entity) {
	WR_ROOM(r, room);
	WR_NEED(entity);
	wr_entity *e;
	WR_TRY(wr_find_entity(r, id, &e));
	*entity = e->standing;
	return WARREN_OK;
}

int32_t warren_get_value(warren_room room, uint32_t kind, uint32_t flags, warren_entity_id id, void *value, size_t size) {
	WR_ROOM(r, room);
	const wr_shape *shape;
	wr_entity *e;
	WR_TRY(wr_pick(&r->game->kinds, kind, size, &shape));
	WR_TRY(check_flags(flags, WARREN_SMOOTH));
	WR_TRY(wr_find_of_kind(r, kind, id, &e));
	WR_TRY(wr_refresh(r, e));
	return wr_read_entity(r, e, flags, value);
}

int32_t warren_get_drawn_at(warren_room room, warren_entity_id id, double *time) {
	WR_ROOM(r, room);
	WR_NEED(time);
	begin_drawn_at(r, id);
	WR_TRY(wr_ask(r));
	*time = r->moment;
	return WARREN_OK;
}

int32_t warren_get_value_at(warren_room room, uint32_t kind, warren_entity_id id, double time, void *value, size_t size) {
	WR_ROOM(r, room);
	const wr_shape *shape;
	WR_TRY(wr_pick(&r->game->kinds, kind, size, &shape));
	WR_NEED_SOME(value, size);
	begin_at(r, kind, id, time);
	WR_TRY(wr_ask(r));
	if (r->past.there) return wr_get_value((wr_reading){.in = r->past.value}, shape, value);
	return wr_fail(WARREN_ERR_GONE, "warren: there was no %s %.0f at %.0f ms, or that is not within the last second", shape->path, (double)id, time);
}

/* Writes entities in one request, and keeps their values if it has succeeded for all. */
static int32_t write_together(wr_room *r, uint32_t kind, bool teleport, const warren_entity_id *ids, const uint8_t *values, size_t size,
                              size_t count) {
	wr_buffer *out = begin_set(r);
	size_t start = out->size;
	for (size_t i = 0; i < count; i++) {
		wr_entity *e;
		WR_TRY(wr_find_of_kind(r, kind, ids[i], &e));
		put_set_item(out, e->handle, teleport);
		wr_reading old = {.in = span_of(&e->value), .unclamped = e->unclamped};
		WR_TRY(wr_put_over(out, &r->game->kinds.shapes[kind], values + i * size, e->fits ? NULL : &old));
		e->fits = !old.cut;
	}
	WR_TRY(wr_ask(r));
	for (wr_span sent = {out->data + start, out->size - start}; sent.size;) {
		wr_set_item item = get_set_item(&sent);
		wr_entity *e = wr_find(&r->entities, item.entity);
		wr_store(e, item.value, true);
		if (!e->standing.following.leader) e->newest.size = 0;
		e->unposed = r->game->steps[kind] != NULL;
	}
	r->moved = true;
	return WARREN_OK;
}

int32_t warren_write(warren_room room, uint32_t kind, uint32_t flags, const warren_entity_id *ids, const void *values, size_t size,
                     size_t count) {
	WR_ROOM(r, room);
	const wr_shape *shape;
	WR_TRY(wr_pick(&r->game->kinds, kind, size, &shape));
	WR_TRY(check_flags(flags, WARREN_TELEPORT));
	WR_NEED_SOME(ids, count);
	WR_NEED_SOME(values, count && size);
	const uint8_t *first = values ? values : (const void *)"";
	int32_t code = count ? write_together(r, kind, flags, ids, first, size, count) : WARREN_OK;
	/* The core does not say which have failed, and it does no harm to write the others twice. */
	for (size_t i = 0; code && count > 1 && i < count; i++) {
		int32_t own = write_together(r, kind, flags, ids + i, first + i * size, size, 1);
		if (own) code = own;
	}
	return code;
}
