/* What every part of the library stands on: the way into Go, errors and handles. */
#ifndef WARREN_CORE_H
#define WARREN_CORE_H

#ifdef _WIN32
#define WARREN_API __declspec(dllexport)
#endif
#include "warren.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* shim.c: sessions of package bind. */

uintptr_t wr_go_open(void);
void wr_go_close(uintptr_t session);
/* Returns the length of the reply, which is written if it fits. A null request fetches the last reply again. */
size_t wr_go_call(uintptr_t session, const void *request, size_t length, void *reply, size_t capacity);

/* errors.c */

/* Sets this thread's message, and returns the code. */
int32_t wr_fail(int32_t code, const char *format, ...) __attribute__((format(printf, 2, 3)));
int32_t wr_null(const char *argument);
/* As realloc, but it ends the process when memory has run out, as Go does. */
void *wr_resize(void *memory, size_t size);
void *wr_zeroed(size_t size);

/* handles.c */

/* What a handle stands for starts with this. */
typedef struct wr_held {
	const struct wr_sort *sort;
	uint64_t handle; /* 0 once it is closed */
	pthread_t thread;
	unsigned calls; /* that the thread is inside. The last to end frees what has been closed */
} wr_held;

typedef struct wr_sort {
	const char *noun;
	void (*destroy)(wr_held *held);
} wr_sort;

uint64_t wr_register(wr_held *held, const wr_sort *sort);
/* Returns what a handle stands for, which is this thread's until wr_exit, or else NULL and why not. */
wr_held *wr_enter(uint64_t handle, const wr_sort *sort, int32_t *code);
/* Returns the code that it is given. */
int32_t wr_exit(wr_held *held, int32_t code);
bool wr_closed(const wr_held *held);
int32_t wr_close(uint64_t handle, const wr_sort *sort);

#endif
