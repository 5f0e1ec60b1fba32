package main

// sessionOps take a game's handle, or none.
var sessionOps = []op{
	{Name: "define", Rest: true, Doc: "Compiles a game, laid out as bind's readGame says. The reply has its handle."},
	{Name: "describe", Do: "s.describe(handle)", Doc: "The reply has definitions."},
	{Name: "join", Args: "url text, process u32, options joinOptions", Do: "s.join(handle, url, process, &options)", Doc: "The reply has a room's handle, to poll. The process is 0, or an offline one whose server is to be joined."},
	{Name: "list", Args: "url text, after text, limit int, options listOptions", Do: "s.list(handle, url, after, limit, &options)", Doc: "The reply has a handle, to poll for listings and then close."},
	{Name: "close", Do: "s.close(handle)", Doc: "Frees any handle. A room stops without a word to the others."},

	{
		Name: "serve", Args: "url text, key text (a key), maxZones int, moderated bool, seats int, rate int, farEvery int, keep time",
		Do:  "s.startProcess(handle, url, key, maxZones, wire.Settings{Mode: wire.Hub, Moderated: moderated, Seats: seats, Rate: rate, FarEvery: farEvery}, keep)",
		Doc: "The reply's handle is the number of a serving process, which any session may use.",
	},
	{Name: "nextZone", Args: "process u32", Doc: "The reply has warnings, and then a master's room's handle, to poll as a join's; or working; or neither, once the process has ended."},
	{Name: "stopServing", Args: "process u32", Doc: "The masters are told to stop by frame, and the process ends when they have."},
}

// flowOps take a room's handle. Their replies may hold notices, and may end with paused or working.
var flowOps = []op{
	{Name: "update", Doc: "The reply has what has changed and happened."},
	{Name: "leave"},
	{Name: "endZone", Args: "failure text", Doc: "Is leave for a trusted master. A failure, unless it is empty, is logged, and the next master starts after a back-off."},
	{Name: "poll", Do: "nil", Doc: "Asks how a join, a leave or a list has ended."},
	{Name: "resume", Args: "value value", Do: "r.carryOn(answer{data: slices.Clone(value)})", Doc: "Follows paused, with the answer if the last notice asked for one."},
	{Name: "resumeFailed", Args: "message text", Do: `r.carryOn(answer{err: wire.Errorf(errDeclined, "%s", message)})`, Doc: "Follows paused if the game could not answer."},
}

// calls take a room's handle and are answered at once, with records of state alone. A game's handlers may make them.
var calls = []op{
	{Name: "refresh", Doc: "The reply has all that has changed, such as followers' poses after a set."},
	{Name: "refreshEntity", Args: "entity entity", Doc: "The reply has its poses."},
	{Name: "stats"},
	{Name: "view", Args: "x1 f64, y1 f64, x2 f64, y2 f64"},
	{Name: "viewOf", Args: "member member, x1 f64, y1 f64, x2 f64, y2 f64"},
	{Name: "fixedStep", Args: "dt time"},
	{Name: "worked", Args: "took time", Doc: "Follows each of a trusted master's frames, with how long that and its update took. The reply has frame."},

	{Name: "spawn", Args: "kind kind, value value", Doc: "The reply has entity, handle and given."},
	{Name: "spawnFor", Args: "kind kind, members members, value value", Doc: "The reply is as for spawn."},
	{Name: "place", Args: "kind kind, index int, value value", Doc: "The reply is as for spawn."},
	{Name: "set", Each: "entity u32, teleport bool, value value", Doc: "An item that fails does not stop the rest. One that succeeds ends a newest pose, unless the entity follows."},
	{Name: "despawn", Args: "entity entity"},
	{Name: "showOnly", Args: "entity entity, members members", Do: "r.core.ShowOnly(entity.Entity, world.AudienceOf(members))"},
	{Name: "showAll", Args: "entity entity", Do: "r.core.ShowOnly(entity.Entity, nil)"},
	{Name: "hold", Args: "entity entity, promise u32", Do: "r.core.Hold(entity.Entity, r.done(promise))"},
	{Name: "release", Args: "id entityId", Doc: "Takes an ID, since even an entity that is gone may be held."},
	{Name: "follow", Args: "entity entity, leader entityId (a leader's ID), x f64, y f64, z f64, lag time", Doc: "A leader of 0 stops it."},
	{Name: "drawnAt", Args: "id entityId", Doc: "The reply has moment. It takes an ID, since an entity is remembered for longer than its handle."},
	{Name: "at", Args: "kind kind, id entityId, at time", Doc: "The reply has past. It takes an ID likewise."},

	{Name: "setDriver", Args: "entity entity, driver member"},
	{Name: "give", Args: "entity entity, value value", Doc: "The value is of the input of the entity's kind. The reply has step, if one is due."},
	{Name: "endStep", Args: "despawn bool, failed bool, value value", Doc: "The value is what the step has made of its entity, unless it failed. The reply has the next step, if one is due."},
	{Name: "spawnIn", Args: "kind kind, value value", Doc: "Is spawn for the step that is under way."},

	{Name: "send", Args: "event event, audience audience, entity entityId (an entity's ID), members members, value value"},
	{
		Name: "ask", Args: "promise u32, request request, audience audience, entity entityId (an entity's ID), members members, value value",
		Do: "r.sendQuestion(promise, request, audience, entity, members, value)", Doc: "Unless it fails, answered follows once.",
	},
	{Name: "answer", Args: "request request, asker member, asked big, value value", Doc: "One that cannot be sent is logged, and its asker gets an error."},
	{Name: "answerFailed", Args: "request request, asker member, asked big, reason text"},
	{Name: "commit", Args: "promise u32", Each: "objects objects, of member, sort editSort, index int, value value", Doc: "An item is of 0 unless it is for another member's objects."},

	{Name: "enter", Args: "zone zone", Note: "Verb: wire.Enter, Number: uint64(zone)"},
	{Name: "move", Args: "zone zone, members members", Do: "r.core.Move(zone, members)"},
	{Name: "startEncounter", Note: "Verb: wire.StartEncounter"},
	{Name: "endEncounter", Note: "Verb: wire.EndEncounter"},
	{Name: "invite", Args: "member member", Note: "Verb: wire.Invite, Member: member"},
	{Name: "accept", Args: "inviter member", Note: "Verb: wire.Accept, Member: inviter"},
	{Name: "decline", Args: "inviter member", Note: "Verb: wire.Decline, Member: inviter"},
	{Name: "partyOf", Args: "member member", Doc: "The reply has partyOf."},
	{Name: "leaveParty", Note: "Verb: wire.LeaveParty"},
	{Name: "kick", Args: "member member, reason text (a reason)", Note: "Verb: wire.Kick, Member: member, Text: reason"},
	{Name: "ban", Args: "member member, length time, reason text (a reason)", Do: "r.core.Ban(member, length, reason)"},
	{Name: "admit", Args: "knock big", Note: "Verb: wire.Admit, Number: knock"},
	{Name: "refuse", Args: "knock big, reason text (a reason)", Note: "Verb: wire.Refuse, Number: knock, Text: reason"},
	{Name: "setOpen", Args: "open bool", Note: "Verb: wire.SetOpen, Number: bit(open)"},

	{Name: "startMatch", Args: "rules rules, snapshot bytes"},
	{Name: "issue", Args: "order order, value value"},
	{Name: "setPaused", Args: "paused bool"},
	{Name: "endMatch"},
	{Name: "newUnit", Doc: "The reply has unit."},
}

// options are arguments that are passed by name. The C library passes its public struct, so fields are named as they are there.
var options = []layout{
	{Name: "joinOptions", Go: "client.Options", C: "warren_options", Layout: `
		room       text (a room's name)   = Hello.Room
		existing   bool                   = Hello.Existing
		group      text (a group)         = Hello.Group.Secret
		groupSize  int                    = Hello.Group.Size
		zone       zone                   = Hello.Zone
		name       text (a member's name) = Hello.Name
		ticket     text (a ticket)        = Hello.Ticket
		passphrase text (a passphrase)    = Hello.Passphrase
		auth       text                   = Hello.Auth
		guest      text                   = Hello.Guest
		token      bytes                  = Hello.Token
		relayOnly  bool                   = Hello.RelayOnly
		direct     bool                   = Hello.Direct
		lag        time                   = Simulate.Lag
		jitter     time                   = Simulate.Jitter
		loss       f64                    = Simulate.Loss
		hub        mode                   = Hello.Settings.Mode
		moderated  bool                   = Hello.Settings.Moderated
		seats      int                    = Hello.Settings.Seats
		rate       int                    = Hello.Settings.Rate
		farEvery   int                    = Hello.Settings.FarEvery
		labels     labels                 = Hello.Labels
		keep       time                   = Hello.Keep`},
	{Name: "listOptions", Go: "client.Options", C: "warren_query", Layout: "auth text = Hello.Auth, labels labels = Hello.Labels"},
}

// states are the records that bring a host's copy of the room up to date. They come first in a reply.
var states = []layout{
	{Name: "handle", Layout: "handle u32", Doc: "What the request has made or found."},
	{Name: "joined", Layout: "name text, me member, ticket text, trusted bool, serving bool", Doc: "Trusted says that the room's masters are trusted ones, and serving that this member is one."},
	{Name: "status", Layout: "now time, online bool, zone zone, master member, moderator member, party members"},
	{Name: "member", Layout: "member memberInfo"},
	{Name: "roster", Layout: "members members", Doc: "In order of joining."},
	{Name: "entity", Layout: "entity u32, kind count, id entityId, owner member, driver member, mine bool, gone bool, following followingInfo", Doc: "If handlers are to find it until its despawn, the one that says gone comes among the notices."},
	{Name: "value", Layout: "entity u32, value frameValue"},
	{Name: "newest", Layout: "entity u32, pose frameValue", Doc: "The f64s to read in place of the value's smoothed motion, or none."},
	{Name: "drawn", Layout: "entity u32, pose frameValue", Doc: "The pose to draw, or none to draw the newest."},
	{Name: "drawnValue", Layout: "entity u32, value frameValue", Doc: "The value to draw in that pose, or none to draw the newest."},
	{Name: "forget", Layout: "entity u32", Doc: "The handle is now free. This follows the notices, which may name it."},
	{Name: "object", Layout: "objects count, of member, index int, value value", Doc: "A value of no bytes is zero. Of is 0 but for a trusted master's copy of a member's objects."},
	{Name: "cleared", Layout: "objects count, of member", Doc: "They are all zero. For a member who has gone, this follows the notices."},
	{Name: "match", Layout: "turn u64, fraction f64, paused bool, outcome outcome"},
	{Name: "stats", Layout: "server linkInfo, clamped u64, corrections u64, peers []linkInfo, drops []dropInfo"},
	{Name: "unit", Layout: "id big"},
	{Name: "given", Layout: "given bool", Doc: "Whether the entity that was spawned or placed is this member's and holds the value given, unrounded."},
	{Name: "partyOf", Layout: "members members", Doc: "The leader first, or none."},
	{Name: "moment", Layout: "at time"},
	{Name: "past", Layout: "there bool, value frameValue"},
	{
		Name: "step", Layout: "kind count, entity entityId, driver member, number u64, dt f64, seenAt time, final bool, replay bool, value frameValue, given frameValue",
		Doc: "Once the reply has been read, run the kind's step function on the value and the input given, and call endStep. Until then no update, resume or leave is served.",
	},
	{Name: "frame", Layout: "next time, stop bool", Doc: "How long it is until a trusted master's next frame, and whether it is to end its zone instead."},
	{Name: "warning", Layout: "text text", Doc: "For the game's log."},
}

// notices are the records for the game's handlers, in order. Between a notice's tag and its fields is a bool:
// whether the room is catching up. The last in a reply may be one that asks, whose answer goes in resume.
var notices = []layout{
	{Name: "presence", Layout: "member memberInfo, change memberChange"},
	{Name: "enter"},
	{Name: "master"},
	{Name: "party"},
	{Name: "gap"},
	{Name: "invite", Layout: "from member"},
	{Name: "violation", Layout: "member member, entity entityId, reason text"},
	{Name: "knock", Layout: "number big, name text, token bytes", Doc: "The host admits it if the game has no handler."},
	{Name: "edited", Layout: "objects count, of member, index int, old value, now value"},
	{Name: "spawn", Layout: "entity u32"},
	{Name: "owner", Layout: "entity u32"},
	{Name: "change", Layout: "entity u32, old value"},
	{Name: "show", Layout: "entity u32, old value"},
	{Name: "despawn", Layout: "entity u32"},
	{Name: "correction", Layout: "entity entityId, step u64, field text, sort fieldSort, predicted bytes, actual bytes", Doc: "A flag or a real is an f64, a rotation is four, and an integer is 8 bytes."},
	{Name: "event", Layout: "event count, from member, entity entityId, value value", Doc: "The host drops a command if a handler has despawned the entity."},
	{Name: "question", Layout: "request count, from member, entity entityId, asked big, value value", Doc: "It is owed one answer or answerFailed, now or later. The host fails it if the game has no handler, or a handler has despawned the entity."},
	{Name: "answered", Layout: "promise u32, outcome outcome, value value", Doc: "An ask has ended. The value is empty unless the outcome is ok."},
	{Name: "done", Layout: "promise u32, outcome outcome", Doc: "A hold or a commit has ended."},
	{Name: "turn", Layout: "number u64, joined members, left members, orders value", Doc: "Its orders are an orderInfo for each."},
	{Name: "desync", Layout: "turn u64, members members, good bytes, hasBad bool, bad bytes"},

	{Name: "edit", Layout: "promise u32, place count, value value", Doc: "Asks what the change at that place in a commit makes of the value."},
	{Name: "load", Layout: "turn u64, snapshot bytes", Doc: "Asks the simulation to read a snapshot. The answer is empty."},
	{Name: "save", Doc: "Asks for the simulation's snapshot."},
}

// endings are the records that can only end a reply. Whoever made the request looks for them.
var endings = []layout{
	{Name: "paused", Doc: "Run the handlers and any steps, and then resume."},
	{Name: "working", Doc: "Poll later."},
	{Name: "definitions", Layout: "file text", Doc: "The game's, as they are saved."},
	{Name: "listings", Layout: "rooms []listingInfo"},
}

// parts are the structs within records. Each comes after those that it holds.
var parts = []layout{
	{Name: "memberInfo", Go: "toldMember", Layout: "id member, seat count, zone zone, away bool, direct bool = direct, name text, subject text, token bytes"},
	{Name: "followingInfo", Go: "world.Following", Layout: "leader entityId, x f64 = Offset[0], y f64 = Offset[1], z f64 = Offset[2], lag time"},
	{Name: "linkInfo", Go: "linkStats", Layout: "member member, path text, rtt time = RTT, loss f64, bytesIn u64, bytesOut u64, packetsIn u64, packetsOut u64"},
	{Name: "dropInfo", Go: "dropCount", Layout: "cause text, count u64"},
	{Name: "labelInfo", Go: "wire.Label", Layout: "key text, value text"},
	{Name: "listingInfo", Go: "wire.Listing", Layout: "name text, hub mode = Mode, seats count, members count, locked bool, moderated bool, labels []labelInfo"},
	{Name: "orderInfo", Go: "issuedOrder", Layout: "order count, from member, value value"},
}

// enums are numbered from 0. warren.h and C#'s Presence show these numbers, so a new value goes at the end.
var enums = []enum{
	{Name: "audience", Go: "to", Values: []string{"named", "all", "others", "zone", "party", "master", "owner"}},
	{Name: "editSort", Go: "edit", Values: []string{"put", "change", "clear"}},
	{Name: "memberChange", Go: "member", Values: []string{"joined", "away", "back", "moved", "left"}},
	{Name: "fieldSort", Go: "sort", Values: []string{"flag", "integer", "unsigned", "real", "rotation", "bytes"}},
}

// codes say how a call, a hold, a commit or a match has ended. warren.h shows their numbers, so a new one goes at the end.
// An error gets the first code whose cause it has.
var codes = []code{
	{Name: "ok", C: "WARREN_OK"},
	{Name: "failed", Doc: "none of those below, such as a server that is out of reach"},
	{Name: "misuse", Cause: "errMisuse", Doc: "an argument means nothing, or the call comes at the wrong time"},
	{Name: "declined", Cause: "errDeclined", Doc: "one of your functions returned false"},
	{Name: "kicked", Cause: "wire.ErrKicked", Class: "Kicked", Doc: "by the moderator or the server"},
	{Name: "noRoom", Cause: "wire.ErrNoRoom", Class: "NoRoom", Doc: "it does not exist, and was not to be created"},
	{Name: "roomFull", Cause: "wire.ErrRoomFull", Class: "RoomFull", Doc: "every seat is taken"},
	{Name: "refused", Cause: "wire.ErrRefused", Class: "Refused", Doc: "this member may not"},
	{Name: "schema", Cause: "wire.ErrSchema", Class: "Schema", Doc: "a definition is bad, or differs from the room's"},
	{Name: "notOwner", Cause: "wire.ErrNotOwner", Class: "NotOwner", Doc: "the entity is another member's"},
	{Name: "held", Cause: "wire.ErrHeld", Class: "Held", Doc: "another member holds the entity"},
	{Name: "gone", Cause: "wire.ErrGone", Class: "Gone", Doc: "the entity, member or match is no longer there"},
	{Name: "range", Cause: "wire.ErrRange", Class: "Range", TS: "OutOfRange", Doc: "a value is outside its field's range"},
	{Name: "tooLarge", Cause: "wire.ErrTooLarge", Class: "TooLarge", Doc: "a value is over a limit, or has been cut to fit its field"},
	{Name: "backlog", Cause: "wire.ErrBacklog", Class: "Backlog", Doc: "too much is waiting to be sent"},
	{Name: "closed", Cause: "wire.ErrClosed", Class: "Closed", Doc: "the room or the match is over"},

	// These four are the C library's own.
	{Name: "short", Doc: "your buffer is too small"},
	{Name: "handle", Doc: "the handle has been closed, or never was one of this sort"},
	{Name: "null", Doc: "a pointer that is needed is null"},
	{Name: "pending", C: "WARREN_PENDING", Doc: "the server has yet to answer; ask again next frame"},
}
