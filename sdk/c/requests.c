/* What a member asks of its room: events, questions, zones, parties, moderation, and how things stand. */
#include "room.h"

_Static_assert((int)WARREN_TO_ALL == AUDIENCE_ALL && (int)WARREN_TO_MASTER == AUDIENCE_MASTER, "audiences go to the core as they are");

typedef struct {
	uint32_t audience;
	warren_entity_id entity;
	const warren_member_id *members;
	size_t count;
} target;

static int32_t send_event(warren_room room, uint32_t event, target to, const void *value, size_t size) {
	WR_ROOM(r, room);
	const wr_shape *shape;
	WR_TRY(wr_pick(&r->game->events, event, size, &shape));
	WR_TRY(wr_put_value(begin_send(r, event, to.audience, to.entity, to.members, to.count), shape, value));
	return wr_ask(r);
}

int32_t warren_send(warren_room room, uint32_t event, uint32_t audience, const void *value, size_t size) {
	if (audience < WARREN_TO_ALL || audience > WARREN_TO_MASTER) return wr_fail(WARREN_ERR_MISUSE, "warren: there is no audience %u", audience);
	return send_event(room, event, (target){.audience = audience}, value, size);
}

int32_t warren_send_to(warren_room room, uint32_t event, const warren_member_id *members, size_t count, const void *value, size_t size) {
	WR_NEED_SOME(members, count);
	return send_event(room, event, (target){.audience = AUDIENCE_NAMED, .members = members, .count = count}, value, size);
}

int32_t warren_command(warren_room room, uint32_t event, warren_entity_id id, const void *value, size_t size) {
	return send_event(room, event, (target){.audience = AUDIENCE_OWNER, .entity = id}, value, size);
}

static int32_t send_question(warren_room room, uint32_t request, target to, const void *value, size_t size, void *tag) {
	WR_ROOM(r, room);
	const wr_shape *shape;
	WR_TRY(wr_pick(&r->game->questions, request, size, &shape));
	WR_TRY(wr_put_value(begin_ask(r, r->last_promise + 1, request, to.audience, to.entity, to.members, to.count), shape, value));
	return wr_ask_promise(r, tag, request, NULL, 0);
}

int32_t warren_ask(warren_room room, uint32_t request, warren_member_id member, const void *value, size_t size, void *tag) {
	return send_question(room, request, (target){.audience = AUDIENCE_NAMED, .members = &member, .count = 1}, value, size, tag);
}

int32_t warren_ask_master(warren_room room, uint32_t request, const void *value, size_t size, void *tag) {
	return send_question(room, request, (target){.audience = AUDIENCE_MASTER}, value, size, tag);
}

int32_t warren_ask_owner(warren_room room, uint32_t request, warren_entity_id id, const void *value, size_t size, void *tag) {
	return send_question(room, request, (target){.audience = AUDIENCE_OWNER, .entity = id}, value, size, tag);
}

int32_t warren_answer(warren_room room, const warren_question *question, const void *value, size_t size) {
	WR_ROOM(r, room);
	WR_NEED(question);
	const wr_shape *shape;
	WR_TRY(wr_pick(&r->game->answers, question->request, size, &shape));
	WR_TRY(wr_put_value(begin_answer(r, question->request, question->from, question->number), shape, value));
	return wr_ask(r);
}

int32_t warren_refuse_question(warren_room room, const warren_question *question, const char *reason) {
	WR_NEED(question);
	WR_ASK(r, room, begin_answer_failed(r, question->request, question->from, question->number, reason));
}

int32_t warren_move(warren_room room, uint32_t zone, const warren_member_id *members, size_t count) {
	WR_NEED_SOME(members, count);
	WR_ASK(r, room, begin_move(r, zone, members, count));
}

int32_t warren_ban(warren_room room, warren_member_id member, double length, const char *reason) {
	WR_ASK(r, room, begin_ban(r, member, length, reason));
}

int32_t warren_set_view_of(warren_room room, warren_member_id member, double x1, double y1, double x2, double y2) {
	WR_ASK(r, room, begin_view_of(r, member, x1, y1, x2, y2));
}

int32_t warren_get_party_of(warren_room room, warren_member_id member, const warren_member_id **party, size_t *count) {
	WR_ROOM(r, room);
	WR_NEED(party);
	WR_NEED(count);
	begin_party_of(r, member);
	WR_TRY(wr_ask(r));
	*party = keep_members(&r->lent, r->party_of, count);
	return WARREN_OK;
}

int32_t warren_enter(warren_room room, uint32_t zone) { WR_ASK(r, room, begin_enter(r, zone)); }
int32_t warren_start_encounter(warren_room room) { WR_ASK(r, room, begin_start_encounter(r)); }
int32_t warren_end_encounter(warren_room room) { WR_ASK(r, room, begin_end_encounter(r)); }
int32_t warren_invite(warren_room room, warren_member_id member) { WR_ASK(r, room, begin_invite(r, member)); }
int32_t warren_accept(warren_room room, warren_member_id inviter) { WR_ASK(r, room, begin_accept(r, inviter)); }
int32_t warren_decline(warren_room room, warren_member_id inviter) { WR_ASK(r, room, begin_decline(r, inviter)); }
int32_t warren_leave_party(warren_room room) { WR_ASK(r, room, begin_leave_party(r)); }
int32_t warren_kick(warren_room room, warren_member_id member, const char *reason) { WR_ASK(r, room, begin_kick(r, member, reason)); }
int32_t warren_admit(warren_room room, uint64_t knock) { WR_ASK(r, room, begin_admit(r, knock)); }
int32_t warren_refuse(warren_room room, uint64_t knock, const char *reason) { WR_ASK(r, room, begin_refuse(r, knock, reason)); }
int32_t warren_set_open(warren_room room, bool open) { WR_ASK(r, room, begin_set_open(r, open)); }
int32_t warren_set_view(warren_room room, double x1, double y1, double x2, double y2) { WR_ASK(r, room, begin_view(r, x1, y1, x2, y2)); }
int32_t warren_fixed_step(warren_room room, double dt) { WR_ASK(r, room, begin_fixed_step(r, dt)); }

int32_t warren_get_status(warren_room room, warren_status *status) {
	WR_ROOM(r, room);
	WR_NEED(status);
	*status = r->status;
	return WARREN_OK;
}

static warren_stats stats_of(wr_link_info link) {
	warren_stats s = {.round_trip = link.rtt, .loss = link.loss, .bytes_in = link.bytes_in, .bytes_out = link.bytes_out,
	                  .packets_in = link.packets_in, .packets_out = link.packets_out};
	memcpy(s.path, link.path.data, link.path.size < sizeof s.path ? link.path.size : sizeof s.path - 1);
	return s;
}

int32_t warren_get_stats(warren_room room, warren_member_id peer, warren_stats *stats) {
	WR_ROOM(r, room);
	WR_NEED(stats);
	begin_stats(r);
	WR_TRY(wr_ask(r));
	*stats = stats_of(r->stats.server);
	bool found = !peer;
	for (wr_span peers = r->stats.peers.items; peers.size && !found;) {
		wr_link_info link = get_link_info(&peers);
		found = link.member == peer;
		if (found) *stats = stats_of(link);
	}
	stats->clamped = r->stats.clamped;
	stats->corrections = r->stats.corrections;
	for (wr_span drops = r->stats.drops.items; drops.size;) stats->dropped += get_drop_info(&drops).count;
	return found ? WARREN_OK : wr_fail(WARREN_ERR_GONE, "warren: there is no link to member %u", peer);
}
