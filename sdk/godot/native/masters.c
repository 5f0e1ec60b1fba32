/* A process that serves a trusted game. Each of its zones has a session, which its script makes when told to. */
#include "native.h"

/* The zone that is beginning, for adopt to take. */
static _Thread_local struct {
	session *process, *zone;
	warren_room room;
} beginning;

static void *begin(warren_room room, void *process) {
	beginning.process = process;
	beginning.zone = NULL;
	beginning.room = room;
	tell(process, "_on_begin", NULL, 0);
	beginning.process = NULL;
	return beginning.zone;
}

int32_t adopt(session *s) {
	session *process = beginning.process;
	if (!process || beginning.zone) return fail(WARREN_ERR_MISUSE, "warren: no zone is beginning");
	s->room = beginning.room;
	s->self = gd_from(GD_OBJECT, &s->object);
	s->next_zone = process->next_zone;
	process->next_zone = beginning.zone = s;
	return WARREN_OK;
}

static void end(warren_room room, void *zone) {
	(void)room;
	session *s = zone;
	if (!s) return;
	VISIT(s);
	forget_room(s);
	tell(s, "_on_end", NULL, 0);
}

static const char *frame(warren_room room, double dt, void *zone) {
	(void)room, (void)dt;
	if (!zone) return "its scene could not be set up";
	VISIT(zone);
	tell(zone, "_on_frame", NULL, 0);
	return NULL;
}

static void warn(const char *text, void *process) { tell(process, "_on_warning", ARGS(gd_string(text))); }

int32_t serve(session *s, const char *url, const warren_serve_options *options) {
	const warren_master master = {.begin = begin, .handler = on_notice, .frame = frame, .end = end, .log = warn, .user = s};
	return warren_serve(&s->game, url, &master, options, &s->process);
}

/* Lets go of the zones that have ended. */
static void release_zones(session *s) {
	for (session **link = &s->next_zone, *zone; (zone = *link);) {
		if (zone->room) {
			link = &zone->next_zone;
			continue;
		}
		*link = zone->next_zone;
		variant self = zone->self;
		zone->self = (variant){0};
		gd_drop(&self);
	}
}

int32_t run_masters(session *s) {
	int32_t code = warren_run_masters(s->process, NULL);
	release_zones(s);
	return code;
}

void close_process(session *s) {
	if (!s->process) return;
	warren_close_process(s->process);
	s->process = 0;
	for (session *zone = s->next_zone; zone; zone = zone->next_zone)
		if (zone->room) end(zone->room, zone);
	release_zones(s);
}
