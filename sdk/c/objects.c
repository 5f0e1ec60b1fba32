/* Objects and commits. */
#include "room.h"

_Static_assert((int)WARREN_PUT == EDIT_SORT_PUT && (int)WARREN_CLEAR == EDIT_SORT_CLEAR, "sorts of edit go to the core as they are");

static int32_t find(const wr_room *r, uint32_t objects, warren_member_id of, wr_map **all) {
	if (of == r->status.me) of = 0;
	*all = wr_objects_of(r, objects, of);
	return of && !r->serving ? wr_fail(WARREN_ERR_REFUSED, "warren: only a trusted master has another member's objects") : WARREN_OK;
}

int32_t warren_get_object(warren_room room, uint32_t objects, int32_t index, void *value, size_t size) {
	return warren_get_object_of(room, objects, 0, index, value, size);
}

int32_t warren_get_object_of(warren_room room, uint32_t objects, warren_member_id member, int32_t index, void *value, size_t size) {
	WR_ROOM(r, room);
	const wr_shape *shape;
	WR_TRY(wr_pick(&r->game->objects, objects, size, &shape));
	if (index < 0) return wr_fail(WARREN_ERR_RANGE, "warren: index %d of %s is outside 0..2^31-1", index, shape->path);
	wr_map *all;
	WR_TRY(find(r, objects, member, &all));
	const wr_span *kept = all ? wr_find(all, (uint64_t)index) : NULL;
	return wr_get_value((wr_reading){.in = kept ? *kept : (wr_span){0}}, shape, value);
}

int32_t warren_read_objects(warren_room room, uint32_t objects, int32_t *indexes, void *values, size_t size, size_t capacity, size_t *count) {
	return warren_read_objects_of(room, objects, 0, indexes, values, size, capacity, count);
}

int32_t warren_read_objects_of(warren_room room, uint32_t objects, warren_member_id member, int32_t *indexes, void *values, size_t size,
                               size_t capacity, size_t *count) {
	if (count) *count = 0;
	WR_ROOM(r, room);
	WR_NEED(count);
	const wr_shape *shape;
	WR_TRY(wr_pick(&r->game->objects, objects, size, &shape));
	WR_NEED_SOME(values, capacity && size);
	wr_map *all;
	WR_TRY(find(r, objects, member, &all));
	if (!all) return WARREN_OK;
	const wr_pair *pairs = wr_in_order(all);
	int32_t code = WARREN_OK;
	for (size_t i = 0; i < all->count && i < capacity; i++) {
		if (indexes) indexes[i] = (int32_t)pairs[i].key;
		wr_reading reading = {.in = *(const wr_span *)pairs[i].value};
		if (wr_get_value(reading, shape, (uint8_t *)values + i * size)) code = WARREN_ERR_TOO_LARGE;
	}
	*count = all->count;
	return *count > capacity ? wr_fail(WARREN_ERR_SHORT, "warren: there is no room for every %s", shape->path) : code;
}

int32_t warren_commit(warren_room room, const warren_edit *edits, size_t count, void *tag) {
	WR_ROOM(r, room);
	WR_NEED_SOME(edits, count);
	wr_buffer *out = begin_commit(r, r->last_promise + 1);
	for (size_t i = 0; i < count; i++) {
		const warren_edit *edit = &edits[i];
		const wr_shape *shape;
		WR_TRY(wr_pick(&r->game->objects, edit->objects, edit->what == WARREN_PUT ? edit->size : SIZE_MAX, &shape));
		if (edit->what == WARREN_CHANGE) WR_NEED(edit->change);
		put_commit_item(out, edit->objects, edit->of, edit->what, edit->index);
		if (edit->what == WARREN_PUT) WR_TRY(wr_put_value(out, shape, edit->value));
		else put_u32(out, 0);
	}
	return wr_ask_promise(r, tag, 0, edits, count);
}

/* A value that has been cut is never changed, since the rest of it would be lost. */
static int32_t change(wr_room *r, const warren_edit *edit, wr_span bytes) {
	const wr_shape *shape = &r->game->objects.shapes[edit->objects];
	WR_TRY(wr_lend(shape, bytes, r->value));
	if (!edit->change(r->value, edit->user)) return wr_fail(WARREN_ERR_DECLINED, "warren: the change of %s %d returned false", shape->path, edit->index);
	return wr_put_value(begin_resume(r), shape, r->value);
}

void wr_announce_edit(wr_room *r, wr_edit_record v) {
	const wr_promise *p = wr_find(&r->promises, v.promise);
	if (change(r, &p->edits[v.place], v.value)) wr_answer_failure(r);
}
