/* Code generated from internal/client/bind/table by go generate. DO NOT EDIT. */
#ifndef WARREN_PROTOCOL_H
#define WARREN_PROTOCOL_H

#include "bytes.h"

enum {
	OP_DEFINE,
	OP_DESCRIBE,
	OP_JOIN,
	OP_LIST,
	OP_CLOSE,
	OP_SERVE,
	OP_NEXT_ZONE,
	OP_STOP_SERVING,
	OP_UPDATE,
	OP_LEAVE,
	OP_END_ZONE,
	OP_POLL,
	OP_RESUME,
	OP_RESUME_FAILED,
	OP_REFRESH,
	OP_REFRESH_ENTITY,
	OP_STATS,
	OP_VIEW,
	OP_VIEW_OF,
	OP_FIXED_STEP,
	OP_WORKED,
	OP_SPAWN,
	OP_SPAWN_FOR,
	OP_PLACE,
	OP_SET,
	OP_DESPAWN,
	OP_SHOW_ONLY,
	OP_SHOW_ALL,
	OP_HOLD,
	OP_RELEASE,
	OP_FOLLOW,
	OP_DRAWN_AT,
	OP_AT,
	OP_SET_DRIVER,
	OP_GIVE,
	OP_END_STEP,
	OP_SPAWN_IN,
	OP_SEND,
	OP_ASK,
	OP_ANSWER,
	OP_ANSWER_FAILED,
	OP_COMMIT,
	OP_ENTER,
	OP_MOVE,
	OP_START_ENCOUNTER,
	OP_END_ENCOUNTER,
	OP_INVITE,
	OP_ACCEPT,
	OP_DECLINE,
	OP_PARTY_OF,
	OP_LEAVE_PARTY,
	OP_KICK,
	OP_BAN,
	OP_ADMIT,
	OP_REFUSE,
	OP_SET_OPEN,
	OP_START_MATCH,
	OP_ISSUE,
	OP_SET_PAUSED,
	OP_END_MATCH,
	OP_NEW_UNIT,
};

enum {
	TAG_HANDLE,
	TAG_JOINED,
	TAG_STATUS,
	TAG_MEMBER,
	TAG_ROSTER,
	TAG_ENTITY,
	TAG_VALUE,
	TAG_NEWEST,
	TAG_DRAWN,
	TAG_DRAWN_VALUE,
	TAG_FORGET,
	TAG_OBJECT,
	TAG_CLEARED,
	TAG_MATCH,
	TAG_STATS,
	TAG_UNIT,
	TAG_GIVEN,
	TAG_PARTY_OF,
	TAG_MOMENT,
	TAG_PAST,
	TAG_STEP,
	TAG_FRAME,
	TAG_WARNING,
	TAG_PRESENCE,
	TAG_ENTER,
	TAG_MASTER,
	TAG_PARTY,
	TAG_GAP,
	TAG_INVITE,
	TAG_VIOLATION,
	TAG_KNOCK,
	TAG_EDITED,
	TAG_SPAWN,
	TAG_OWNER,
	TAG_CHANGE,
	TAG_SHOW,
	TAG_DESPAWN,
	TAG_CORRECTION,
	TAG_EVENT,
	TAG_QUESTION,
	TAG_ANSWERED,
	TAG_DONE,
	TAG_TURN,
	TAG_DESYNC,
	TAG_EDIT,
	TAG_LOAD,
	TAG_SAVE,
	TAG_PAUSED,
	TAG_WORKING,
	TAG_DEFINITIONS,
	TAG_LISTINGS,
	FIRST_NOTICE = TAG_PRESENCE,
	FIRST_ENDING = TAG_PAUSED,
};

enum { AUDIENCE_NAMED, AUDIENCE_ALL, AUDIENCE_OTHERS, AUDIENCE_ZONE, AUDIENCE_PARTY, AUDIENCE_MASTER, AUDIENCE_OWNER };
enum { EDIT_SORT_PUT, EDIT_SORT_CHANGE, EDIT_SORT_CLEAR };
enum { MEMBER_CHANGE_JOINED, MEMBER_CHANGE_AWAY, MEMBER_CHANGE_BACK, MEMBER_CHANGE_MOVED, MEMBER_CHANGE_LEFT };
enum { FIELD_SORT_FLAG, FIELD_SORT_INTEGER, FIELD_SORT_UNSIGNED, FIELD_SORT_REAL, FIELD_SORT_ROTATION, FIELD_SORT_BYTES };

typedef struct wr_room wr_room;

/* ---- Requests ---- */

/* Starts a request in the room's memory. */
wr_buffer *wr_begin(wr_room *r, uint32_t op);

static inline void put_join_options(wr_buffer *out, const warren_options *v) {
	put_text(out, v->room);
	put_u32(out, v->existing);
	put_text(out, v->group);
	put_i64(out, v->group_size);
	put_u32(out, v->zone);
	put_text(out, v->name);
	put_text(out, v->ticket);
	put_text(out, v->passphrase);
	put_text(out, v->auth);
	put_text(out, v->guest);
	put_bytes(out, v->token, v->token_size);
	put_u32(out, v->relay_only);
	put_u32(out, v->direct);
	put_f64(out, v->lag);
	put_f64(out, v->jitter);
	put_f64(out, v->loss);
	put_u32(out, v->hub);
	put_u32(out, v->moderated);
	put_i64(out, v->seats);
	put_i64(out, v->rate);
	put_i64(out, v->far_every);
	put_labels(out, v->labels, v->label_count);
	put_f64(out, v->keep);
}

static inline void put_list_options(wr_buffer *out, const warren_query *v) {
	put_text(out, v->auth);
	put_labels(out, v->labels, v->label_count);
}

/* Compiles a game, laid out as bind's readGame says. The reply has its handle. */
static inline wr_buffer *begin_define(wr_room *r) {
	return wr_begin(r, OP_DEFINE);
}

/* The reply has definitions. */
static inline wr_buffer *begin_describe(wr_room *r) {
	return wr_begin(r, OP_DESCRIBE);
}

/* The reply has a room's handle, to poll. The process is 0, or an offline one whose server is to be joined. */
static inline wr_buffer *begin_join(wr_room *r, const char *url, uint32_t process, const warren_options *options) {
	wr_buffer *out = wr_begin(r, OP_JOIN);
	put_text(out, url);
	put_u32(out, process);
	put_join_options(out, options);
	return out;
}

/* The reply has a handle, to poll for listings and then close. */
static inline wr_buffer *begin_list(wr_room *r, const char *url, const char *after, int64_t limit, const warren_query *options) {
	wr_buffer *out = wr_begin(r, OP_LIST);
	put_text(out, url);
	put_text(out, after);
	put_i64(out, limit);
	put_list_options(out, options);
	return out;
}

/* Frees any handle. A room stops without a word to the others. */
static inline wr_buffer *begin_close(wr_room *r) {
	return wr_begin(r, OP_CLOSE);
}

/* The reply's handle is the number of a serving process, which any session may use. */
static inline wr_buffer *begin_serve(wr_room *r, const char *url, const char *key, int64_t max_zones, bool moderated, int64_t seats, int64_t rate, int64_t far_every, double keep) {
	wr_buffer *out = wr_begin(r, OP_SERVE);
	put_text(out, url);
	put_text(out, key);
	put_i64(out, max_zones);
	put_u32(out, moderated);
	put_i64(out, seats);
	put_i64(out, rate);
	put_i64(out, far_every);
	put_f64(out, keep);
	return out;
}

/* The reply has warnings, and then a master's room's handle, to poll as a join's; or working; or neither, once the process has ended. */
static inline wr_buffer *begin_next_zone(wr_room *r, uint32_t process) {
	wr_buffer *out = wr_begin(r, OP_NEXT_ZONE);
	put_u32(out, process);
	return out;
}

/* The masters are told to stop by frame, and the process ends when they have. */
static inline wr_buffer *begin_stop_serving(wr_room *r, uint32_t process) {
	wr_buffer *out = wr_begin(r, OP_STOP_SERVING);
	put_u32(out, process);
	return out;
}

/* The reply has what has changed and happened. */
static inline wr_buffer *begin_update(wr_room *r) {
	return wr_begin(r, OP_UPDATE);
}

static inline wr_buffer *begin_leave(wr_room *r) {
	return wr_begin(r, OP_LEAVE);
}

/* Is leave for a trusted master. A failure, unless it is empty, is logged, and the next master starts after a back-off. */
static inline wr_buffer *begin_end_zone(wr_room *r, const char *failure) {
	wr_buffer *out = wr_begin(r, OP_END_ZONE);
	put_text(out, failure);
	return out;
}

/* Asks how a join, a leave or a list has ended. */
static inline wr_buffer *begin_poll(wr_room *r) {
	return wr_begin(r, OP_POLL);
}

/* Follows paused, with the answer if the last notice asked for one. */
/* The caller appends value. */
static inline wr_buffer *begin_resume(wr_room *r) {
	return wr_begin(r, OP_RESUME);
}

/* Follows paused if the game could not answer. */
static inline wr_buffer *begin_resume_failed(wr_room *r, const char *message) {
	wr_buffer *out = wr_begin(r, OP_RESUME_FAILED);
	put_text(out, message);
	return out;
}

/* The reply has all that has changed, such as followers' poses after a set. */
static inline wr_buffer *begin_refresh(wr_room *r) {
	return wr_begin(r, OP_REFRESH);
}

/* The reply has its poses. */
static inline wr_buffer *begin_refresh_entity(wr_room *r, uint32_t entity) {
	wr_buffer *out = wr_begin(r, OP_REFRESH_ENTITY);
	put_u32(out, entity);
	return out;
}

static inline wr_buffer *begin_stats(wr_room *r) {
	return wr_begin(r, OP_STATS);
}

static inline wr_buffer *begin_view(wr_room *r, double x1, double y1, double x2, double y2) {
	wr_buffer *out = wr_begin(r, OP_VIEW);
	put_f64(out, x1);
	put_f64(out, y1);
	put_f64(out, x2);
	put_f64(out, y2);
	return out;
}

static inline wr_buffer *begin_view_of(wr_room *r, uint32_t member, double x1, double y1, double x2, double y2) {
	wr_buffer *out = wr_begin(r, OP_VIEW_OF);
	put_u32(out, member);
	put_f64(out, x1);
	put_f64(out, y1);
	put_f64(out, x2);
	put_f64(out, y2);
	return out;
}

static inline wr_buffer *begin_fixed_step(wr_room *r, double dt) {
	wr_buffer *out = wr_begin(r, OP_FIXED_STEP);
	put_f64(out, dt);
	return out;
}

/* Follows each of a trusted master's frames, with how long that and its update took. The reply has frame. */
static inline wr_buffer *begin_worked(wr_room *r, double took) {
	wr_buffer *out = wr_begin(r, OP_WORKED);
	put_f64(out, took);
	return out;
}

/* The reply has entity, handle and given. */
/* The caller appends value. */
static inline wr_buffer *begin_spawn(wr_room *r, uint32_t kind) {
	wr_buffer *out = wr_begin(r, OP_SPAWN);
	put_u32(out, kind);
	return out;
}

/* The reply is as for spawn. */
/* The caller appends value. */
static inline wr_buffer *begin_spawn_for(wr_room *r, uint32_t kind, const warren_member_id *members, size_t member_count) {
	wr_buffer *out = wr_begin(r, OP_SPAWN_FOR);
	put_u32(out, kind);
	put_members(out, members, member_count);
	return out;
}

/* The reply is as for spawn. */
/* The caller appends value. */
static inline wr_buffer *begin_place(wr_room *r, uint32_t kind, int64_t index) {
	wr_buffer *out = wr_begin(r, OP_PLACE);
	put_u32(out, kind);
	put_i64(out, index);
	return out;
}

/* An item that fails does not stop the rest. One that succeeds ends a newest pose, unless the entity follows. */
static inline wr_buffer *begin_set(wr_room *r) {
	return wr_begin(r, OP_SET);
}

/* The caller appends value. */
static inline void put_set_item(wr_buffer *out, uint32_t entity, bool teleport) {
	put_u32(out, entity);
	put_u32(out, teleport);
}

typedef struct {
	uint32_t entity;
	bool teleport;
	wr_span value;
} wr_set_item;

static inline wr_set_item get_set_item(wr_span *in) {
	wr_set_item v;
	v.entity = get_u32(in);
	v.teleport = get_u32(in);
	v.value = get_bytes(in);
	return v;
}

static inline wr_buffer *begin_despawn(wr_room *r, uint32_t entity) {
	wr_buffer *out = wr_begin(r, OP_DESPAWN);
	put_u32(out, entity);
	return out;
}

static inline wr_buffer *begin_show_only(wr_room *r, uint32_t entity, const warren_member_id *members, size_t member_count) {
	wr_buffer *out = wr_begin(r, OP_SHOW_ONLY);
	put_u32(out, entity);
	put_members(out, members, member_count);
	return out;
}

static inline wr_buffer *begin_show_all(wr_room *r, uint32_t entity) {
	wr_buffer *out = wr_begin(r, OP_SHOW_ALL);
	put_u32(out, entity);
	return out;
}

static inline wr_buffer *begin_hold(wr_room *r, uint32_t entity, uint32_t promise) {
	wr_buffer *out = wr_begin(r, OP_HOLD);
	put_u32(out, entity);
	put_u32(out, promise);
	return out;
}

/* Takes an ID, since even an entity that is gone may be held. */
static inline wr_buffer *begin_release(wr_room *r, uint64_t id) {
	wr_buffer *out = wr_begin(r, OP_RELEASE);
	put_u64(out, id);
	return out;
}

/* A leader of 0 stops it. */
static inline wr_buffer *begin_follow(wr_room *r, uint32_t entity, uint64_t leader, double x, double y, double z, double lag) {
	wr_buffer *out = wr_begin(r, OP_FOLLOW);
	put_u32(out, entity);
	put_u64(out, leader);
	put_f64(out, x);
	put_f64(out, y);
	put_f64(out, z);
	put_f64(out, lag);
	return out;
}

/* The reply has moment. It takes an ID, since an entity is remembered for longer than its handle. */
static inline wr_buffer *begin_drawn_at(wr_room *r, uint64_t id) {
	wr_buffer *out = wr_begin(r, OP_DRAWN_AT);
	put_u64(out, id);
	return out;
}

/* The reply has past. It takes an ID likewise. */
static inline wr_buffer *begin_at(wr_room *r, uint32_t kind, uint64_t id, double at) {
	wr_buffer *out = wr_begin(r, OP_AT);
	put_u32(out, kind);
	put_u64(out, id);
	put_f64(out, at);
	return out;
}

static inline wr_buffer *begin_set_driver(wr_room *r, uint32_t entity, uint32_t driver) {
	wr_buffer *out = wr_begin(r, OP_SET_DRIVER);
	put_u32(out, entity);
	put_u32(out, driver);
	return out;
}

/* The value is of the input of the entity's kind. The reply has step, if one is due. */
/* The caller appends value. */
static inline wr_buffer *begin_give(wr_room *r, uint32_t entity) {
	wr_buffer *out = wr_begin(r, OP_GIVE);
	put_u32(out, entity);
	return out;
}

/* The value is what the step has made of its entity, unless it failed. The reply has the next step, if one is due. */
/* The caller appends value. */
static inline wr_buffer *begin_end_step(wr_room *r, bool despawn, bool failed) {
	wr_buffer *out = wr_begin(r, OP_END_STEP);
	put_u32(out, despawn);
	put_u32(out, failed);
	return out;
}

/* Is spawn for the step that is under way. */
/* The caller appends value. */
static inline wr_buffer *begin_spawn_in(wr_room *r, uint32_t kind) {
	wr_buffer *out = wr_begin(r, OP_SPAWN_IN);
	put_u32(out, kind);
	return out;
}

/* The caller appends value. */
static inline wr_buffer *begin_send(wr_room *r, uint32_t event, uint32_t audience, uint64_t entity, const warren_member_id *members, size_t member_count) {
	wr_buffer *out = wr_begin(r, OP_SEND);
	put_u32(out, event);
	put_u32(out, audience);
	put_u64(out, entity);
	put_members(out, members, member_count);
	return out;
}

/* Unless it fails, answered follows once. */
/* The caller appends value. */
static inline wr_buffer *begin_ask(wr_room *r, uint32_t promise, uint32_t request, uint32_t audience, uint64_t entity, const warren_member_id *members, size_t member_count) {
	wr_buffer *out = wr_begin(r, OP_ASK);
	put_u32(out, promise);
	put_u32(out, request);
	put_u32(out, audience);
	put_u64(out, entity);
	put_members(out, members, member_count);
	return out;
}

/* One that cannot be sent is logged, and its asker gets an error. */
/* The caller appends value. */
static inline wr_buffer *begin_answer(wr_room *r, uint32_t request, uint32_t asker, uint64_t asked) {
	wr_buffer *out = wr_begin(r, OP_ANSWER);
	put_u32(out, request);
	put_u32(out, asker);
	put_u64(out, asked);
	return out;
}

static inline wr_buffer *begin_answer_failed(wr_room *r, uint32_t request, uint32_t asker, uint64_t asked, const char *reason) {
	wr_buffer *out = wr_begin(r, OP_ANSWER_FAILED);
	put_u32(out, request);
	put_u32(out, asker);
	put_u64(out, asked);
	put_text(out, reason);
	return out;
}

/* An item is of 0 unless it is for another member's objects. */
static inline wr_buffer *begin_commit(wr_room *r, uint32_t promise) {
	wr_buffer *out = wr_begin(r, OP_COMMIT);
	put_u32(out, promise);
	return out;
}

/* The caller appends value. */
static inline void put_commit_item(wr_buffer *out, uint32_t objects, uint32_t of, uint32_t sort, int64_t index) {
	put_u32(out, objects);
	put_u32(out, of);
	put_u32(out, sort);
	put_i64(out, index);
}

typedef struct {
	uint32_t objects;
	uint32_t of;
	uint32_t sort;
	int64_t index;
	wr_span value;
} wr_commit_item;

static inline wr_commit_item get_commit_item(wr_span *in) {
	wr_commit_item v;
	v.objects = get_u32(in);
	v.of = get_u32(in);
	v.sort = get_u32(in);
	v.index = (int64_t)get_u64(in);
	v.value = get_bytes(in);
	return v;
}

static inline wr_buffer *begin_enter(wr_room *r, uint32_t zone) {
	wr_buffer *out = wr_begin(r, OP_ENTER);
	put_u32(out, zone);
	return out;
}

static inline wr_buffer *begin_move(wr_room *r, uint32_t zone, const warren_member_id *members, size_t member_count) {
	wr_buffer *out = wr_begin(r, OP_MOVE);
	put_u32(out, zone);
	put_members(out, members, member_count);
	return out;
}

static inline wr_buffer *begin_start_encounter(wr_room *r) {
	return wr_begin(r, OP_START_ENCOUNTER);
}

static inline wr_buffer *begin_end_encounter(wr_room *r) {
	return wr_begin(r, OP_END_ENCOUNTER);
}

static inline wr_buffer *begin_invite(wr_room *r, uint32_t member) {
	wr_buffer *out = wr_begin(r, OP_INVITE);
	put_u32(out, member);
	return out;
}

static inline wr_buffer *begin_accept(wr_room *r, uint32_t inviter) {
	wr_buffer *out = wr_begin(r, OP_ACCEPT);
	put_u32(out, inviter);
	return out;
}

static inline wr_buffer *begin_decline(wr_room *r, uint32_t inviter) {
	wr_buffer *out = wr_begin(r, OP_DECLINE);
	put_u32(out, inviter);
	return out;
}

/* The reply has partyOf. */
static inline wr_buffer *begin_party_of(wr_room *r, uint32_t member) {
	wr_buffer *out = wr_begin(r, OP_PARTY_OF);
	put_u32(out, member);
	return out;
}

static inline wr_buffer *begin_leave_party(wr_room *r) {
	return wr_begin(r, OP_LEAVE_PARTY);
}

static inline wr_buffer *begin_kick(wr_room *r, uint32_t member, const char *reason) {
	wr_buffer *out = wr_begin(r, OP_KICK);
	put_u32(out, member);
	put_text(out, reason);
	return out;
}

static inline wr_buffer *begin_ban(wr_room *r, uint32_t member, double length, const char *reason) {
	wr_buffer *out = wr_begin(r, OP_BAN);
	put_u32(out, member);
	put_f64(out, length);
	put_text(out, reason);
	return out;
}

static inline wr_buffer *begin_admit(wr_room *r, uint64_t knock) {
	wr_buffer *out = wr_begin(r, OP_ADMIT);
	put_u64(out, knock);
	return out;
}

static inline wr_buffer *begin_refuse(wr_room *r, uint64_t knock, const char *reason) {
	wr_buffer *out = wr_begin(r, OP_REFUSE);
	put_u64(out, knock);
	put_text(out, reason);
	return out;
}

static inline wr_buffer *begin_set_open(wr_room *r, bool open) {
	wr_buffer *out = wr_begin(r, OP_SET_OPEN);
	put_u32(out, open);
	return out;
}

static inline wr_buffer *begin_start_match(wr_room *r, uint32_t rules, const void *snapshot, size_t snapshot_size) {
	wr_buffer *out = wr_begin(r, OP_START_MATCH);
	put_u32(out, rules);
	put_bytes(out, snapshot, snapshot_size);
	return out;
}

/* The caller appends value. */
static inline wr_buffer *begin_issue(wr_room *r, uint32_t order) {
	wr_buffer *out = wr_begin(r, OP_ISSUE);
	put_u32(out, order);
	return out;
}

static inline wr_buffer *begin_set_paused(wr_room *r, bool paused) {
	wr_buffer *out = wr_begin(r, OP_SET_PAUSED);
	put_u32(out, paused);
	return out;
}

static inline wr_buffer *begin_end_match(wr_room *r) {
	return wr_begin(r, OP_END_MATCH);
}

/* The reply has unit. */
static inline wr_buffer *begin_new_unit(wr_room *r) {
	return wr_begin(r, OP_NEW_UNIT);
}

/* ---- Records. Their spans and lists are still the reply's ---- */

typedef struct {
	uint32_t id;
	uint32_t seat;
	uint32_t zone;
	bool away;
	bool direct;
	wr_span name;
	wr_span subject;
	wr_span token;
} wr_member_info;

static inline wr_member_info get_member_info(wr_span *in) {
	wr_member_info v;
	v.id = get_u32(in);
	v.seat = get_u32(in);
	v.zone = get_u32(in);
	v.away = get_u32(in);
	v.direct = get_u32(in);
	v.name = get_bytes(in);
	v.subject = get_bytes(in);
	v.token = get_bytes(in);
	return v;
}

static inline void skip_member_info(wr_span *in) { (void)get_member_info(in); }

typedef struct {
	uint64_t leader;
	double x;
	double y;
	double z;
	double lag;
} wr_following_info;

static inline wr_following_info get_following_info(wr_span *in) {
	wr_following_info v;
	v.leader = get_u64(in);
	v.x = get_f64(in);
	v.y = get_f64(in);
	v.z = get_f64(in);
	v.lag = get_f64(in);
	return v;
}

static inline void skip_following_info(wr_span *in) { (void)get_following_info(in); }

typedef struct {
	uint32_t member;
	wr_span path;
	double rtt;
	double loss;
	uint64_t bytes_in;
	uint64_t bytes_out;
	uint64_t packets_in;
	uint64_t packets_out;
} wr_link_info;

static inline wr_link_info get_link_info(wr_span *in) {
	wr_link_info v;
	v.member = get_u32(in);
	v.path = get_bytes(in);
	v.rtt = get_f64(in);
	v.loss = get_f64(in);
	v.bytes_in = get_u64(in);
	v.bytes_out = get_u64(in);
	v.packets_in = get_u64(in);
	v.packets_out = get_u64(in);
	return v;
}

static inline void skip_link_info(wr_span *in) { (void)get_link_info(in); }

typedef struct {
	wr_span cause;
	uint64_t count;
} wr_drop_info;

static inline wr_drop_info get_drop_info(wr_span *in) {
	wr_drop_info v;
	v.cause = get_bytes(in);
	v.count = get_u64(in);
	return v;
}

static inline void skip_drop_info(wr_span *in) { (void)get_drop_info(in); }

typedef struct {
	wr_span key;
	wr_span value;
} wr_label_info;

static inline wr_label_info get_label_info(wr_span *in) {
	wr_label_info v;
	v.key = get_bytes(in);
	v.value = get_bytes(in);
	return v;
}

static inline void skip_label_info(wr_span *in) { (void)get_label_info(in); }

typedef struct {
	wr_span name;
	bool hub;
	uint32_t seats;
	uint32_t members;
	bool locked;
	bool moderated;
	wr_list labels;
} wr_listing_info;

static inline wr_listing_info get_listing_info(wr_span *in) {
	wr_listing_info v;
	v.name = get_bytes(in);
	v.hub = get_u32(in);
	v.seats = get_u32(in);
	v.members = get_u32(in);
	v.locked = get_u32(in);
	v.moderated = get_u32(in);
	v.labels = get_structs(in, skip_label_info);
	return v;
}

static inline void skip_listing_info(wr_span *in) { (void)get_listing_info(in); }

typedef struct {
	uint32_t order;
	uint32_t from;
	wr_span value;
} wr_order_info;

static inline wr_order_info get_order_info(wr_span *in) {
	wr_order_info v;
	v.order = get_u32(in);
	v.from = get_u32(in);
	v.value = get_bytes(in);
	return v;
}

static inline void skip_order_info(wr_span *in) { (void)get_order_info(in); }

/* What the request has made or found. */
typedef struct {
	uint32_t handle;
} wr_handle_record;

static inline wr_handle_record get_handle_record(wr_span *in) {
	wr_handle_record v;
	v.handle = get_u32(in);
	return v;
}

/* Trusted says that the room's masters are trusted ones, and serving that this member is one. */
typedef struct {
	wr_span name;
	uint32_t me;
	wr_span ticket;
	bool trusted;
	bool serving;
} wr_joined_record;

static inline wr_joined_record get_joined_record(wr_span *in) {
	wr_joined_record v;
	v.name = get_bytes(in);
	v.me = get_u32(in);
	v.ticket = get_bytes(in);
	v.trusted = get_u32(in);
	v.serving = get_u32(in);
	return v;
}

typedef struct {
	double now;
	bool online;
	uint32_t zone;
	uint32_t master;
	uint32_t moderator;
	wr_span party;
} wr_status_record;

static inline wr_status_record get_status_record(wr_span *in) {
	wr_status_record v;
	v.now = get_f64(in);
	v.online = get_u32(in);
	v.zone = get_u32(in);
	v.master = get_u32(in);
	v.moderator = get_u32(in);
	v.party = get_members(in);
	return v;
}

typedef struct {
	wr_member_info member;
} wr_member_record;

static inline wr_member_record get_member_record(wr_span *in) {
	wr_member_record v;
	v.member = get_member_info(in);
	return v;
}

/* In order of joining. */
typedef struct {
	wr_span members;
} wr_roster_record;

static inline wr_roster_record get_roster_record(wr_span *in) {
	wr_roster_record v;
	v.members = get_members(in);
	return v;
}

/* If handlers are to find it until its despawn, the one that says gone comes among the notices. */
typedef struct {
	uint32_t entity;
	uint32_t kind;
	uint64_t id;
	uint32_t owner;
	uint32_t driver;
	bool mine;
	bool gone;
	wr_following_info following;
} wr_entity_record;

static inline wr_entity_record get_entity_record(wr_span *in) {
	wr_entity_record v;
	v.entity = get_u32(in);
	v.kind = get_u32(in);
	v.id = get_u64(in);
	v.owner = get_u32(in);
	v.driver = get_u32(in);
	v.mine = get_u32(in);
	v.gone = get_u32(in);
	v.following = get_following_info(in);
	return v;
}

typedef struct {
	uint32_t entity;
	wr_span value;
} wr_value_record;

static inline wr_value_record get_value_record(wr_span *in) {
	wr_value_record v;
	v.entity = get_u32(in);
	v.value = get_bytes(in);
	return v;
}

/* The f64s to read in place of the value's smoothed motion, or none. */
typedef struct {
	uint32_t entity;
	wr_span pose;
} wr_newest_record;

static inline wr_newest_record get_newest_record(wr_span *in) {
	wr_newest_record v;
	v.entity = get_u32(in);
	v.pose = get_bytes(in);
	return v;
}

/* The pose to draw, or none to draw the newest. */
typedef struct {
	uint32_t entity;
	wr_span pose;
} wr_drawn_record;

static inline wr_drawn_record get_drawn_record(wr_span *in) {
	wr_drawn_record v;
	v.entity = get_u32(in);
	v.pose = get_bytes(in);
	return v;
}

/* The value to draw in that pose, or none to draw the newest. */
typedef struct {
	uint32_t entity;
	wr_span value;
} wr_drawn_value_record;

static inline wr_drawn_value_record get_drawn_value_record(wr_span *in) {
	wr_drawn_value_record v;
	v.entity = get_u32(in);
	v.value = get_bytes(in);
	return v;
}

/* The handle is now free. This follows the notices, which may name it. */
typedef struct {
	uint32_t entity;
} wr_forget_record;

static inline wr_forget_record get_forget_record(wr_span *in) {
	wr_forget_record v;
	v.entity = get_u32(in);
	return v;
}

/* A value of no bytes is zero. Of is 0 but for a trusted master's copy of a member's objects. */
typedef struct {
	uint32_t objects;
	uint32_t of;
	int64_t index;
	wr_span value;
} wr_object_record;

static inline wr_object_record get_object_record(wr_span *in) {
	wr_object_record v;
	v.objects = get_u32(in);
	v.of = get_u32(in);
	v.index = (int64_t)get_u64(in);
	v.value = get_bytes(in);
	return v;
}

/* They are all zero. For a member who has gone, this follows the notices. */
typedef struct {
	uint32_t objects;
	uint32_t of;
} wr_cleared_record;

static inline wr_cleared_record get_cleared_record(wr_span *in) {
	wr_cleared_record v;
	v.objects = get_u32(in);
	v.of = get_u32(in);
	return v;
}

typedef struct {
	uint64_t turn;
	double fraction;
	bool paused;
	wr_result outcome;
} wr_match_record;

static inline wr_match_record get_match_record(wr_span *in) {
	wr_match_record v;
	v.turn = get_u64(in);
	v.fraction = get_f64(in);
	v.paused = get_u32(in);
	v.outcome = get_result(in);
	return v;
}

typedef struct {
	wr_link_info server;
	uint64_t clamped;
	uint64_t corrections;
	wr_list peers;
	wr_list drops;
} wr_stats_record;

static inline wr_stats_record get_stats_record(wr_span *in) {
	wr_stats_record v;
	v.server = get_link_info(in);
	v.clamped = get_u64(in);
	v.corrections = get_u64(in);
	v.peers = get_structs(in, skip_link_info);
	v.drops = get_structs(in, skip_drop_info);
	return v;
}

typedef struct {
	uint64_t id;
} wr_unit_record;

static inline wr_unit_record get_unit_record(wr_span *in) {
	wr_unit_record v;
	v.id = get_u64(in);
	return v;
}

/* Whether the entity that was spawned or placed is this member's and holds the value given, unrounded. */
typedef struct {
	bool given;
} wr_given_record;

static inline wr_given_record get_given_record(wr_span *in) {
	wr_given_record v;
	v.given = get_u32(in);
	return v;
}

/* The leader first, or none. */
typedef struct {
	wr_span members;
} wr_party_of_record;

static inline wr_party_of_record get_party_of_record(wr_span *in) {
	wr_party_of_record v;
	v.members = get_members(in);
	return v;
}

typedef struct {
	double at;
} wr_moment_record;

static inline wr_moment_record get_moment_record(wr_span *in) {
	wr_moment_record v;
	v.at = get_f64(in);
	return v;
}

typedef struct {
	bool there;
	wr_span value;
} wr_past_record;

static inline wr_past_record get_past_record(wr_span *in) {
	wr_past_record v;
	v.there = get_u32(in);
	v.value = get_bytes(in);
	return v;
}

/* Once the reply has been read, run the kind's step function on the value and the input given, and call endStep. Until then no update, resume or leave is served. */
typedef struct {
	uint32_t kind;
	uint64_t entity;
	uint32_t driver;
	uint64_t number;
	double dt;
	double seen_at;
	bool final;
	bool replay;
	wr_span value;
	wr_span given;
} wr_step_record;

static inline wr_step_record get_step_record(wr_span *in) {
	wr_step_record v;
	v.kind = get_u32(in);
	v.entity = get_u64(in);
	v.driver = get_u32(in);
	v.number = get_u64(in);
	v.dt = get_f64(in);
	v.seen_at = get_f64(in);
	v.final = get_u32(in);
	v.replay = get_u32(in);
	v.value = get_bytes(in);
	v.given = get_bytes(in);
	return v;
}

/* How long it is until a trusted master's next frame, and whether it is to end its zone instead. */
typedef struct {
	double next;
	bool stop;
} wr_frame_record;

static inline wr_frame_record get_frame_record(wr_span *in) {
	wr_frame_record v;
	v.next = get_f64(in);
	v.stop = get_u32(in);
	return v;
}

/* For the game's log. */
typedef struct {
	wr_span text;
} wr_warning_record;

static inline wr_warning_record get_warning_record(wr_span *in) {
	wr_warning_record v;
	v.text = get_bytes(in);
	return v;
}

typedef struct {
	wr_member_info member;
	uint32_t change;
} wr_presence_record;

static inline wr_presence_record get_presence_record(wr_span *in) {
	wr_presence_record v;
	v.member = get_member_info(in);
	v.change = get_u32(in);
	return v;
}

typedef struct {
	uint32_t from;
} wr_invite_record;

static inline wr_invite_record get_invite_record(wr_span *in) {
	wr_invite_record v;
	v.from = get_u32(in);
	return v;
}

typedef struct {
	uint32_t member;
	uint64_t entity;
	wr_span reason;
} wr_violation_record;

static inline wr_violation_record get_violation_record(wr_span *in) {
	wr_violation_record v;
	v.member = get_u32(in);
	v.entity = get_u64(in);
	v.reason = get_bytes(in);
	return v;
}

/* The host admits it if the game has no handler. */
typedef struct {
	uint64_t number;
	wr_span name;
	wr_span token;
} wr_knock_record;

static inline wr_knock_record get_knock_record(wr_span *in) {
	wr_knock_record v;
	v.number = get_u64(in);
	v.name = get_bytes(in);
	v.token = get_bytes(in);
	return v;
}

typedef struct {
	uint32_t objects;
	uint32_t of;
	int64_t index;
	wr_span old;
	wr_span now;
} wr_edited_record;

static inline wr_edited_record get_edited_record(wr_span *in) {
	wr_edited_record v;
	v.objects = get_u32(in);
	v.of = get_u32(in);
	v.index = (int64_t)get_u64(in);
	v.old = get_bytes(in);
	v.now = get_bytes(in);
	return v;
}

typedef struct {
	uint32_t entity;
} wr_spawn_record;

static inline wr_spawn_record get_spawn_record(wr_span *in) {
	wr_spawn_record v;
	v.entity = get_u32(in);
	return v;
}

typedef struct {
	uint32_t entity;
} wr_owner_record;

static inline wr_owner_record get_owner_record(wr_span *in) {
	wr_owner_record v;
	v.entity = get_u32(in);
	return v;
}

typedef struct {
	uint32_t entity;
	wr_span old;
} wr_change_record;

static inline wr_change_record get_change_record(wr_span *in) {
	wr_change_record v;
	v.entity = get_u32(in);
	v.old = get_bytes(in);
	return v;
}

typedef struct {
	uint32_t entity;
	wr_span old;
} wr_show_record;

static inline wr_show_record get_show_record(wr_span *in) {
	wr_show_record v;
	v.entity = get_u32(in);
	v.old = get_bytes(in);
	return v;
}

typedef struct {
	uint32_t entity;
} wr_despawn_record;

static inline wr_despawn_record get_despawn_record(wr_span *in) {
	wr_despawn_record v;
	v.entity = get_u32(in);
	return v;
}

/* A flag or a real is an f64, a rotation is four, and an integer is 8 bytes. */
typedef struct {
	uint64_t entity;
	uint64_t step;
	wr_span field;
	uint32_t sort;
	wr_span predicted;
	wr_span actual;
} wr_correction_record;

static inline wr_correction_record get_correction_record(wr_span *in) {
	wr_correction_record v;
	v.entity = get_u64(in);
	v.step = get_u64(in);
	v.field = get_bytes(in);
	v.sort = get_u32(in);
	v.predicted = get_bytes(in);
	v.actual = get_bytes(in);
	return v;
}

/* The host drops a command if a handler has despawned the entity. */
typedef struct {
	uint32_t event;
	uint32_t from;
	uint64_t entity;
	wr_span value;
} wr_event_record;

static inline wr_event_record get_event_record(wr_span *in) {
	wr_event_record v;
	v.event = get_u32(in);
	v.from = get_u32(in);
	v.entity = get_u64(in);
	v.value = get_bytes(in);
	return v;
}

/* It is owed one answer or answerFailed, now or later. The host fails it if the game has no handler, or a handler has despawned the entity. */
typedef struct {
	uint32_t request;
	uint32_t from;
	uint64_t entity;
	uint64_t asked;
	wr_span value;
} wr_question_record;

static inline wr_question_record get_question_record(wr_span *in) {
	wr_question_record v;
	v.request = get_u32(in);
	v.from = get_u32(in);
	v.entity = get_u64(in);
	v.asked = get_u64(in);
	v.value = get_bytes(in);
	return v;
}

/* An ask has ended. The value is empty unless the outcome is ok. */
typedef struct {
	uint32_t promise;
	wr_result outcome;
	wr_span value;
} wr_answered_record;

static inline wr_answered_record get_answered_record(wr_span *in) {
	wr_answered_record v;
	v.promise = get_u32(in);
	v.outcome = get_result(in);
	v.value = get_bytes(in);
	return v;
}

/* A hold or a commit has ended. */
typedef struct {
	uint32_t promise;
	wr_result outcome;
} wr_done_record;

static inline wr_done_record get_done_record(wr_span *in) {
	wr_done_record v;
	v.promise = get_u32(in);
	v.outcome = get_result(in);
	return v;
}

/* Its orders are an orderInfo for each. */
typedef struct {
	uint64_t number;
	wr_span joined;
	wr_span left;
	wr_span orders;
} wr_turn_record;

static inline wr_turn_record get_turn_record(wr_span *in) {
	wr_turn_record v;
	v.number = get_u64(in);
	v.joined = get_members(in);
	v.left = get_members(in);
	v.orders = get_bytes(in);
	return v;
}

typedef struct {
	uint64_t turn;
	wr_span members;
	wr_span good;
	bool has_bad;
	wr_span bad;
} wr_desync_record;

static inline wr_desync_record get_desync_record(wr_span *in) {
	wr_desync_record v;
	v.turn = get_u64(in);
	v.members = get_members(in);
	v.good = get_bytes(in);
	v.has_bad = get_u32(in);
	v.bad = get_bytes(in);
	return v;
}

/* Asks what the change at that place in a commit makes of the value. */
typedef struct {
	uint32_t promise;
	uint32_t place;
	wr_span value;
} wr_edit_record;

static inline wr_edit_record get_edit_record(wr_span *in) {
	wr_edit_record v;
	v.promise = get_u32(in);
	v.place = get_u32(in);
	v.value = get_bytes(in);
	return v;
}

/* Asks the simulation to read a snapshot. The answer is empty. */
typedef struct {
	uint64_t turn;
	wr_span snapshot;
} wr_load_record;

static inline wr_load_record get_load_record(wr_span *in) {
	wr_load_record v;
	v.turn = get_u64(in);
	v.snapshot = get_bytes(in);
	return v;
}

/* The game's, as they are saved. */
typedef struct {
	wr_span file;
} wr_definitions_record;

static inline wr_definitions_record get_definitions_record(wr_span *in) {
	wr_definitions_record v;
	v.file = get_bytes(in);
	return v;
}

typedef struct {
	wr_list rooms;
} wr_listings_record;

static inline wr_listings_record get_listings_record(wr_span *in) {
	wr_listings_record v;
	v.rooms = get_structs(in, skip_listing_info);
	return v;
}

/* ---- Their handlers ---- */

void wr_apply_handle(wr_room *r, wr_handle_record v);
void wr_apply_joined(wr_room *r, wr_joined_record v);
void wr_apply_status(wr_room *r, wr_status_record v);
void wr_apply_member(wr_room *r, wr_member_record v);
void wr_apply_roster(wr_room *r, wr_roster_record v);
void wr_apply_entity(wr_room *r, wr_entity_record v);
void wr_apply_value(wr_room *r, wr_value_record v);
void wr_apply_newest(wr_room *r, wr_newest_record v);
void wr_apply_drawn(wr_room *r, wr_drawn_record v);
void wr_apply_drawn_value(wr_room *r, wr_drawn_value_record v);
void wr_apply_forget(wr_room *r, wr_forget_record v);
void wr_apply_object(wr_room *r, wr_object_record v);
void wr_apply_cleared(wr_room *r, wr_cleared_record v);
void wr_apply_match(wr_room *r, wr_match_record v);
void wr_apply_stats(wr_room *r, wr_stats_record v);
void wr_apply_unit(wr_room *r, wr_unit_record v);
void wr_apply_given(wr_room *r, wr_given_record v);
void wr_apply_party_of(wr_room *r, wr_party_of_record v);
void wr_apply_moment(wr_room *r, wr_moment_record v);
void wr_apply_past(wr_room *r, wr_past_record v);
void wr_apply_step(wr_room *r, wr_step_record v);
void wr_apply_frame(wr_room *r, wr_frame_record v);
void wr_apply_warning(wr_room *r, wr_warning_record v);

void wr_announce_presence(wr_room *r, wr_presence_record v);
void wr_announce_enter(wr_room *r);
void wr_announce_master(wr_room *r);
void wr_announce_party(wr_room *r);
void wr_announce_gap(wr_room *r);
void wr_announce_invite(wr_room *r, wr_invite_record v);
void wr_announce_violation(wr_room *r, wr_violation_record v);
void wr_announce_knock(wr_room *r, wr_knock_record v);
void wr_announce_edited(wr_room *r, wr_edited_record v);
void wr_announce_spawn(wr_room *r, wr_spawn_record v);
void wr_announce_owner(wr_room *r, wr_owner_record v);
void wr_announce_change(wr_room *r, wr_change_record v);
void wr_announce_show(wr_room *r, wr_show_record v);
void wr_announce_despawn(wr_room *r, wr_despawn_record v);
void wr_announce_correction(wr_room *r, wr_correction_record v);
void wr_announce_event(wr_room *r, wr_event_record v);
void wr_announce_question(wr_room *r, wr_question_record v);
void wr_announce_answered(wr_room *r, wr_answered_record v);
void wr_announce_done(wr_room *r, wr_done_record v);
void wr_announce_turn(wr_room *r, wr_turn_record v);
void wr_announce_desync(wr_room *r, wr_desync_record v);
void wr_announce_edit(wr_room *r, wr_edit_record v);
void wr_announce_load(wr_room *r, wr_load_record v);
void wr_announce_save(wr_room *r);

/* Reads the fields of a record of state or a notice, and passes them to its handler. It reports whether it knew the tag. */
static inline bool dispatch(wr_room *r, uint32_t tag, wr_span *in) {
	switch (tag) {
	case TAG_HANDLE: wr_apply_handle(r, get_handle_record(in)); break;
	case TAG_JOINED: wr_apply_joined(r, get_joined_record(in)); break;
	case TAG_STATUS: wr_apply_status(r, get_status_record(in)); break;
	case TAG_MEMBER: wr_apply_member(r, get_member_record(in)); break;
	case TAG_ROSTER: wr_apply_roster(r, get_roster_record(in)); break;
	case TAG_ENTITY: wr_apply_entity(r, get_entity_record(in)); break;
	case TAG_VALUE: wr_apply_value(r, get_value_record(in)); break;
	case TAG_NEWEST: wr_apply_newest(r, get_newest_record(in)); break;
	case TAG_DRAWN: wr_apply_drawn(r, get_drawn_record(in)); break;
	case TAG_DRAWN_VALUE: wr_apply_drawn_value(r, get_drawn_value_record(in)); break;
	case TAG_FORGET: wr_apply_forget(r, get_forget_record(in)); break;
	case TAG_OBJECT: wr_apply_object(r, get_object_record(in)); break;
	case TAG_CLEARED: wr_apply_cleared(r, get_cleared_record(in)); break;
	case TAG_MATCH: wr_apply_match(r, get_match_record(in)); break;
	case TAG_STATS: wr_apply_stats(r, get_stats_record(in)); break;
	case TAG_UNIT: wr_apply_unit(r, get_unit_record(in)); break;
	case TAG_GIVEN: wr_apply_given(r, get_given_record(in)); break;
	case TAG_PARTY_OF: wr_apply_party_of(r, get_party_of_record(in)); break;
	case TAG_MOMENT: wr_apply_moment(r, get_moment_record(in)); break;
	case TAG_PAST: wr_apply_past(r, get_past_record(in)); break;
	case TAG_STEP: wr_apply_step(r, get_step_record(in)); break;
	case TAG_FRAME: wr_apply_frame(r, get_frame_record(in)); break;
	case TAG_WARNING: wr_apply_warning(r, get_warning_record(in)); break;
	case TAG_PRESENCE: wr_announce_presence(r, get_presence_record(in)); break;
	case TAG_ENTER: wr_announce_enter(r); break;
	case TAG_MASTER: wr_announce_master(r); break;
	case TAG_PARTY: wr_announce_party(r); break;
	case TAG_GAP: wr_announce_gap(r); break;
	case TAG_INVITE: wr_announce_invite(r, get_invite_record(in)); break;
	case TAG_VIOLATION: wr_announce_violation(r, get_violation_record(in)); break;
	case TAG_KNOCK: wr_announce_knock(r, get_knock_record(in)); break;
	case TAG_EDITED: wr_announce_edited(r, get_edited_record(in)); break;
	case TAG_SPAWN: wr_announce_spawn(r, get_spawn_record(in)); break;
	case TAG_OWNER: wr_announce_owner(r, get_owner_record(in)); break;
	case TAG_CHANGE: wr_announce_change(r, get_change_record(in)); break;
	case TAG_SHOW: wr_announce_show(r, get_show_record(in)); break;
	case TAG_DESPAWN: wr_announce_despawn(r, get_despawn_record(in)); break;
	case TAG_CORRECTION: wr_announce_correction(r, get_correction_record(in)); break;
	case TAG_EVENT: wr_announce_event(r, get_event_record(in)); break;
	case TAG_QUESTION: wr_announce_question(r, get_question_record(in)); break;
	case TAG_ANSWERED: wr_announce_answered(r, get_answered_record(in)); break;
	case TAG_DONE: wr_announce_done(r, get_done_record(in)); break;
	case TAG_TURN: wr_announce_turn(r, get_turn_record(in)); break;
	case TAG_DESYNC: wr_announce_desync(r, get_desync_record(in)); break;
	case TAG_EDIT: wr_announce_edit(r, get_edit_record(in)); break;
	case TAG_LOAD: wr_announce_load(r, get_load_record(in)); break;
	case TAG_SAVE: wr_announce_save(r); break;
	default: return false;
	}
	return true;
}

#endif
