package bind

// An op is what a request asks for. Its handle is a room's, unless its comment
// says otherwise. Hosts keep the same numbers, so a new one goes at the end.
type op uint32

const (
	opDefine op = iota // no handle; see readGame → handle
	opJoin             // a game's handle; see readJoin → handle, working
	opClose            // a game's or a room's handle, which it frees. A room stops without a word to the others

	opUpdate  // → what has changed and happened, and paused unless the Update is over
	opResume  // failed, bytes: the answer to a question, or a failure's message → as for the op that paused
	opLeave   // → working
	opPoll    // → working again, paused, or the outcome of the Join, Leave or List
	opRefresh // perhaps an entity → its poses, or with none all that has changed, such as followers' poses after a Set
	opStats   // → stats
	opView    // two corners, as 4 f64

	opSpawn   // kind, value → entity, handle, given
	opPlace   // kind, value, index → entity, handle, given
	opSet     // to the end: entity, teleport, value. One that fails does not stop the rest. One that succeeds ends a newest pose, unless following
	opDespawn // entity → entity
	opHold    // entity, the host's number for a done record
	opRelease // entity ID
	opFollow  // entity, leader's ID or 0, 3 f64 of offset, lag → entity

	opSend   // event, value, audience, entity ID, count, members
	opCommit // the host's number for done and change records, and to the end: objects, edit, index, value
	opAsk    // request, member, u64 zone, knock or openness, reason

	opStart // rules, snapshot
	opIssue // order, value
	opPause // paused
	opNewID // → unit

	opList // a game's handle; see list → a handle to poll and then close, working

	opCount
)

// The audiences of opSend.
const (
	toNamed = iota
	toAll
	toOthers
	toZone
	toParty
	toMaster
	toOwner
)

// The edits of opCommit.
const (
	editPut = iota
	editChange
	editClear
)
