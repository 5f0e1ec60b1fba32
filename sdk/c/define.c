/* Turns a game's tables of fields into shapes and into definitions for the core, which checks what they mean. */
#include "shape.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>

/* The core's limits, which here stop a table that holds itself. */
enum { MAX_DEPTH = 8, MAX_FIELDS = 327680, MAX_DEFINITIONS = 1024 };

/* The largest struct, well over the largest value, and small enough that a value's bytes can be counted in 32 bits. */
enum { MAX_STRUCT = 1 << 28 };

enum { NAME, MIN, MAX, STEP, PLANE, SPEED, BITS, ANGLE, MOTION, POSITION, HANDOVER, PRIVATE, PRESS, BARE, TAG_COUNT, FIRST_FLAG = ANGLE };

static const char *const tag_names[TAG_COUNT] = {"name",  "min",    "max",      "step",     "plane",   "speed", "bits",
                                                 "angle", "motion", "position", "handover", "private", "press", "bare"};

/* Each tag's value, or for a flag its name, or null. */
typedef struct {
	const char *of[TAG_COUNT];
	const char *member; /* that they are on, or null for an element */
} tags;

/* Returns the first of a field's roles, or null. A position may also be called motion. */
static const char *role_of(const tags *t) {
	for (int i = POSITION; i <= PRESS; i++)
		if (t->of[i]) return t->of[i];
	return t->of[MOTION];
}

typedef struct {
	wr_buffer *out;
	wr_pool *pool;
	size_t fields, largest;
} definer;

/* Where a field is. */
typedef struct {
	const char *path;
	size_t size; /* of what holds it */
	int depth;
	bool motion, listed;
} setting;

static int32_t refuse(const char *path, const char *why) { return wr_fail(WARREN_ERR_SCHEMA, "warren: %s: %s", path, why); }

static char *joined(definer *d, const char *a, const char *b, const char *c) {
	size_t size = strlen(a) + strlen(b) + strlen(c) + 1;
	char *text = wr_take(d->pool, size, 1);
	snprintf(text, size, "%s%s%s", a, b, c);
	return text;
}

/* Ends text at the first separator, and returns what follows it, or null. */
static char *cut(char *text, char separator) {
	char *at = strchr(text, separator);
	if (at) *at++ = 0;
	return at;
}

static char *trimmed(char *text) {
	text += strspn(text, " ");
	for (size_t n = strlen(text); n && text[n - 1] == ' '; n--) text[n - 1] = 0;
	return text;
}

static int32_t parse_tags(definer *d, const char *path, const char *text, tags *t) {
	*t = (tags){0};
	for (char *rest = text && *text ? joined(d, text, "", "") : NULL; rest;) {
		char *key = rest;
		rest = cut(key, ',');
		char *value = cut(key, '=');
		key = trimmed(key);
		int i = 0;
		while (i < TAG_COUNT && strcmp(key, tag_names[i]) != 0) i++;
		const char *why = NULL;
		if (i == TAG_COUNT) why = "is unknown";
		else if (t->of[i]) why = "is given twice";
		else if (i >= FIRST_FLAG && value) why = "takes no value";
		else if (i < FIRST_FLAG && (!value || !*(value = trimmed(value)))) why = "needs a value";
		if (why) return wr_fail(WARREN_ERR_SCHEMA, "warren: %s: the tag \"%s\" %s", path, key, why);
		t->of[i] = value ? value : key;
	}
	for (int i = HANDOVER; i <= PRESS; i++) {
		for (int other = MOTION; t->of[i] && other < i; other++)
			if (t->of[other]) return wr_fail(WARREN_ERR_SCHEMA, "warren: %s: %s contradicts %s", path, tag_names[i], tag_names[other]);
	}
	return WARREN_OK;
}

/* Takes a tag out as a whole number above zero, or 0 if it is not there. */
static int32_t take_count(const char *path, tags *t, int tag, uint64_t *n) {
	const char *text = t->of[tag];
	t->of[tag] = NULL;
	*n = text && strspn(text, "0123456789") == strlen(text) ? strtoull(text, NULL, 10) : 0;
	if (text && !*n) return wr_fail(WARREN_ERR_SCHEMA, "warren: %s: %s=\"%s\" is not a whole number above zero", path, tag_names[tag], text);
	return WARREN_OK;
}

/* Reads a decimal or a fraction, whatever the locale. The core refuses any other text. */
static double real_of(definer *d, const char *text, double absent) {
	if (!text) return absent;
	char *top = joined(d, text, "", ""), *bottom = cut(top, '/');
	const char *decimals = cut(top, '.');
	return strtod(decimals ? joined(d, top, localeconv()->decimal_point, decimals) : top, NULL) / real_of(d, bottom, 1);
}

static __int128 whole_of(const char *text, double real) {
	if (text && strspn(text, "+-0123456789") == strlen(text)) return *text == '-' ? (__int128)strtoll(text, NULL, 10) : strtoull(text, NULL, 10);
	return fabs(real) < 0x1p64 ? (__int128)real : (__int128)UINT64_MAX * (real < 0 ? -1 : 1);
}

static bool is_width(size_t size) { return size == 1 || size == 2 || size == 4 || size == 8; }

/* Returns the core's name for a field that has no parts, or null if its size does not suit its type. */
static const char *leaf_type(wr_shape *s) {
	static const char *const integers[][9] = {{[1] = "int8", [2] = "int16", [4] = "int32", [8] = "int64"},
	                                          {[1] = "uint8", [2] = "uint16", [4] = "uint32", [8] = "uint64"}};
	static const struct {
		const char *name;
		size_t length;
	} reals[] = {[WARREN_FLOAT] = {"float64", 1}, {"vec2", 2}, {"vec3", 3}, {"quat", 4}, {"rect", 4}};
	switch (s->type) {
	case WARREN_BOOL: return is_width(s->size) ? "bool" : NULL;
	case WARREN_INT:
	case WARREN_UINT: return is_width(s->size) ? integers[s->type == WARREN_UINT][s->size] : NULL;
	case WARREN_STRING: return s->size ? "string" : NULL;
	default:
		s->length = reals[s->type].length;
		if (s->size == sizeof(float) && s->length == 1) return "float32";
		return s->size == s->length * sizeof(float) || s->size == s->length * sizeof(double) ? reals[s->type].name : NULL;
	}
}

/* Writes a field as far as the count of its parts. */
static int32_t put_field(definer *d, const char *path, const char *type, tags t, uint64_t length) {
	const char *texts[] = {t.of[NAME], type, role_of(&t), t.of[MIN], t.of[MAX], t.of[STEP], t.of[PLANE], t.of[SPEED], t.member, NULL};
	for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) put_text(d->out, texts[i]);
	uint64_t bits;
	WR_TRY(take_count(path, &t, BITS, &bits));
	put_u32(d->out, t.of[ANGLE] != NULL);
	put_u64(d->out, bits);
	put_u64(d->out, length);
	return WARREN_OK;
}

/* Takes max= as the greatest length of a string or list. */
static int32_t take_length(const char *path, tags *t, size_t capacity, uint64_t *length) {
	WR_TRY(take_count(path, t, MAX, length));
	if (t->of[MIN]) return refuse(path, "min is for numbers and vectors; on a string or list there is only max, its greatest length");
	return *length > capacity ? refuse(path, "max is more than the member holds; a string also needs room for its zero") : WARREN_OK;
}

static int32_t define_leaf(definer *d, setting at, tags t, wr_shape *s) {
	if (s->type < WARREN_BOOL || s->type > WARREN_STRING) return refuse(at.path, "its type is unknown, or is a token outside WARREN_LIST");
	const char *type = leaf_type(s);
	if (!type) return refuse(at.path, "the member's size does not suit its type");
	uint64_t length = 0;
	if (s->type == WARREN_STRING) WR_TRY(take_length(at.path, &t, s->size - 1, &length));
	s->posed = at.motion && !at.listed;
	s->min = real_of(d, t.of[MIN], -INFINITY);
	s->max = real_of(d, t.of[MAX], INFINITY);
	s->least = whole_of(t.of[MIN], s->min);
	s->greatest = whole_of(t.of[MAX], s->max);
	WR_TRY(put_field(d, at.path, type, t, length));
	put_u32(d->out, 0);
	return WARREN_OK;
}

static int32_t define_field(definer *d, setting at, const warren_field *f, tags t, wr_shape *s);

static int32_t define_fields(definer *d, setting at, const warren_field *fields, size_t count, wr_shape *s) {
	if (count && !fields) return wr_fail(WARREN_ERR_NULL, "warren: %s: its fields are null", at.path);
	if (count > MAX_FIELDS - d->fields) return refuse(at.path, "the game has more than the limit of 327,680 fields");
	d->fields += count;
	s->parts = wr_take(d->pool, count, sizeof *s->parts);
	s->part_count = count;
	put_u32(d->out, (uint32_t)count);
	for (size_t i = 0; i < count; i++) {
		if (!fields[i].name) return wr_fail(WARREN_ERR_NULL, "warren: %s: a field's name is null", at.path);
		setting inside = at;
		inside.path = joined(d, at.path, ".", fields[i].name);
		tags t;
		WR_TRY(parse_tags(d, inside.path, fields[i].tags, &t));
		if (t.of[BARE]) return refuse(inside.path, "bare is for the only field of a struct in an array or list");
		t.member = fields[i].name;
		if (!t.of[NAME]) t.of[NAME] = t.member;
		WR_TRY(define_field(d, inside, &fields[i], t, &s->parts[i]));
	}
	return WARREN_OK;
}

/* An array's name and role are its own. Its other tags are its element's, as in Go. */
static int32_t define_elements(definer *d, setting at, const warren_field *f, tags t, wr_shape *s) {
	bool list = f->count_size > 0;
	uint64_t length = s->length = f->size / f->element_size;
	s->size = f->element_size;
	if (list && (!is_width(f->count_size) || f->count_offset > at.size || f->count_size > at.size - f->count_offset))
		return refuse(at.path, "its count is not an integer member of the struct");
	if (list && f->count_size < sizeof s->length && s->length >> 8 * f->count_size) return refuse(at.path, "its count is too narrow for it");
	if (f->type == WARREN_TOKEN) {
		if (!list || f->element_size != 1) return refuse(at.path, "a token is a WARREN_LIST of bytes");
		WR_TRY(put_field(d, at.path, "token", t, 0));
		put_u32(d->out, 0);
		return WARREN_OK;
	}
	if (list) WR_TRY(take_length(at.path, &t, s->length, &length));
	tags own = {.member = t.member};
	static const int owns[] = {NAME, MOTION, POSITION, HANDOVER, PRIVATE, PRESS, PLANE, SPEED};
	for (size_t i = 0; i < sizeof owns / sizeof *owns; i++) {
		own.of[owns[i]] = t.of[owns[i]];
		t.of[owns[i]] = NULL;
	}
	WR_TRY(put_field(d, at.path, list ? "slice" : "array", own, length));
	put_u32(d->out, 1);

	setting inside = {joined(d, at.path, "[]", ""), f->element_size, at.depth, at.motion, at.listed || list};
	warren_field element = {.type = f->type, .size = f->element_size, .fields = f->fields, .field_count = f->field_count};
	if (f->type == WARREN_NESTED && f->fields && f->field_count == 1) {
		tags only;
		WR_TRY(parse_tags(d, inside.path, f->fields->tags, &only));
		for (int i = 0; only.of[BARE] && i < TAG_COUNT; i++) t.of[i] = only.of[i] ? only.of[i] : t.of[i];
		if (only.of[BARE]) element = *f->fields;
	}
	s->parts = wr_take(d->pool, 1, sizeof *s->parts);
	WR_TRY(define_field(d, inside, &element, t, s->parts));
	s->type = !list ? WR_ARRAY : s->parts->type == WARREN_UINT && s->parts->size == 1 && !t.of[MIN] && !t.of[MAX] ? WR_BYTES : WR_LIST;
	return s->type == WR_BYTES && s->size != 1 ? refuse(at.path, "a list of bytes must have nothing between them") : WARREN_OK;
}

static int32_t define_field(definer *d, setting at, const warren_field *f, tags t, wr_shape *s) {
	if (++at.depth > MAX_DEPTH + 1) return refuse(at.path, "it is nested deeper than the limit of 8");
	if (f->offset > at.size || f->size > at.size - f->offset) return refuse(at.path, "it is outside its struct, so may be another's field");
	at.motion = at.motion || t.of[MOTION] || t.of[POSITION];
	*s = (wr_shape){.path = at.path, .type = (int)f->type, .offset = f->offset, .size = f->size,
	                .count_offset = f->count_offset, .count_size = f->count_size};
	if (f->element_size) return define_elements(d, at, f, t, s);
	if (f->type != WARREN_NESTED) return define_leaf(d, at, t, s);
	WR_TRY(put_field(d, at.path, "struct", t, 0));
	at.size = f->size;
	return define_fields(d, at, f->fields, f->field_count, s);
}

/* A definition has up to four settings. Each is 0, or counts from 1 to the option that is chosen. */
enum { MAX_SETTINGS = 4, MAX_CHOICES = 3 };

typedef struct {
	const char *noun;
	int settings;
	uint32_t options[MAX_SETTINGS][MAX_CHOICES];
} family;

static const family kinds = {"kind", 4, {{WARREN_NEAREST, WARREN_ZONE_MASTER}, {WARREN_UNSCOPED}, {WARREN_NO_EXTRAPOLATION}, {WARREN_LOCAL}}};
static const family events = {"event", 3, {{WARREN_UNRELIABLE}, {WARREN_MASTER_ONLY}, {WARREN_TIMED}}};
static const family objects = {"type of object", 2, {{WARREN_PER_ZONE, WARREN_PRIVATE, WARREN_PER_PLAYER}, {WARREN_MASTER_ONLY}}};
static const family orders = {"order", 3, {{0}}};

static int32_t put_count(definer *d, const void *array, size_t count, const char *noun) {
	if (count && !array) return wr_fail(WARREN_ERR_NULL, "warren: the array of each %s is null", noun);
	if (count > MAX_DEFINITIONS) return wr_fail(WARREN_ERR_SCHEMA, "warren: the array of each %s is longer than the limit of 1,024", noun);
	put_u32(d->out, (uint32_t)count);
	return WARREN_OK;
}

static int32_t define_struct(definer *d, const char *path, size_t size, const warren_field *fields, size_t count, wr_shape *s) {
	if (size > MAX_STRUCT) return refuse(path, "its struct is over the limit of 256 MiB");
	if (size > d->largest) d->largest = size;
	*s = (wr_shape){.path = path, .type = WARREN_NESTED, .size = size};
	return define_fields(d, (setting){.path = path, .size = size, .depth = 1}, fields, count, s);
}

/* Takes the first of a setting's options out of those that are left. */
static uint32_t choose(const uint32_t options[MAX_CHOICES], uint32_t *left) {
	for (uint32_t i = 0; i < MAX_CHOICES; i++) {
		if (!(*left & options[i])) continue;
		*left &= ~options[i];
		return i + 1;
	}
	return 0;
}

static int32_t define_all(definer *d, const family *of, const warren_definition *definitions, size_t count, wr_shapes *all) {
	WR_TRY(put_count(d, definitions, count, of->noun));
	*all = (wr_shapes){of->noun, wr_take(d->pool, count, sizeof *all->shapes), count};
	for (size_t i = 0; i < count; i++) {
		const warren_definition *definition = &definitions[i];
		WR_NEED(definition->name);
		const char *path = joined(d, definition->name, "", "");
		put_text(d->out, path);
		uint32_t left = definition->options;
		for (int j = 0; j < of->settings; j++) put_u32(d->out, choose(of->options[j], &left));
		if (left) return refuse(path, "its options contradict each other, or are for another sort of definition");
		WR_TRY(define_struct(d, path, definition->size, definition->fields, definition->field_count, &all->shapes[i]));
	}
	return WARREN_OK;
}

static int32_t define_requests(definer *d, const warren_request *requests, size_t count, wr_game *shapes) {
	WR_TRY(put_count(d, requests, count, "request"));
	wr_shape *questions = wr_take(d->pool, count, sizeof *questions), *answers = wr_take(d->pool, count, sizeof *answers);
	shapes->questions = (wr_shapes){"request", questions, count};
	shapes->answers = (wr_shapes){"request", answers, count};
	for (size_t i = 0; i < count; i++) {
		const warren_request *request = &requests[i];
		WR_NEED(request->name);
		put_text(d->out, request->name);
		WR_TRY(define_struct(d, joined(d, request->name, "", ""), request->size, request->fields, request->field_count, &questions[i]));
		const char *path = joined(d, request->name, "'s answer", "");
		WR_TRY(define_struct(d, path, request->answer_size, request->answer_fields, request->answer_field_count, &answers[i]));
	}
	return WARREN_OK;
}

/* Gives a kind its step function, and writes its name. The core refuses a kind that has two. */
static int32_t define_step(definer *d, uint32_t kind, warren_step_function *step, wr_game *shapes) {
	if (kind >= shapes->kinds.count) return wr_fail(WARREN_ERR_SCHEMA, "warren: an input or stepper is for kind number %u, which the game lacks", kind);
	WR_NEED(step);
	shapes->steps[kind] = step;
	put_text(d->out, shapes->kinds.shapes[kind].path);
	return WARREN_OK;
}

static int32_t define_steps(definer *d, const warren_game *game, wr_game *shapes) {
	shapes->inputs = (wr_shapes){"kind", wr_take(d->pool, game->kind_count, sizeof(wr_shape)), game->kind_count};
	shapes->steps = wr_take(d->pool, game->kind_count, sizeof *shapes->steps);
	WR_TRY(put_count(d, game->inputs, game->input_count, "input"));
	for (size_t i = 0; i < game->input_count; i++) {
		const warren_input *input = &game->inputs[i];
		WR_NEED(input->name);
		put_text(d->out, input->name);
		WR_TRY(define_step(d, input->kind, input->step, shapes));
		put_i64(d->out, input->rate);
		put_i64(d->out, input->max_rewind);
		WR_TRY(define_struct(d, joined(d, input->name, "", ""), input->size, input->fields, input->field_count, &shapes->inputs.shapes[input->kind]));
	}
	WR_TRY(put_count(d, game->steppers, game->stepper_count, "stepper"));
	for (size_t i = 0; i < game->stepper_count; i++) WR_TRY(define_step(d, game->steppers[i].kind, game->steppers[i].step, shapes));
	return WARREN_OK;
}

int32_t wr_define(const warren_game *game, wr_game *shapes, wr_buffer *out) {
	enum { DEFAULT_TURN = 100 };
	WR_NEED(game);
	WR_NEED(game->name);
	definer d = {.out = out, .pool = &shapes->pool};
	put_text(out, game->name);
	WR_TRY(define_all(&d, &kinds, game->kinds, game->kind_count, &shapes->kinds));
	WR_TRY(define_all(&d, &events, game->events, game->event_count, &shapes->events));
	WR_TRY(define_all(&d, &objects, game->objects, game->object_count, &shapes->objects));
	WR_TRY(put_count(&d, game->rules, game->rules_count, "set of rules"));
	shapes->orders = wr_take(d.pool, game->rules_count, sizeof *shapes->orders);
	for (size_t i = 0; i < game->rules_count; i++) {
		const warren_rules *rules = &game->rules[i];
		WR_NEED(rules->name);
		put_text(out, rules->name);
		put_i64(out, rules->turn_length ? rules->turn_length : DEFAULT_TURN);
		WR_TRY(define_all(&d, &orders, rules->orders, rules->order_count, &shapes->orders[i]));
	}
	WR_TRY(define_requests(&d, game->requests, game->request_count, shapes));
	WR_TRY(define_steps(&d, game, shapes));
	shapes->largest = d.largest;
	return WARREN_OK;
}
