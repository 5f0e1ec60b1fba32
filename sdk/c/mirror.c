/* Keeps the copy of what a game can see up to date, from the core's records of state. */
#include "room.h"

static void free_entity(void *entity) {
	wr_entity *e = entity;
	if (!e) return;
	free(e->value.data);
	free(e->newest.data);
	free(e->drawn.data);
	free(e->drawn_value.data);
	free(e);
}

static void free_objects(void *objects) {
	if (objects) wr_clear(objects, free);
	free(objects);
}

void wr_free_mirror(wr_room *r) {
	wr_clear(&r->members, NULL);
	wr_clear(&r->in_sight, NULL);
	wr_clear(&r->entities, free_entity);
	wr_clear(&r->objects, free_objects);
	wr_drain(&r->roster);
	wr_drain(&r->party);
}

void wr_apply_handle(wr_room *r, wr_handle_record v) { r->made = v.handle; }
void wr_apply_given(wr_room *r, wr_given_record v) { r->given = v.given; }
void wr_apply_unit(wr_room *r, wr_unit_record v) { r->unit = v.id; }
void wr_apply_stats(wr_room *r, wr_stats_record v) { r->stats = v; }
void wr_apply_moment(wr_room *r, wr_moment_record v) { r->moment = v.at; }
void wr_apply_past(wr_room *r, wr_past_record v) { r->past = v; }
void wr_apply_frame(wr_room *r, wr_frame_record v) { r->frame = v; }
void wr_apply_party_of(wr_room *r, wr_party_of_record v) { r->party_of = v.members; }
void wr_apply_warning(wr_room *r, wr_warning_record v) { put_bytes(&r->warnings, v.text.data, v.text.size); }

void wr_apply_joined(wr_room *r, wr_joined_record v) {
	r->status.name = keep_text(&r->lasting, v.name);
	r->status.me = v.me;
	r->status.ticket = keep_text(&r->lasting, v.ticket);
}

void wr_apply_status(wr_room *r, wr_status_record v) {
	warren_status *s = &r->status;
	s->now = v.now;
	s->online = v.online;
	s->zone = v.zone;
	s->master = v.master;
	s->moderator = v.moderator;
	if (v.party.size == s->party_count * sizeof *s->party && (!v.party.size || memcmp(v.party.data, s->party, v.party.size) == 0)) return;
	wr_merge(&r->lent, &r->party);
	s->party = keep_members(&r->party, v.party, &s->party_count);
}

void wr_apply_match(wr_room *r, wr_match_record v) {
	r->status.turn = v.turn;
	r->status.fraction = v.fraction;
	r->status.paused = v.paused;
	r->status.match = v.outcome.code; /* warren_issue gives the message */
}

warren_member wr_keep_member(wr_pool *pool, wr_member_info m) {
	return (warren_member){.id = m.id, .seat = m.seat, .zone = m.zone, .away = m.away, .direct = m.direct, .name = keep_text(pool, m.name),
	                       .token = wr_keep(pool, m.token.data, m.token.size), .token_size = m.token.size,
	                       .subject = keep_text(pool, m.subject)};
}

/* A member that has changed is lent until the roster that follows it has been built. */
void wr_apply_member(wr_room *r, wr_member_record v) {
	warren_member *m = wr_take(&r->lent, 1, sizeof *m);
	*m = wr_keep_member(&r->lent, v.member);
	wr_put(&r->members, m->id, m);
}

void wr_apply_roster(wr_room *r, wr_roster_record v) {
	wr_merge(&r->lent, &r->roster);
	size_t count = v.members.size / sizeof(warren_member_id);
	warren_member *members = wr_take(&r->roster, count, sizeof *members);
	wr_map by_id = {0};
	for (warren_member *m = members; m < members + count; m++) {
		*m = *(const warren_member *)wr_find(&r->members, get_u32(&v.members));
		m->name = wr_keep(&r->roster, m->name, strlen(m->name));
		m->subject = wr_keep(&r->roster, m->subject, strlen(m->subject));
		m->token = wr_keep(&r->roster, m->token, m->token_size);
		wr_put(&by_id, m->id, m);
	}
	wr_clear(&r->members, NULL);
	r->members = by_id;
	r->status.members = members;
	r->status.member_count = count;
}

void wr_apply_entity(wr_room *r, wr_entity_record v) {
	wr_entity *e = wr_find(&r->entities, v.entity);
	if (!e) {
		e = wr_zeroed(1, sizeof *e);
		wr_put(&r->entities, e->handle = v.entity, e);
	}
	wr_following_info f = v.following;
	e->standing = (warren_entity){.kind = v.kind, .owner = v.owner, .mine = v.mine, .following = {f.leader, {f.x, f.y, f.z}, f.lag},
	                              .driver = v.driver};
	e->id = v.id;
	e->gone = v.gone;
	if (!e->gone) wr_put(&r->in_sight, e->id, e);
	else if (wr_find(&r->in_sight, e->id) == e) wr_put(&r->in_sight, e->id, NULL); /* it may have come back as another */
}

static void replace(wr_buffer *b, wr_span bytes) {
	b->size = 0;
	put_raw(b, bytes.data, bytes.size);
}

void wr_store(wr_entity *e, wr_span value, bool unclamped) {
	replace(&e->value, value);
	e->unclamped = unclamped;
	e->fits = e->fits && unclamped;
}

static wr_entity *entity_of(const wr_room *r, uint32_t handle) { return wr_find(&r->entities, handle); }

void wr_apply_value(wr_room *r, wr_value_record v) { wr_store(entity_of(r, v.entity), v.value, false); }
void wr_apply_newest(wr_room *r, wr_newest_record v) { replace(&entity_of(r, v.entity)->newest, v.pose); }
void wr_apply_drawn(wr_room *r, wr_drawn_record v) { replace(&entity_of(r, v.entity)->drawn, v.pose); }
void wr_apply_drawn_value(wr_room *r, wr_drawn_value_record v) { replace(&entity_of(r, v.entity)->drawn_value, v.value); }
void wr_apply_forget(wr_room *r, wr_forget_record v) { free_entity(wr_put(&r->entities, v.entity, NULL)); }

int32_t wr_read_entity(const wr_room *r, const wr_entity *e, uint32_t flags, void *value) {
	const wr_buffer *pose = (flags & WARREN_SMOOTH) && e->drawn.size ? &e->drawn : &e->newest;
	const wr_buffer *bytes = (flags & WARREN_SMOOTH) && e->drawn_value.size ? &e->drawn_value : &e->value;
	wr_reading reading = {.in = span_of(bytes), .pose = span_of(pose), .unclamped = e->unclamped};
	return wr_get_value(reading, &r->game->kinds.shapes[e->standing.kind], value);
}

static uint64_t key_of(uint32_t objects, warren_member_id of) { return (uint64_t)of << 32 | objects; }

wr_map *wr_objects_of(const wr_room *r, uint32_t objects, warren_member_id of) { return wr_find(&r->objects, key_of(objects, of)); }

void wr_apply_object(wr_room *r, wr_object_record v) {
	wr_map *all = wr_objects_of(r, v.objects, v.of);
	if (!all) wr_put(&r->objects, key_of(v.objects, v.of), all = wr_zeroed(1, sizeof *all));
	wr_span *kept = NULL;
	if (v.value.size) {
		kept = wr_zeroed(1, sizeof *kept + v.value.size);
		*kept = (wr_span){memcpy(kept + 1, v.value.data, v.value.size), v.value.size};
	}
	free(wr_put(all, (uint64_t)v.index, kept));
}

void wr_apply_cleared(wr_room *r, wr_cleared_record v) { free_objects(wr_put(&r->objects, key_of(v.objects, v.of), NULL)); }

void wr_keep_listings(wr_room *r, wr_list rooms) {
	warren_listing *listings = wr_take(&r->lasting, rooms.count, sizeof *listings);
	for (size_t i = 0; i < rooms.count; i++) {
		wr_listing_info l = get_listing_info(&rooms.items);
		warren_label *labels = wr_take(&r->lasting, l.labels.count, sizeof *labels);
		for (size_t j = 0; j < l.labels.count; j++) {
			wr_label_info label = get_label_info(&l.labels.items);
			labels[j] = (warren_label){keep_text(&r->lasting, label.key), keep_text(&r->lasting, label.value)};
		}
		listings[i] = (warren_listing){.name = keep_text(&r->lasting, l.name), .labels = labels, .label_count = l.labels.count, .seats = l.seats,
		                               .members = l.members, .hub = l.hub, .locked = l.locked, .moderated = l.moderated};
	}
	r->listings = listings;
	r->listing_count = rooms.count;
}
