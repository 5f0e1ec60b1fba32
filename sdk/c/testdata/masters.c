/* Serves the bazaar, and plays in it. Its arguments are the URL and the master key. */
#include "bazaar.h"

static const char *url;
static warren_serve_options options;
static warren_process process;
static warren_room player, last_begun;
static int32_t served, updated;
static int begun, ended, failures;
static const char *failure;

/* What one master keeps. The sanitizer finds any that is not ended. */
typedef struct {
	warren_question asked;
	int32_t earned;
} stall;

static void *begin(warren_room room, void *user) {
	CHECK(user == &begun);
	begun++;
	last_begun = room;
	FAILS(warren_update(room), WARREN_ERR_MISUSE, "by its process");
	FAILS(warren_leave(room), WARREN_ERR_MISUSE, "by its process");
	FAILS(warren_run_masters(process, NULL), WARREN_ERR_MISUSE, "inside");
	size_t lit;
	warren_read(room, 0, 0, NULL, NULL, sizeof(lamp), 0, &lit);
	for (int x = 10; !lit && x < 4096; x += 4000) OK(warren_spawn(room, 0, &(lamp){{x, 0}}, sizeof(lamp), NULL));
	return calloc(1, sizeof(stall));
}

static bool earn(void *value, void *user) { return (((purse *)value)->gold += ((stall *)user)->earned) >= 0; }

static void grant(warren_room room, const warren_notice *n, stall *s) {
	const wish *w = n->value;
	*s = (stall){*n->question, w->gold};
	if (!strcmp(w->word, "delve")) OK(warren_move(room, WARREN_NEW_ENCOUNTER, &n->from, 1));
	if (!strcmp(w->word, "earn")) OK(warren_commit(room, &(warren_edit){WARREN_CHANGE, .change = earn, .user = s, .of = n->from}, 1, NULL));
	else OK(warren_answer(room, n->question, &(reply){0}, sizeof(reply)));
}

static void keep(warren_room room, const warren_notice *n, void *user) {
	stall *s = user;
	if (n->type == WARREN_ON_JOINED) CHECK(*n->member->subject);
	if (n->type == WARREN_ON_OBJECT) CHECK(n->from);
	if (n->type == WARREN_ON_QUESTION) grant(room, n, s);
	if (n->type != WARREN_ON_DONE) return;
	purse one, all;
	size_t count;
	const warren_member_id *party;
	OK(warren_get_party_of(room, s->asked.from, &party, &count));
	CHECK(count == 0);
	OK(warren_get_object_of(room, 0, s->asked.from, 0, &one, sizeof one));
	OK(warren_read_objects_of(room, 0, s->asked.from, NULL, &all, sizeof all, 1, &count));
	CHECK(count == 1 && SAME(one, all));
	OK(n->code ? warren_refuse_question(room, &s->asked, "too poor") : warren_answer(room, &s->asked, &(reply){.gold = one.gold}, sizeof(reply)));
}

static const char *tend(warren_room room, double dt, void *user) {
	CHECK(user && dt >= 0);
	warren_status status = status_of(room);
	for (size_t i = 0; i < status.member_count; i++) warren_set_view_of(room, status.members[i].id, 0, 0, 50, 50); /* some are elsewhere */
	const char *why = failure;
	failure = NULL;
	return why;
}

static void end(warren_room room, void *user) {
	CHECK(room);
	ended++;
	free(user);
}

static void note(const char *text, void *user) { failures += user == &begun && strstr(text, "the till is jammed"); }

static const warren_master master = {begin, keep, tend, end, note, &begun};

static void handle(warren_room room, const warren_notice *n, void *user) {
	CHECK(room == player && !user);
	if (n->type == WARREN_ON_JOINED) CHECK(!*n->member->subject);
	if (n->type == WARREN_ON_SPAWN) CHECK(((const lamp *)n->value)->pos[0] == 10); /* the other is far outside the view that the master has set */
	if (n->type == WARREN_ON_ANSWER) *(int32_t *)n->tag = n->code ? -n->code : ((const reply *)n->value)->gold;
}

static void frame(void) {
	double idle = -1;
	served = warren_run_masters(process, &idle);
	CHECK(idle >= 0 && idle <= 10);
	if (player && (updated = warren_update(player)) != WARREN_PENDING) OK(updated);
}

static void visit(const char *at, warren_process offline) {
	OK(warren_join(&game, at, &(warren_options){.guest = "a secret that C keeps", .handler = handle, .process = offline}, &player));
	updated = WARREN_PENDING;
	UNTIL(updated == WARREN_OK);
}

static void leave(void) {
	OK(warren_leave(player));
	player = 0;
}

/* Returns the gold that the master answers with, or its error's negative. */
static int32_t ask(wish w) {
	int32_t answer = INT32_MIN;
	OK(warren_ask_master(player, WISH, &w, sizeof w, &answer));
	UNTIL(answer != INT32_MIN);
	return answer;
}

static void stop(void) {
	OK(warren_stop_serving(process));
	UNTIL(served);
	CHECK(served == WARREN_ERR_CLOSED && ended == begun);
	OK(warren_close_process(process));
	served = WARREN_OK;
}

static bool has_master(void) { return status_of(player).master == status_of(last_begun).me; }

static void a_purse_outlives_its_masters(void) {
	OK(warren_serve(&game, url, &master, &options, &process));
	visit(url, 0);
	CHECK(ask((wish){"earn", 30}) == 30 && ask((wish){"earn", -31}) == -WARREN_ERR_REFUSED);
	lamp seen;
	size_t count;
	UNTIL(!warren_read(player, 0, 0, NULL, &seen, sizeof seen, 1, &count) && count);

	failure = "the till is jammed";
	UNTIL(failures == 1 && begun == 2 && ended == 1 && has_master());
	CHECK(ask((wish){"earn", 1}) == 31);
	OK(warren_abort(last_begun));
	UNTIL(ended == 2);

	stop();
	OK(warren_serve(&game, url, &master, &options, &process));
	int before = begun;
	UNTIL(begun > before && has_master());
	CHECK(ask((wish){"earn", 1}) == 32);
	leave();
	stop();
}

static void an_offline_room_has_its_masters(void) {
	OK(warren_serve(&game, "offline:", &master, NULL, &process));
	visit("offline:", process);
	CHECK(ask((wish){"earn", 7}) == 7 && ask((wish){"delve", 0}) == 0);
	UNTIL(status_of(player).zone >> 31);
	CHECK(ask((wish){"earn", 1}) == 8);
	leave();
	stop();
}

static void a_closed_process_aborts_its_masters(void) {
	OK(warren_serve(&game, "offline:", &(warren_master){0}, NULL, &process));
	visit("offline:", process);
	CHECK(ask((wish){"earn", 1}) == -WARREN_ERR_REFUSED);
	OK(warren_shutdown());
	player = 0;
}

static void a_wrong_key_is_refused(void) {
	OK(warren_serve(&game, url, &master, &(warren_serve_options){.key = "not the key that the server was given"}, &process));
	UNTIL(served);
	FAILS(warren_run_masters(process, NULL), WARREN_ERR_REFUSED, "key");
	OK(warren_close_process(process));
}

int main(int argc, char **argv) {
	CHECK(argc == 3);
	url = argv[1];
	options.key = argv[2];
	a_purse_outlives_its_masters();
	an_offline_room_has_its_masters();
	a_closed_process_aborts_its_masters();
	a_wrong_key_is_refused();
	return 0;
}
