/* Members written in C play with each other, on the server whose URL is the argument. */
#include "brew.h"
#include "check.h"

typedef struct {
	warren_room room;
	warren_member_id id;
	int32_t code; /* of its last update */
	int seen[WARREN_ON_ANSWER + 1];
	warren_notice last[WARREN_ON_ANSWER + 1]; /* whose pointers are stale */
	char knocker[16];
	int old_hp;
	int shown_hp[2]; /* before and after */
	ship blasted;    /* as it was drawn then */
	warren_question question;
	item answer;
} player;

static const char *url;
static player ada, bo;
static warren_entity_id shell;

static void handle(warren_room room, const warren_notice *n, void *user) {
	player *p = user;
	CHECK(room == p->room);
	p->seen[n->type]++;
	p->last[n->type] = *n;
	if (n->type == WARREN_ON_KNOCK) snprintf(p->knocker, sizeof p->knocker, "%s:%.*s", n->member->name, (int)n->member->token_size, n->member->token);
	if (n->type == WARREN_ON_CHANGE && n->definition != THING) p->old_hp = ((const ship *)n->old)->hp;
	if (n->type == WARREN_ON_SHOW && n->definition != THING) {
		p->shown_hp[0] = ((const ship *)n->old)->hp;
		p->shown_hp[1] = ((const ship *)n->value)->hp;
	}
	if (n->type == WARREN_ON_EVENT && n->definition == BLAST) OK(warren_get_value(room, SHIP, WARREN_SMOOTH, shell, &p->blasted, sizeof(ship)));
	if (n->type == WARREN_ON_QUESTION) p->question = *n->question;
	if (n->type == WARREN_ON_ANSWER && n->value) p->answer = *(const item *)n->value;
	if (n->type == WARREN_ON_DESYNC) CHECK(n->desync->at_fault_count == 1 && n->desync->good_size == sizeof(brew));
}

static void frame(void) {
	ada.code = warren_update(ada.room);
	bo.code = warren_update(bo.room);
}

static void knock(player *p, warren_options options) {
	*p = (player){.code = WARREN_PENDING};
	options.handler = handle;
	options.user = p;
	options.hub = !options.rate; /* a test that sets the rate gets a mesh */
	if (options.hub) options.rate = 60;
	OK(warren_join(&game, url, &options, &p->room));
}

static void await_seat(player *p) {
	UNTIL(p->code != WARREN_PENDING);
	OK(p->code);
	p->id = status_of(p->room).me;
}

static void join(player *p, warren_options options) {
	knock(p, options);
	await_seat(p);
}

static void meet(const char *room) {
	OK(warren_shutdown());
	join(&ada, (warren_options){.room = room, .name = "ada"});
	join(&bo, (warren_options){.room = room, .name = "bo"});
	UNTIL(ada.seen[WARREN_ON_JOINED] == 2);
}

/* Waits for the next hold or commit to end, and returns how. */
static int32_t outcome(player *p, const void *tag) {
	int before = p->seen[WARREN_ON_DONE];
	UNTIL(p->seen[WARREN_ON_DONE] > before);
	CHECK(p->last[WARREN_ON_DONE].tag == tag);
	return p->last[WARREN_ON_DONE].code;
}

static ship value_of(const player *p, uint32_t kind, uint32_t flags, warren_entity_id id) {
	ship s = {0};
	OK(warren_get_value(p->room, kind, flags, id, &s, sizeof s));
	return s;
}

static bool owns(const player *p, warren_entity_id id) {
	warren_entity e;
	return warren_get_entity(p->room, id, &e) == WARREN_OK && e.mine && e.owner == p->id;
}

static size_t listed(const warren_label *label) {
	warren_lobby lobby;
	const warren_listing *rooms;
	size_t count;
	OK(warren_list(&game, url, &(warren_query){.labels = label, .label_count = 1}, &lobby));
	UNTIL(warren_get_listings(lobby, &rooms, &count) != WARREN_PENDING);
	OK(warren_get_listings(lobby, &rooms, &count));
	if (count) CHECK(!strcmp(rooms->name, status_of(ada.room).name) && rooms->hub && rooms->seats == 3 && !rooms->locked &&
	                 rooms->label_count == 1 && !strcmp(rooms->labels->value, label->value));
	OK(warren_close_lobby(lobby));
	return count;
}

static void the_lobby_brings_members_together(void) {
	const warren_label caves = {"map", "caves"}, sea = {"map", "sea"};
	join(&ada, (warren_options){.labels = &caves, .label_count = 1, .seats = 3});
	UNTIL(listed(&caves) == 1);
	CHECK(listed(&sea) == 0);
	join(&bo, (warren_options){.labels = &caves, .label_count = 1});
	CHECK(!strcmp(status_of(bo.room).name, status_of(ada.room).name));
	OK(warren_set_open(ada.room, false));
	UNTIL(listed(&caves) == 0);

	knock(&bo, (warren_options){.room = "nowhere", .existing = true});
	UNTIL(bo.code != WARREN_PENDING);
	FAILS(warren_update(bo.room), WARREN_ERR_NO_ROOM, "nowhere");
	FAILS(warren_enter(bo.room, 1), WARREN_ERR_NO_ROOM, "nowhere");
	OK(warren_leave(bo.room));
}

static void a_moderator_answers_knocks_and_kicks(void) {
	OK(warren_shutdown());
	join(&ada, (warren_options){.room = "club", .moderated = true});
	knock(&bo, (warren_options){.room = "club", .name = "bo", .token = "psst", .token_size = 4});
	UNTIL(ada.seen[WARREN_ON_KNOCK] == 1);
	CHECK(!strcmp(ada.knocker, "bo:psst") && status_of(ada.room).moderator == ada.id);
	OK(warren_refuse(ada.room, ada.last[WARREN_ON_KNOCK].number, "not tonight"));
	UNTIL(bo.code != WARREN_PENDING);
	FAILS(warren_update(bo.room), WARREN_ERR_REFUSED, "not tonight");

	knock(&bo, (warren_options){.room = "club"});
	UNTIL(ada.seen[WARREN_ON_KNOCK] == 2);
	OK(warren_admit(ada.room, ada.last[WARREN_ON_KNOCK].number));
	await_seat(&bo);
	UNTIL(status_of(ada.room).member_count == 2);
	OK(warren_kick(ada.room, bo.id, "rude"));
	UNTIL(bo.code && ada.seen[WARREN_ON_LEFT] == 1);
	FAILS(warren_update(bo.room), WARREN_ERR_KICKED, "rude");

	OK(warren_join(&game, url, &(warren_options){.room = "lax", .moderated = true}, &ada.room));
	UNTIL(warren_update(ada.room) == WARREN_OK);
	join(&bo, (warren_options){.room = "lax"});
}

static void a_party_goes_to_an_encounter(void) {
	meet("party");
	OK(warren_invite(ada.room, bo.id));
	UNTIL(bo.seen[WARREN_ON_INVITE] == 1);
	OK(warren_decline(bo.room, bo.last[WARREN_ON_INVITE].from));
	OK(warren_invite(bo.room, ada.id));
	UNTIL(ada.seen[WARREN_ON_INVITE] == 1);
	OK(warren_accept(ada.room, bo.id));
	UNTIL(status_of(ada.room).party_count == 2 && status_of(bo.room).party_count == 2);
	CHECK(status_of(ada.room).party[0] == bo.id && ada.seen[WARREN_ON_PARTY] > 0);

	OK(warren_start_encounter(bo.room));
	UNTIL(ada.last[WARREN_ON_ENTER].number >= 1u << 31 && status_of(bo.room).zone == status_of(ada.room).zone);
	OK(warren_send(bo.room, REPORT, WARREN_TO_PARTY, &(report){0}, sizeof(report)));
	UNTIL(ada.seen[WARREN_ON_EVENT] == 1 && bo.seen[WARREN_ON_EVENT] == 1);
	OK(warren_end_encounter(bo.room));
	UNTIL(status_of(ada.room).zone == 0);
	OK(warren_leave_party(ada.room));
	UNTIL(status_of(ada.room).party_count == 0);
}

static void a_wolf_changes_hands(void) {
	meet("wolves");
	warren_entity_id wolf, same;
	const ship fresh = {.pos = {1.001, 1, 0}, .hp = 40, .plan = 5};
	OK(warren_place(ada.room, WOLF, 3, &fresh, sizeof fresh, &wolf));
	OK(warren_place(bo.room, WOLF, 3, &fresh, sizeof fresh, &same));
	UNTIL(owns(&ada, wolf) && ada.seen[WARREN_ON_SPAWN] && bo.seen[WARREN_ON_SPAWN]);
	CHECK(wolf == same);
	FAILS(warren_write(bo.room, WOLF, 0, &wolf, &fresh, sizeof fresh, 1), WARREN_ERR_NOT_OWNER, "wolf");
	OK(warren_write(ada.room, WOLF, 0, &wolf, &(ship){.pos = {1.001, -1, 0}, .hp = 999, .plan = 6}, sizeof(ship), 1));
	ship own = value_of(&ada, WOLF, 0, wolf);
	CHECK(own.hp == 100 && own.pos.x == 1.001 && own.pos.y == 0);
	UNTIL(value_of(&bo, WOLF, 0, wolf).hp == 100 && ada.seen[WARREN_ON_WARNING] == 2);
	CHECK(bo.old_hp == 40);
	UNTIL(value_of(&bo, WOLF, 0, wolf).pos.x == 1);

	OK(warren_command(bo.room, REPORT, wolf, &(report){0}, sizeof(report)));
	UNTIL(ada.last[WARREN_ON_EVENT].entity == wolf && ada.last[WARREN_ON_EVENT].from == bo.id);
	OK(warren_hold(bo.room, wolf, &wolf));
	CHECK(outcome(&bo, &wolf) == WARREN_OK && owns(&bo, wolf) && value_of(&bo, WOLF, 0, wolf).plan == 6);
	OK(warren_hold(ada.room, wolf, NULL));
	CHECK(outcome(&ada, NULL) == WARREN_ERR_HELD);
	OK(warren_release(bo.room, wolf));
	UNTIL(owns(&ada, wolf));

	char ticket[256];
	snprintf(ticket, sizeof ticket, "%s", status_of(ada.room).ticket);
	warren_member_id was = ada.id;
	OK(warren_abort(ada.room));
	UNTIL(owns(&bo, wolf) && bo.seen[WARREN_ON_AWAY] == 1 && bo.last[WARREN_ON_MASTER].from == bo.id);
	join(&ada, (warren_options){.room = "wolves", .ticket = ticket});
	CHECK(ada.id == was && ada.last[WARREN_ON_SPAWN].entity == wolf && ada.last[WARREN_ON_SPAWN].catching_up);
	UNTIL(bo.seen[WARREN_ON_BACK] == 1);
	OK(warren_enter(ada.room, 7));
	UNTIL(ada.last[WARREN_ON_ENTER].number == 7 && ada.seen[WARREN_ON_DESPAWN] == 1 && bo.seen[WARREN_ON_MOVED] == 1);
	OK(warren_leave(bo.room));
	CHECK(bo.seen[WARREN_ON_DESPAWN] == bo.seen[WARREN_ON_SPAWN]);
}

static void a_fleet_moves_in_bulk(void) {
	enum { FLEET = 500 };
	static struct { ship ship; int own; } fleet[FLEET + 1];
	static warren_entity_id ids[FLEET + 1];
	size_t count;
	meet("fleet");
	OK(warren_set_view(bo.room, 0, 0, 256, 256));
	for (int i = 0; i < FLEET; i++) OK(warren_spawn(ada.room, SHIP, &(ship){.hp = i % 50}, sizeof(ship), NULL));
	OK(warren_spawn(bo.room, SHIP, &(ship){0}, sizeof(ship), NULL));
	UNTIL(ada.seen[WARREN_ON_SPAWN] == FLEET + 1);
	FAILS(warren_read(ada.room, SHIP, 0, ids, fleet, sizeof *fleet, FLEET, &count), WARREN_ERR_SHORT, "ship");
	CHECK(count == FLEET + 1);
	OK(warren_read(ada.room, SHIP, WARREN_MINE, ids, fleet, sizeof *fleet, FLEET + 1, &count));
	CHECK(count == FLEET);
	for (int i = 0; i < FLEET; i++) fleet[i].ship.hp += 50;
	fleet[9].ship.pos.x = strtod("nan", NULL);
	FAILS(warren_write(ada.room, SHIP, 0, ids, fleet, sizeof *fleet, FLEET), WARREN_ERR_RANGE, "NaN");
	CHECK(value_of(&ada, SHIP, 0, ids[9]).hp == 9 && value_of(&ada, SHIP, 0, ids[10]).hp == 60);
	UNTIL(bo.seen[WARREN_ON_SPAWN] == FLEET + 1 && value_of(&bo, SHIP, 0, ids[FLEET - 1]).hp == 99);

	OK(warren_follow(ada.room, ids[1], &(warren_following){.leader = ids[0], .offset = {0, 2, 0}}));
	OK(warren_write(ada.room, SHIP, WARREN_TELEPORT, ids, &(ship){.pos = {9, 9, 0}}, sizeof(ship), 1));
	CHECK(value_of(&ada, SHIP, WARREN_SMOOTH, ids[1]).pos.y == 11);
	OK(warren_write(ada.room, SHIP, 0, ids + 1, &(ship){.turn = {0, 0, 1, 0}}, sizeof(ship), 1));
	ship rider = value_of(&ada, SHIP, 0, ids[1]);
	CHECK(rider.turn[2] == 1 && rider.pos.y == 11);
	OK(warren_write(ada.room, SHIP, 0, ids + 1, &(ship){.turn = {0, 1, 0, 0}}, sizeof(ship), 1));
	OK(warren_read(ada.room, SHIP, WARREN_MINE, ids, fleet, sizeof *fleet, FLEET, &count));
	CHECK(fleet[1].ship.turn[1] == 1 && fleet[1].ship.pos.y == 11);
	UNTIL(value_of(&bo, SHIP, WARREN_SMOOTH, ids[1]).pos.y == 11);
	OK(warren_follow(ada.room, ids[3], &(warren_following){.leader = ids[1], .offset = {1, 0, 0}}));
	frame();
	OK(warren_follow(ada.room, ids[1], &(warren_following){.leader = ids[0], .offset = {0, 3, 0}}));
	CHECK(value_of(&ada, SHIP, WARREN_SMOOTH, ids[3]).pos.y == 12);
	UNTIL(value_of(&bo, SHIP, WARREN_SMOOTH, ids[3]).pos.y == 12);
	OK(warren_follow(ada.room, ids[1], NULL));
	OK(warren_despawn(ada.room, ids[2]));
	UNTIL(bo.last[WARREN_ON_DESPAWN].entity == ids[2]);
	FAILS(warren_despawn(ada.room, ids[2]), WARREN_ERR_GONE, "despawned");
	OK(warren_send_to(ada.room, REPORT, &bo.id, 1, &(report){0}, sizeof(report)));
	UNTIL(bo.seen[WARREN_ON_EVENT] == 1);
}

/* Checks how bo draws the shell, and that its history at that moment agrees. */
static int checked_hp(int hp) {
	double drawn_at;
	ship then = {0};
	OK(warren_get_drawn_at(bo.room, shell, &drawn_at));
	OK(warren_get_value_at(bo.room, SHIP, shell, drawn_at, &then, sizeof then));
	CHECK(value_of(&bo, SHIP, WARREN_SMOOTH, shell).hp == hp && then.hp == hp && drawn_at < status_of(bo.room).now);
	return hp;
}

static void a_shell_is_drawn_whole_and_bursts_where_it_ends(void) {
	OK(warren_shutdown());
	join(&ada, (warren_options){.room = "shells", .rate = 10});
	join(&bo, (warren_options){.room = "shells", .rate = 10});
	OK(warren_spawn(ada.room, SHIP, &(ship){.hp = 9}, sizeof(ship), &shell));
	double born = status_of(ada.room).now;
	UNTIL(bo.seen[WARREN_ON_SPAWN] == 1 && status_of(ada.room).now > born + 200);

	OK(warren_fixed_step(ada.room, 20));
	OK(warren_write(ada.room, SHIP, 0, &shell, &(ship){.hp = 4}, sizeof(ship), 1));
	frame();
	CHECK(ada.seen[WARREN_ON_CHANGE] == 1 && ada.seen[WARREN_ON_SHOW] == 1);
	UNTIL(checked_hp(bo.seen[WARREN_ON_SHOW] ? 4 : 9) == 4);
	CHECK(bo.shown_hp[0] == 9 && bo.shown_hp[1] == 4);

	OK(warren_write(ada.room, SHIP, WARREN_TELEPORT, &shell, &(ship){.pos = {30, 0, 0}}, sizeof(ship), 1));
	OK(warren_send(ada.room, BLAST, WARREN_TO_OTHERS, NULL, 0));
	OK(warren_despawn(ada.room, shell));
	UNTIL(bo.seen[WARREN_ON_DESPAWN] == 1);
	CHECK(bo.seen[WARREN_ON_EVENT] == 1 && bo.blasted.pos.x == 30 && bo.blasted.hp == 0);
	FAILS(warren_get_value_at(bo.room, SHIP, shell, status_of(bo.room).now, &bo.blasted, sizeof(ship)), WARREN_ERR_GONE, "no ship");
}

static bool take_one(void *value, void *user) {
	item *crate = value;
	CHECK(user == &bo);
	return crate->count-- > 0;
}

static void the_last_axe_is_taken_once(void) {
	meet("crates");
	const item axe = {.name = "axe", .count = 1};
	const warren_edit fill[] = {{.objects = CRATE, .index = 9, .value = &axe, .size = sizeof axe}, {.objects = CRATE, .index = 4, .value = &axe, .size = sizeof axe}};
	OK(warren_commit(ada.room, WARREN_ALL(fill), NULL));
	UNTIL(bo.seen[WARREN_ON_OBJECT] == 2);
	const warren_edit take = {.what = WARREN_CHANGE, .objects = CRATE, .index = 9, .change = take_one, .user = &bo};
	OK(warren_commit(bo.room, &take, 1, &ada));
	CHECK(outcome(&bo, &ada) == WARREN_OK && bo.last[WARREN_ON_OBJECT].number == 9);
	OK(warren_commit(ada.room, &take, 1, &bo));
	CHECK(outcome(&ada, &bo) == WARREN_ERR_DECLINED);

	item crates[2];
	int32_t indexes[2];
	size_t count;
	OK(warren_read_objects(ada.room, CRATE, indexes, crates, sizeof *crates, 2, &count));
	CHECK(count == 2 && indexes[0] == 4 && crates[0].count == 1 && indexes[1] == 9 && crates[1].count == 0);
	FAILS(warren_read_objects(ada.room, CRATE, NULL, crates, sizeof *crates, 1, &count), WARREN_ERR_SHORT, "crate");
	OK(warren_commit(ada.room, &(warren_edit){.what = WARREN_CLEAR, .objects = CRATE}, 1, NULL));
	CHECK(outcome(&ada, NULL) == WARREN_OK);
	OK(warren_get_object(ada.room, CRATE, 4, crates, sizeof *crates));
	CHECK(crates->count == 0 && !*crates->name);
}

static void a_match_is_repaired_and_paused(void) {
	static brew adas = {.dice = 7}, bos;
	meet("war");
	OK(warren_start_match(ada.room, 0, &(warren_simulation){&adas, save, load, apply, step}));
	UNTIL(status_of(ada.room).turn > 2);
	OK(warren_start_match(bo.room, 0, &(warren_simulation){&bos, save, load, apply, step}));
	UNTIL(bos.mix);
	bos.mix++;
	UNTIL(bo.seen[WARREN_ON_DESYNC] == 1);
	OK(warren_set_paused(bo.room, true));
	UNTIL(status_of(ada.room).paused && status_of(bo.room).paused && SAME(adas, bos));
	OK(warren_enter(bo.room, 1));
	UNTIL(status_of(bo.room).match == WARREN_ERR_GONE);
	FAILS(warren_issue(bo.room, 0, &(march){0}, sizeof(march)), WARREN_ERR_GONE, "war");
}

static void a_group_lands_together_and_has_a_rematch(void) {
	static brew adas = {.dice = 7}, bos;
	const warren_options pair = {.labels = &(warren_label){"mode", "duo"}, .label_count = 1, .group = "the secret of ada and bo", .group_size = 2};
	OK(warren_shutdown());
	knock(&ada, pair);
	join(&bo, pair);
	await_seat(&ada);
	CHECK(!strcmp(status_of(ada.room).name, status_of(bo.room).name));

	for (int round = 0; round < 2; round++) {
		OK(warren_start_match(ada.room, 0, &(warren_simulation){&adas, save, load, apply, step}));
		OK(warren_start_match(bo.room, 0, &(warren_simulation){&bos, save, load, apply, step}));
		UNTIL(status_of(ada.room).turn > 2 && status_of(bo.room).turn > 2 && !status_of(bo.room).match);
		OK(warren_end_match(bo.room));
		UNTIL(status_of(ada.room).match == WARREN_ERR_CLOSED && status_of(bo.room).match == WARREN_ERR_CLOSED);
		CHECK(status_of(ada.room).turn == status_of(bo.room).turn && SAME(adas, bos));
	}
}

static void a_question_is_answered_later_and_once(void) {
	meet("trade");
	OK(warren_ask(ada.room, 0, bo.id, &(report){0}, sizeof(report), &bo));
	UNTIL(bo.seen[WARREN_ON_QUESTION] == 1);
	CHECK(bo.question.from == ada.id);
	OK(warren_answer(bo.room, &bo.question, &(item){.name = "axe"}, sizeof(item)));
	OK(warren_refuse_question(bo.room, &bo.question, "too late"));
	OK(warren_ask(ada.room, 0, bo.id, &(report){0}, sizeof(report), NULL));
	UNTIL(ada.seen[WARREN_ON_ANSWER] && bo.seen[WARREN_ON_QUESTION] == 2);
	const warren_notice *end = &ada.last[WARREN_ON_ANSWER];
	CHECK(end->code == WARREN_OK && end->tag == &bo && !strcmp(ada.answer.name, "axe"));
	OK(warren_refuse_question(bo.room, &bo.question, NULL));
	UNTIL(ada.seen[WARREN_ON_ANSWER] == 2);
	CHECK(end->code == WARREN_ERR_REFUSED && !end->tag && !end->value);

	OK(warren_abort(bo.room));
	OK(warren_join(&game, url, &(warren_options){.room = "trade"}, &bo.room)); /* with no handler */
	UNTIL(bo.code == WARREN_OK && status_of(ada.room).member_count == 3);
	OK(warren_ask(ada.room, 0, status_of(bo.room).me, &(report){0}, sizeof(report), NULL));
	UNTIL(ada.seen[WARREN_ON_ANSWER] == 3);
	CHECK(end->code == WARREN_ERR_REFUSED);
}

static void a_ship_is_seen_only_by_those_it_chooses(void) {
	meet("fog"); /* ada is the master, who sees all */
	warren_entity_id hidden, shown;
	OK(warren_spawn_for(ada.room, SHIP, NULL, 0, &(ship){.hp = 1}, sizeof(ship), &hidden));
	OK(warren_spawn_for(ada.room, SHIP, &bo.id, 1, &(ship){.hp = 2}, sizeof(ship), &shown));
	UNTIL(bo.seen[WARREN_ON_SPAWN]);
	CHECK(bo.seen[WARREN_ON_SPAWN] == 1 && bo.last[WARREN_ON_SPAWN].entity == shown);
	OK(warren_show_all(ada.room, hidden));
	OK(warren_show_only(ada.room, shown, &ada.id, 1));
	UNTIL(bo.seen[WARREN_ON_SPAWN] == 2 && bo.seen[WARREN_ON_DESPAWN]);
	CHECK(value_of(&bo, SHIP, 0, hidden).hp == 1 && bo.last[WARREN_ON_DESPAWN].entity == shown && bo.last[WARREN_ON_DESPAWN].catching_up);
}

static void a_master_moves_and_a_moderator_bans(void) {
	const warren_options thief = {.room = "court", .guest = "a secret of the thief's"};
	OK(warren_shutdown());
	join(&ada, (warren_options){.room = "court", .moderated = true});
	knock(&bo, thief);
	UNTIL(ada.seen[WARREN_ON_KNOCK]);
	OK(warren_admit(ada.room, ada.last[WARREN_ON_KNOCK].number));
	await_seat(&bo);
	UNTIL(status_of(ada.room).member_count == 2);
	FAILS(warren_move(bo.room, 1, &ada.id, 1), WARREN_ERR_REFUSED, "only the master");
	OK(warren_move(ada.room, WARREN_NEW_ENCOUNTER, &bo.id, 1));
	UNTIL(status_of(bo.room).zone >= 1u << 31);
	OK(warren_ban(ada.room, bo.id, 3600e3, "theft"));
	UNTIL(bo.code == WARREN_ERR_KICKED);
	knock(&bo, thief);
	UNTIL(bo.code != WARREN_PENDING);
	FAILS(warren_update(bo.room), WARREN_ERR_REFUSED, "theft");
}

int main(int argc, char **argv) {
	CHECK(argc == 2);
	url = argv[1];
	the_lobby_brings_members_together();
	a_moderator_answers_knocks_and_kicks();
	a_party_goes_to_an_encounter();
	a_wolf_changes_hands();
	a_fleet_moves_in_bulk();
	a_shell_is_drawn_whole_and_bursts_where_it_ends();
	the_last_axe_is_taken_once();
	a_match_is_repaired_and_paused();
	a_group_lands_together_and_has_a_rematch();
	a_question_is_answered_later_and_once();
	a_ship_is_seen_only_by_those_it_chooses();
	a_master_moves_and_a_moderator_bans();
	return warren_shutdown();
}
