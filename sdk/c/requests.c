/* What a member asks of its room: events, zones, parties, moderation, and how things stand. */
#include "room.h"

enum { TO_NAMED = 0, TO_OWNER = WARREN_TO_MASTER + 1 };

typedef struct {
	uint32_t audience;
	warren_entity_id entity;
	const warren_member_id *members;
	size_t count;
} target;

static int32_t send_event(warren_room room, uint32_t event, target to, const void *value, size_t size) {
	WR_ROOM(r, room);
	const wr_shape *shape;
	WR_TRY(wr_pick(&r->game.events, event, size, &shape));
	wr_buffer *out = wr_begin(r, OP_SEND);
	put_u32(out, event);
	WR_TRY(wr_put_value(out, shape, value));
	put_u32(out, to.audience);
	put_u64(out, to.entity);
	put_u32(out, (uint32_t)to.count);
	put_raw(out, to.members, to.count * sizeof *to.members);
	return wr_ask(r);
}

int32_t warren_send(warren_room room, uint32_t event, uint32_t audience, const void *value, size_t size) {
	if (audience < WARREN_TO_ALL || audience > WARREN_TO_MASTER) return wr_fail(WARREN_ERR_MISUSE, "warren: there is no audience %u", audience);
	return send_event(room, event, (target){.audience = audience}, value, size);
}

int32_t warren_send_to(warren_room room, uint32_t event, const warren_member_id *members, size_t count, const void *value, size_t size) {
	WR_NEED_SOME(members, count);
	return send_event(room, event, (target){.audience = TO_NAMED, .members = members, .count = count}, value, size);
}

int32_t warren_command(warren_room room, uint32_t event, warren_entity_id id, const void *value, size_t size) {
	return send_event(room, event, (target){.audience = TO_OWNER, .entity = id}, value, size);
}

enum { ENTER, START_ENCOUNTER, END_ENCOUNTER, INVITE, ACCEPT, DECLINE, LEAVE_PARTY, KICK, ADMIT, REFUSE, SET_OPEN };

static int32_t ask(warren_room room, uint32_t request, warren_member_id member, uint64_t number, const char *reason) {
	WR_ROOM(r, room);
	wr_buffer *out = wr_begin(r, OP_ASK);
	put_u32(out, request);
	put_u32(out, member);
	put_u64(out, number);
	put_text(out, reason);
	return wr_ask(r);
}

int32_t warren_enter(warren_room room, uint32_t zone) { return ask(room, ENTER, 0, zone, NULL); }
int32_t warren_start_encounter(warren_room room) { return ask(room, START_ENCOUNTER, 0, 0, NULL); }
int32_t warren_end_encounter(warren_room room) { return ask(room, END_ENCOUNTER, 0, 0, NULL); }
int32_t warren_invite(warren_room room, warren_member_id member) { return ask(room, INVITE, member, 0, NULL); }
int32_t warren_accept(warren_room room, warren_member_id inviter) { return ask(room, ACCEPT, inviter, 0, NULL); }
int32_t warren_decline(warren_room room, warren_member_id inviter) { return ask(room, DECLINE, inviter, 0, NULL); }
int32_t warren_leave_party(warren_room room) { return ask(room, LEAVE_PARTY, 0, 0, NULL); }
int32_t warren_kick(warren_room room, warren_member_id member, const char *reason) { return ask(room, KICK, member, 0, reason); }
int32_t warren_admit(warren_room room, uint64_t knock) { return ask(room, ADMIT, 0, knock, NULL); }
int32_t warren_refuse(warren_room room, uint64_t knock, const char *reason) { return ask(room, REFUSE, 0, knock, reason); }
int32_t warren_set_open(warren_room room, bool open) { return ask(room, SET_OPEN, 0, open, NULL); }

int32_t warren_set_view(warren_room room, double x1, double y1, double x2, double y2) {
	WR_ROOM(r, room);
	const double corners[] = {x1, y1, x2, y2};
	put_raw(wr_begin(r, OP_VIEW), corners, sizeof corners);
	return wr_ask(r);
}

int32_t warren_get_status(warren_room room, warren_status *status) {
	WR_ROOM(r, room);
	WR_NEED(status);
	*status = r->status;
	return WARREN_OK;
}

static warren_stats get_link(wr_span *in) {
	warren_stats s = {0};
	wr_span path = get_bytes(in);
	memcpy(s.path, path.data, path.size < sizeof s.path ? path.size : sizeof s.path - 1);
	s.round_trip = get_f64(in);
	s.loss = get_f64(in);
	s.bytes_in = get_u64(in);
	s.bytes_out = get_u64(in);
	s.packets_in = get_u64(in);
	s.packets_out = get_u64(in);
	return s;
}

int32_t warren_get_stats(warren_room room, warren_member_id peer, warren_stats *stats) {
	WR_ROOM(r, room);
	WR_NEED(stats);
	wr_begin(r, OP_STATS);
	WR_TRY(wr_ask(r));
	wr_span *in = &r->stats;
	*stats = get_link(in);
	uint64_t clamped = get_u64(in);
	bool found = !peer;
	for (uint32_t n = get_u32(in); n; n--) {
		bool wanted = get_u32(in) == peer;
		warren_stats link = get_link(in);
		if (wanted) *stats = link;
		found = found || wanted;
	}
	stats->clamped = clamped;
	for (uint32_t n = get_u32(in); n; n--) {
		get_bytes(in); /* the cause */
		stats->dropped += get_u64(in);
	}
	return found ? WARREN_OK : wr_fail(WARREN_ERR_GONE, "warren: there is no link to member %u", peer);
}
