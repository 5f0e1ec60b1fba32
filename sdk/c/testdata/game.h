/* The twin of game_test.go. It compiles as C and as C++. */
#include "warren.h"

typedef struct { float x, y; } vec2;
typedef struct { double x, y, z; } vec3;
typedef struct { int16_t cells[3]; uint8_t count; } row;

typedef struct {
	char name[9];
	int count;
	int16_t marks[4];
	size_t mark_count;
} item;

typedef struct {
	bool yes;
	int8_t i8, ranged;
	int16_t i16;
	int32_t i32;
	int64_t i64;
	uint8_t u8;
	uint16_t u16;
	uint32_t u32;
	uint64_t u64;
	warren_fixed exact;
	float f32;
	double f64, stepped, angle;
	vec2 v2, few[2];
	vec3 v3;
	float turn[4];
	double box[4];
	char text[33], words[2][8];
	uint8_t data[8], data_size, chest[16], chest_size;
	item items[4], best;
	row rows[2];
	int word_count, item_count, row_count;
	bool many[300];
	void *sprite; /* not described */
} everything;

typedef struct { vec3 pos; float turn[4]; int hp; uint32_t plan; } ship;
typedef struct { uint64_t turn, mix; } report;
typedef struct { uint64_t unit; warren_fixed x, y; } march;

static const warren_field row_fields[] = {WARREN_LIST(row, cells, count, WARREN_INT, "bare")};

static const warren_field item_fields[] = {
	WARREN_FIELD(item, name, WARREN_STRING, "max=8"),
	WARREN_FIELD(item, count, WARREN_INT, "min=0,max=99"),
	WARREN_LIST(item, marks, mark_count, WARREN_INT, "max=4"),
};

static const warren_field everything_fields[] = {
	WARREN_FIELD(everything, yes, WARREN_BOOL, ""),
	WARREN_FIELD(everything, i8, WARREN_INT, ""),
	WARREN_FIELD(everything, i16, WARREN_INT, ""),
	WARREN_FIELD(everything, i32, WARREN_INT, ""),
	WARREN_FIELD(everything, i64, WARREN_INT, ""),
	WARREN_FIELD(everything, u8, WARREN_UINT, ""),
	WARREN_FIELD(everything, u16, WARREN_UINT, ""),
	WARREN_FIELD(everything, u32, WARREN_UINT, ""),
	WARREN_FIELD(everything, u64, WARREN_UINT, NULL),
	WARREN_FIELD(everything, ranged, WARREN_INT, "min=-5, max=5"),
	WARREN_FIELD(everything, exact, WARREN_INT, "name=fixed"),
	WARREN_FIELD(everything, f32, WARREN_FLOAT, "min=0,max=0.1"),
	WARREN_FIELD(everything, f64, WARREN_FLOAT, ""),
	WARREN_FIELD(everything, stepped, WARREN_FLOAT, "min=-10,max=10,step=0.01"),
	WARREN_FIELD(everything, angle, WARREN_FLOAT, "angle,bits=8"),
	WARREN_FIELD(everything, v2, WARREN_VEC2, ""),
	WARREN_FIELD(everything, v3, WARREN_VEC3, "min=-8,max=8,step=1/64"),
	WARREN_FIELD(everything, turn, WARREN_QUAT, ""),
	WARREN_FIELD(everything, box, WARREN_RECT, ""),
	WARREN_FIELD(everything, text, WARREN_STRING, "max=32"),
	WARREN_LIST(everything, words, word_count, WARREN_STRING, "max=2"),
	WARREN_LIST(everything, data, data_size, WARREN_UINT, ""),
	WARREN_LIST(everything, chest, chest_size, WARREN_TOKEN, ""),
	WARREN_STRUCT_LIST(everything, items, item_count, item_fields, "max=4"),
	WARREN_STRUCT_LIST(everything, rows, row_count, row_fields, ""),
	WARREN_STRUCT(everything, best, item_fields, ""),
	WARREN_ARRAY(everything, few, WARREN_VEC2, "min=0,max=8,step=1/2"),
	WARREN_ARRAY(everything, many, WARREN_BOOL, ""),
};

static const warren_field ship_fields[] = {
	WARREN_FIELD(ship, hp, WARREN_INT, "min=0,max=100"),
	WARREN_FIELD(ship, turn, WARREN_QUAT, "motion"),
	WARREN_FIELD(ship, plan, WARREN_UINT, "handover"),
	WARREN_FIELD(ship, pos, WARREN_VEC3, "position,plane=xy,min=0,max=256,step=1/64,speed=50"),
};

static const warren_field report_fields[] = {WARREN_FIELD(report, turn, WARREN_UINT, ""), WARREN_FIELD(report, mix, WARREN_UINT, "")};

static const warren_field march_fields[] = {
	WARREN_FIELD(march, unit, WARREN_UINT, ""), WARREN_FIELD(march, x, WARREN_INT, ""), WARREN_FIELD(march, y, WARREN_INT, ""),
};

enum { THING, SHIP, WOLF };
static const warren_definition kinds[] = {
	WARREN_DEFINE("thing", everything, everything_fields, 0),
	WARREN_DEFINE("ship", ship, ship_fields, WARREN_UNSCOPED | WARREN_NO_EXTRAPOLATION),
	WARREN_DEFINE("wolf", ship, ship_fields, WARREN_ZONE_MASTER),
};

enum { PARCEL, REPORT, BYE, BLAST };
static const warren_definition events[] = {
	WARREN_DEFINE("parcel", everything, everything_fields, 0),
	WARREN_DEFINE("report", report, report_fields, 0),
	{"bye", 0, NULL, 0, WARREN_MASTER_ONLY},
	{"blast", 0, NULL, 0, WARREN_TIMED},
};

enum { SHELF, CRATE };
static const warren_definition objects[] = {
	WARREN_DEFINE("shelf", everything, everything_fields, 0),
	WARREN_DEFINE("crate", item, item_fields, WARREN_PER_ZONE),
};

static const warren_definition orders[] = {WARREN_DEFINE("march", march, march_fields, 0)};
static const warren_rules rules[] = {{"war", 20, WARREN_ALL(orders)}};
static const warren_request requests[] = {WARREN_DEFINE_REQUEST("trade", report, report_fields, item, item_fields)};
static const warren_game game = {"twins", WARREN_ALL(kinds), WARREN_ALL(events), WARREN_ALL(objects), WARREN_ALL(rules), WARREN_ALL(requests), NULL, 0, NULL, 0};
