/* Turns the core's notices into calls of the game's handler. */
#include "room.h"

_Static_assert((int)WARREN_ON_JOINED == MEMBER_CHANGE_JOINED && (int)WARREN_ON_LEFT == MEMBER_CHANGE_LEFT, "a change is its notice's type");

static void tell(const wr_room *r, warren_notice n) {
	n.catching_up = r->catching_up;
	if (!n.text) n.text = "";
	if (r->handler && !r->held.closed) r->handler(r->held.handle, &n, r->user);
}

void wr_announce_warnings(wr_room *r) {
	wr_buffer warnings = r->warnings; /* the handler may cause more */
	r->warnings = (wr_buffer){0};
	r->catching_up = false;
	for (wr_span in = span_of(&warnings); in.size;) tell(r, (warren_notice){.type = WARREN_ON_WARNING, .text = keep_text(&r->lent, get_bytes(&in))});
	free(warnings.data);
}

int32_t wr_lend(const wr_shape *shape, wr_span bytes, void *into) {
	return wr_get_value((wr_reading){.in = bytes}, shape, memset(into, 0, shape->size));
}

/* Notes that a value has been cut, if it has. */
static void note(wr_room *r, warren_notice *n, int32_t code) {
	if (!code) return;
	n->code = code;
	n->text = wr_keep(&r->lent, warren_message(), strlen(warren_message()));
}

static const void *lend(wr_room *r, warren_notice *n, const wr_shapes *among, wr_span bytes, void *into) {
	if (r->handler) note(r, n, wr_lend(&among->shapes[n->definition], bytes, into));
	return into;
}

void wr_announce_enter(wr_room *r) { tell(r, (warren_notice){.type = WARREN_ON_ENTER, .number = r->status.zone}); }
void wr_announce_master(wr_room *r) { tell(r, (warren_notice){.type = WARREN_ON_MASTER, .from = r->status.master}); }
void wr_announce_party(wr_room *r) { tell(r, (warren_notice){.type = WARREN_ON_PARTY}); }
void wr_announce_gap(wr_room *r) { tell(r, (warren_notice){.type = WARREN_ON_GAP}); }
void wr_announce_invite(wr_room *r, wr_invite_record v) { tell(r, (warren_notice){.type = WARREN_ON_INVITE, .from = v.from}); }

void wr_announce_presence(wr_room *r, wr_presence_record v) {
	warren_member member = wr_keep_member(&r->lent, v.member);
	tell(r, (warren_notice){.type = (warren_notice_type)v.change, .member = &member});
}

void wr_announce_violation(wr_room *r, wr_violation_record v) {
	tell(r, (warren_notice){.type = WARREN_ON_VIOLATION, .from = v.member, .entity = v.entity, .text = keep_text(&r->lent, v.reason)});
}

void wr_announce_knock(wr_room *r, wr_knock_record v) {
	warren_member knocker = {.name = keep_text(&r->lent, v.name), .token = v.token.data, .token_size = v.token.size, .subject = ""};
	if (!r->handler) warren_admit(r->held.handle, v.number); /* if that cannot be sent, the joiner is refused in the end */
	tell(r, (warren_notice){.type = WARREN_ON_KNOCK, .number = v.number, .member = &knocker});
}

void wr_announce_edited(wr_room *r, wr_edited_record v) {
	warren_notice n = {.type = WARREN_ON_OBJECT, .definition = v.objects, .from = v.of, .number = (uint64_t)v.index};
	n.old = lend(r, &n, &r->game->objects, v.old, r->old);
	n.value = lend(r, &n, &r->game->objects, v.now, r->value);
	tell(r, n);
}

static void tell_of_entity(wr_room *r, warren_notice_type type, uint32_t handle, const wr_span *old) {
	if (!r->handler) return;
	wr_entity *e = wr_find(&r->entities, handle);
	warren_notice n = {.type = type, .definition = e->standing.kind, .entity = e->id, .from = e->standing.owner};
	if (old) n.old = lend(r, &n, &r->game->kinds, *old, r->old);
	wr_refresh(r, e); /* the handler may have written since the core last posed it */
	n.value = memset(r->value, 0, r->game->kinds.shapes[n.definition].size);
	note(r, &n, wr_read_entity(r, e, type == WARREN_ON_SHOW ? WARREN_SMOOTH : 0, r->value));
	tell(r, n);
}

void wr_announce_spawn(wr_room *r, wr_spawn_record v) { tell_of_entity(r, WARREN_ON_SPAWN, v.entity, NULL); }
void wr_announce_owner(wr_room *r, wr_owner_record v) { tell_of_entity(r, WARREN_ON_OWNER, v.entity, NULL); }
void wr_announce_change(wr_room *r, wr_change_record v) { tell_of_entity(r, WARREN_ON_CHANGE, v.entity, &v.old); }
void wr_announce_show(wr_room *r, wr_show_record v) { tell_of_entity(r, WARREN_ON_SHOW, v.entity, &v.old); }
void wr_announce_despawn(wr_room *r, wr_despawn_record v) { tell_of_entity(r, WARREN_ON_DESPAWN, v.entity, NULL); }

/* Reports whether what has come is for an entity that the handler has just despawned. */
static bool is_too_late(const wr_room *r, warren_entity_id id) {
	const wr_entity *e = wr_find(&r->in_sight, id);
	return id && !(e && e->standing.mine);
}

void wr_announce_event(wr_room *r, wr_event_record v) {
	warren_notice n = {.type = WARREN_ON_EVENT, .definition = v.event, .from = v.from, .entity = v.entity};
	n.value = lend(r, &n, &r->game->events, v.value, r->value);
	if (!is_too_late(r, v.entity)) tell(r, n);
}

void wr_announce_question(wr_room *r, wr_question_record v) {
	const warren_question question = {v.request, v.from, v.asked};
	warren_notice n = {.type = WARREN_ON_QUESTION, .definition = v.request, .from = v.from, .entity = v.entity, .question = &question};
	n.value = lend(r, &n, &r->game->questions, v.value, r->value);
	if (!r->handler) warren_refuse_question(r->held.handle, &question, "its receiver has no handler");
	else if (is_too_late(r, v.entity)) warren_refuse_question(r->held.handle, &question, "the entity is gone");
	else tell(r, n);
}

void wr_announce_answered(wr_room *r, wr_answered_record v) {
	wr_promise *p = wr_put(&r->promises, v.promise, NULL);
	warren_notice n = {.type = WARREN_ON_ANSWER, .definition = p->request, .tag = p->tag, .code = v.outcome.code,
	                   .text = keep_text(&r->lent, v.outcome.message)};
	free(p);
	if (!n.code) n.value = lend(r, &n, &r->game->answers, v.value, r->value);
	tell(r, n);
}

void wr_announce_done(wr_room *r, wr_done_record v) {
	wr_promise *p = wr_put(&r->promises, v.promise, NULL);
	warren_notice n = {.type = WARREN_ON_DONE, .tag = p->tag, .code = v.outcome.code, .text = keep_text(&r->lent, v.outcome.message)};
	free(p);
	tell(r, n);
}

static warren_field_value field_value(uint32_t sort, wr_span in) {
	warren_field_value v = {0};
	if (sort == WARREN_SORT_FLAG) v.flag = get_f64(&in) != 0;
	else if (sort == WARREN_SORT_BYTES) v = (warren_field_value){.bytes = {in.data, in.size}};
	else get_into(&in, &v, sort == WARREN_SORT_ROTATION ? sizeof v.rotation : sizeof v.real);
	return v;
}

void wr_announce_correction(wr_room *r, wr_correction_record v) {
	warren_correction c = {keep_text(&r->lent, v.field), (warren_field_sort)v.sort, field_value(v.sort, v.predicted), field_value(v.sort, v.actual)};
	tell(r, (warren_notice){.type = WARREN_ON_CORRECTION, .entity = v.entity, .number = v.step, .correction = &c});
}

void wr_announce_desync(wr_room *r, wr_desync_record v) {
	warren_desync d = {.turn = v.turn, .good = v.good.data, .good_size = v.good.size, .bad = v.has_bad ? v.bad.data : NULL, .bad_size = v.bad.size};
	d.at_fault = keep_members(&r->lent, v.members, &d.at_fault_count);
	tell(r, (warren_notice){.type = WARREN_ON_DESYNC, .desync = &d});
}
