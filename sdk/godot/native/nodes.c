/* Keeps nodes in step with entities.
 *
 * A binding remembers the value that its nodes last had. Only a property that has come to differ from that is written to
 * the entity, and only a field that differs from it is set in a node. So setters run on changes alone, and an owner's
 * nodes can show the smoothed result of steps without that being taken for a move.
 *
 * A setter or getter is the game's code, and may spawn or free. So a loop looks at the count afresh, and a binding
 * that is unbound is freed only once no call is under way.
 */
#include "native.h"

struct binding {
	warren_entity_id id;
	uint32_t kind;
	bool mine, physics, stepping, warned;
	uint8_t *shown, *scratch;
	binding *next_unbound;
	size_t node_count;
	variant nodes[]; /* one for each field */
};

static size_t position_of(const session *s, warren_entity_id id) {
	size_t low = 0, high = s->binding_count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (s->bindings[middle]->id < id) low = middle + 1;
		else high = middle;
	}
	return low;
}

static binding *find(const session *s, warren_entity_id id) {
	size_t i = position_of(s, id);
	return i < s->binding_count && s->bindings[i]->id == id ? s->bindings[i] : NULL;
}

static void copy_field(const field *f, uint8_t *to, const uint8_t *from) { memcpy(to + f->offset, from + f->offset, f->size); }

/* What fails in one frame fails in the next, so it is reported once. */
static void warn(session *s, binding *b, int32_t code) {
	if (!code) return;
	if (b->warned) last_message();
	else report(s, code);
	b->warned = true;
}

static int32_t read_property(const binding *b, const field *f, size_t i) {
	OWNED v = gd_get(&b->nodes[i], f->property, NULL);
	return pack(f, &v, b->scratch);
}

/* Takes in the properties that have changed, and reports whether any has. It puts them in `value`, unless that is null.
 * With `fetch`, that is first filled with the entity's newest value. */
static bool collect(session *s, binding *b, write_scope scope, uint8_t *value, bool fetch) {
	const field *kind = &s->kinds.all[b->kind];
	bool changed = false;
	for (size_t i = 0; i < kind->part_count; i++) {
		const field *f = &kind->parts[i];
		if (f->motion && scope == WRITE_STATE) continue;
		int32_t code = read_property(b, f, i);
		warn(s, b, code);
		if (code || is_same(f, b->scratch, b->shown)) continue;
		copy_field(f, b->shown, b->scratch);
		if (fetch && !changed) warren_get_value(s->room, b->kind, 0, b->id, value, kind->size);
		if (value) copy_field(f, value, b->shown);
		changed = true;
	}
	return changed;
}

static void apply(const session *s, binding *b, const uint8_t *value) {
	const field *kind = &s->kinds.all[b->kind];
	const bool was_mine = b->mine;
	b->mine = false; /* a setter that sends an event must not have half of this written back */
	for (size_t i = 0; i < kind->part_count; i++) {
		const field *f = &kind->parts[i];
		if (is_same(f, value, b->shown)) continue;
		copy_field(f, b->shown, value);
		gd_set(&b->nodes[i], f->property, unpack(f, value));
	}
	b->mine = was_mine;
}

static bool is_writable(const session *s, const binding *b) {
	warren_entity e;
	return !warren_get_entity(s->room, b->id, &e) && e.mine;
}

static bool has_steps(const session *s, uint32_t kind) {
	for (size_t i = 0; i < s->game.stepper_count; i++)
		if (s->game.steppers[i].kind == kind) return true;
	return s->inputs.all[kind].path != NULL;
}

static int32_t write_one(session *s, binding *b, uint32_t flags, uint8_t *value) {
	size_t size = s->kinds.all[b->kind].size;
	if (!collect(s, b, WRITE_ALL, value, true)) {
		if (!flags) return WARREN_OK;
		warren_get_value(s->room, b->kind, 0, b->id, value, size);
	}
	return flags || is_writable(s, b) ? warren_write(s->room, b->kind, flags, &b->id, value, size, 1) : WARREN_OK;
}

/* An owner's nodes are the truth, unless steps or a leader move the entity. `value` is scratch space. */
static void draw(session *s, binding *b, uint8_t *value) {
	warren_entity e;
	if (b->stepping || warren_get_entity(s->room, b->id, &e)) return;
	const bool moved_by_nodes = e.mine && !e.following.leader && !has_steps(s, b->kind);
	if (moved_by_nodes && b->mine) return;
	if (e.mine != b->mine) collect(s, b, WRITE_ALL, NULL, false);
	else if (e.mine) warn(s, b, write_one(s, b, 0, value));
	int32_t code = warren_get_value(s->room, b->kind, moved_by_nodes ? 0 : WARREN_SMOOTH, b->id, value, s->largest);
	if (code && code != WARREN_ERR_TOO_LARGE) return;
	b->mine = e.mine;
	apply(s, b, value);
	if (e.mine) collect(s, b, WRITE_ALL, NULL, false); /* a node rounds what it is given, and that is no change */
}

static void retire(session *s, binding *b) {
	b->next_unbound = s->unbound;
	s->unbound = b;
}

int32_t read_nodes(session *s, uint32_t kind, const variant *nodes, binding **made, const void **value) {
	const field *k = &s->kinds.all[kind];
	binding *b = *made = must(calloc(1, sizeof *b + k->part_count * sizeof *b->nodes + 2 * k->size));
	b->kind = kind;
	b->node_count = k->part_count;
	*value = b->shown = (uint8_t *)(b->nodes + k->part_count);
	b->scratch = b->shown + k->size;
	retire(s, b);
	for (size_t i = 0; i < k->part_count; i++) b->nodes[i] = gd_element(nodes, i);
	for (size_t i = 0; i < k->part_count; i++) {
		TRY(read_property(b, &k->parts[i], i));
		copy_field(&k->parts[i], b->shown, b->scratch);
	}
	return WARREN_OK;
}

void bind_nodes(session *s, binding *b, warren_entity_id id, bool physics) {
	binding **link = &s->unbound;
	while (*link != b) link = &(*link)->next_unbound;
	*link = b->next_unbound;
	b->id = id;
	b->physics = physics;
	unbind(s, id);
	size_t i = position_of(s, id);
	s->bindings = must(realloc(s->bindings, (s->binding_count + 1) * sizeof *s->bindings));
	memmove(s->bindings + i + 1, s->bindings + i, (s->binding_count++ - i) * sizeof *s->bindings);
	s->bindings[i] = b;
}

void unbind(session *s, warren_entity_id id) {
	binding *b = find(s, id);
	if (!b) return;
	size_t i = position_of(s, id);
	memmove(s->bindings + i, s->bindings + i + 1, (--s->binding_count - i) * sizeof *s->bindings);
	retire(s, b);
}

void unbind_all(session *s) {
	while (s->binding_count) retire(s, s->bindings[--s->binding_count]);
	free(s->bindings);
	s->bindings = NULL;
}

void free_unbound(session *s) {
	for (binding *b; (b = s->unbound); free(b)) {
		s->unbound = b->next_unbound;
		for (size_t i = 0; i < b->node_count; i++) gd_drop(&b->nodes[i]);
	}
}

int32_t write_entity(session *s, warren_entity_id id, uint32_t flags) {
	SCRATCH p = NULL;
	binding *b = find(s, id);
	if (b && b->mine) return write_one(s, b, flags, take(&p, 1, s->largest));
	return flags ? fail(WARREN_ERR_NOT_OWNER, "warren: only an entity's owner may teleport it") : WARREN_OK;
}

/* Entities of one kind that are written in one call. */
enum { BATCH = 128 };

typedef struct {
	binding *bindings[BATCH];
	warren_entity_id ids[BATCH];
	size_t count;
	double dt; /* of a fixed step that has yet to be announced */
} batch;

static void flush(session *s, batch *w, uint32_t kind, const uint8_t *values) {
	if (!w->count) return;
	if (w->dt > 0) warren_fixed_step(s->room, w->dt);
	const size_t size = s->kinds.all[kind].size;
	const bool failed = warren_write(s->room, kind, 0, w->ids, values, size, w->count) != WARREN_OK;
	for (size_t i = 0; failed && i < w->count; i++) warn(s, w->bindings[i], warren_write(s->room, kind, 0, w->ids + i, values + i * size, size, 1));
	w->count = 0;
	w->dt = 0;
}

void write_entities(session *s, write_scope scope, double dt) {
	batch w;
	w.count = 0;
	w.dt = dt;
	for (uint32_t kind = 0; s->binding_count && kind < s->kinds.count; kind++) {
		const size_t size = s->kinds.all[kind].size;
		uint8_t *values = NULL;
		for (size_t i = 0; i < s->binding_count; i++) {
			binding *b = s->bindings[i];
			if (b->kind != kind || !b->mine || b->stepping || (scope == WRITE_PHYSICS && !b->physics)) continue;
			if (!values) values = must(malloc(BATCH * size + 1));
			if (!collect(s, b, scope, values + w.count * size, true) || !is_writable(s, b)) continue;
			w.bindings[w.count] = b;
			w.ids[w.count] = b->id;
			if (++w.count == BATCH) flush(s, &w, kind, values);
		}
		flush(s, &w, kind, values);
		free(values);
	}
}

void draw_entity(session *s, warren_entity_id id) {
	SCRATCH p = NULL;
	binding *b = find(s, id);
	if (b) draw(s, b, take(&p, 1, s->largest));
}

void draw_entities(session *s) {
	SCRATCH p = NULL;
	uint8_t *value = take(&p, 1, s->largest);
	for (size_t i = 0; i < s->binding_count; i++) draw(s, s->bindings[i], value);
}

void show_last(session *s, warren_entity_id id, const void *value) {
	binding *b = find(s, id);
	if (b) apply(s, b, value);
	unbind(s, id);
}

/* Puts the step's value in the nodes, lets the scene's script move them, and takes what it has changed. */
void on_step(void *value, const void *input, const warren_step *step, void *user) {
	session *s = user;
	if (!s || s->room != step->room) return;
	VISIT(s);
	const variant id = gd_int((int64_t)step->entity);
	if (!find(s, step->entity)) tell(s, "_on_early_step", ARGS(gd_int(step->kind), id));
	binding *b = find(s, step->entity);
	if (!b) return;
	b->stepping = true;
	collect(s, b, WRITE_ALL, b->mine && step->final ? value : NULL, false);
	apply(s, b, value);
	collect(s, b, WRITE_ALL, NULL, false);
	tell(s, "_on_step",
	     ARGS(id, input ? unpack(&s->inputs.all[step->kind], input) : gd_new(GD_DICTIONARY), gd_int(step->driver), gd_int((int64_t)step->number),
	          gd_float(step->dt), gd_float(step->seen_at / 1000), gd_bool(step->final), gd_bool(step->replay)));
	collect(s, b, WRITE_ALL, value, false);
	b->stepping = false;
}
