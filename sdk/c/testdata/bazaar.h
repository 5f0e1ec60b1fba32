/* The twin of the game in master_test.go. */
#include "check.h"

typedef struct { int32_t gold; } purse;
typedef struct { double pos[2]; } lamp;
typedef struct { char word[8]; int32_t gold; } wish;
typedef struct { int32_t gold; char text[4]; } reply;

static const warren_field purse_fields[] = {WARREN_FIELD(purse, gold, WARREN_INT, "")};
static const warren_field lamp_fields[] = {WARREN_FIELD(lamp, pos, WARREN_VEC2, "position,min=0,max=4096,step=1")};
static const warren_field wish_fields[] = {WARREN_FIELD(wish, word, WARREN_STRING, "max=7"), WARREN_FIELD(wish, gold, WARREN_INT, "")};
static const warren_field reply_fields[] = {WARREN_FIELD(reply, gold, WARREN_INT, ""), WARREN_FIELD(reply, text, WARREN_STRING, "")};

enum { WISH, BRIBE };
static const warren_request requests[] = {
	WARREN_DEFINE_REQUEST("wish", wish, wish_fields, reply, reply_fields),
	WARREN_DEFINE_REQUEST("bribe", purse, purse_fields, purse, purse_fields),
};
static const warren_definition kinds[] = {WARREN_DEFINE("lamp", lamp, lamp_fields, WARREN_ZONE_MASTER | WARREN_LOCAL)};
static const warren_definition objects[] = {WARREN_DEFINE("purse", purse, purse_fields, WARREN_PER_PLAYER | WARREN_MASTER_ONLY)};
static const warren_game game = {.name = "bazaar", .kinds = WARREN_ALL(kinds), .objects = WARREN_ALL(objects), .requests = WARREN_ALL(requests)};
