/* Plays under the Go master of master_test.go, and beside its Go player. Its argument is the URL. */
#include "bazaar.h"

static warren_room room;
static int32_t updated = WARREN_PENDING;
static warren_entity_id lit;
static int bribed;

/* How a request has ended. */
typedef struct {
	int ends;
	int32_t code;
	reply value;
	char text[64];
} ending;

static void handle(warren_room r, const warren_notice *n, void *user) {
	CHECK(!user);
	if (n->type == WARREN_ON_SPAWN) {
		CHECK(((const lamp *)n->value)->pos[0] == 10); /* the other is far outside the view that the master has set */
		lit = n->entity;
	}
	if (n->type == WARREN_ON_QUESTION) {
		CHECK(n->definition == BRIBE && n->from == n->question->from);
		OK(warren_answer(r, n->question, &(purse){2 * ((const purse *)n->value)->gold}, sizeof(purse)));
		bribed++;
	}
	if (n->type == WARREN_ON_ANSWER) {
		ending *e = n->tag;
		CHECK(n->definition == WISH && !e->ends++);
		e->code = n->code;
		if (n->value) e->value = *(const reply *)n->value;
		snprintf(e->text, sizeof e->text, "%s", n->text);
	}
}

static void frame(void) {
	updated = warren_update(room);
	if (updated != WARREN_PENDING) OK(updated);
}

static void visit(const char *url, const char *name) {
	OK(warren_join(&game, url, &(warren_options){.room = name, .guest = "a secret that C keeps", .handler = handle}, &room));
	updated = WARREN_PENDING;
	UNTIL(updated == WARREN_OK);
}

static ending ask(wish w) {
	ending e = {0};
	OK(warren_ask_master(room, WISH, &w, sizeof w, &e));
	UNTIL(e.ends);
	return e;
}

static int32_t gold(void) {
	purse p;
	OK(warren_get_object(room, 0, 0, &p, sizeof p));
	return p.gold;
}

int main(int argc, char **argv) {
	CHECK(argc == 2);
	visit(argv[1], "square");
	CHECK(status_of(room).member_count == 2 && status_of(room).master != status_of(room).members[0].id);
	ending e = ask((wish){"earn", 30});
	CHECK(e.code == WARREN_OK && e.value.gold == 30 && gold() == 30);
	e = ask((wish){"earn", -31});
	CHECK(e.code == WARREN_ERR_REFUSED && strstr(e.text, "too poor") && gold() == 30);
	e = ask((wish){"boast", 0});
	CHECK(e.code == WARREN_ERR_TOO_LARGE && strstr(e.text, "wish's answer.text") && !strcmp(e.value.text, "gre"));

	UNTIL(lit && bribed);
	e = (ending){0};
	OK(warren_ask_owner(room, WISH, lit, &(wish){"earn", 1}, sizeof(wish), &e));
	UNTIL(e.ends);
	FAILS(warren_commit(room, &(warren_edit){.value = &(purse){999}, .size = sizeof(purse)}, 1, NULL), WARREN_ERR_REFUSED, "master");
	FAILS(warren_enter(room, 1), WARREN_ERR_REFUSED, "");
	e = (ending){0};
	OK(warren_ask_master(room, WISH, &(wish){"wait", 0}, sizeof(wish), &e));
	OK(warren_leave(room));
	CHECK(e.ends == 1 && e.code == WARREN_ERR_CLOSED);

	visit(argv[1], "harbour");
	CHECK(gold() == 31);
	OK(warren_leave(room));
	return 0;
}
