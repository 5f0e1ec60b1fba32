/* A process that serves a trusted game: it takes zones from the core, and runs each one's master when that is due. */
#include "room.h"

#include <stdio.h>
#include <time.h>

/* A join to an empty zone waits for its master, so for up to ASK_EVERY more. Work that waits for the network is polled. */
enum { ASK_EVERY = 10, POLL_EVERY = 1 };

typedef struct {
	warren_room room;
	enum { JOINING, PLAYING, LEAVING, OVER } stage;
	bool begun;
	void *user;
	double ran_at, due_at;
} zone;

typedef struct {
	wr_held held;
	wr_room *own;   /* the core's process lasts as long as this one's session */
	wr_room *spare; /* asks for the next zone, and becomes its room */
	uint32_t number;
	warren_master master;
	wr_map zones; /* by their rooms' handles */
	bool running;
	int32_t outcome; /* WARREN_OK until the core's process has ended */
	const char *why;
} wr_process;

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec * 1e3 + (double)t.tv_nsec / 1e6;
}

static void abort_zone(void *z) {
	warren_abort(((zone *)z)->room); /* it fails if that has been done */
	free(z);
}

static void destroy(wr_held *held) {
	wr_process *p = (wr_process *)held;
	wr_clear(&p->zones, abort_zone);
	if (p->spare) wr_rooms.destroy(&p->spare->held);
	wr_rooms.destroy(&p->own->held);
	free(p);
}

static const wr_sort processes = {"process", destroy};

static int32_t start(wr_process *p, const warren_game *game, const char *url, const warren_master *master, const warren_serve_options *o) {
	WR_TRY(wr_open(p->own, game));
	WR_NEED(url);
	WR_NEED(master);
	begin_serve(p->own, url, o->key, o->max_zones, o->moderated, o->seats, o->rate, o->far_every, o->keep);
	WR_TRY(wr_ask(p->own));
	p->number = p->own->made;
	p->master = *master;
	return WARREN_OK;
}

int32_t warren_serve(const warren_game *game, const char *url, const warren_master *master, const warren_serve_options *options,
                     warren_process *process) {
	WR_NEED(process);
	wr_process *p = wr_zeroed(1, sizeof *p);
	p->own = wr_zeroed(1, sizeof *p->own);
	int32_t code = start(p, game, url, master, options ? options : &(warren_serve_options){0});
	if (code) destroy(&p->held);
	*process = code ? 0 : wr_register(&p->held, &processes);
	return code;
}

int32_t wr_number_of(warren_process process, uint32_t *number) {
	WR_USE(const wr_process, p, process, &processes);
	*number = p->number;
	return WARREN_OK;
}

static void log_warnings(const wr_process *p, wr_room *r) {
	for (wr_span in = span_of(&r->warnings); in.size;) {
		const char *text = keep_text(&r->lent, get_bytes(&in));
		if (p->master.log) p->master.log(text, p->master.user);
		else fprintf(stderr, "%s\n", text);
	}
	r->warnings.size = 0;
	wr_drain(&r->lent);
}

/* Takes a zone that is waiting for its master, and reports whether there was one. */
static bool take_zone(wr_process *p) {
	if (!p->spare) p->spare = wr_open_beside(p->own);
	wr_room *r = p->spare;
	begin_next_zone(r, p->number);
	int32_t code = wr_ask(r);
	if (!code && !r->made) code = wr_fail(WARREN_ERR_CLOSED, "warren: the process has handed on all its zones");
	if (code && code != WARREN_PENDING) {
		p->outcome = code;
		p->why = wr_keep(&p->own->lasting, warren_message(), strlen(warren_message()));
	}
	log_warnings(p, r);
	if (code) return false;
	p->spare = NULL;
	r->handle = r->made;
	r->outcome = WARREN_PENDING;
	r->handler = p->master.handler;
	r->serving = true;
	zone *z = wr_zeroed(1, sizeof *z);
	z->room = wr_register(&r->held, &wr_rooms);
	wr_put(&p->zones, z->room, z);
	return true;
}

/* Takes the end of a zone as far as it goes without waiting. Commits that are under way may call the game. */
static void leave(zone *z, wr_room *r, const wr_buffer *request) {
	r->updating = true;
	z->stage = wr_drive(r, request) == WARREN_PENDING ? LEAVING : OVER;
	if (z->stage == OVER && !r->held.closed) wr_update(r); /* which ends every hold, commit and entity */
}

static void begin(const warren_master *m, zone *z, wr_room *r) {
	int32_t code = wr_settle(r);
	if (code == WARREN_PENDING) return;
	z->stage = code ? OVER : PLAYING;
	z->begun = !code;
	z->ran_at = now();
	if (z->begun) r->user = z->user = m->begin ? m->begin(z->room, m->user) : m->user;
}

static void play(const warren_master *m, zone *z, wr_room *r) {
	double began = now(), dt = began - z->ran_at;
	z->ran_at = began;
	bool over = wr_update(r) != WARREN_OK;
	const char *failure = !over && m->frame ? m->frame(z->room, dt, z->user) : NULL;
	if (r->held.closed) return;
	if (!over && !failure) {
		begin_worked(r, now() - began);
		over = wr_ask(r) || r->frame.stop;
	}
	if (over || failure) leave(z, r, begin_end_zone(r, failure && !*failure ? "its frame gave no reason" : failure));
	else z->due_at = now() + r->frame.next;
}

/* Fails if the zone's room has been aborted, or another thread is using it. */
static int32_t run(const warren_master *m, zone *z) {
	z->due_at = now() + POLL_EVERY;
	WR_USE(wr_room, r, z->room, &wr_rooms);
	if (z->stage == JOINING) begin(m, z, r);
	if (z->stage == LEAVING) leave(z, r, begin_poll(r));
	if (z->stage == PLAYING && !r->held.closed) play(m, z, r);
	return WARREN_OK;
}

/* Runs the masters that are due, and returns when the next is. */
static double run_all(wr_process *p) {
	double next = now() + ASK_EVERY;
	for (size_t i = p->zones.count; i-- && !p->held.closed;) {
		zone *z = wr_in_order(&p->zones)[i].value;
		if (z->due_at <= now() && run(&p->master, z) == WARREN_ERR_HANDLE) z->stage = OVER;
		if (z->due_at < next) next = z->due_at;
		if (z->stage != OVER) continue;
		if (z->begun && p->master.end) p->master.end(z->room, z->user);
		abort_zone(wr_put(&p->zones, z->room, NULL));
	}
	return next;
}

int32_t warren_run_masters(warren_process process, double *idle) {
	WR_USE(wr_process, p, process, &processes);
	if (p->running) return wr_fail(WARREN_ERR_MISUSE, "warren: a process's masters cannot be run from inside one of them");
	p->running = true;
	for (bool more = !p->outcome; more;) more = take_zone(p);
	double left = run_all(p) - now();
	p->running = false;
	if (idle) *idle = left > 0 ? left : 0;
	return p->outcome && !p->zones.count ? wr_fail(p->outcome, "%s", p->why) : WARREN_OK;
}

int32_t warren_stop_serving(warren_process process) {
	WR_USE(wr_process, p, process, &processes);
	begin_stop_serving(p->own, p->number);
	return wr_ask(p->own);
}

int32_t warren_close_process(warren_process process) { return wr_close(process, &processes); }
