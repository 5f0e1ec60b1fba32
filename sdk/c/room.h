/* A room: its session with the core, and the copy of what its game can see. */
#ifndef WARREN_ROOM_H
#define WARREN_ROOM_H

#include "protocol.h"
#include "shape.h"

typedef struct {
	uint32_t handle; /* the core's */
	warren_entity_id id;
	warren_entity standing;
	bool gone;
	bool unclamped; /* the value is as the game gave it */
	bool fits;      /* it is known that no field of it has to be cut */
	bool unposed;   /* its kind has steps, between which it is drawn, and it has been written since the core posed it */
	wr_buffer value, newest, drawn, drawn_value;
} wr_entity;

/* A hold, a commit or a question that has yet to end. */
typedef struct {
	void *tag;
	uint32_t request; /* of a question */
	warren_edit edits[];
} wr_promise;

/* The step that the core is waiting for. */
typedef struct {
	warren_step step;
	bool due, running, despawns;
	void *value, *input; /* the step function's structs */
	wr_buffer before;    /* the value's bytes */
	bool cut;            /* those do not fit the struct */
	bool warned;         /* of a step whose value could not be used */
} wr_steps;

/* A lobby is one too, which uses only the session and the listings. */
struct wr_room {
	wr_held held;
	uintptr_t session;
	uint32_t handle; /* the core's */
	int32_t outcome; /* of the join or the list: WARREN_PENDING at first */
	const char *why; /* it failed */
	bool serving;    /* it is a trusted master's */
	bool updating;
	bool catching_up; /* as the notice that is being told says */
	void (*handler)(warren_room room, const warren_notice *notice, void *user);
	void *user;

	wr_buffer request, reply;
	wr_buffer news, answer; /* an update's reply and next request, which outlast the handler's own calls */
	wr_pool lasting;        /* freed with the room */
	wr_pool lent;           /* freed at the next update */
	wr_pool roster, party;  /* lent when they are replaced */

	wr_game *game;
	void *value, *old; /* a notice's structs */
	warren_status status;
	wr_map members;
	wr_map entities, in_sight; /* by handle, and by ID unless gone */
	bool moved;                /* followers have not been posed since the last write */
	wr_map objects;            /* by member and type, a map to the wr_span of each that is not zero */
	wr_map promises;
	uint32_t last_promise;
	wr_buffer warnings; /* for the next update */
	wr_steps steps;
	warren_simulation simulation;
	const wr_shapes *orders; /* null until a match has started */
	const warren_listing *listings;
	size_t listing_count;

	/* The results of the last requests that had them. */
	uint32_t made;
	bool given;
	uint64_t unit;
	wr_stats_record stats;
	double moment;
	wr_past_record past;
	wr_span party_of, definitions;
	wr_frame_record frame;
};

/* room.c */

extern const wr_sort wr_rooms;

/* Gives a zeroed room a session, and defines the game there. */
int32_t wr_open(wr_room *r, const warren_game *game);
/* Returns a room with the game of another, and a session of its own. */
wr_room *wr_open_beside(const wr_room *other);
/* Says whether the join or list has succeeded. wr_settle first asks the core, if that is not yet known. */
int32_t wr_outcome(const wr_room *r);
int32_t wr_settle(wr_room *r);
int32_t wr_update(wr_room *r);

/* Declares the room that a handle stands for, or returns why it cannot be used. */
#define WR_ROOM(r, handle) \
	WR_USE(wr_room, r, handle, &wr_rooms); \
	WR_TRY(wr_outcome(r))

/* exchange.c */

/* Makes the request that was begun, which must be one that is answered at once. */
int32_t wr_ask(wr_room *r);
/* Is the whole of a public function that only makes a request. */
#define WR_ASK(r, handle, request) \
	WR_ROOM(r, handle); \
	request; \
	return wr_ask(r)
/* Makes the update, leave or poll that was begun, and resumes it each time that it has paused for the game. */
int32_t wr_drive(wr_room *r, const wr_buffer *request);
/* Answers the paused update's question with this thread's last error. */
void wr_answer_failure(wr_room *r);
/* Makes a request that ends in WARREN_ON_DONE or WARREN_ON_ANSWER, and that has used the next promise's number. */
int32_t wr_ask_promise(wr_room *r, void *tag, uint32_t request, const warren_edit *edits, size_t count);

/* entities.c */

int32_t wr_find_entity(const wr_room *r, warren_entity_id id, wr_entity **e);
int32_t wr_find_of_kind(const wr_room *r, uint32_t kind, warren_entity_id id, wr_entity **e);
/* Has the core pose an entity again, if a write since it last did may have moved it. */
int32_t wr_refresh(wr_room *r, wr_entity *e);

/* steps.c */

/* Runs the step that is due, if one is, and all that follow it. */
int32_t wr_run_steps(wr_room *r);

/* mirror.c */

warren_member wr_keep_member(wr_pool *pool, wr_member_info m);
void wr_keep_listings(wr_room *r, wr_list rooms);
void wr_store(wr_entity *e, wr_span value, bool unclamped);
int32_t wr_read_entity(const wr_room *r, const wr_entity *e, uint32_t flags, void *value);
void wr_free_mirror(wr_room *r);
/* Returns a member's objects, or with 0 those that this one has itself. It is null if all are zero. */
wr_map *wr_objects_of(const wr_room *r, uint32_t objects, warren_member_id of);

/* serving.c */

/* Gives the core's number for a process. */
int32_t wr_number_of(warren_process process, uint32_t *number);

/* notices.c */

void wr_announce_warnings(wr_room *r);
/* Reads a value into one of the room's structs, whose undescribed members are zero. */
int32_t wr_lend(const wr_shape *shape, wr_span bytes, void *into);

#endif
