/* Handles, which are never used twice, and which keep what they stand for alive during a call. */
#include "core.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wr_held **open_ones; /* in order of handle */
static size_t open_count;
static uint64_t last_handle;

uint64_t wr_register(wr_held *held, const wr_sort *sort) {
	pthread_mutex_lock(&lock);
	uint64_t handle = ++last_handle;
	held->sort = sort;
	held->handle = handle;
	open_ones = wr_resize(open_ones, (open_count + 1) * sizeof(wr_held *));
	open_ones[open_count++] = held;
	pthread_mutex_unlock(&lock);
	return handle;
}

static int compare(const void *handle, const void *held) {
	uint64_t a = *(const uint64_t *)handle, b = (*(wr_held *const *)held)->handle;
	return (a > b) - (a < b);
}

static wr_held **find(uint64_t handle, const wr_sort *sort) {
	wr_held **found = open_count ? bsearch(&handle, open_ones, open_count, sizeof(wr_held *), compare) : NULL;
	return found && (*found)->sort == sort ? found : NULL;
}

static int32_t stale(const wr_sort *sort) {
	return wr_fail(WARREN_HANDLE, "warren: the handle has been closed, or is not that of a %s", sort->noun);
}

wr_held *wr_enter(uint64_t handle, const wr_sort *sort, int32_t *code) {
	pthread_mutex_lock(&lock);
	wr_held **found = find(handle, sort), *held = found ? *found : NULL;
	bool busy = held && held->calls && !pthread_equal(held->thread, pthread_self());
	if (held && !busy) {
		held->thread = pthread_self();
		held->calls++;
	}
	pthread_mutex_unlock(&lock);
	if (busy) {
		*code = wr_fail(WARREN_MISUSE, "warren: another thread is using the %s", sort->noun);
		return NULL;
	}
	*code = held ? WARREN_OK : stale(sort);
	return held;
}

int32_t wr_exit(wr_held *held, int32_t code) {
	pthread_mutex_lock(&lock);
	bool last = --held->calls == 0 && !held->handle;
	pthread_mutex_unlock(&lock);
	if (last) held->sort->destroy(held);
	return code;
}

bool wr_closed(const wr_held *held) {
	pthread_mutex_lock(&lock);
	bool closed = !held->handle;
	pthread_mutex_unlock(&lock);
	return closed;
}

/* Closes a handle, if there is one, and releases the lock. */
static bool close_and_unlock(wr_held **found) {
	wr_held *unused = NULL;
	if (found) {
		(*found)->handle = 0;
		if (!(*found)->calls) unused = *found;
		memmove(found, found + 1, (size_t)(open_ones + --open_count - found) * sizeof(wr_held *));
	}
	pthread_mutex_unlock(&lock);
	if (unused) unused->sort->destroy(unused);
	return found != NULL;
}

int32_t wr_close(uint64_t handle, const wr_sort *sort) {
	pthread_mutex_lock(&lock);
	return close_and_unlock(find(handle, sort)) ? WARREN_OK : stale(sort);
}

int32_t warren_shutdown(void) {
	do pthread_mutex_lock(&lock);
	while (close_and_unlock(open_count ? &open_ones[open_count - 1] : NULL));
	return WARREN_OK;
}
