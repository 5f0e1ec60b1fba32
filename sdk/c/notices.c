/* Turns the core's notices into calls of the game's handler. */
#include "room.h"

static void tell(const wr_room *r, const warren_notice *n) {
	if (r->handler && !r->held.closed) r->handler(r->held.handle, n, r->user);
}

void wr_announce_warnings(wr_room *r) {
	wr_buffer warnings = r->warnings; /* the handler may cause more */
	r->warnings = (wr_buffer){0};
	for (wr_span in = span_of(&warnings); in.size;) tell(r, &(warren_notice){.type = WARREN_ON_WARNING, .text = get_text(&in, &r->lent)});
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

static void about_entity(wr_room *r, warren_notice *n, wr_span *in) {
	const wr_entity *e = wr_find(&r->entities, get_u32(in));
	n->definition = e->standing.kind;
	n->entity = e->id;
	n->from = e->standing.owner;
	if (n->type == WARREN_ON_CHANGE) n->old = lend(r, n, &r->game.kinds, get_bytes(in), r->old);
	if (!r->handler) return;
	wr_refresh(r, e); /* the handler may have written since the core last posed it */
	n->value = memset(r->value, 0, r->game.kinds.shapes[n->definition].size);
	note(r, n, wr_read_entity(r, e, 0, r->value));
}

/* Reports whether the event is to be told: a command is not, if the handler has just despawned its entity. */
static bool about_event(wr_room *r, warren_notice *n, wr_span *in) {
	n->definition = get_u32(in);
	n->from = get_u32(in);
	n->entity = get_u64(in);
	n->value = lend(r, n, &r->game.events, get_bytes(in), r->value);
	const wr_entity *e = wr_find(&r->in_sight, n->entity);
	return !n->entity || (e && e->standing.mine);
}

static void about_knock(wr_room *r, warren_notice *n, warren_member *knocker, wr_span *in) {
	n->number = get_u64(in);
	knocker->name = get_text(in, &r->lent);
	wr_span token = get_bytes(in);
	knocker->token = token.data;
	knocker->token_size = token.size;
	n->member = knocker;
	if (!r->handler) warren_admit(r->held.handle, n->number); /* if that cannot be sent, the joiner is refused in the end */
}

static void about_promise(wr_room *r, warren_notice *n, wr_span *in) {
	wr_promise *p = wr_put(&r->promises, get_u32(in), NULL);
	n->tag = p->tag;
	n->code = (int32_t)get_u32(in);
	n->text = get_text(in, &r->lent);
	free(p);
}

static void about_desync(wr_room *r, warren_desync *d, wr_span *in) {
	d->turn = get_u64(in);
	d->at_fault = get_members(in, &r->lent, &d->at_fault_count);
	wr_span good = get_bytes(in);
	bool has_bad = get_u32(in);
	wr_span bad = get_bytes(in);
	d->good = good.data;
	d->good_size = good.size;
	d->bad = has_bad ? bad.data : NULL;
	d->bad_size = bad.size;
}

bool wr_announce(wr_room *r, uint32_t tag, wr_span *in) {
	/* From TAG_ENTER to TAG_DONE, the types are in the order of the tags. */
	warren_notice n = {.type = (warren_notice_type)(tag - TAG_ENTER + WARREN_ON_ENTER), .catching_up = get_u32(in), .text = ""};
	warren_member member = {0};
	warren_desync desync;
	switch (tag) {
	case TAG_PRESENCE:
		wr_get_member(in, &r->lent, &member);
		n.member = &member;
		n.type = (warren_notice_type)(WARREN_ON_JOINED + get_u32(in));
		break;
	case TAG_ENTER: n.number = r->status.zone; break;
	case TAG_MASTER: n.from = r->status.master; break;
	case TAG_PARTY:
	case TAG_GAP: break;
	case TAG_INVITE: n.from = get_u32(in); break;
	case TAG_VIOLATION:
		n.from = get_u32(in);
		n.entity = get_u64(in);
		n.text = get_text(in, &r->lent);
		break;
	case TAG_KNOCK: about_knock(r, &n, &member, in); break;
	case TAG_EDITED:
		n.definition = get_u32(in);
		n.number = get_u64(in);
		n.old = lend(r, &n, &r->game.objects, get_bytes(in), r->old);
		n.value = lend(r, &n, &r->game.objects, get_bytes(in), r->value);
		break;
	case TAG_SPAWN:
	case TAG_OWNER:
	case TAG_CHANGE:
	case TAG_DESPAWN: about_entity(r, &n, in); break;
	case TAG_EVENT:
		if (!about_event(r, &n, in)) return true;
		break;
	case TAG_DONE: about_promise(r, &n, in); break;
	case TAG_DESYNC:
		about_desync(r, &desync, in);
		n.desync = &desync;
		n.type = WARREN_ON_DESYNC;
		break;
	case TAG_TURN: wr_run_turn(r, n.catching_up, in); return true;
	case TAG_EDIT: wr_change(r, in); return true;
	case TAG_LOAD: wr_load(r, in); return true;
	case TAG_SAVE: wr_save(r); return true;
	default: return false;
	}
	tell(r, &n);
	return true;
}
