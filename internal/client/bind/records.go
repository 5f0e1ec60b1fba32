package bind

// A tag says what a record of a reply holds. Hosts keep the same numbers.
type tag uint32

// Records of state come first in a reply. They bring the host's copy up to date.
const (
	tagHandle   tag = iota // the handle that the request has made or found
	tagJoined              // the room's name, this member, ticket
	tagStatus              // now, online, zone, master, moderator, the party's members
	tagMember              // ID, seat, zone, away, direct, name, token
	tagRoster              // the members, in order of joining
	tagEntity              // handle, kind, ID, owner, mine, gone, leader's ID, 3 f64 of offset, lag
	tagValue               // entity, value
	tagNewest              // entity, bytes: f64s to read in place of its value's smoothed motion, or none
	tagDrawn               // entity, bytes: the same, as it should be drawn, or none for as the newest
	tagForget              // entity, whose handle is now free. This one follows the notices
	tagObject              // objects, index, value or no bytes for zero
	tagCleared             // objects, which are all zero
	tagMatch               // u64 turn, f64 fraction, paused, code, message
	tagStats               // see stats
	tagUnit                // u64 ID
	tagGiven               // whether the entity that was spawned or placed is this member's and holds the value given, unrounded
	tagWarning             // text for the game's log
	tagListings            // see list
)

// Notices follow, for the game's handlers, in order. Each starts with whether the room is catching up.
const (
	tagPresence tag = iota + 32 // as tagMember, then joined, away, back, moved or left, from 0
	tagEnter                    // nothing more, as for the next three
	tagMaster
	tagParty
	tagGap
	tagInvite    // member
	tagViolation // member, entity ID, reason
	tagKnock     // u64 number, name, token. The host admits it if the game has no handler
	tagEdited    // objects, index, old value, new value
	tagSpawn     // entity
	tagOwner     // entity
	tagChange    // entity, old value
	tagDespawn   // entity
	tagEvent     // event, sender, entity ID, value. The host drops a command if a handler has despawned the entity
	tagDone      // the host's number, code, message
	tagTurn      // u64 number, members joined, members left, bytes that hold each order, member and value
	tagDesync    // u64 turn, members, good snapshot, whether there is a bad one, bad snapshot

	// The last notice may be a question, whose answer goes in opResume.
	tagEdit // the host's number for a commit, the edit's place in it, value → value
	tagLoad // u64 turn, snapshot → nothing
	tagSave // → snapshot
)

// One of these ends a reply to an op that is not over.
const (
	tagPaused  tag = iota + 64 // run the handlers, then call opResume
	tagWorking                 // call opPoll later
)
