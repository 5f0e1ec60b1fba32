/* The methods of WarrenNative. Most are one function of warren.h, with seconds for its milliseconds. */
#include "native.h"

typedef struct {
	session *s;
	const variant *const *args;
	size_t count;
	pool memory;
	variant result;
} call;

static const variant *arg(const call *c, size_t i) {
	static const variant null;
	return i < c->count ? c->args[i] : &null;
}

static uint64_t id(const call *c, size_t i) { return (uint64_t)gd_to_int(arg(c, i)); }
static uint32_t u32(const call *c, size_t i) { return (uint32_t)id(c, i); }
static double real(const call *c, size_t i) { return gd_to_float(arg(c, i)); }
static const char *text(call *c, size_t i) { return text_of(&c->memory, arg(c, i)); }

static int32_t give_back(call *c, variant result) {
	c->result = result;
	return WARREN_OK;
}

static int32_t pick(const fields *among, int64_t index, const field **f) {
	if (!among->all) return WARREN_ERR_HANDLE;
	if (index < 0 || (uint64_t)index >= among->count) return fail(WARREN_ERR_MISUSE, "warren: the node was not the room's child when that was joined");
	if (!among->all[index].path) return fail(WARREN_ERR_MISUSE, "warren: the entity has no input_fields");
	*f = &among->all[index];
	return WARREN_OK;
}

/* A dictionary, as the library takes it. */
typedef struct {
	uint8_t *data;
	size_t size;
} packed;

static int32_t pack_value(call *c, const fields *among, int64_t index, const variant *v, packed *value) {
	const field *f = NULL;
	TRY(pick(among, index, &f));
	*value = (packed){take(&c->memory, 1, f->size), f->size};
	return pack(f, v, value->data);
}

typedef struct {
	warren_member_id *ids;
	size_t count;
} members;

static members members_at(call *c, size_t i) {
	members m = {.count = gd_size(arg(c, i))};
	m.ids = take(&c->memory, m.count, sizeof *m.ids);
	for (size_t j = 0; j < m.count; j++) {
		const variant member = gd_element(arg(c, i), j);
		m.ids[j] = (warren_member_id)gd_to_int(&member);
	}
	return m;
}

static const warren_label *labels_of(pool *p, const variant *dictionary, size_t *count) {
	const variant *keys = keep(p, gd_call(dictionary, "keys", NULL, 0));
	*count = gd_size(keys);
	warren_label *labels = take(p, *count, sizeof *labels);
	for (size_t i = 0; i < *count; i++) {
		const variant *key = keep(p, gd_element(keys, i));
		labels[i] = (warren_label){text_of(p, key), text_of(p, keep(p, gd_get(dictionary, key, NULL)))};
	}
	return labels;
}

/* An int that is no index must not wrap round to one. */
static int32_t index_of(int64_t v) { return v < 0 || v > INT32_MAX ? -1 : (int32_t)v; }

/* Ends the promise of a call that has failed. */
static int32_t promised(session *s, promise *p, int32_t code) {
	if (code) end_promise(s, p);
	return code;
}

#define METHOD(name) static int32_t call_##name(__attribute__((unused)) call *c, __attribute__((unused)) session *s)

/* ---- The session ---- */

METHOD(get_error) { return give_back(c, error_of(s->code)); }
METHOD(get_message) { return give_back(c, gd_string(text_of(&c->memory, &s->message))); }
METHOD(set_message) { return note(s, WARREN_ERR_FAILED, text(c, 0)), WARREN_OK; }
METHOD(complain) { return fail(WARREN_ERR_MISUSE, "%s", text(c, 0)); }
METHOD(is_busy) { return give_back(c, gd_bool(s->depth > 1)); }
METHOD(is_catching_up) { return give_back(c, gd_bool(s->catching_up)); }

METHOD(define) {
	gd_drop(&s->listener);
	s->listener = gd_copy(arg(c, 1));
	return define(s, arg(c, 0));
}

/* Gives what is wrong with the definitions. */
METHOD(check) { return give_back(c, gd_string(warren_get_definitions(&s->game, NULL, 0, &(size_t){0}) == WARREN_ERR_SHORT ? "" : warren_message())); }

METHOD(get_definitions) {
	size_t size;
	const int32_t code = warren_get_definitions(&s->game, NULL, 0, &size);
	if (code != WARREN_ERR_SHORT) return code;
	char *file = take(&c->memory, 1, size + 1);
	TRY(warren_get_definitions(&s->game, file, size + 1, &size));
	return give_back(c, gd_string(file));
}

METHOD(join) {
	pool *p = &c->memory;
	const variant *room = arg(c, 0);
	warren_options o = {
	    .room = text(c, 1), .existing = gd_to_bool(arg(c, 2)), .ticket = text(c, 3), .process = id(c, 4), .handler = on_notice, .user = s,
	    .zone = (uint32_t)INT(p, room, "first_zone"), .name = TEXT(p, room, "player_name"), .passphrase = TEXT(p, room, "passphrase"),
	    .auth = TEXT(p, room, "auth"), .guest = TEXT(p, room, "guest"), .relay_only = BOOL(p, room, "relay_only"), .direct = BOOL(p, room, "direct"),
	    .group = TEXT(p, room, "group"), .group_size = (int32_t)INT(p, room, "group_size"),
	    .lag = 1000 * FLOAT(p, room, "lag"), .jitter = 1000 * FLOAT(p, room, "jitter"), .loss = FLOAT(p, room, "loss"),
	    .hub = BOOL(p, room, "hub"), .moderated = BOOL(p, room, "moderated"), .seats = (int32_t)INT(p, room, "seats"),
	    .rate = (int32_t)INT(p, room, "tick_rate"), .far_every = (int32_t)INT(p, room, "far_every"), .keep = 1000 * FLOAT(p, room, "keep")};
	o.token = gd_to_bytes(member_of(p, room, "token"), &o.token_size);
	o.labels = labels_of(p, member_of(p, room, "labels"), &o.label_count);
	return warren_join(&s->game, TEXT(p, room, "url"), &o, &s->room);
}

METHOD(update) { return warren_update(s->room); }

METHOD(leave) {
	write_entities(s, WRITE_ALL, 0);
	warren_leave(s->room); /* which closes the handle, even if not all could be delivered */
	forget_room(s);
	return WARREN_OK;
}

METHOD(abort) {
	warren_abort(s->room);
	if (!gd_type(&s->self)) forget_room(s); /* a zone is ended by its process */
	return WARREN_OK;
}

/* Gives one part of the status, by its place in WarrenRoom._Status. */
METHOD(get_status) {
	warren_status st;
	if (warren_get_status(s->room, &st)) st = (warren_status){.name = "", .ticket = ""};
	enum { NAME, TICKET, ME, MASTER, MODERATOR, ZONE, NOW, ONLINE };
	switch (u32(c, 0)) {
	case NAME: return give_back(c, gd_string(st.name));
	case TICKET: return give_back(c, gd_string(st.ticket));
	case ME: return give_back(c, gd_int(st.me));
	case MASTER: return give_back(c, gd_int(st.master));
	case MODERATOR: return give_back(c, gd_int(st.moderator));
	case ZONE: return give_back(c, gd_int(st.zone));
	case NOW: return give_back(c, gd_float(st.now / 1000));
	default: return give_back(c, gd_bool(st.online));
	}
}

/* Gives every member, or only the one with an ID. */
METHOD(get_members) {
	c->result = gd_new(GD_ARRAY);
	warren_status st;
	TRY(warren_get_status(s->room, &st));
	for (size_t i = 0; i < st.member_count; i++)
		if (!c->count || st.members[i].id == id(c, 0)) gd_append(&c->result, describe_member(&st.members[i]));
	return WARREN_OK;
}

METHOD(get_party) {
	c->result = gd_new(GD_ARRAY);
	const warren_member_id *party;
	size_t count;
	TRY(warren_get_party_of(s->room, u32(c, 0), &party, &count));
	for (size_t i = 0; i < count; i++) gd_append(&c->result, gd_int(party[i]));
	return WARREN_OK;
}

METHOD(get_stats) {
	variant *v = &c->result;
	*v = gd_new(GD_DICTIONARY);
	warren_stats st;
	TRY(warren_get_stats(s->room, u32(c, 0), &st));
	gd_set_member(v, "path", gd_string(st.path));
	gd_set_member(v, "round_trip", gd_float(st.round_trip / 1000));
	gd_set_member(v, "loss", gd_float(st.loss));
#define COUNT(name) gd_set_member(v, #name, gd_int((int64_t)st.name))
	COUNT(bytes_in), COUNT(bytes_out), COUNT(packets_in), COUNT(packets_out), COUNT(clamped), COUNT(dropped), COUNT(corrections);
	return WARREN_OK;
}

METHOD(set_view) { return warren_set_view(s->room, real(c, 0), real(c, 1), real(c, 2), real(c, 3)); }
METHOD(set_view_of) { return warren_set_view_of(s->room, u32(c, 0), real(c, 1), real(c, 2), real(c, 3), real(c, 4)); }
METHOD(set_open) { return warren_set_open(s->room, gd_to_bool(arg(c, 0))); }
METHOD(enter) { return warren_enter(s->room, u32(c, 0)); }
METHOD(invite) { return warren_invite(s->room, u32(c, 0)); }
METHOD(accept) { return warren_accept(s->room, u32(c, 0)); }
METHOD(decline) { return warren_decline(s->room, u32(c, 0)); }
METHOD(leave_party) { return warren_leave_party(s->room); }
METHOD(start_encounter) { return warren_start_encounter(s->room); }
METHOD(end_encounter) { return warren_end_encounter(s->room); }
METHOD(admit) { return warren_admit(s->room, id(c, 0)); }
METHOD(refuse) { return warren_refuse(s->room, id(c, 0), text(c, 1)); }
METHOD(kick) { return warren_kick(s->room, u32(c, 0), text(c, 1)); }
METHOD(ban) { return warren_ban(s->room, u32(c, 0), 1000 * real(c, 1), text(c, 2)); }

METHOD(move) {
	const members m = members_at(c, 1);
	return warren_move(s->room, u32(c, 0), m.ids, m.count);
}

/* ---- The lobby ---- */

METHOD(list) {
	warren_query q = {.auth = text(c, 2), .after = text(c, 3), .limit = index_of(gd_to_int(arg(c, 4)))};
	q.labels = labels_of(&c->memory, arg(c, 1), &q.label_count);
	return warren_list(&s->game, text(c, 0), &q, &s->lobby);
}

METHOD(get_listings) {
	const warren_listing *all;
	size_t count;
	TRY(warren_get_listings(s->lobby, &all, &count));
	c->result = gd_new(GD_ARRAY);
	for (const warren_listing *l = all; l < all + count; l++) {
		variant v = gd_new(GD_DICTIONARY), labels = gd_new(GD_DICTIONARY);
		for (size_t i = 0; i < l->label_count; i++) gd_set(&labels, keep(&c->memory, gd_string(l->labels[i].key)), gd_string(l->labels[i].value));
		gd_set_member(&v, "name", gd_string(l->name));
		gd_set_member(&v, "labels", labels);
		gd_set_member(&v, "seats", gd_int(l->seats));
		gd_set_member(&v, "members", gd_int(l->members));
		gd_set_member(&v, "hub", gd_bool(l->hub));
		gd_set_member(&v, "locked", gd_bool(l->locked));
		gd_set_member(&v, "moderated", gd_bool(l->moderated));
		gd_append(&c->result, v);
	}
	return WARREN_OK;
}

/* ---- Entities. Those that make one take its kind, its nodes and whether physics moves them, and give its ID ---- */

static int32_t read_kind(call *c, binding **b, const void **value, size_t *size) {
	const field *kind = NULL;
	TRY(pick(&c->s->kinds, gd_to_int(arg(c, 0)), &kind));
	*size = kind->size;
	return read_nodes(c->s, u32(c, 0), arg(c, 1), b, value);
}

typedef enum { SPAWN, SPAWN_FOR, SPAWN_IN, PLACE, BIND } birth;

static int32_t create(call *c, session *s, birth how) {
	binding *b;
	const void *value;
	size_t size;
	TRY(read_kind(c, &b, &value, &size));
	warren_entity_id made = id(c, 3);
	const members m = how == SPAWN_FOR ? members_at(c, 3) : (members){0};
	switch (how) {
	case SPAWN: TRY(warren_spawn(s->room, u32(c, 0), value, size, &made)); break;
	case SPAWN_FOR: TRY(warren_spawn_for(s->room, u32(c, 0), m.ids, m.count, value, size, &made)); break;
	case PLACE: TRY(warren_place(s->room, u32(c, 0), index_of(gd_to_int(arg(c, 3))), value, size, &made)); break;
	case SPAWN_IN: return warren_spawn_in(s->room, u32(c, 0), value, size);
	case BIND: break;
	}
	bind_nodes(s, b, made, gd_to_bool(arg(c, 2)));
	return give_back(c, gd_int((int64_t)made));
}

METHOD(spawn) { return create(c, s, SPAWN); }
METHOD(spawn_for) { return create(c, s, SPAWN_FOR); }
METHOD(spawn_in) { return create(c, s, SPAWN_IN); }
METHOD(place) { return create(c, s, PLACE); }
METHOD(bind) { return create(c, s, BIND); }
METHOD(despawn) { return warren_despawn(s->room, id(c, 0)); }
METHOD(despawn_in) { return warren_despawn_in(s->room); }
METHOD(write_entity) { return write_entity(s, id(c, 0), gd_to_bool(arg(c, 1)) ? WARREN_TELEPORT : 0); }
METHOD(show_all) { return warren_show_all(s->room, id(c, 0)); }
METHOD(set_driver) { return warren_set_driver(s->room, id(c, 0), u32(c, 1)); }

METHOD(unbind) { return unbind(s, id(c, 0)), WARREN_OK; }
METHOD(write_state) { return write_entities(s, WRITE_STATE, 0), WARREN_OK; }
METHOD(write_physics) { return write_entities(s, WRITE_PHYSICS, 1000 * real(c, 0)), WARREN_OK; }
METHOD(write_all) { return write_entities(s, WRITE_ALL, 0), WARREN_OK; }
METHOD(draw_entity) { return draw_entity(s, id(c, 0)), WARREN_OK; }
METHOD(draw_all) { return draw_entities(s), WARREN_OK; }

/* Gives one fact of an entity, by its place in WarrenEntity._Standing, or 0 if it is not there. */
METHOD(get_standing) {
	warren_entity e;
	if (warren_get_entity(s->room, id(c, 0), &e)) return give_back(c, gd_int(0));
	const int64_t facts[] = {true, e.mine, e.owner, e.driver};
	return give_back(c, gd_int(facts[u32(c, 1) % (sizeof facts / sizeof *facts)]));
}

/* Gives the newest value of an entity of a kind, or that at a time. */
METHOD(get_value) {
	const field *kind = NULL;
	TRY(pick(&s->kinds, gd_to_int(arg(c, 0)), &kind));
	uint8_t *value = take(&c->memory, 1, kind->size);
	if (c->count < 3) TRY(write_entity(s, id(c, 1), 0));
	int32_t code = c->count < 3 ? warren_get_value(s->room, u32(c, 0), 0, id(c, 1), value, kind->size)
	                            : warren_get_value_at(s->room, u32(c, 0), id(c, 1), 1000 * real(c, 2), value, kind->size);
	c->result = !code || code == WARREN_ERR_TOO_LARGE ? unpack(kind, value) : gd_new(GD_DICTIONARY);
	return code;
}

METHOD(get_drawn_at) {
	double time = 0;
	int32_t code = warren_get_drawn_at(s->room, id(c, 0), &time);
	c->result = gd_float(time / 1000);
	return code;
}

METHOD(show_only) {
	const members m = members_at(c, 1);
	return warren_show_only(s->room, id(c, 0), m.ids, m.count);
}

METHOD(follow) {
	const warren_following f = {id(c, 1), {real(c, 2), real(c, 3), real(c, 4)}, 1000 * real(c, 5)};
	return warren_follow(s->room, id(c, 0), f.leader ? &f : NULL);
}

METHOD(hold) {
	promise *p = make_promise(s, arg(c, 1));
	return promised(s, p, warren_hold(s->room, id(c, 0), p));
}

METHOD(release) {
	TRY(write_entity(s, id(c, 0), 0));
	return warren_release(s->room, id(c, 0));
}

METHOD(give) {
	packed input;
	TRY(pack_value(c, &s->inputs, gd_to_int(arg(c, 0)), arg(c, 2), &input));
	TRY(warren_give(s->room, u32(c, 0), id(c, 1), input.data, input.size));
	draw_entity(s, id(c, 1));
	return WARREN_OK;
}

/* ---- Events and requests. Each takes its definition and its value first ---- */

/* What an owner did first is seen first, so the state that its nodes have goes ahead. */
static int32_t pack_message(call *c, const fields *among, packed *value) {
	TRY(pack_value(c, among, gd_to_int(arg(c, 0)), arg(c, 1), value));
	write_entities(c->s, WRITE_STATE, 0);
	return WARREN_OK;
}

METHOD(send) {
	packed v;
	TRY(pack_message(c, &s->events, &v));
	return warren_send(s->room, u32(c, 0), u32(c, 2), v.data, v.size);
}

METHOD(send_to) {
	packed v;
	TRY(pack_message(c, &s->events, &v));
	const members m = members_at(c, 2);
	return warren_send_to(s->room, u32(c, 0), m.ids, m.count, v.data, v.size);
}

METHOD(command) {
	packed v;
	TRY(pack_message(c, &s->events, &v));
	return warren_command(s->room, u32(c, 0), id(c, 2), v.data, v.size);
}

/* Asks a member, or an entity's owner, or with neither the master. */
METHOD(ask) {
	packed v;
	TRY(pack_message(c, &s->questions, &v));
	promise *p = make_promise(s, arg(c, 4));
	if (gd_type(arg(c, 2))) return promised(s, p, warren_ask(s->room, u32(c, 0), u32(c, 2), v.data, v.size, p));
	if (gd_type(arg(c, 3))) return promised(s, p, warren_ask_owner(s->room, u32(c, 0), id(c, 3), v.data, v.size, p));
	return promised(s, p, warren_ask_master(s->room, u32(c, 0), v.data, v.size, p));
}

static warren_question question_at(const call *c, size_t i) {
	warren_question q = {0};
	size_t size;
	const uint8_t *bytes = gd_to_bytes(arg(c, i), &size);
	if (size == sizeof q) memcpy(&q, bytes, size);
	return q;
}

METHOD(answer) {
	const warren_question q = question_at(c, 2);
	packed v;
	int32_t code = pack_message(c, &s->answers, &v);
	if (code) warren_refuse_question(s->room, &q, "the answer did not suit its fields");
	return code ? code : warren_answer(s->room, &q, v.data, v.size);
}

METHOD(refuse_question) {
	const warren_question q = question_at(c, 0);
	return warren_refuse_question(s->room, &q, text(c, 1));
}

/* ---- Objects. Each takes its definition and its member first ---- */

METHOD(get_object) {
	const field *f = NULL;
	TRY(pick(&s->objects, gd_to_int(arg(c, 0)), &f));
	uint8_t *value = take(&c->memory, 1, f->size);
	int32_t code = warren_get_object_of(s->room, u32(c, 0), u32(c, 1), index_of(gd_to_int(arg(c, 2))), value, f->size);
	c->result = unpack(f, value);
	return code;
}

METHOD(get_objects) {
	const field *f = NULL;
	TRY(pick(&s->objects, gd_to_int(arg(c, 0)), &f));
	size_t count;
	warren_read_objects_of(s->room, u32(c, 0), u32(c, 1), NULL, NULL, f->size, 0, &count);
	int32_t *indexes = take(&c->memory, count, sizeof *indexes);
	uint8_t *values = take(&c->memory, count, f->size);
	int32_t code = warren_read_objects_of(s->room, u32(c, 0), u32(c, 1), indexes, values, f->size, count, &count);
	c->result = gd_new(GD_DICTIONARY);
	for (size_t i = 0; i < count; i++) gd_set_element(&c->result, (size_t)indexes[i], unpack(f, values + i * f->size));
	return code;
}

typedef struct {
	session *s;
	const field *object;
	const variant *function;
} change;

/* A function that stops on an error returns null, so only true accepts the change. */
static bool on_change(void *value, void *user) {
	const change *ch = user;
	VISIT(ch->s);
	const field *f = ch->object;
	OWNED object = unpack(f, value);
	OWNED accepted = gd_call(ch->function, "call", ARGS(gd_copy(&object)));
	int32_t code = gd_to_bool(&accepted) ? pack(f, &object, value) : WARREN_OK;
	if (gd_type(&accepted) != GD_BOOL) code = fail(WARREN_ERR_MISUSE, "warren: the function that changes a %s must return true or false", f->path);
	report(ch->s, code);
	return gd_to_bool(&accepted) && !code;
}

/* An edit's value is a Dictionary to put, a Callable that changes, or null to clear. */
static int32_t read_edit(call *c, promise *p, const variant *v, warren_edit *e) {
	pool *m = &c->memory;
	const variant *value = member_of(m, v, "value");
	const int64_t objects = INT(m, v, "objects");
	*e = (warren_edit){.what = WARREN_CLEAR, .objects = (uint32_t)objects, .index = index_of(INT(m, v, "index")), .of = (warren_member_id)INT(m, v, "of")};
	if (gd_type(value) == GD_DICTIONARY) {
		packed put;
		TRY(pack_value(c, &c->s->objects, objects, value, &put));
		e->what = WARREN_PUT;
		e->value = put.data;
		e->size = put.size;
	} else if (gd_type(value)) {
		change *ch = e->user = take(&p->memory, 1, sizeof *ch);
		*ch = (change){.s = c->s, .function = keep(&p->memory, gd_copy(value))};
		TRY(pick(&c->s->objects, objects, &ch->object));
		e->what = WARREN_CHANGE;
		e->change = on_change;
	}
	return WARREN_OK;
}

static int32_t commit(call *c, promise *p) {
	const size_t count = gd_size(arg(c, 0));
	warren_edit *edits = take(&c->memory, count, sizeof *edits);
	for (size_t i = 0; i < count; i++) TRY(read_edit(c, p, keep(&c->memory, gd_element(arg(c, 0), i)), &edits[i]));
	return warren_commit(c->s->room, edits, count, p);
}

METHOD(commit) {
	promise *p = make_promise(s, arg(c, 1));
	return promised(s, p, commit(c, p));
}

/* ---- Trusted masters ---- */

METHOD(serve) {
	pool *p = &c->memory;
	const variant *master = arg(c, 0), *room = arg(c, 1);
	const warren_serve_options o = {.key = TEXT(p, master, "key"), .max_zones = (int32_t)INT(p, master, "max_zones"), .moderated = BOOL(p, room, "moderated"),
	                                .seats = (int32_t)INT(p, room, "seats"), .rate = (int32_t)INT(p, room, "tick_rate"),
	                                .far_every = (int32_t)INT(p, room, "far_every"), .keep = 1000 * FLOAT(p, room, "keep")};
	return serve(s, text(c, 2), &o);
}

METHOD(get_process) { return give_back(c, gd_int((int64_t)s->process)); }
METHOD(adopt) { return adopt(s); }
METHOD(run_masters) { return run_masters(s); }
METHOD(stop_serving) { return warren_stop_serving(s->process); }
METHOD(close_process) { return close_process(s), WARREN_OK; }

/* An action returns an Error. A query returns its result, which may be null if it has failed; get_error then says why. */
typedef struct {
	const char *name;
	int32_t (*function)(call *c, session *s);
	bool is_action;
} method;

#define ACTION(name) {#name, call_##name, true}
#define QUERY(name) {#name, call_##name, false}

static const method methods[] = {
    QUERY(get_error), QUERY(get_message), ACTION(set_message), ACTION(complain), QUERY(is_busy), QUERY(is_catching_up),
    ACTION(define), QUERY(check), QUERY(get_definitions),
    ACTION(join), ACTION(update), ACTION(leave), ACTION(abort), QUERY(get_status), QUERY(get_members), QUERY(get_party), QUERY(get_stats),
    ACTION(set_view), ACTION(set_view_of), ACTION(set_open), ACTION(enter), ACTION(move),
    ACTION(invite), ACTION(accept), ACTION(decline), ACTION(leave_party), ACTION(start_encounter), ACTION(end_encounter),
    ACTION(admit), ACTION(refuse), ACTION(kick), ACTION(ban), ACTION(list), QUERY(get_listings),
    QUERY(spawn), QUERY(spawn_for), ACTION(spawn_in), QUERY(place), QUERY(bind), ACTION(unbind), ACTION(despawn), ACTION(despawn_in),
    ACTION(write_entity), ACTION(write_state), ACTION(write_physics), ACTION(write_all), ACTION(draw_entity), ACTION(draw_all),
    QUERY(get_standing), QUERY(get_value), QUERY(get_drawn_at), ACTION(show_only), ACTION(show_all), ACTION(follow),
    ACTION(hold), ACTION(release), ACTION(set_driver), ACTION(give),
    ACTION(send), ACTION(send_to), ACTION(command), ACTION(ask), ACTION(answer), ACTION(refuse_question),
    QUERY(get_object), QUERY(get_objects), ACTION(commit),
    ACTION(serve), QUERY(get_process), ACTION(adopt), ACTION(run_masters), ACTION(stop_serving), ACTION(close_process),
};

variant dispatch(const void *which, void *instance, const variant *const *args, size_t count) {
	const method *m = which;
	call c = {.s = instance, .args = args, .count = count};
	VISIT(c.s);
	const int32_t code = m->function(&c, c.s);
	if (m->is_action || code != WARREN_ERR_HANDLE) report(c.s, code); /* outside a room there is merely nothing to know */
	drain(&c.memory);
	if (!m->is_action) return c.result;
	gd_drop(&c.result);
	return error_of(code);
}

void register_methods(void *library) {
	for (const method *m = methods; m < methods + sizeof methods / sizeof *methods; m++) gd_register_method(library, m->name, m, m->is_action);
}
