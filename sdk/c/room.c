/* The life of a room or a lobby, from its join or list to its end. */
#include "room.h"

#include <time.h>

static void destroy(wr_held *held) {
	wr_room *r = (wr_room *)held;
	wr_go_close(r->session);
	wr_free_mirror(r);
	wr_clear(&r->promises, free);
	const wr_buffer *buffers[] = {&r->request, &r->reply, &r->news, &r->answer, &r->warnings, &r->steps.before};
	for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) free(buffers[i]->data);
	wr_drain(&r->lent);
	wr_drain(&r->lasting);
	if (--r->game->rooms == 0) {
		wr_drain(&r->game->pool);
		free(r->game);
	}
	free(r);
}

const wr_sort wr_rooms = {"room", destroy};
static const wr_sort lobbies = {"lobby", destroy};

static void open_session(wr_room *r, wr_game *game) {
	r->session = wr_go_open();
	r->game = game;
	game->rooms++;
}

static void take_structs(wr_room *r) {
	void **structs[] = {&r->value, &r->old, &r->steps.value, &r->steps.input};
	for (size_t i = 0; i < sizeof structs / sizeof *structs; i++) *structs[i] = wr_take(&r->lasting, 1, r->game->largest);
}

int32_t wr_open(wr_room *r, const warren_game *game) {
	open_session(r, wr_zeroed(1, sizeof *r->game));
	WR_TRY(wr_define(game, r->game, begin_define(r)));
	WR_TRY(wr_ask(r));
	r->handle = r->made;
	take_structs(r);
	return WARREN_OK;
}

wr_room *wr_open_beside(const wr_room *other) {
	wr_room *r = wr_zeroed(1, sizeof *r);
	open_session(r, other->game);
	take_structs(r);
	return r;
}

static int32_t describe(wr_room *r, const warren_game *game, char *text, size_t capacity, size_t *size) {
	WR_TRY(wr_open(r, game));
	begin_describe(r);
	WR_TRY(wr_ask(r));
	*size = r->definitions.size;
	if (*size >= capacity) return wr_fail(WARREN_ERR_SHORT, "warren: the definitions take %u bytes and a zero", (unsigned)*size);
	memcpy(text, r->definitions.data, *size);
	text[*size] = 0;
	return WARREN_OK;
}

int32_t warren_get_definitions(const warren_game *game, char *text, size_t capacity, size_t *size) {
	WR_NEED(size);
	*size = 0;
	WR_NEED_SOME(text, capacity);
	wr_room *r = wr_zeroed(1, sizeof *r);
	int32_t code = describe(r, game, text, capacity, size);
	destroy(&r->held);
	return code;
}

/* Gives out a handle if the core has started work. */
static int32_t open_handle(wr_room *r, int32_t code, const wr_sort *sort, uint64_t *handle) {
	if (code != WARREN_PENDING) {
		destroy(&r->held);
		*handle = 0;
		return code;
	}
	r->handle = r->made;
	r->outcome = code;
	*handle = wr_register(&r->held, sort);
	return WARREN_OK;
}

static int32_t check_labels(const warren_label *labels, size_t count) {
	WR_NEED_SOME(labels, count);
	for (size_t i = 0; i < count; i++) {
		WR_NEED(labels[i].key);
		WR_NEED(labels[i].value);
	}
	return WARREN_OK;
}

static int32_t join(wr_room *r, const warren_game *game, const char *url, const warren_options *options) {
	WR_TRY(wr_open(r, game));
	WR_NEED(url);
	WR_NEED_SOME(options->token, options->token_size);
	WR_TRY(check_labels(options->labels, options->label_count));
	r->handler = options->handler;
	r->user = options->user;
	uint32_t process = 0;
	if (options->process && strcmp(url, "offline:") != 0) return wr_fail(WARREN_ERR_MISUSE, "warren: a process is an option only for the URL \"offline:\"");
	if (options->process) WR_TRY(wr_number_of(options->process, &process));
	begin_join(r, url, process, options);
	return wr_ask(r);
}

int32_t warren_join(const warren_game *game, const char *url, const warren_options *options, warren_room *room) {
	WR_NEED(room);
	wr_room *r = wr_zeroed(1, sizeof *r);
	return open_handle(r, join(r, game, url, options ? options : &(warren_options){0}), &wr_rooms, room);
}

int32_t wr_outcome(const wr_room *r) {
	return r->outcome ? wr_fail(r->outcome, "%s", r->why ? r->why : "warren: the server has yet to answer") : WARREN_OK;
}

int32_t wr_settle(wr_room *r) {
	if (r->outcome == WARREN_PENDING) {
		r->outcome = wr_drive(r, begin_poll(r));
		if (r->outcome && r->outcome != WARREN_PENDING) r->why = wr_keep(&r->lasting, warren_message(), strlen(warren_message()));
	}
	return wr_outcome(r);
}

static int32_t outside_update(const wr_room *r) {
	if (r->serving) return wr_fail(WARREN_ERR_MISUSE, "warren: a trusted master's room is updated and left by its process");
	if (!r->updating && !r->steps.running) return WARREN_OK;
	return wr_fail(WARREN_ERR_MISUSE, "warren: a room cannot be updated or left from inside its update, or a step");
}

int32_t wr_update(wr_room *r) {
	wr_drain(&r->lent);
	r->updating = true;
	r->moved = false;
	wr_announce_warnings(r);
	int32_t code = wr_drive(r, begin_update(r));
	r->updating = false;
	return code;
}

int32_t warren_update(warren_room room) {
	WR_USE(wr_room, r, room, &wr_rooms);
	WR_TRY(outside_update(r));
	WR_TRY(wr_settle(r));
	return wr_update(r);
}

int32_t warren_leave(warren_room room) {
	WR_USE(wr_room, r, room, &wr_rooms);
	WR_TRY(outside_update(r));
	int32_t code = WARREN_OK;
	if (wr_settle(r) == WARREN_OK) {
		r->updating = true;
		for (code = wr_drive(r, begin_leave(r)); code == WARREN_PENDING; code = wr_drive(r, begin_poll(r)))
			nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
		const char *why = wr_keep(&r->lasting, warren_message(), strlen(warren_message()));
		if (!r->held.closed) wr_drive(r, begin_update(r)); /* which ends every hold, commit and entity */
		wr_fail(code, "%s", why);
	}
	if (!r->held.closed) wr_close(room, &wr_rooms);
	return code;
}

int32_t warren_abort(warren_room room) { return wr_close(room, &wr_rooms); }

static int32_t list(wr_room *r, const warren_game *game, const char *url, const warren_query *query) {
	WR_TRY(wr_open(r, game));
	WR_NEED(url);
	WR_TRY(check_labels(query->labels, query->label_count));
	begin_list(r, url, query->after, query->limit, query);
	return wr_ask(r);
}

int32_t warren_list(const warren_game *game, const char *url, const warren_query *query, warren_lobby *lobby) {
	WR_NEED(lobby);
	wr_room *r = wr_zeroed(1, sizeof *r);
	return open_handle(r, list(r, game, url, query ? query : &(warren_query){0}), &lobbies, lobby);
}

int32_t warren_get_listings(warren_lobby lobby, const warren_listing **listings, size_t *count) {
	WR_USE(wr_room, r, lobby, &lobbies);
	WR_NEED(listings);
	WR_NEED(count);
	int32_t code = wr_settle(r);
	*listings = r->listings;
	*count = r->listing_count;
	return code;
}

int32_t warren_close_lobby(warren_lobby lobby) { return wr_close(lobby, &lobbies); }
