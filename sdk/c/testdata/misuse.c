/* Calls every function wrongly. */
#include "../context.h"
#include "brew.h"
#include "check.h"

#include <math.h>
#include <pthread.h>

static warren_room room;
static everything big;
static ship s;
static item it;
static report rep;
static brew state;
static const warren_simulation sim = {&state, save, load, apply, step};
static warren_entity_id id;
static size_t count;

static void frame(void) {}

static void join(void (*handler)(warren_room, const warren_notice *, void *)) {
	OK(warren_join(&game, "offline:", &(warren_options){.handler = handler}, &room));
	UNTIL(warren_update(room) != WARREN_PENDING);
}

/* Every call on a room that is otherwise right, but for update, leave and close. */
static void all_fail(warren_room r, int32_t code) {
	FAILS(warren_get_status(r, &(warren_status){0}), code, "");
	FAILS(warren_get_stats(r, 0, &(warren_stats){0}), code, "");
	FAILS(warren_set_view(r, 0, 0, 1, 1), code, "");
	FAILS(warren_set_view_of(r, 1, 0, 0, 1, 1), code, "");
	FAILS(warren_enter(r, 1), code, "");
	FAILS(warren_set_open(r, true), code, "");
	FAILS(warren_spawn(r, SHIP, &s, sizeof s, &id), code, "");
	FAILS(warren_place(r, WOLF, 0, &s, sizeof s, &id), code, "");
	FAILS(warren_despawn(r, 1), code, "");
	FAILS(warren_read(r, SHIP, 0, &id, &s, sizeof s, 1, &count), code, "");
	FAILS(warren_write(r, SHIP, 0, &id, &s, sizeof s, 1), code, "");
	FAILS(warren_get_entity(r, 1, &(warren_entity){0}), code, "");
	FAILS(warren_get_value(r, SHIP, 0, 1, &s, sizeof s), code, "");
	FAILS(warren_get_drawn_at(r, 1, &(double){0}), code, "");
	FAILS(warren_get_value_at(r, SHIP, 1, 0, &s, sizeof s), code, "");
	FAILS(warren_fixed_step(r, 20), code, "");
	FAILS(warren_set_driver(r, 1, 1), code, "");
	FAILS(warren_give(r, SHIP, 1, &it, sizeof it), code, "");
	FAILS(warren_spawn_in(r, SHIP, &s, sizeof s), code, "");
	FAILS(warren_despawn_in(r), code, "");
	FAILS(warren_hold(r, 1, NULL), code, "");
	FAILS(warren_release(r, 1), code, "");
	FAILS(warren_follow(r, 1, NULL), code, "");
	FAILS(warren_send(r, BYE, WARREN_TO_ALL, NULL, 0), code, "");
	FAILS(warren_send_to(r, BYE, NULL, 0, NULL, 0), code, "");
	FAILS(warren_command(r, BYE, 1, NULL, 0), code, "");
	FAILS(warren_get_object(r, CRATE, 0, &it, sizeof it), code, "");
	FAILS(warren_read_objects(r, CRATE, NULL, &it, sizeof it, 1, &count), code, "");
	FAILS(warren_get_object_of(r, CRATE, 1, 0, &it, sizeof it), code, "");
	FAILS(warren_read_objects_of(r, CRATE, 1, NULL, &it, sizeof it, 1, &count), code, "");
	FAILS(warren_commit(r, NULL, 0, NULL), code, "");
	FAILS(warren_get_party_of(r, 1, &(const warren_member_id *){0}, &count), code, "");
	FAILS(warren_invite(r, 1), code, "");
	FAILS(warren_accept(r, 1), code, "");
	FAILS(warren_decline(r, 1), code, "");
	FAILS(warren_leave_party(r), code, "");
	FAILS(warren_start_encounter(r), code, "");
	FAILS(warren_end_encounter(r), code, "");
	FAILS(warren_admit(r, 1), code, "");
	FAILS(warren_refuse(r, 1, NULL), code, "");
	FAILS(warren_kick(r, 1, NULL), code, "");
	FAILS(warren_ban(r, 1, 1000, NULL), code, "");
	FAILS(warren_move(r, 1, NULL, 0), code, "");
	FAILS(warren_spawn_for(r, SHIP, NULL, 0, &s, sizeof s, &id), code, "");
	FAILS(warren_show_only(r, 1, NULL, 0), code, "");
	FAILS(warren_show_all(r, 1), code, "");
	FAILS(warren_ask(r, 0, 1, &rep, sizeof rep, NULL), code, "");
	FAILS(warren_ask_master(r, 0, &rep, sizeof rep, NULL), code, "");
	FAILS(warren_ask_owner(r, 0, 1, &rep, sizeof rep, NULL), code, "");
	FAILS(warren_answer(r, &(warren_question){0}, &it, sizeof it), code, "");
	FAILS(warren_refuse_question(r, &(warren_question){0}, NULL), code, "");
	FAILS(warren_start_match(r, 0, &sim), code, "");
	FAILS(warren_issue(r, 0, &(march){0}, sizeof(march)), code, "");
	FAILS(warren_set_paused(r, true), code, "");
	FAILS(warren_end_match(r), code, "");
	FAILS(warren_new_unit(r, &id), code, "");
}

static void is_no_room(uint64_t handle) {
	all_fail(handle, WARREN_ERR_HANDLE);
	FAILS(warren_update(handle), WARREN_ERR_HANDLE, "room");
	FAILS(warren_leave(handle), WARREN_ERR_HANDLE, "room");
	FAILS(warren_abort(handle), WARREN_ERR_HANDLE, "room");
}

static void is_no_lobby_or_context(uint64_t handle) {
	FAILS(warren_get_listings(handle, &(const warren_listing *){NULL}, &count), WARREN_ERR_HANDLE, "lobby");
	FAILS(warren_close_lobby(handle), WARREN_ERR_HANDLE, "lobby");
	FAILS(warren_call(handle, "", 0, NULL, 0, &count), WARREN_ERR_HANDLE, "context");
	FAILS(warren_reply(handle, NULL, 0, &count), WARREN_ERR_HANDLE, "context");
	FAILS(warren_context_free(handle), WARREN_ERR_HANDLE, "context");
}

static void stale_handles(void) {
	uint64_t lobby, context;
	OK(warren_join(&game, "offline:", NULL, &room));
	OK(warren_list(&game, "offline:", NULL, &lobby));
	OK(warren_context_new(&context));
	all_fail(room, WARREN_PENDING);
	is_no_lobby_or_context(room);
	is_no_room(lobby);
	is_no_room(context);
	FAILS(warren_get_listings(lobby, NULL, &count), WARREN_ERR_NULL, "listings");
	FAILS(warren_get_listings(lobby, &(const warren_listing *){NULL}, NULL), WARREN_ERR_NULL, "count");
	OK(warren_shutdown());
	const uint64_t stale[] = {0, UINT64_MAX, room, lobby, context};
	join(NULL);
	for (size_t i = 0; i < sizeof stale / sizeof *stale; i++) {
		is_no_room(stale[i]);
		is_no_lobby_or_context(stale[i]);
	}
	OK(warren_leave(room));
	is_no_room(room);
}

static void bad_joins(void) {
	const warren_label unnamed = {NULL, "v"};
	FAILS(warren_join(NULL, "offline:", NULL, &room), WARREN_ERR_NULL, "game");
	CHECK(room == 0);
	FAILS(warren_join(&game, NULL, NULL, &room), WARREN_ERR_NULL, "url");
	FAILS(warren_join(&game, "offline:", NULL, NULL), WARREN_ERR_NULL, "room");
	FAILS(warren_join(&game, "offline:", &(warren_options){.token_size = 1}, &room), WARREN_ERR_NULL, "token");
	FAILS(warren_join(&game, "offline:", &(warren_options){.label_count = 1}, &room), WARREN_ERR_NULL, "labels");
	FAILS(warren_join(&game, "offline:", &(warren_options){.labels = &unnamed, .label_count = 1}, &room), WARREN_ERR_NULL, "key");
	FAILS(warren_join(&game, "offline:", &(warren_options){.lag = NAN}, &room), WARREN_ERR_RANGE, "NaN");
	FAILS(warren_get_definitions(NULL, NULL, 0, &count), WARREN_ERR_NULL, "game");
	FAILS(warren_get_definitions(&game, NULL, 1, &count), WARREN_ERR_NULL, "text");
	FAILS(warren_get_definitions(&game, NULL, 0, NULL), WARREN_ERR_NULL, "size");
	FAILS(warren_get_definitions(&game, NULL, 0, &count), WARREN_ERR_SHORT, "and a zero");
	char *file = malloc(count + 1);
	FAILS(warren_get_definitions(&game, file, count, &count), WARREN_ERR_SHORT, "and a zero");
	OK(warren_get_definitions(&game, file, count + 1, &count));
	CHECK(strlen(file) == count && strstr(file, "{\"name\": \"turn\", \"type\": \"quat\", \"role\": \"motion\"}"));
	free(file);
	FAILS(warren_list(NULL, "offline:", NULL, &room), WARREN_ERR_NULL, "game");
	FAILS(warren_list(&game, NULL, NULL, &room), WARREN_ERR_NULL, "url");
	FAILS(warren_list(&game, "offline:", NULL, NULL), WARREN_ERR_NULL, "lobby");
	FAILS(warren_list(&game, "offline:", &(warren_query){.label_count = 1}, &room), WARREN_ERR_NULL, "labels");
	OK(warren_join(&game, "%s no URL", NULL, &room));
	UNTIL(warren_update(room) != WARREN_PENDING);
	FAILS(warren_update(room), WARREN_ERR_REFUSED, "%s no URL");
	all_fail(room, WARREN_ERR_REFUSED);
	OK(warren_abort(room));
}

static int32_t define(warren_definition kind) {
	return warren_join(&(warren_game){.name = "g", .kinds = &kind, .kind_count = 1}, "offline:", NULL, &room);
}

static int32_t define_field(warren_field f) { return define((warren_definition){"item", sizeof(item), &f, 1, 0}); }

#define REFUSED(field, words) FAILS(define_field((warren_field)field), WARREN_ERR_SCHEMA, words)

static void bad_definitions(void) {
	static const warren_field loop[] = {{"self", "", WARREN_NESTED, 0, sizeof(item), 0, 0, 0, loop, 1}};
	REFUSED(WARREN_FIELD(item, count, WARREN_INT, "mix=1"), "item.count: the tag \"mix\" is unknown");
	REFUSED(WARREN_FIELD(item, count, WARREN_INT, "min=1,min=2"), "twice");
	REFUSED(WARREN_FIELD(item, count, WARREN_INT, "min"), "needs a value");
	REFUSED(WARREN_FIELD(item, count, WARREN_INT, "motion=1"), "takes no value");
	REFUSED(WARREN_FIELD(item, count, WARREN_INT, "motion,handover"), "contradicts");
	REFUSED(WARREN_FIELD(item, count, WARREN_INT, "private,handover"), "private contradicts handover");
	REFUSED(WARREN_FIELD(item, count, WARREN_BOOL, "press"), "for an input");
	REFUSED(WARREN_FIELD(item, count, WARREN_INT, "min=9,max=1"), "item.count");
	REFUSED(WARREN_FIELD(item, count, WARREN_INT, "min=1/0/x"), "item.count");
	REFUSED(WARREN_FIELD(item, count, WARREN_INT, "bare"), "only field");
	REFUSED(WARREN_FIELD(item, count, WARREN_FLOAT, "angle,bits=x"), "whole number");
	REFUSED(WARREN_FIELD(item, count, WARREN_VEC3, ""), "size");
	REFUSED(WARREN_FIELD(item, name, WARREN_INT, ""), "size");
	REFUSED(WARREN_FIELD(item, name, WARREN_TOKEN, ""), "token");
	REFUSED(WARREN_FIELD(item, name, (warren_type)12, ""), "unknown");
	REFUSED(WARREN_FIELD(item, name, WARREN_STRING, "max=9"), "more than the member holds");
	REFUSED(WARREN_FIELD(item, name, WARREN_STRING, "min=1"), "only max");
	REFUSED(WARREN_LIST(item, marks, mark_count, WARREN_INT, "max=5"), "more than the member holds");
	REFUSED(WARREN_LIST(item, marks, name, WARREN_INT, ""), "count");
	REFUSED(WARREN_LIST(item, marks, count, WARREN_TOKEN, ""), "bytes");
	REFUSED(WARREN_FIELD(everything, many, WARREN_BOOL, ""), "outside its struct");
	FAILS(define_field(*loop), WARREN_ERR_SCHEMA, "deeper");
	FAILS(define_field((warren_field){0}), WARREN_ERR_NULL, "name");
	FAILS(define((warren_definition){"item", 0, NULL, 1, 0}), WARREN_ERR_NULL, "fields");
	FAILS(define((warren_definition){"item", 0, loop, SIZE_MAX, 0}), WARREN_ERR_SCHEMA, "limit");
	FAILS(define((warren_definition){"item", SIZE_MAX, NULL, 0, 0}), WARREN_ERR_SCHEMA, "limit");
	FAILS(define((warren_definition){NULL, 0, NULL, 0, 0}), WARREN_ERR_NULL, "name");
	FAILS(define((warren_definition){"item", 0, NULL, 0, WARREN_PRIVATE}), WARREN_ERR_SCHEMA, "options");
	FAILS(define((warren_definition){"item", 0, NULL, 0, WARREN_TIMED}), WARREN_ERR_SCHEMA, "options");
	FAILS(define((warren_definition){"item", 0, NULL, 0, WARREN_NEAREST | WARREN_ZONE_MASTER}), WARREN_ERR_SCHEMA, "options");
	FAILS(warren_join(&(warren_game){0}, "offline:", NULL, &room), WARREN_ERR_NULL, "name");
	FAILS(warren_join(&(warren_game){.name = "g", .event_count = 1}, "offline:", NULL, &room), WARREN_ERR_NULL, "event");
	FAILS(warren_join(&(warren_game){.name = "g", .rules_count = 1}, "offline:", NULL, &room), WARREN_ERR_NULL, "rules");
	FAILS(define((warren_definition){"item", 0, NULL, 0, WARREN_LOCAL}), WARREN_ERR_SCHEMA, "position");
	FAILS(warren_join(&(warren_game){.name = "g", .request_count = 1}, "offline:", NULL, &room), WARREN_ERR_NULL, "request");
	warren_request request = {.answer_field_count = 1};
	const warren_game asking = {.name = "g", .requests = &request, .request_count = 1};
	FAILS(warren_join(&asking, "offline:", NULL, &room), WARREN_ERR_NULL, "name");
	request.name = "buy";
	FAILS(warren_join(&asking, "offline:", NULL, &room), WARREN_ERR_NULL, "buy's answer");
}

static void bad_entities(void) {
	OK(warren_spawn(room, SHIP, &s, sizeof s, &id));
	FAILS(warren_spawn(room, 3, &s, sizeof s, NULL), WARREN_ERR_MISUSE, "no kind number 3");
	FAILS(warren_spawn(room, THING, &s, sizeof s, NULL), WARREN_ERR_SHORT, "thing");
	FAILS(warren_spawn(room, SHIP, NULL, sizeof s, NULL), WARREN_ERR_NULL, "value");
	big.item_count = -1;
	FAILS(warren_spawn(room, THING, &big, sizeof big, NULL), WARREN_ERR_RANGE, "the count of thing.items is outside 0..4");
	memset(big.text, 'x', sizeof big.text);
	FAILS(warren_spawn(room, THING, &big, sizeof big, NULL), WARREN_ERR_RANGE, "thing.text has no zero");
	FAILS(warren_place(room, WOLF, -1, &s, sizeof s, NULL), WARREN_ERR_RANGE, "index");
	FAILS(warren_place(room, WOLF, 0, NULL, sizeof s, NULL), WARREN_ERR_NULL, "value");
	FAILS(warren_place(room, WOLF, 0, &s, 1, NULL), WARREN_ERR_SHORT, "wolf");
	FAILS(warren_read(room, SHIP, 0, NULL, &s, sizeof s, 1, NULL), WARREN_ERR_NULL, "count");
	FAILS(warren_read(room, SHIP, 0, NULL, NULL, sizeof s, 1, &count), WARREN_ERR_NULL, "values");
	FAILS(warren_read(room, SHIP, 0, NULL, &s, 1, 1, &count), WARREN_ERR_SHORT, "takes");
	FAILS(warren_read(room, SHIP, WARREN_TELEPORT, NULL, &s, sizeof s, 1, &count), WARREN_ERR_MISUSE, "flags");
	FAILS(warren_read(room, SHIP, 0, NULL, NULL, sizeof s, 0, &count), WARREN_ERR_SHORT, "ship");
	CHECK(count == 1);
	FAILS(warren_write(room, SHIP, 0, NULL, &s, sizeof s, 1), WARREN_ERR_NULL, "ids");
	FAILS(warren_write(room, SHIP, 0, &id, NULL, sizeof s, 1), WARREN_ERR_NULL, "values");
	FAILS(warren_write(room, SHIP, 0, &id, &s, 1, 1), WARREN_ERR_SHORT, "takes");
	FAILS(warren_write(room, SHIP, WARREN_MINE, &id, &s, sizeof s, 1), WARREN_ERR_MISUSE, "flags");
	FAILS(warren_write(room, WOLF, 0, &id, &s, sizeof s, 1), WARREN_ERR_MISUSE, "is a ship, not a wolf");
	FAILS(warren_get_entity(room, id, NULL), WARREN_ERR_NULL, "entity");
	FAILS(warren_get_entity(room, 0, &(warren_entity){0}), WARREN_ERR_GONE, "entity 0");
	FAILS(warren_get_value(room, SHIP, 0, id, NULL, sizeof s), WARREN_ERR_NULL, "value");
	FAILS(warren_get_value(room, SHIP, 0, id, &s, 1), WARREN_ERR_SHORT, "takes");
	FAILS(warren_get_value(room, THING, 0, id, &big, sizeof big), WARREN_ERR_MISUSE, "not a thing");
	FAILS(warren_follow(room, id, &(warren_following){.leader = id + 1, .lag = NAN}), WARREN_ERR_RANGE, "NaN");
	double now;
	OK(warren_get_drawn_at(room, id, &now));
	FAILS(warren_get_drawn_at(room, id, NULL), WARREN_ERR_NULL, "time");
	FAILS(warren_get_drawn_at(room, id + 1, &now), WARREN_ERR_GONE, "entity");
	FAILS(warren_get_value_at(room, SHIP, id, now, NULL, sizeof s), WARREN_ERR_NULL, "value");
	FAILS(warren_get_value_at(room, SHIP, id, now, &s, 1), WARREN_ERR_SHORT, "takes");
	FAILS(warren_get_value_at(room, SHIP, id, NAN, &s, sizeof s), WARREN_ERR_RANGE, "NaN");
	FAILS(warren_get_value_at(room, WOLF, id, now + 50, &s, sizeof s), WARREN_ERR_GONE, "no wolf");
	FAILS(warren_fixed_step(room, 0), WARREN_ERR_RANGE, "fixed step");
	FAILS(warren_hold(room, id + 1, NULL), WARREN_ERR_GONE, "entity");
	FAILS(warren_despawn(room, id + 1), WARREN_ERR_GONE, "entity");
	FAILS(warren_spawn_for(room, SHIP, NULL, 1, &s, sizeof s, NULL), WARREN_ERR_NULL, "members");
	FAILS(warren_show_only(room, id, NULL, 1), WARREN_ERR_NULL, "members");
	FAILS(warren_show_only(room, id + 1, NULL, 0), WARREN_ERR_GONE, "entity");
	FAILS(warren_show_all(room, id + 1), WARREN_ERR_GONE, "entity");
}

static void bad_serving(void) {
	static const warren_master idle = {0};
	warren_process process;
	FAILS(warren_serve(&game, "offline:", &idle, NULL, NULL), WARREN_ERR_NULL, "process");
	FAILS(warren_serve(NULL, "offline:", &idle, NULL, &process), WARREN_ERR_NULL, "game");
	FAILS(warren_serve(&game, NULL, &idle, NULL, &process), WARREN_ERR_NULL, "url");
	FAILS(warren_serve(&game, "offline:", NULL, NULL, &process), WARREN_ERR_NULL, "master");
	FAILS(warren_serve(&game, "offline:", &idle, &(warren_serve_options){.max_zones = -1}, &process), WARREN_ERR_RANGE, "MaxZones");
	OK(warren_serve(&game, "offline:", &idle, NULL, &process));
	FAILS(warren_join(&game, "no URL", &(warren_options){.process = process}, &room), WARREN_ERR_MISUSE, "offline:");
	OK(warren_close_process(process));
	FAILS(warren_join(&game, "offline:", &(warren_options){.process = process}, &room), WARREN_ERR_HANDLE, "process");
	FAILS(warren_run_masters(process, NULL), WARREN_ERR_HANDLE, "process");
	FAILS(warren_stop_serving(process), WARREN_ERR_HANDLE, "process");
	FAILS(warren_close_process(process), WARREN_ERR_HANDLE, "process");
}

static void bad_requests(void) {
	FAILS(warren_get_object_of(room, CRATE, 99, 0, &it, sizeof it), WARREN_ERR_REFUSED, "trusted master");
	FAILS(warren_set_view_of(room, 99, 0, 0, 1, 1), WARREN_ERR_REFUSED, "trusted");
	FAILS(warren_get_party_of(room, 1, NULL, &count), WARREN_ERR_NULL, "party");
	FAILS(warren_get_status(room, NULL), WARREN_ERR_NULL, "status");
	FAILS(warren_get_stats(room, 0, NULL), WARREN_ERR_NULL, "stats");
	FAILS(warren_get_stats(room, 99, &(warren_stats){0}), WARREN_ERR_GONE, "member 99");
	FAILS(warren_send(room, REPORT, 0, &rep, sizeof rep), WARREN_ERR_MISUSE, "audience");
	FAILS(warren_send(room, 9, WARREN_TO_ALL, &rep, sizeof rep), WARREN_ERR_MISUSE, "no event");
	FAILS(warren_send(room, REPORT, WARREN_TO_ALL, NULL, sizeof rep), WARREN_ERR_NULL, "value");
	FAILS(warren_send_to(room, REPORT, NULL, 1, &rep, sizeof rep), WARREN_ERR_NULL, "members");
	FAILS(warren_command(room, REPORT, id, &rep, 1), WARREN_ERR_SHORT, "report");
	FAILS(warren_enter(room, 1u << 31), WARREN_ERR_REFUSED, "encounter");
	FAILS(warren_end_encounter(room), WARREN_ERR_REFUSED, "no encounter");
	FAILS(warren_invite(room, 99), WARREN_ERR_GONE, "member 99");
	FAILS(warren_kick(room, 99, NULL), WARREN_ERR_REFUSED, "Moderated");
	FAILS(warren_ban(room, 99, 0, NULL), WARREN_ERR_RANGE, "above 0");
	FAILS(warren_move(room, 1, NULL, 1), WARREN_ERR_NULL, "members");
	FAILS(warren_move(room, 1, &(warren_member_id){99}, 1), WARREN_ERR_GONE, "member 99");

	FAILS(warren_ask(room, 0, 99, &rep, sizeof rep, NULL), WARREN_ERR_GONE, "member 99");
	FAILS(warren_ask_master(room, 1, &rep, sizeof rep, NULL), WARREN_ERR_MISUSE, "no request number 1");
	FAILS(warren_ask_master(room, 0, NULL, sizeof rep, NULL), WARREN_ERR_NULL, "value");
	FAILS(warren_ask_owner(room, 0, id, &rep, 1, NULL), WARREN_ERR_SHORT, "trade");
	FAILS(warren_answer(room, NULL, &it, sizeof it), WARREN_ERR_NULL, "question");
	FAILS(warren_answer(room, &(warren_question){0}, &it, 1), WARREN_ERR_SHORT, "trade's answer");
	FAILS(warren_answer(room, &(warren_question){.request = 1}, &it, sizeof it), WARREN_ERR_MISUSE, "no request number 1");
	FAILS(warren_refuse_question(room, NULL, NULL), WARREN_ERR_NULL, "question");
	FAILS(warren_refuse_question(room, &(warren_question){.request = 1}, NULL), WARREN_ERR_MISUSE, "request");

	FAILS(warren_get_object(room, CRATE, -1, &it, sizeof it), WARREN_ERR_RANGE, "index -1");
	FAILS(warren_get_object(room, CRATE, 0, NULL, sizeof it), WARREN_ERR_NULL, "value");
	FAILS(warren_get_object(room, SHELF, 0, &it, sizeof it), WARREN_ERR_SHORT, "shelf");
	FAILS(warren_read_objects(room, CRATE, NULL, NULL, sizeof it, 1, &count), WARREN_ERR_NULL, "values");
	FAILS(warren_read_objects(room, CRATE, NULL, &it, sizeof it, 1, NULL), WARREN_ERR_NULL, "count");
	FAILS(warren_read_objects(room, SHELF, NULL, &it, sizeof it, 1, &count), WARREN_ERR_SHORT, "shelf");
	FAILS(warren_commit(room, NULL, 1, NULL), WARREN_ERR_NULL, "edits");
	FAILS(warren_commit(room, &(warren_edit){.objects = CRATE, .size = sizeof it}, 1, NULL), WARREN_ERR_NULL, "value");
	FAILS(warren_commit(room, &(warren_edit){.objects = CRATE, .value = &it}, 1, NULL), WARREN_ERR_SHORT, "crate");
	FAILS(warren_commit(room, &(warren_edit){.what = WARREN_CHANGE}, 1, NULL), WARREN_ERR_NULL, "change");
	FAILS(warren_commit(room, &(warren_edit){.what = 7}, 1, NULL), WARREN_ERR_MISUSE, "no edit 7");
	FAILS(warren_commit(room, &(warren_edit){.objects = CRATE, .value = &(item){.count = 100}, .size = sizeof it}, 1, NULL), WARREN_ERR_RANGE, "0..99");

	FAILS(warren_issue(room, 0, &(march){0}, sizeof(march)), WARREN_ERR_MISUSE, "no match");
	FAILS(warren_set_paused(room, true), WARREN_ERR_MISUSE, "no match");
	FAILS(warren_start_match(room, 0, NULL), WARREN_ERR_NULL, "simulation");
	FAILS(warren_start_match(room, 0, &(warren_simulation){&state, save, load, apply, NULL}), WARREN_ERR_NULL, "step");
	FAILS(warren_start_match(room, 1, &sim), WARREN_ERR_MISUSE, "no rules number 1");
	OK(warren_start_match(room, 0, &sim));
	FAILS(warren_issue(room, 1, &big, sizeof big), WARREN_ERR_MISUSE, "no order number 1");
	FAILS(warren_issue(room, 0, NULL, sizeof(march)), WARREN_ERR_NULL, "value");
	FAILS(warren_issue(room, 0, &rep, sizeof rep), WARREN_ERR_SHORT, "march");
	FAILS(warren_new_unit(room, NULL), WARREN_ERR_NULL, "id");
	CHECK(warren_fixed_between(NULL, 3, 9) == 3);
}

static void bad_contexts(void) {
	warren_context c;
	uint32_t reply[64] = {77};
	FAILS(warren_context_new(NULL), WARREN_ERR_NULL, "context");
	OK(warren_context_new(&c));
	FAILS(warren_call(c, NULL, 0, reply, sizeof reply, &count), WARREN_ERR_NULL, "request");
	FAILS(warren_call(c, "", 0, NULL, 1, &count), WARREN_ERR_NULL, "reply");
	FAILS(warren_call(c, "", 0, reply, sizeof reply, NULL), WARREN_ERR_NULL, "size");
	FAILS(warren_call(c, "", SIZE_MAX, reply, sizeof reply, &count), WARREN_ERR_TOO_LARGE, "2 GiB");
	FAILS(warren_call(c, "?", 1, reply, 4, &count), WARREN_ERR_SHORT, "warren_reply");
	FAILS(warren_reply(c, reply, count - 1, &count), WARREN_ERR_SHORT, "");
	CHECK(*reply == 77);
	OK(warren_reply(c, reply, count, &count));
	CHECK(*reply == WARREN_ERR_MISUSE);
	OK(warren_context_free(c));
}

static void *intrude(void *unused) {
	CHECK(!*warren_message());
	all_fail(room, WARREN_ERR_MISUSE);
	FAILS(warren_update(room), WARREN_ERR_MISUSE, "another thread");
	OK(warren_shutdown());
	return unused;
}

static int told;

static void lose_the_room(warren_room r, const warren_notice *n, void *user) {
	(void)n, (void)user;
	told++;
	FAILS(warren_update(r), WARREN_ERR_MISUSE, "inside its update");
	FAILS(warren_leave(r), WARREN_ERR_MISUSE, "inside its update");
	pthread_t other;
	CHECK(!pthread_create(&other, NULL, intrude, NULL) && !pthread_join(other, NULL));
	is_no_room(r);
}

int main(void) {
	stale_handles();
	bad_joins();
	bad_definitions();
	bad_contexts();
	bad_serving();
	join(NULL);
	bad_entities();
	bad_requests();
	OK(warren_update(room));
	join(lose_the_room);
	CHECK(told == 1);
	return 0;
}
