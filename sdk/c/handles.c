/* Handles, which are never used twice, and which keep what they stand for alive during a call. */
#include "core.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wr_map handles;
static uint64_t last_handle;

uint64_t wr_register(wr_held *held, const wr_sort *sort) {
	pthread_mutex_lock(&lock);
	uint64_t handle = ++last_handle;
	held->sort = sort;
	held->handle = handle;
	wr_put(&handles, handle, held);
	pthread_mutex_unlock(&lock);
	return handle;
}

static wr_held *find(uint64_t handle, const wr_sort *sort) {
	wr_held *held = wr_find(&handles, handle);
	return held && held->sort == sort ? held : NULL;
}

static int32_t stale(const wr_sort *sort) {
	return wr_fail(WARREN_ERR_HANDLE, "warren: the handle has been closed, or is not that of a %s", sort->noun);
}

int32_t wr_enter(uint64_t handle, const wr_sort *sort, wr_held **held) {
	pthread_mutex_lock(&lock);
	wr_held *found = find(handle, sort);
	bool busy = found && found->calls && !pthread_equal(found->thread, pthread_self());
	if (found && !busy) {
		found->thread = pthread_self();
		found->calls++;
		*held = found;
	}
	pthread_mutex_unlock(&lock);
	if (busy) return wr_fail(WARREN_ERR_MISUSE, "warren: another thread is using the %s", sort->noun);
	return found ? WARREN_OK : stale(sort);
}

void wr_exit(wr_held *const *held) {
	if (!*held) return;
	pthread_mutex_lock(&lock);
	bool last = --(*held)->calls == 0 && (*held)->closed;
	pthread_mutex_unlock(&lock);
	if (last) (*held)->sort->destroy(*held);
}

/* Closes a handle, if there is one, and releases the lock. */
static bool close_and_unlock(wr_held *held) {
	if (!held) {
		pthread_mutex_unlock(&lock);
		return false;
	}
	wr_put(&handles, held->handle, NULL);
	held->closed = true;
	bool unused = !held->calls;
	pthread_mutex_unlock(&lock);
	if (unused) held->sort->destroy(held);
	return true;
}

int32_t wr_close(uint64_t handle, const wr_sort *sort) {
	pthread_mutex_lock(&lock);
	return close_and_unlock(find(handle, sort)) ? WARREN_OK : stale(sort);
}

int32_t warren_shutdown(void) {
	do pthread_mutex_lock(&lock);
	while (close_and_unlock(handles.count ? wr_in_order(&handles)->value : NULL));
	return WARREN_OK;
}
