/* Turns the library's notices into calls of the room's script. */
#include "native.h"

variant describe_member(const warren_member *m) {
	variant v = gd_new(GD_DICTIONARY);
	gd_set_member(&v, "id", gd_int(m->id));
	gd_set_member(&v, "seat", gd_int(m->seat));
	gd_set_member(&v, "zone", gd_int(m->zone));
	gd_set_member(&v, "away", gd_bool(m->away));
	gd_set_member(&v, "direct", gd_bool(m->direct));
	gd_set_member(&v, "name", gd_string(m->name));
	gd_set_member(&v, "token", gd_bytes(m->token, m->token_size));
	gd_set_member(&v, "subject", gd_string(m->subject));
	return v;
}

static variant field_value(warren_field_sort sort, const warren_field_value *v) {
	enum { GD_QUATERNION = 15 };
	const double *q = v->rotation;
	switch (sort) {
	case WARREN_SORT_FLAG: return gd_bool(v->flag);
	case WARREN_SORT_REAL: return gd_float(v->real);
	case WARREN_SORT_ROTATION: return gd_from(GD_QUATERNION, (float[]){(float)q[0], (float)q[1], (float)q[2], (float)q[3]});
	case WARREN_SORT_BYTES: return gd_bytes(v->bytes.data, v->bytes.size);
	default: return gd_int(v->integer);
	}
}

static void announce(session *s, const warren_notice *n) {
	const variant definition = gd_int(n->definition), entity = gd_int((int64_t)n->entity), from = gd_int(n->from), number = gd_int((int64_t)n->number);
	switch (n->type) {
	case WARREN_ON_JOINED:
	case WARREN_ON_AWAY:
	case WARREN_ON_BACK:
	case WARREN_ON_MOVED:
	case WARREN_ON_LEFT: tell(s, "_on_member", ARGS(gd_int(n->type), describe_member(n->member))); break;
	case WARREN_ON_ENTER: tell(s, "emit_signal", ARGS(gd_name("zone_entered"), number)); break;
	case WARREN_ON_MASTER: tell(s, "emit_signal", ARGS(gd_name("master_changed"), from)); break;
	case WARREN_ON_PARTY: tell(s, "emit_signal", ARGS(gd_name("party_changed"))); break;
	case WARREN_ON_GAP: tell(s, "emit_signal", ARGS(gd_name("events_missed"))); break;
	case WARREN_ON_INVITE: tell(s, "emit_signal", ARGS(gd_name("invited"), from)); break;
	case WARREN_ON_VIOLATION: tell(s, "emit_signal", ARGS(gd_name("rule_broken"), from, entity, gd_string(n->text))); break;
	case WARREN_ON_KNOCK: tell(s, "_on_knock", ARGS(number, describe_member(n->member))); break;
	case WARREN_ON_WARNING: tell(s, "_on_warning", ARGS(gd_string(n->text))); break;
	case WARREN_ON_SPAWN: tell(s, "_on_spawn", ARGS(definition, entity)); break;
	case WARREN_ON_OWNER:
		draw_entity(s, n->entity);
		tell(s, "_on_owner", ARGS(entity, from));
		break;
	case WARREN_ON_SHOW:
		draw_entity(s, n->entity);
		tell(s, "_on_show", ARGS(entity));
		break;
	case WARREN_ON_DESPAWN:
		show_last(s, n->entity, n->value);
		tell(s, "_on_despawn", ARGS(entity));
		break;
	case WARREN_ON_CORRECTION: {
		const warren_correction *c = n->correction;
		tell(s, "_on_correction", ARGS(entity, gd_string(c->field), field_value(c->sort, &c->predicted), field_value(c->sort, &c->actual)));
		break;
	}
	case WARREN_ON_OBJECT: {
		const field *f = &s->objects.all[n->definition];
		tell(s, "_on_object", ARGS(definition, number, unpack(f, n->value), unpack(f, n->old), from));
		break;
	}
	case WARREN_ON_EVENT: tell(s, "_on_event", ARGS(definition, unpack(&s->events.all[n->definition], n->value), from, entity)); break;
	case WARREN_ON_QUESTION:
		tell(s, "_on_question",
		     ARGS(definition, unpack(&s->questions.all[n->definition], n->value), from, entity, gd_bytes(n->question, sizeof *n->question)));
		break;
	case WARREN_ON_ANSWER:
	case WARREN_ON_DONE: settle(s, n->tag, n->code, n->text, n->value ? unpack(&s->answers.all[n->definition], n->value) : gd_new(GD_DICTIONARY)); break;
	case WARREN_ON_CHANGE: /* nodes show what is drawn */
	case WARREN_ON_DESYNC: break;
	}
}

/* Reports whether games answer such a notice by changing their entities. */
static bool is_deed(const warren_notice *n) {
	return n->type == WARREN_ON_EVENT || n->type == WARREN_ON_QUESTION || n->tag || (n->type == WARREN_ON_OBJECT && !n->catching_up);
}

void on_notice(warren_room room, const warren_notice *n, void *user) {
	session *s = user;
	if (!s || s->room != room) return;
	VISIT(s);
	s->catching_up = n->catching_up;
	if (n->code == WARREN_ERR_TOO_LARGE && !n->tag) tell(s, "_on_warning", ARGS(gd_string(n->text)));
	if (n->entity && is_deed(n)) draw_entity(s, n->entity); /* it may have become this member's in this update */
	announce(s, n);
	s->catching_up = false;
	if (is_deed(n)) write_entities(s, WRITE_STATE, 0); /* this update may end by handing one over */
}
