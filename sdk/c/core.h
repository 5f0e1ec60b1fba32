/* What every part of the library stands on: the way into Go, errors, memory and handles. */
#ifndef WARREN_CORE_H
#define WARREN_CORE_H

#ifdef _WIN32
#define WARREN_API __declspec(dllexport)
#endif
#include "warren.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#if __SIZEOF_POINTER__ == 4 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Warren's C library needs a 64-bit, little-endian target"
#endif

/* shim.c: sessions of package bind. */

uintptr_t wr_go_open(void);
void wr_go_close(uintptr_t session);
/* Returns the length of the reply, which is written if it fits. A null request fetches the last reply again. */
size_t wr_go_call(uintptr_t session, const void *request, size_t length, void *reply, size_t capacity);

/* errors.c */

/* Sets this thread's message, and returns the code. */
int32_t wr_fail(int32_t code, const char *format, ...);

#define WR_TRY(call) \
	do { \
		int32_t tried = (call); \
		if (tried) return tried; \
	} while (0)

#define WR_NEED(pointer) \
	do { \
		if (!(pointer)) return wr_fail(WARREN_ERR_NULL, "warren: %s is null", #pointer); \
	} while (0)

#define WR_NEED_SOME(pointer, count) \
	do { \
		if (count) WR_NEED(pointer); \
	} while (0)

/* memory.c. When it runs out the process ends, as it would in Go. */

void *wr_obtained(void *memory); /* returns it, unless it is null */
void *wr_zeroed(size_t count, size_t size);

/* A pool is memory that is freed together. */
typedef struct wr_block *wr_pool;

void *wr_take(wr_pool *pool, size_t count, size_t size);
void *wr_keep(wr_pool *pool, const void *data, size_t size); /* a copy, with a zero after it */
void wr_merge(wr_pool *into, wr_pool *from);
void wr_drain(wr_pool *pool);

/* A buffer grows as it is written. */
typedef struct {
	uint8_t *data;
	size_t size, capacity;
} wr_buffer;

void wr_reserve(wr_buffer *b, size_t capacity);

/* map.c */

typedef struct {
	uint64_t key;
	void *value; /* null once it has been removed */
} wr_pair;

typedef struct {
	size_t count;          /* of the pairs that have values */
	wr_pair *pairs;        /* as they were added, since they were last sorted */
	size_t used, capacity; /* of pairs */
	uint32_t *slots;       /* a hash table of places in pairs, from 1 */
	bool shuffled;         /* a key has been added below the one before */
} wr_map;

void *wr_find(const wr_map *m, uint64_t key);
void *wr_put(wr_map *m, uint64_t key, void *value); /* returns what was there; null removes */
const wr_pair *wr_in_order(wr_map *m);              /* `count` pairs by key, good until the next put */
void wr_clear(wr_map *m, void (*release)(void *value));

/* handles.c */

/* What a handle stands for starts with this. */
typedef struct wr_held {
	const struct wr_sort *sort;
	uint64_t handle;
	_Atomic bool closed;
	pthread_t thread;
	unsigned calls; /* that the thread is inside. The last to end frees what has been closed */
} wr_held;

typedef struct wr_sort {
	const char *noun;
	void (*destroy)(wr_held *held);
} wr_sort;

uint64_t wr_register(wr_held *held, const wr_sort *sort);
int32_t wr_enter(uint64_t handle, const wr_sort *sort, wr_held **held);
void wr_exit(wr_held *const *held);
int32_t wr_close(uint64_t handle, const wr_sort *sort);

/* Declares what a handle stands for, which is this thread's until the function returns, or returns why not. */
#define WR_USE(type, name, handle, sort) \
	__attribute__((cleanup(wr_exit))) wr_held *entered = NULL; \
	WR_TRY(wr_enter(handle, sort, &entered)); \
	type *name = (type *)entered

#endif
