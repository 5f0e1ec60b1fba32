/* WarrenNative, the class through which the add-on's scripts reach the C library. It does what must be quick, or needs a pointer:
 * it converts values, and keeps nodes in step with entities. Names, signals and documentation are the scripts'. */
#ifndef WARREN_NATIVE_H
#define WARREN_NATIVE_H

#include "godot.h"
#include "warren.h"

#include <stdlib.h>
#include <string.h>

#define TRY(call) \
	do { \
		const int32_t code_ = (call); \
		if (code_) return code_; \
	} while (0)

/* ---- pool.c ---- */

/* Memory and variants that are freed together. Zero is an empty one. */
typedef struct block *pool;

void *must(void *memory);
void *take(pool *p, size_t count, size_t size); /* zeroed */
const variant *keep(pool *p, variant v);
const char *text_of(pool *p, const variant *v);
void drain(pool *p);
#define SCRATCH __attribute__((cleanup(drain))) pool

/* These read a member of an object or a dictionary. */
const variant *member_of(pool *p, const variant *v, const char *name);
#define TEXT(p, v, name) text_of(p, member_of(p, v, name))
#define INT(p, v, name) gd_to_int(member_of(p, v, name))
#define FLOAT(p, v, name) gd_to_float(member_of(p, v, name))
#define BOOL(p, v, name) gd_to_bool(member_of(p, v, name))

/* ---- errors.c ---- */

/* Fails as the library does, with a message of the extension's own. */
__attribute__((format(printf, 2, 3))) int32_t fail(int32_t code, const char *format, ...);

/* Gives the message of the last failure, whoever's it was. Call it once for each. */
const char *last_message(void);
variant error_of(int32_t code);
bool is_mistake(int32_t code);

/* ---- fields.c ---- */

/* These continue warren_type. */
enum { FIELD_LIST = WARREN_NESTED + 1, FIELD_ARRAY };

/* Where a value lies in the struct that the library is given. schema.gd describes it. */
typedef struct field {
	const char *path;
	const variant *key, *property; /* in a dictionary, and for a kind's own fields in a node */
	const variant *blank;          /* its zero */
	int type, variant_type;
	size_t offset, size;
	size_t length;       /* the most that a string or a list holds */
	struct field *parts; /* a struct's fields, or the element */
	size_t part_count;
	bool motion;
} field;

/* Lays a described value out, and makes the library's entry for it. */
void lay_out(pool *p, const variant *description, size_t offset, field *f, warren_field *entry);

/* `holder` is the struct that the field is in. */
int32_t pack(const field *f, const variant *v, uint8_t *holder);
variant unpack(const field *f, const uint8_t *holder);
bool is_same(const field *f, const uint8_t *holder, const uint8_t *other);

/* ---- session.c ---- */

typedef struct {
	field *all;
	size_t count;
} fields;

/* A Callable that waits for a hold, a commit or a request to end. */
typedef struct promise {
	struct promise *next;
	const variant *done;
	pool memory;
} promise;

/* The nodes that show an entity. */
typedef struct binding binding;

/* An instance of WarrenNative: a game's definitions, and one room, lobby or process at a time. */
typedef struct session {
	void *object;
	variant listener; /* the script whose _on_ methods are called */
	int depth;        /* of the calls that are under way */
	int32_t code;     /* of the last failure */
	variant message;

	pool definitions;
	warren_game game;
	fields kinds, inputs, events, objects, questions, answers; /* inputs are by kind */
	size_t largest;                                            /* kind */

	warren_room room;
	warren_lobby lobby;
	bool catching_up;
	promise *promises;
	binding **bindings; /* in order of ID */
	size_t binding_count;
	binding *unbound; /* those that a call may still be using */

	warren_process process;
	struct session *next_zone; /* a process's zones, each of which holds itself until it ends */
	variant self;
} session;

/* A session lasts as long as any call of it, whatever the scripts do meanwhile. */
typedef struct {
	session *session;
	variant reference;
} visit;

visit enter(session *s);
void leave(visit *v);
#define VISIT(s) \
	__attribute__((cleanup(leave))) visit visit_ = enter(s); \
	(void)visit_

/* These keep a failure for the scripts. report takes the last message, and prints it if it is the game's mistake. */
void note(session *s, int32_t code, const char *message);
void report(session *s, int32_t code);
void tell(session *s, const char *method, variant *args, size_t count);
int32_t define(session *s, const variant *game);
promise *make_promise(session *s, const variant *done);
void end_promise(session *s, promise *p);
void settle(session *s, promise *p, int32_t code, const char *message, variant value);
void forget_room(session *s);

/* ---- notices.c ---- */

variant describe_member(const warren_member *m);
void on_notice(warren_room room, const warren_notice *n, void *user);

/* ---- nodes.c ---- */

typedef enum { WRITE_STATE, WRITE_PHYSICS, WRITE_ALL } write_scope;

/* Makes a binding of a node for each of a kind's fields, and reads them. It is freed unless bind takes it. */
int32_t read_nodes(session *s, uint32_t kind, const variant *nodes, binding **b, const void **value);
void bind_nodes(session *s, binding *b, warren_entity_id id, bool physics);
void unbind(session *s, warren_entity_id id);
void unbind_all(session *s);
void free_unbound(session *s);

int32_t write_entity(session *s, warren_entity_id id, uint32_t flags);
void write_entities(session *s, write_scope scope, double dt);
void draw_entity(session *s, warren_entity_id id);
void draw_entities(session *s);
void show_last(session *s, warren_entity_id id, const void *value);
warren_step_function on_step;

/* ---- masters.c ---- */

int32_t serve(session *s, const char *url, const warren_serve_options *options);
int32_t adopt(session *s);
int32_t run_masters(session *s);
void close_process(session *s);

/* ---- methods.c ---- */

variant dispatch(const void *method, void *instance, const variant *const *args, size_t count);
void register_methods(void *library);

#endif
