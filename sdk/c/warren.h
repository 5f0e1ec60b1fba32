/* Warren for C and C++: a member of a room. docs/guides/c.md has an example and the ways to build it.
 *
 * - A function that returns int32_t returns WARREN_OK or an error, which warren_message explains.
 * - No handle is used twice, so a stale one gets WARREN_ERR_HANDLE.
 * - A pointer may be null only if its comment says so, or if the count or size beside it is 0.
 * - What you pass is copied. What you are lent is good until the room's next warren_update or its end.
 * - Any thread may use a room, one at a time: a second gets WARREN_ERR_MISUSE. Rooms share nothing.
 * - Your functions are called only inside your own calls, on your thread. They must return: no
 *   exception or longjmp may leave them. They may call anything but warren_update and warren_leave.
 * - Only warren_leave waits for the network. Text is UTF-8, and times are milliseconds.
 * - Running out of memory ends the process.
 * - A later release may add to the structs, so compile with the header that came with the library.
 */
#ifndef WARREN_H
#define WARREN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef WARREN_API
#define WARREN_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

/* This enum is generated from internal/client/bind/table. */
enum {
	WARREN_OK,
	WARREN_ERR_FAILED,    /* none of those below, such as a server that is out of reach */
	WARREN_ERR_MISUSE,    /* an argument means nothing, or the call comes at the wrong time */
	WARREN_ERR_DECLINED,  /* one of your functions returned false */
	WARREN_ERR_KICKED,    /* by the moderator or the server */
	WARREN_ERR_NO_ROOM,   /* it does not exist, and was not to be created */
	WARREN_ERR_ROOM_FULL, /* every seat is taken */
	WARREN_ERR_REFUSED,   /* this member may not */
	WARREN_ERR_SCHEMA,    /* a definition is bad, or differs from the room's */
	WARREN_ERR_NOT_OWNER, /* the entity is another member's */
	WARREN_ERR_HELD,      /* another member holds the entity */
	WARREN_ERR_GONE,      /* the entity, member or match is no longer there */
	WARREN_ERR_RANGE,     /* a value is outside its field's range */
	WARREN_ERR_TOO_LARGE, /* a value is over a limit, or has been cut to fit its field */
	WARREN_ERR_BACKLOG,   /* too much is waiting to be sent */
	WARREN_ERR_CLOSED,    /* the room or the match is over */
	WARREN_ERR_SHORT,     /* your buffer is too small */
	WARREN_ERR_HANDLE,    /* the handle has been closed, or never was one of this sort */
	WARREN_ERR_NULL,      /* a pointer that is needed is null */
	WARREN_PENDING        /* the server has yet to answer; ask again next frame */
};

/* Explains this thread's last error. It is never null, and the next error overwrites it. */
WARREN_API const char *warren_message(void);

/* Closes every handle, as an editor must when it reloads its scripts. The library can be used again. */
WARREN_API int32_t warren_shutdown(void);

/* ---- Definitions ----
 *
 * A table of fields describes each of your own structs. Members that it leaves out are never read
 * or written. A field's tags are those of docs/guides/definitions.md, as in "position,min=0,max=256,step=1/64".
 *
 * Give each string and list a max=. Without one, or in a token, another member can send more than
 * yours holds. It is then cut, and the call or notice that brings it has the code WARREN_ERR_TOO_LARGE.
 * warren_write keeps such a field whole, and refuses any change to it but emptying it. Such an order is skipped.
 * A WARREN_CHANGE of such an object is declined, and a step that changes such a field has no effect.
 */

typedef enum warren_type {
	WARREN_BOOL = 1,
	WARREN_INT, /* of 1, 2, 4 or 8 bytes, as the member is */
	WARREN_UINT,
	WARREN_FLOAT,  /* float or double */
	WARREN_VEC2,   /* 2 floats or 2 doubles */
	WARREN_VEC3,   /* 3 */
	WARREN_QUAT,   /* 4: x, y, z, w */
	WARREN_RECT,   /* 4: the least x and y, then the greatest */
	WARREN_STRING, /* char[N], ended by a zero */
	WARREN_TOKEN,  /* in WARREN_LIST only: the bytes that a bitpack.Token writes */
	WARREN_NESTED  /* for the WARREN_STRUCT macros */
} warren_type;

/* The macros below fill this in. */
typedef struct warren_field {
	const char *name, *tags;
	warren_type type; /* of the elements, if there are any */
	size_t offset, size;
	size_t element_size;             /* of an array or list */
	size_t count_offset, count_size; /* of a list */
	const struct warren_field *fields;
	size_t field_count;
} warren_field;

/* An array and its length, as two arguments or initialisers. */
#define WARREN_ALL(array) array, sizeof(array) / sizeof((array)[0])

/* These two are only for the macros below. */
#define WARREN_AT_(S, m) offsetof(S, m), sizeof(((S *)0)->m)
#define WARREN_EACH_(S, m) WARREN_AT_(S, m), sizeof(((S *)0)->m[0])

/* Member m of struct S is one value, an array, or a list: an array of which the integer member `count` are in use. */
#define WARREN_FIELD(S, m, type, tags) {#m, tags, type, WARREN_AT_(S, m), 0, 0, 0, NULL, 0}
#define WARREN_ARRAY(S, m, type, tags) {#m, tags, type, WARREN_EACH_(S, m), 0, 0, NULL, 0}
#define WARREN_LIST(S, m, count, type, tags) {#m, tags, type, WARREN_EACH_(S, m), WARREN_AT_(S, count), NULL, 0}

/* The same for structs. One whose only field has the tag "bare" stands for that field, which makes a list of lists. */
#define WARREN_STRUCT(S, m, fields, tags) {#m, tags, WARREN_NESTED, WARREN_AT_(S, m), 0, 0, 0, WARREN_ALL(fields)}
#define WARREN_STRUCT_ARRAY(S, m, fields, tags) {#m, tags, WARREN_NESTED, WARREN_EACH_(S, m), 0, 0, WARREN_ALL(fields)}
#define WARREN_STRUCT_LIST(S, m, count, fields, tags) \
	{#m, tags, WARREN_NESTED, WARREN_EACH_(S, m), WARREN_AT_(S, count), WARREN_ALL(fields)}

/* A definition's options. With none, an entity is its spawner's, an event is reliable, and objects are the whole room's. */
enum {
	WARREN_NEAREST = 1,      /* kinds: owned by the member whose view is nearest */
	WARREN_ZONE_MASTER = 2,  /* kinds: owned by the zone's master */
	WARREN_UNSCOPED = 4,     /* kinds: motion goes to the whole zone every tick */
	WARREN_UNRELIABLE = 8,   /* events: sent once, and may be lost */
	WARREN_MASTER_ONLY = 16, /* events and objects: accepted only from a zone's master */
	WARREN_PER_ZONE = 32,    /* objects: each zone has its own */
	WARREN_PRIVATE = 64,     /* objects: each member has its own */

	WARREN_NO_EXTRAPOLATION = 128, /* kinds: drawing waits for a sample that is late, rather than carry the motion on */
	WARREN_TIMED = 256,            /* events: held until the sender's entities are drawn as they were when it was sent */
	WARREN_LOCAL = 512,            /* kinds: exist for a member only in or near its view, and always for their owner and master */
	WARREN_PER_PLAYER = 1024       /* objects: as WARREN_PRIVATE, but kept for the player across all rooms. It needs auth or guest */
};

/* A kind of entity, an event, a type of object or an order. Calls name it by its index in its array. */
typedef struct warren_definition {
	const char *name;
	size_t size; /* of your struct */
	const warren_field *fields;
	size_t field_count;
	uint32_t options;
} warren_definition;

#define WARREN_DEFINE(name, S, fields, options) {name, sizeof(S), WARREN_ALL(fields), options}

/* A type of question, which has one answer. Each is a struct of its own. */
typedef struct warren_request {
	const char *name;
	size_t size;
	const warren_field *fields;
	size_t field_count;
	size_t answer_size;
	const warren_field *answer_fields;
	size_t answer_field_count;
} warren_request;

#define WARREN_DEFINE_REQUEST(name, Q, fields, A, answer_fields) {name, sizeof(Q), WARREN_ALL(fields), sizeof(A), WARREN_ALL(answer_fields)}

/* A type of lockstep match. */
typedef struct warren_rules {
	const char *name;
	int32_t turn_length; /* 10 to 10,000; 0 is 100 */
	const warren_definition *orders;
	size_t order_count;
} warren_rules;

/* Moves an entity by one step, in place. "Inputs" below has the rules. For a kind with no input, that is null. */
struct warren_step;
typedef void warren_step_function(void *value, const void *input, const struct warren_step *step, void *user);

/* What a driver gives to the entities of a kind. A kind has one input or one stepper. */
typedef struct warren_input {
	const char *name;
	uint32_t kind;
	size_t size; /* of your struct, which must travel in 128 bytes */
	const warren_field *fields;
	size_t field_count;
	warren_step_function *step;
	int32_t rate;       /* steps a second, 1 to 240, whatever the frame rate or the room's ticks; 0 is 60 */
	int32_t max_rewind; /* the furthest that seen_at lies in the owner's past, up to 1,000; 0 is 250 */
} warren_input;

#define WARREN_DEFINE_INPUT(name, kind, S, fields, step, rate, max_rewind) {name, kind, sizeof(S), WARREN_ALL(fields), step, rate, max_rewind}

/* Moves what warren_spawn_in has made of a kind, once for each step of its spawner's, and at that rate once that has gone. */
typedef struct warren_stepper {
	uint32_t kind;
	warren_step_function *step;
} warren_stepper;

typedef struct warren_game {
	const char *name;
	const warren_definition *kinds;
	size_t kind_count;
	const warren_definition *events;
	size_t event_count;
	const warren_definition *objects;
	size_t object_count;
	const warren_rules *rules;
	size_t rules_count;
	const warren_request *requests;
	size_t request_count;
	const warren_input *inputs;
	size_t input_count;
	const warren_stepper *steppers;
	size_t stepper_count;
} warren_game;

/* Checks a game, and writes it as a file for the commands "warren generate" and "warren diff". *size is the text's length,
 * without the zero that ends it. Unless capacity is more than that, nothing is written and the result is WARREN_ERR_SHORT. */
WARREN_API int32_t warren_get_definitions(const warren_game *game, char *text, size_t capacity, size_t *size);

/* ---- Notices ---- */

typedef uint64_t warren_room;      /* a handle; never 0 */
typedef uint64_t warren_process;   /* likewise */
typedef uint32_t warren_member_id; /* never 0 */
typedef uint64_t warren_entity_id; /* never 0, and the same for every member */

typedef struct warren_member {
	warren_member_id id;
	uint32_t seat, zone;
	bool away;   /* out of reach; the seat is kept */
	bool direct; /* reached without the server */
	const char *name;
	const uint8_t *token;
	size_t token_size;
	const char *subject; /* who the player is. It is empty except for a trusted master */
} warren_member;

/* Some members' simulations differed from the majority's. Those at fault are then repaired. */
typedef struct warren_desync {
	uint64_t turn;
	const warren_member_id *at_fault;
	size_t at_fault_count;
	const uint8_t *good, *bad; /* snapshots of that turn; bad is null if none came in time */
	size_t good_size, bad_size;
} warren_desync;

/* A question that has come. It holds no pointer, so copy it to answer in a later frame. */
typedef struct warren_question {
	uint32_t request;
	warren_member_id from;
	uint64_t number;
} warren_question;

typedef enum warren_field_sort {
	WARREN_SORT_FLAG,
	WARREN_SORT_INTEGER,
	WARREN_SORT_UNSIGNED,
	WARREN_SORT_REAL,
	WARREN_SORT_ROTATION,
	WARREN_SORT_BYTES
} warren_field_sort;

/* One field's value, in the member that its sort names. */
typedef union warren_field_value {
	bool flag;
	int64_t integer;
	uint64_t unsigned_integer;
	double real, rotation[4];
	struct {
		const uint8_t *data;
		size_t size;
	} bytes; /* of any other field */
} warren_field_value;

/* One field in which a driver's prediction was wrong. */
typedef struct warren_correction {
	const char *field; /* such as "hero.pos.X". For a spawn that only one end has, it is the kind's name, and the values are flags */
	warren_field_sort sort;
	warren_field_value predicted, actual;
} warren_correction;

/* Each comment lists the fields of warren_notice that are set. */
typedef enum warren_notice_type {
	WARREN_ON_JOINED, /* member, as for the next four */
	WARREN_ON_AWAY,
	WARREN_ON_BACK,
	WARREN_ON_MOVED,
	WARREN_ON_LEFT,
	WARREN_ON_ENTER,     /* number: this member's zone. It comes in the first update too */
	WARREN_ON_MASTER,    /* from: the zone's new master, or 0 between two trusted ones */
	WARREN_ON_PARTY,     /* this member's party has changed */
	WARREN_ON_GAP,       /* reliable events may have been missed */
	WARREN_ON_INVITE,    /* from. Answer with warren_accept or warren_decline */
	WARREN_ON_VIOLATION, /* from, entity, text: a member has broken a rule, such as a speed limit */
	WARREN_ON_KNOCK,     /* number, and member's name and token. Answer with warren_admit or warren_refuse */
	WARREN_ON_OBJECT,    /* definition, number: its index, value, old; and at a trusted master from, if it is a member's */
	WARREN_ON_SPAWN,     /* definition, entity, from: its owner, value; as for the next three */
	WARREN_ON_OWNER,
	WARREN_ON_CHANGE,  /* and old. Motion alone is no change */
	WARREN_ON_DESPAWN, /* one for each spawn, once its last moment is drawn, unless the room is aborted first */
	WARREN_ON_EVENT,   /* definition, from, value, and entity if it is a command */
	WARREN_ON_DONE,    /* tag, code, text: a hold or a commit has ended */
	WARREN_ON_DESYNC,  /* desync */
	WARREN_ON_WARNING, /* text, for your log */
	WARREN_ON_SHOW,    /* as WARREN_ON_CHANGE, but when the change is drawn; value is as WARREN_SMOOTH reads it */

	WARREN_ON_QUESTION, /* question, and as WARREN_ON_EVENT. Answer with warren_answer or warren_refuse_question */
	WARREN_ON_ANSWER,   /* tag, definition, code, text, and value unless there is no answer: a request has ended */

	WARREN_ON_CORRECTION /* correction, entity, number: that of the driven entity's step after which the two ends differed */
} warren_notice_type;

/* Something that has happened. It and what it points to are good until the handler returns. */
typedef struct warren_notice {
	warren_notice_type type;
	bool catching_up; /* it is not news: build the scene, but skip the effects */
	uint32_t definition;
	warren_entity_id entity;
	warren_member_id from;
	uint64_t number;
	const void *value, *old; /* your struct for that definition */
	const warren_member *member;
	const warren_desync *desync;
	void *tag;
	int32_t code;
	const char *text; /* never null */
	const warren_question *question;
	const warren_correction *correction;
} warren_notice;

/* ---- Rooms ---- */

typedef struct warren_label {
	const char *key, *value;
} warren_label;

/* Zero, or null, is the default for each. */
typedef struct warren_options {
	const char *room; /* created if need be. With none: any open room with these labels, or else a private one */
	bool existing;    /* WARREN_ERR_NO_ROOM rather than create it */
	uint32_t zone;
	const char *name;
	const char *ticket;     /* from warren_status: be that member again */
	const char *passphrase; /* set by the creator, and asked of everyone after */
	const char *auth;       /* a JWT, where the server asks for one */
	const void *token;      /* for other members and the moderator to read */
	size_t token_size;
	bool relay_only;          /* never reveal this address to other members */
	bool direct;              /* in a room with labels, connect directly, which reveals it to strangers */
	double lag, jitter, loss; /* make this member's network worse; loss is from 0 to 1 */

	/* These count only if the call creates the room. */
	bool hub;          /* everything goes through the server, rather than a mesh */
	bool moderated;    /* the longest-standing member answers knocks, and may kick */
	int32_t seats;     /* 8 in a mesh, 256 in a hub */
	int32_t rate;      /* ticks a second, 1 to 60; 10, or 30 in a game with inputs */
	int32_t far_every; /* motion out of view is sent every so many ticks; 25. -1 is never */
	const warren_label *labels; /* a room with labels is listed in the lobby */
	size_t label_count;
	double keep; /* delete the room so many milliseconds after it empties, saves and all; by default one with objects stays */

	/* A room with no handler admits every knock, and refuses every question. */
	void (*handler)(warren_room room, const warren_notice *notice, void *user);
	void *user;

	/* A random secret of at least 16 bytes, which the game makes once and keeps. Where there are no JWTs it says who the player is. */
	const char *guest;

	/* With "offline:", a process that serves that URL: the room is then its trusted one. */
	warren_process process;

	/* Those who quick-join with one group, a random secret of at least 16 bytes, land in one room or not at all.
	 * Each waits 30 s for all group_size of them, up to 16. With a room's name these are not used. */
	const char *group;
	int32_t group_size;
} warren_options;

/* Starts to join. The URL "offline:" is a room of one seat inside this process. Options may be null.
 * Until the server has answered, warren_update and the other calls return WARREN_PENDING.
 * End the room with warren_leave or warren_abort, even if the join then fails. */
WARREN_API int32_t warren_join(const warren_game *game, const char *url, const warren_options *options, warren_room *room);

/* Takes in what has arrived and calls the handler. Call it every frame. Nothing changes outside your own calls.
 * An error other than WARREN_PENDING or WARREN_ERR_MISUSE means that the join has failed or the room is over. */
WARREN_API int32_t warren_update(warren_room room);

/* Delivers what is queued, for a second at most, gives up the seat, announces the despawns, and closes the handle. */
WARREN_API int32_t warren_leave(warren_room room);

/* Closes the handle at once, from any thread, as a crash would. The others see the member as away, and its ticket brings it back. */
WARREN_API int32_t warren_abort(warren_room room);

typedef struct warren_status {
	const char *name, *ticket;
	warren_member_id me, master; /* of this member's zone. A trusted one is not among the members */
	warren_member_id moderator;  /* 0 unless the room is moderated, and in a trusted game */
	uint32_t zone;               /* an encounter's is 2^31 or more */
	double now;                  /* the room's clock, the same for every member */
	bool online;                 /* the server is in reach */
	const warren_member *members; /* in order of joining, this member included */
	size_t member_count;
	const warren_member_id *party; /* the leader first */
	size_t party_count;

	uint64_t turn;   /* the last that the simulation holds or is running */
	double fraction; /* of the way to the next turn, for drawing */
	bool paused;
	int32_t match; /* WARREN_OK, or why the match is over for this member */
} warren_status;

WARREN_API int32_t warren_get_status(warren_room room, warren_status *status);

typedef struct warren_stats {
	char path[16]; /* "websocket", "udp", "webrtc" or "relay" */
	double round_trip, loss;
	uint64_t bytes_in, bytes_out, packets_in, packets_out;
	uint64_t clamped, dropped; /* in the whole room */
	uint64_t corrections;      /* the times that a prediction was wrong */
} warren_stats;

/* Describes the link to a member of a mesh, or with 0 to the server. */
WARREN_API int32_t warren_get_stats(warren_room room, warren_member_id peer, warren_stats *stats);

/* Gives two corners of what the player sees. Until then, the whole zone is in view. */
WARREN_API int32_t warren_set_view(warren_room room, double x1, double y1, double x2, double y2);

/* Is for a trusted master, and sets the view of a member of its zone, whose own warren_set_view can only narrow it. */
WARREN_API int32_t warren_set_view_of(warren_room room, warren_member_id member, double x1, double y1, double x2, double y2);

/* The member stays in its old zone until WARREN_ON_ENTER. In a trusted game it is refused: masters move members. */
WARREN_API int32_t warren_enter(warren_room room, uint32_t zone);

/* For warren_move: a fresh zone that is closed to others. */
#define WARREN_NEW_ENCOUNTER UINT32_MAX

/* Is for the master of this zone, and moves some of its members to another. Up to 204 may go to one new encounter. */
WARREN_API int32_t warren_move(warren_room room, uint32_t zone, const warren_member_id *members, size_t count);

/* ---- The lobby ---- */

typedef uint64_t warren_lobby; /* a handle; never 0 */

typedef struct warren_query {
	const warren_label *labels; /* that a room must have */
	size_t label_count;
	const char *auth;
	const char *after; /* the last name of the page before */
	int32_t limit;
} warren_query;

typedef struct warren_listing {
	const char *name;
	const warren_label *labels;
	size_t label_count;
	uint32_t seats, members;
	bool hub, locked, moderated; /* locked: it has a passphrase */
} warren_listing;

/* Asks for a page of a game's open rooms. The query may be null. */
WARREN_API int32_t warren_list(const warren_game *game, const char *url, const warren_query *query, warren_lobby *lobby);

/* Lends the page until warren_close_lobby, or returns WARREN_PENDING. */
WARREN_API int32_t warren_get_listings(warren_lobby lobby, const warren_listing **listings, size_t *count);
WARREN_API int32_t warren_close_lobby(warren_lobby lobby);

/* A room that is not open admits only tickets. */
WARREN_API int32_t warren_set_open(warren_room room, bool open);

/* ---- Entities ----
 *
 * `size` is the size of your struct. For an array it is the distance between elements, so a value
 * may be the start of a larger struct. A number out of its range is clamped.
 */

/* Creates an entity that this member owns, with no round trip. id may be null. */
WARREN_API int32_t warren_spawn(warren_room room, uint32_t kind, const void *value, size_t size, warren_entity_id *id);

/* Is warren_spawn for an entity that is hidden from the start, as by warren_show_only. */
WARREN_API int32_t warren_spawn_for(warren_room room, uint32_t kind, const warren_member_id *members, size_t count, const void *value,
                                    size_t size, warren_entity_id *id);

/* Hides this member's entity from all but these members, its owner and its zone's master. The others get WARREN_ON_DESPAWN
 * with catching_up set, and are sent nothing more of it. A placed entity cannot be hidden. */
WARREN_API int32_t warren_show_only(warren_room room, warren_entity_id id, const warren_member_id *members, size_t count);

/* Undoes those two. The others get WARREN_ON_SPAWN with catching_up set. */
WARREN_API int32_t warren_show_all(warren_room room, warren_entity_id id);

/* Finds or creates the zone's entity at an index from 0 to 99,999. Every member calls it on entering, with
 * the same value. WARREN_ERR_GONE if it was despawned. id may be null. */
WARREN_API int32_t warren_place(warren_room room, uint32_t kind, int32_t index, const void *value, size_t size, warren_entity_id *id);
WARREN_API int32_t warren_despawn(warren_room room, warren_entity_id id);

enum {
	WARREN_MINE = 1,    /* reading: only those that this member may write */
	WARREN_SMOOTH = 2,  /* reading: the whole entity as it should be drawn now, rather than the newest */
	WARREN_TELEPORT = 4 /* writing: without smoothing or the speed check */
};

/* Reads a kind's entities in this zone, oldest first. *count is how many there are. If that is over
 * capacity, the first are read and the result is WARREN_ERR_SHORT. ids may be null. */
WARREN_API int32_t warren_read(warren_room room, uint32_t kind, uint32_t flags, warren_entity_id *ids, void *values, size_t size,
                               size_t capacity, size_t *count);

/* Gives this member's entities new values. One that fails does not stop the rest; the result is the last error. */
WARREN_API int32_t warren_write(warren_room room, uint32_t kind, uint32_t flags, const warren_entity_id *ids, const void *values,
                                size_t size, size_t count);

/* Says that the writes that follow are one step of dt, up to 1,000, after the last step's. A game whose physics runs
 * in fixed steps calls it before each, so that others draw them evenly however they fall among the frames. */
WARREN_API int32_t warren_fixed_step(warren_room room, double dt);

/* An entity is where its leader was lag ago, plus an offset. A lag of 0 rides on it; more walks its trail. */
typedef struct warren_following {
	warren_entity_id leader; /* 0 for none */
	double offset[3], lag;
} warren_following;

typedef struct warren_entity {
	uint32_t kind;
	warren_member_id owner;
	bool mine; /* this member may write it now */
	warren_following following;
	warren_member_id driver; /* who drives it, or drove the one whose step spawned it; or 0 */
} warren_entity;

/* Reads one entity, if it is in this zone. */
WARREN_API int32_t warren_get_entity(warren_room room, warren_entity_id id, warren_entity *entity);
WARREN_API int32_t warren_get_value(warren_room room, uint32_t kind, uint32_t flags, warren_entity_id id, void *value, size_t size);

/* Gives the moment that WARREN_SMOOTH shows of an entity, on the room's clock. Send it with a hit, for the owner to judge by. */
WARREN_API int32_t warren_get_drawn_at(warren_room room, warren_entity_id id, double *time);

/* Reads an entity as other members drew it at a time, even if it has gone since: rounded, and without its handover fields.
 * WARREN_ERR_GONE if it was not there then, or the time is not within the last second. */
WARREN_API int32_t warren_get_value_at(warren_room room, uint32_t kind, warren_entity_id id, double time, void *value, size_t size);

/* Makes this member the owner until warren_release. WARREN_ON_DONE brings the outcome, with the tag, which may be null. */
WARREN_API int32_t warren_hold(warren_room room, warren_entity_id id, void *tag);
WARREN_API int32_t warren_release(warren_room room, warren_entity_id id);

/* Makes this member's entity follow another, or with null stop. To walk about on the leader, give a new offset every frame. */
WARREN_API int32_t warren_follow(warren_room room, warren_entity_id id, const warren_following *following);

/* ---- Inputs ----
 *
 * An owner may let another member drive an entity. The driver runs the kind's step function at once, the owner runs it for
 * real, and the driver runs it again whenever the two have come to differ. So it must make the same value of the same value,
 * input and step. Both ends round the value after each step, and members that the table leaves out start as zero.
 * It is called inside warren_give and warren_update, with the `user` of the room's handler.
 * A step that leaves a value that cannot be sent, such as a NaN, has no effect. The first is a WARREN_ON_WARNING.
 *
 * The tag "press", on an input's bool, makes it true in exactly one step for each frame that gave it true.
 * The tag "private", on a kind's field, sends it to the driver alone.
 */

/* One run of a step function. */
typedef struct warren_step {
	warren_room room;
	uint32_t kind;
	warren_entity_id entity;
	warren_member_id driver;
	uint64_t number; /* counts this entity's steps from 1; the same at both ends, so it can seed a roll */
	double dt;       /* in seconds, unlike other times, so that it has the bits that it has in other languages */
	double seen_at;  /* the moment that the driver was drawing, for warren_get_value_at */
	bool final;      /* this is the owner's run: deal damage, commit */
	bool replay;     /* the driver is running it again: make no sound */
} warren_step;

/* Is for the entity's owner, and lets a member of its zone drive it, or with 0 nobody. That is a change of state.
 * The driver then reads the prediction, and with WARREN_SMOOTH that with corrections eased in. The owner may still write it. */
WARREN_API int32_t warren_set_driver(warren_room room, warren_entity_id id, warren_member_id member);

/* Is for the driver, once a frame, and takes the input of the entity's kind. It runs the steps that are due, so the entity has
 * answered when it returns. When inputs stop, the last is repeated for 200 ms, the zero input follows, and after 2 s it rests. */
WARREN_API int32_t warren_give(warren_room room, uint32_t kind, warren_entity_id id, const void *input, size_t size);

/* Is warren_spawn for a step function. The entity is the step's owner's. The driver has it at once, and it keeps
 * its ID when the owner's comes. If the owner has made none, it goes by WARREN_ON_DESPAWN. */
WARREN_API int32_t warren_spawn_in(warren_room room, uint32_t kind, const void *value, size_t size);

/* Is for a step function, and ends the step's entity with the value that the step leaves. */
WARREN_API int32_t warren_despawn_in(warren_room room);

/* ---- Events ---- */

/* All but the others and the master include the sender. */
enum { WARREN_TO_ALL = 1, WARREN_TO_OTHERS, WARREN_TO_ZONE, WARREN_TO_PARTY, WARREN_TO_MASTER };

WARREN_API int32_t warren_send(warren_room room, uint32_t event, uint32_t audience, const void *value, size_t size);
WARREN_API int32_t warren_send_to(warren_room room, uint32_t event, const warren_member_id *members, size_t count, const void *value,
                                  size_t size);

/* Sends to an entity's owner. It follows the entity from owner to owner, and is dropped if that is gone. */
WARREN_API int32_t warren_command(warren_room room, uint32_t event, warren_entity_id id, const void *value, size_t size);

/* ---- Requests: questions for one receiver ----
 *
 * Unless the call that asks fails, WARREN_ON_ANSWER comes once, with the tag, which may be null. Its code is:
 *
 * - WARREN_OK, or WARREN_ERR_TOO_LARGE if the answer has been cut to fit. Only then is there a value.
 * - WARREN_ERR_REFUSED if the receiver has refused, with its reason in text, or the zone has had no master for 10 seconds.
 * - WARREN_ERR_CLOSED if the outcome is unknown: the receiver has gone, the room is over, or a minute has passed.
 */

WARREN_API int32_t warren_ask(warren_room room, uint32_t request, warren_member_id member, const void *value, size_t size, void *tag);
WARREN_API int32_t warren_ask_master(warren_room room, uint32_t request, const void *value, size_t size, void *tag);

/* The question follows the entity from owner to owner, as a command does. */
WARREN_API int32_t warren_ask_owner(warren_room room, uint32_t request, warren_entity_id id, const void *value, size_t size, void *tag);

/* Every WARREN_ON_QUESTION is owed one of these, at once or later, or else its asker waits for a minute. Only the first counts.
 * An answer that is out of range is a refusal, and a warning here. A reason may be null, and is cut to 1,024 bytes. */
WARREN_API int32_t warren_answer(warren_room room, const warren_question *question, const void *value, size_t size);
WARREN_API int32_t warren_refuse_question(warren_room room, const warren_question *question, const char *reason);

/* ---- Objects: numbered values that nobody owns, each zero at first ---- */

/* Reads an object as the server has confirmed it. */
WARREN_API int32_t warren_get_object(warren_room room, uint32_t objects, int32_t index, void *value, size_t size);

/* Reads those that are not zero, in order of index, as warren_read does. indexes may be null. */
WARREN_API int32_t warren_read_objects(warren_room room, uint32_t objects, int32_t *indexes, void *values, size_t size, size_t capacity,
                                       size_t *count);

/* These two are for a trusted master, and read the private or per-player objects of a member of its zone. */
WARREN_API int32_t warren_get_object_of(warren_room room, uint32_t objects, warren_member_id member, int32_t index, void *value, size_t size);
WARREN_API int32_t warren_read_objects_of(warren_room room, uint32_t objects, warren_member_id member, int32_t *indexes, void *values,
                                          size_t size, size_t capacity, size_t *count);

enum { WARREN_PUT, WARREN_CHANGE, WARREN_CLEAR };

typedef struct warren_edit {
	uint32_t what; /* WARREN_PUT, WARREN_CHANGE, or WARREN_CLEAR for all of the objects */
	uint32_t objects;
	int32_t index;
	const void *value; /* to put */
	size_t size;
	/* Alters the object in place, in a later update, and again if someone else changes it first.
	 * To return false ends the commit with WARREN_ERR_DECLINED. */
	bool (*change)(void *value, void *user);
	void *user;
	warren_member_id of; /* for a trusted master: the member whose objects they are */
} warren_edit;

/* Applies all of the edits or none. WARREN_ON_DONE brings the outcome, with the tag, which may be null.
 * WARREN_ERR_CLOSED there means that the outcome is unknown. */
WARREN_API int32_t warren_commit(warren_room room, const warren_edit *edits, size_t count, void *tag);

/* ---- Parties and moderation. A reason may be null ---- */

WARREN_API int32_t warren_invite(warren_room room, warren_member_id member);
WARREN_API int32_t warren_accept(warren_room room, warren_member_id inviter);
WARREN_API int32_t warren_decline(warren_room room, warren_member_id inviter);
WARREN_API int32_t warren_leave_party(warren_room room);

/* Lends any member's party, the leader first. */
WARREN_API int32_t warren_get_party_of(warren_room room, warren_member_id member, const warren_member_id **party, size_t *count);

/* Moves this member's party, or it alone, to a fresh zone that is closed to others, and back. */
WARREN_API int32_t warren_start_encounter(warren_room room);
WARREN_API int32_t warren_end_encounter(warren_room room);

WARREN_API int32_t warren_admit(warren_room room, uint64_t knock);
WARREN_API int32_t warren_refuse(warren_room room, uint64_t knock, const char *reason);
WARREN_API int32_t warren_kick(warren_room room, warren_member_id member, const char *reason);

/* Is warren_kick, and keeps the member out for a length of time, across restarts, unless the operator lifts it.
 * A moderator's ban is from the room, and a trusted master's from the game. */
WARREN_API int32_t warren_ban(warren_room room, warren_member_id member, double length, const char *reason);

/* ---- Trusted masters ---- */

/* The master of one zone of one room. Any function may be null. The process updates and leaves the room, so you may not. */
typedef struct warren_master {
	/* Returns the `user` of the next three, which by default is the one below. warren_get_status says which zone it is. */
	void *(*begin)(warren_room room, void *user);
	void (*handler)(warren_room room, const warren_notice *notice, void *user);
	/* Follows each update: once a tick, and at least 20 times a second. It returns null, or else why it has
	 * failed. That is logged and ends this master, and another begins from the server's copy. */
	const char *(*frame)(warren_room room, double dt, void *user);
	/* Comes last, once for each begin, unless the process is closed first. */
	void (*end)(warren_room room, void *user);

	void (*log)(const char *text, void *user); /* the process's own warnings. The default is standard error */
	void *user;
} warren_master;

/* Zero, or null, is the default for each. */
typedef struct warren_serve_options {
	const char *key;   /* the server's master key */
	int32_t max_zones; /* at once, in this process; no limit */

	/* These are as in warren_options. The game's rooms have them in place of their creators'. */
	bool moderated;
	int32_t seats, rate, far_every;
	double keep;
} warren_serve_options;

/* Starts a process that a server gives the zones of a trusted game to. It keeps trying while the server is out of reach.
 * With the URL "offline:" it has a server of its own, for one warren_join. Options may be null.
 * One process's masters run in turn, so to use more cores, start one for each thread. */
WARREN_API int32_t warren_serve(const warren_game *game, const char *url, const warren_master *master, const warren_serve_options *options,
                                warren_process *process);

/* Begins, runs and ends the masters that are due, on this thread. Call it again within *idle, which may be null. An error other
 * than WARREN_ERR_MISUSE means that the process has ended: WARREN_ERR_CLOSED after warren_stop_serving, or else the server's refusal. */
WARREN_API int32_t warren_run_masters(warren_process process, double *idle);

/* Has the zones handed on. Go on calling warren_run_masters until the process has ended. */
WARREN_API int32_t warren_stop_serving(warren_process process);

/* Closes the handle. Masters that have not ended are aborted. */
WARREN_API int32_t warren_close_process(warren_process process);

/* ---- Turns ---- */

typedef struct warren_turn {
	uint64_t number; /* from 1 */
	bool catching_up;
	const warren_member_id *joined, *left;
	size_t joined_count, left_count;
} warren_turn;

/* What every member runs alike. Each function is given `state`, and all four are needed. */
typedef struct warren_simulation {
	void *state;
	/* Returns the size of the whole state, and writes it if it fits. Equal states must write equal bytes. */
	size_t (*save)(void *state, uint8_t *snapshot, size_t capacity);
	/* Replaces the whole state. The bytes are another member's: return false if they make no sense. */
	bool (*load)(void *state, const uint8_t *snapshot, size_t size);
	/* Any player can issue any value, so check that `from` may. */
	void (*apply)(void *state, uint32_t order, warren_member_id from, const void *value);
	/* Runs after the turn's orders. */
	void (*step)(void *state, const warren_turn *turn);
} warren_simulation;

/* Begins the zone's match from the simulation's state, or in a later update loads the running one. */
WARREN_API int32_t warren_start_match(warren_room room, uint32_t rules, const warren_simulation *simulation);
WARREN_API int32_t warren_issue(warren_room room, uint32_t order, const void *value, size_t size);
WARREN_API int32_t warren_set_paused(warren_room room, bool paused);

/* Ends the match for all, on one turn, after which the status's match is WARREN_ERR_CLOSED. Any player may.
 * The next start begins a new match. This member may start at once, and then skips its last turns. */
WARREN_API int32_t warren_end_match(warren_room room);

/* Gives an ID for a unit that no other call gives in this room, to send in an order. The simulation must not call it. */
WARREN_API int32_t warren_new_unit(warren_room room, uint64_t *id);

/* ---- Fixed-point maths, with the bits of Go's package fixed. Nothing fails: results stop at the limits ---- */

typedef int64_t warren_fixed; /* counts 2^-32. Add, subtract and compare with C's operators */

#define WARREN_FIXED_ONE INT64_C(4294967296)
#define WARREN_FIXED_PI INT64_C(13493037704)

WARREN_API warren_fixed warren_fixed_from(double input); /* for the player's input, before it goes in an order */
WARREN_API warren_fixed warren_fixed_mul(warren_fixed a, warren_fixed b);
WARREN_API warren_fixed warren_fixed_div(warren_fixed a, warren_fixed b); /* of two plain integers, it is their ratio */
WARREN_API warren_fixed warren_fixed_sqrt(warren_fixed a);
WARREN_API warren_fixed warren_fixed_hypot(warren_fixed x, warren_fixed y); /* Vec2.Len */
WARREN_API warren_fixed warren_fixed_sin(warren_fixed angle);
WARREN_API warren_fixed warren_fixed_cos(warren_fixed angle);
WARREN_API warren_fixed warren_fixed_atan2(warren_fixed y, warren_fixed x);

/* Draws from low up to, but not including, high. The state starts as a seed; with null the result is low. */
WARREN_API warren_fixed warren_fixed_between(uint64_t *state, warren_fixed low, warren_fixed high);

#ifdef __cplusplus
}
#endif
#endif
