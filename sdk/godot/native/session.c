/* The extension's entry point, and the life of a WarrenNative. */
#include "native.h"

visit enter(session *s) {
	s->depth++;
	return (visit){s, gd_from(GD_OBJECT, &s->object)};
}

void leave(visit *v) {
	if (--v->session->depth == 0) free_unbound(v->session);
	gd_drop(&v->reference);
}

void note(session *s, int32_t code, const char *message) {
	s->code = code;
	gd_drop(&s->message);
	s->message = gd_string(message);
}

void report(session *s, int32_t code) {
	if (!code) return;
	const char *message = last_message();
	if (code == WARREN_ERR_HANDLE) message = "warren: no room has been joined";
	note(s, code, message);
	if (is_mistake(code)) gd_print_error(message);
}

void tell(session *s, const char *method, variant *args, size_t count) {
	OWNED listener = gd_is_alive(&s->listener) ? gd_copy(&s->listener) : (variant){0};
	variant result = gd_call(&listener, method, args, count);
	gd_drop(&result);
}

/* Lays out one member, such as "value", of each of some descriptions. Returns their entries. */
static const warren_field *lay_out_all(pool *p, const variant *descriptions, const char *member, fields *into) {
	into->count = gd_size(descriptions);
	into->all = take(p, into->count, sizeof *into->all);
	warren_field *entries = take(p, into->count, sizeof *entries);
	for (size_t i = 0; i < into->count; i++) {
		const variant *value = member_of(p, keep(p, gd_element(descriptions, i)), member);
		if (gd_type(value)) lay_out(p, value, 0, &into->all[i], &entries[i]);
	}
	return entries;
}

static const warren_definition *define_all(pool *p, const variant *descriptions, fields *into) {
	const warren_field *entries = lay_out_all(p, descriptions, "value", into);
	warren_definition *all = take(p, into->count, sizeof *all);
	for (size_t i = 0; i < into->count; i++) {
		const warren_field *e = &entries[i];
		all[i] = (warren_definition){e->name, e->size, e->fields, e->field_count, (uint32_t)INT(p, keep(p, gd_element(descriptions, i)), "options")};
	}
	return all;
}

static void define_requests(session *s, const variant *descriptions) {
	pool *p = &s->definitions;
	const warren_field *q = lay_out_all(p, descriptions, "value", &s->questions), *a = lay_out_all(p, descriptions, "answer", &s->answers);
	warren_request *all = take(p, s->questions.count, sizeof *all);
	for (size_t i = 0; i < s->questions.count; i++)
		all[i] = (warren_request){q[i].name, q[i].size, q[i].fields, q[i].field_count, a[i].size, a[i].fields, a[i].field_count};
	s->game.requests = all;
	s->game.request_count = s->questions.count;
}

static void define_steps(session *s, const variant *kinds) {
	pool *p = &s->definitions;
	const warren_field *entries = lay_out_all(p, kinds, "input", &s->inputs);
	warren_input *inputs = take(p, s->kinds.count, sizeof *inputs);
	warren_stepper *steppers = take(p, s->kinds.count, sizeof *steppers);
	for (uint32_t i = 0; i < s->kinds.count; i++) {
		const variant *kind = keep(p, gd_element(kinds, i));
		const warren_field *e = &entries[i];
		if (e->name) {
			inputs[s->game.input_count++] =
			    (warren_input){e->name, i, e->size, e->fields, e->field_count, on_step, (int32_t)INT(p, kind, "rate"), (int32_t)INT(p, kind, "max_rewind")};
		} else if (BOOL(p, kind, "steps")) {
			steppers[s->game.stepper_count++] = (warren_stepper){i, on_step};
		}
	}
	s->game.inputs = inputs;
	s->game.steppers = steppers;
}

int32_t define(session *s, const variant *game) {
	if (s->room || s->process || s->depth > 1) return fail(WARREN_ERR_MISUSE, "warren: the definitions are in use");
	pool *p = &s->definitions;
	drain(p);
	const variant *kinds = member_of(p, game, "kinds");
	s->game = (warren_game){.name = TEXT(p, game, "name")};
	s->game.kinds = define_all(p, kinds, &s->kinds);
	s->game.kind_count = s->kinds.count;
	s->game.events = define_all(p, member_of(p, game, "events"), &s->events);
	s->game.event_count = s->events.count;
	s->game.objects = define_all(p, member_of(p, game, "objects"), &s->objects);
	s->game.object_count = s->objects.count;
	define_requests(s, member_of(p, game, "requests"));
	define_steps(s, kinds);
	s->largest = 0;
	for (size_t i = 0; i < s->kinds.count; i++)
		if (s->kinds.all[i].size > s->largest) s->largest = s->kinds.all[i].size;
	return WARREN_OK;
}

promise *make_promise(session *s, const variant *done) {
	promise *p = must(calloc(1, sizeof *p));
	p->done = keep(&p->memory, gd_copy(done));
	p->next = s->promises;
	return s->promises = p;
}

void end_promise(session *s, promise *p) {
	promise **link = &s->promises;
	while (*link != p) link = &(*link)->next;
	*link = p->next;
	drain(&p->memory);
	free(p);
}

void settle(session *s, promise *p, int32_t code, const char *message, variant value) {
	OWNED done = gd_copy(p->done);
	variant text = gd_string(message);
	if (code) note(s, code, message);
	end_promise(s, p);
	gd_call(&done, "call", ARGS(error_of(code), text, value));
}

/* Follows the closing of the room's handle. */
void forget_room(session *s) {
	s->room = 0;
	unbind_all(s);
	while (s->promises) settle(s, s->promises, WARREN_ERR_CLOSED, "warren: the room is over", gd_new(GD_DICTIONARY));
}

static void *create(void *object) {
	session *s = must(calloc(1, sizeof *s));
	s->object = object;
	return s;
}

static void destroy(void *instance) {
	session *s = instance;
	if (s->room) warren_abort(s->room);
	if (s->lobby) warren_close_lobby(s->lobby);
	close_process(s);
	while (s->promises) end_promise(s, s->promises);
	unbind_all(s);
	free_unbound(s);
	drain(&s->definitions);
	gd_drop(&s->listener);
	gd_drop(&s->message);
	free(s);
}

enum { SCENE_LEVEL = 2 };

static void initialize(void *library, int level) {
	static const gd_class native = {"WarrenNative", create, destroy, dispatch};
	if (level != SCENE_LEVEL) return;
	gd_register_class(library, &native);
	register_methods(library);
}

static void deinitialize(void *library, int level) {
	if (level == SCENE_LEVEL) gd_unregister_class(library);
}

typedef struct {
	int first_level;
	void *user;
	void (*initialize)(void *user, int level), (*deinitialize)(void *user, int level);
} initialization;

#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
bool warren_godot_init(gd_lookup *lookup, void *library, initialization *init) {
	*init = (initialization){SCENE_LEVEL, library, initialize, deinitialize};
	return gd_load(lookup);
}
