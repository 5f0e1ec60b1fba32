/* Shapes: where the fields of a game's structs are, and how they become the bytes of package bind. */
#ifndef WARREN_SHAPE_H
#define WARREN_SHAPE_H

#include "bytes.h"

/* These continue warren_type. WARREN_TOKEN is as WR_BYTES. */
enum { WR_ARRAY = WARREN_NESTED + 1, WR_LIST, WR_BYTES };

typedef struct wr_shape {
	const char *path; /* for messages, as in "goblin.bag[].gold" */
	int type;
	size_t offset, size;             /* within what holds it. An array's or list's size is that of one element */
	size_t count_offset, count_size; /* of a list, within the same */
	size_t length;                   /* an array's or list's elements, or a vector's numbers */
	struct wr_shape *parts;          /* a struct's fields, or the element */
	size_t part_count;

	bool posed; /* it is smoothed, so a pose may stand in for it */
	double min, max;
	__int128 least, greatest; /* the same for an integer */
} wr_shape;

typedef struct {
	const char *noun;
	wr_shape *shapes;
	size_t count;
} wr_shapes;

typedef struct {
	wr_shapes kinds, events, objects;
	wr_shapes questions, answers; /* of the requests */
	wr_shapes *orders; /* for each of the rules */
	/* These two are by kind. An input's path is null if there is none, as is a step. */
	wr_shapes inputs;
	warren_step_function **steps;
	size_t largest; /* struct */

	/* The rooms of a serving process share one game. The last to end frees it. */
	_Atomic size_t rooms;
	wr_pool pool;
} wr_game;

/* define.c: checks a game, and writes the arguments of OP_DEFINE. */
int32_t wr_define(const warren_game *game, wr_game *shapes, wr_buffer *out);

/* values.c */

/* Finds a definition, and checks that `size` bytes hold its struct. */
int32_t wr_pick(const wr_shapes *among, uint32_t index, size_t size, const wr_shape **shape);
int32_t wr_put_value(wr_buffer *out, const wr_shape *shape, const void *value);

typedef struct {
	wr_span in;
	wr_span pose;   /* numbers to read in place of the smoothed motion, unless there are none */
	bool unclamped; /* the bytes are as the game gave them */
	const wr_shape *cut;
} wr_reading;

/* Fills in the value even if it fails, which is when a field had to be cut. */
int32_t wr_get_value(wr_reading reading, const wr_shape *shape, void *value);

/* Is wr_put_value for a value that replaces `old`, unless that is null. A field that had to be cut
 * stays whole if the game has not changed it, and may otherwise only be emptied. */
int32_t wr_put_over(wr_buffer *out, const wr_shape *shape, const void *value, wr_reading *old);

#endif
