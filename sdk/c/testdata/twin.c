/* Plays with the Go member of twin_test.go. Its arguments are the URL, and "mesh" or "hub". */
#include "brew.h"
#include "check.h"

static const everything sample = {
	.yes = true, .i8 = INT8_MIN, .i16 = INT16_MIN, .i32 = INT32_MIN, .i64 = INT64_MIN,
	.u8 = UINT8_MAX, .u16 = UINT16_MAX, .u32 = UINT32_MAX, .u64 = UINT64_MAX, .ranged = -5, .exact = -WARREN_FIXED_PI,
	.f32 = 0.0625f, .f64 = 2.718281828459045, .stepped = -0.07, .angle = 1.5707963267948966,
	.v2 = {1.5f, -2.25f}, .v3 = {1.0 / 64, -8, 8}, .turn = {0, 1, 0, 0}, .box = {1, 2, 3, 4},
	.text = "gob \xf0\x9f\x97\xa1 \xc3\xa9", .words = {"a", "bc"}, .word_count = 2,
	.data = {0, 255, 7}, .data_size = 3, .chest = {0xd5, 0x80}, .chest_size = 2,
	.items = {{"axe", 2, {-1, 300}, 2}}, .item_count = 2, .best = {"bow", 99, {7}, 1},
	.rows = {{{1, -2, 3}, 3}, {{4}, 1}}, .row_count = 2, .few = {{1, 2}, {3, 4.5f}}, .many = {[299] = true},
};

static warren_room room;
static int parcels, things, shelves, cut, byes;
static warren_entity_id their_ship;

static void handle(warren_room r, const warren_notice *n, void *user) {
	CHECK(r == room && user == &parcels && n->type != WARREN_ON_DESYNC);
	if (n->type == WARREN_ON_EVENT && n->definition == PARCEL && n->code) {
		const everything *e = n->value;
		CHECK(n->code == WARREN_ERR_TOO_LARGE && strstr(n->text, "parcel.rows was cut"));
		CHECK(e->data_size == 8 && e->row_count == 2 && !strcmp(e->words[0], "123456") && e->many[299]);
		cut++;
	} else if (n->type == WARREN_ON_EVENT && n->definition == BYE) {
		byes++;
	} else if (n->type == WARREN_ON_SPAWN && n->definition == SHIP) {
		if (n->from != status_of(r).me) their_ship = n->entity;
	} else if (n->type == WARREN_ON_EVENT || n->type == WARREN_ON_SPAWN || n->type == WARREN_ON_OBJECT) {
		CHECK(memcmp(n->value, &sample, sizeof sample) == 0);
		++*(n->type == WARREN_ON_EVENT ? &parcels : n->type == WARREN_ON_SPAWN ? &things : &shelves);
	}
}

static void frame(void) {
	int32_t code = warren_update(room);
	if (code != WARREN_PENDING) OK(code);
}

static bool has_landed(void) {
	ship s;
	if (!their_ship) return false;
	OK(warren_get_value(room, SHIP, WARREN_SMOOTH, their_ship, &s, sizeof s));
	return s.pos.x == 30 && s.pos.y == 40.5 && s.pos.z == 2 && s.turn[2] == 1 && s.hp == 7 && s.plan == 0;
}

int main(int argc, char **argv) {
	CHECK(argc == 3);
	bool mesh = !strcmp(argv[2], "mesh");
	warren_options options = {.room = argv[2], .existing = true, .name = "cee", .token = "\xd5\x80", .token_size = 2, .handler = handle, .user = &parcels};
	OK(warren_join(&game, argv[1], &options, &room));
	UNTIL(things == 1 && shelves == 1);
	warren_status status = status_of(room);
	CHECK(status.member_count == 2 && !strcmp(status.members[0].name, "gopher") && status.members[1].id == status.me);
	if (mesh) UNTIL(status_of(room).members[0].direct);

	OK(warren_spawn(room, THING, &sample, sizeof sample, NULL));
	OK(warren_commit(room, &(warren_edit){.objects = SHELF, .index = 2, .value = &sample, .size = sizeof sample}, 1, NULL));
	OK(warren_send(room, PARCEL, WARREN_TO_OTHERS, &sample, sizeof sample));
	warren_entity_id id;
	OK(warren_spawn(room, SHIP, &(ship){.hp = 100}, sizeof(ship), &id));
	OK(warren_write(room, SHIP, WARREN_TELEPORT, &id, &(ship){{30, 40.5, 2}, {0, 0, 1, 0}, 7, 9}, sizeof(ship), 1));
	UNTIL(parcels == 1 && cut == 1 && things == 2 && shelves == 2 && has_landed());

	static everything read[2];
	size_t count;
	read[1].sprite = &count;
	OK(warren_read(room, THING, 0, NULL, read, sizeof *read, 2, &count));
	CHECK(count == 2 && read[1].sprite == &count);
	read[1].sprite = NULL;
	CHECK(SAME(read[0], sample) && SAME(read[1], sample));

	brew b = {0};
	march order = {.x = warren_fixed_from(-3.25), .y = warren_fixed_div(1, 3)};
	OK(warren_start_match(room, 0, &(warren_simulation){&b, save, load, apply, step}));
	OK(warren_new_unit(room, &order.unit));
	OK(warren_issue(room, 0, &order, sizeof order));
	UNTIL(b.marches == 2);
	uint64_t until = status_of(room).turn + 75; /* long enough for the members to compare hashes */
	UNTIL(status_of(room).turn >= until);
	OK(warren_send(room, REPORT, WARREN_TO_MASTER, &(report){status_of(room).turn, b.mix}, sizeof(report)));
	UNTIL(byes == 1);

	warren_stats stats;
	OK(warren_get_stats(room, mesh ? status_of(room).master : 0, &stats));
	CHECK(stats.bytes_in > 0 && stats.clamped == 0 && mesh == !strcmp(stats.path, "webrtc"));
	OK(warren_leave(room));
	return 0;
}
