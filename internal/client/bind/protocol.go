// Code generated from internal/client/bind/table by go generate. DO NOT EDIT.

package bind

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// An op is what a request asks for.
type op uint32

const (
	opDefine op = iota
	opDescribe
	opJoin
	opList
	opClose
	opServe
	opNextZone
	opStopServing
	opUpdate
	opLeave
	opEndZone
	opPoll
	opResume
	opResumeFailed
	opRefresh
	opRefreshEntity
	opStats
	opView
	opViewOf
	opFixedStep
	opWorked
	opSpawn
	opSpawnFor
	opPlace
	opSet
	opDespawn
	opShowOnly
	opShowAll
	opHold
	opRelease
	opFollow
	opDrawnAt
	opAt
	opSetDriver
	opGive
	opEndStep
	opSpawnIn
	opSend
	opAsk
	opAnswer
	opAnswerFailed
	opCommit
	opEnter
	opMove
	opStartEncounter
	opEndEncounter
	opInvite
	opAccept
	opDecline
	opPartyOf
	opLeaveParty
	opKick
	opBan
	opAdmit
	opRefuse
	opSetOpen
	opStartMatch
	opIssue
	opSetPaused
	opEndMatch
	opNewUnit
	opCount

	firstRoomOp = opUpdate
	firstCall   = opRefresh
)

// A tag says what a record of a reply holds.
type tag uint32

const (
	tagHandle tag = iota
	tagJoined
	tagStatus
	tagMember
	tagRoster
	tagEntity
	tagValue
	tagNewest
	tagDrawn
	tagDrawnValue
	tagForget
	tagObject
	tagCleared
	tagMatch
	tagStats
	tagUnit
	tagGiven
	tagPartyOf
	tagMoment
	tagPast
	tagStep
	tagFrame
	tagWarning
	tagPresence
	tagEnter
	tagMaster
	tagParty
	tagGap
	tagInvite
	tagViolation
	tagKnock
	tagEdited
	tagSpawn
	tagOwner
	tagChange
	tagShow
	tagDespawn
	tagCorrection
	tagEvent
	tagQuestion
	tagAnswered
	tagDone
	tagTurn
	tagDesync
	tagEdit
	tagLoad
	tagSave
	tagPaused
	tagWorking
	tagDefinitions
	tagListings
)

// A code says how a call, a hold, a commit or a match has ended.
type code uint32

const (
	codeOK code = iota
	codeFailed
	codeMisuse
	codeDeclined
	codeKicked
	codeNoRoom
	codeRoomFull
	codeRefused
	codeSchema
	codeNotOwner
	codeHeld
	codeGone
	codeRange
	codeTooLarge
	codeBacklog
	codeClosed
	codeShort
	codeHandle
	codeNull
	codePending
)

var causes = [...]*error{
	codeMisuse:   &errMisuse,
	codeDeclined: &errDeclined,
	codeKicked:   &wire.ErrKicked,
	codeNoRoom:   &wire.ErrNoRoom,
	codeRoomFull: &wire.ErrRoomFull,
	codeRefused:  &wire.ErrRefused,
	codeSchema:   &wire.ErrSchema,
	codeNotOwner: &wire.ErrNotOwner,
	codeHeld:     &wire.ErrHeld,
	codeGone:     &wire.ErrGone,
	codeRange:    &wire.ErrRange,
	codeTooLarge: &wire.ErrTooLarge,
	codeBacklog:  &wire.ErrBacklog,
	codeClosed:   &wire.ErrClosed,
}

// The values of audience.
const (
	toNamed = iota
	toAll
	toOthers
	toZone
	toParty
	toMaster
	toOwner
)

// The values of editSort.
const (
	editPut = iota
	editChange
	editClear
)

// The values of memberChange.
const (
	memberJoined = iota
	memberAway
	memberBack
	memberMoved
	memberLeft
)

// The values of fieldSort.
const (
	sortFlag = iota
	sortInteger
	sortUnsigned
	sortReal
	sortRotation
	sortBytes
)

// call reads an op's arguments, and serves it if they are whole.
func (s *Session) call(o op, handle uint32, in *reader) error {
	switch o {
	case opDefine:
		if in.err == nil {
			return s.define(in)
		}
	case opDescribe:
		if in.end() == nil {
			return s.describe(handle)
		}
	case opJoin:
		if url, process, options := in.text(), in.u32(), readJoinOptions(in); in.end() == nil {
			return s.join(handle, url, process, &options)
		}
	case opList:
		if url, after, limit, options := in.text(), in.text(), in.int(), readListOptions(in); in.end() == nil {
			return s.list(handle, url, after, limit, &options)
		}
	case opClose:
		if in.end() == nil {
			return s.close(handle)
		}
	case opServe:
		if url, key, maxZones, moderated, seats, rate, farEvery, keep := in.text(), in.text(), in.int(), in.bool(), in.int(), in.int(), in.int(), in.duration(); in.end() == nil {
			return s.startProcess(handle, url, key, maxZones, wire.Settings{Mode: wire.Hub, Moderated: moderated, Seats: seats, Rate: rate, FarEvery: farEvery}, keep)
		}
	case opNextZone:
		if process := in.u32(); in.end() == nil {
			return s.nextZone(process)
		}
	case opStopServing:
		if process := in.u32(); in.end() == nil {
			return s.stopServing(process)
		}
	}
	return in.err
}

// call reads an op's arguments, and serves it if they are whole.
func (r *room) call(o op, in *reader) error {
	switch o {
	case opUpdate:
		if in.end() == nil {
			return r.update()
		}
	case opLeave:
		if in.end() == nil {
			return r.leave()
		}
	case opEndZone:
		if failure := in.text(); in.end() == nil {
			return r.endZone(failure)
		}
	case opPoll:
		if in.end() == nil {
			return nil
		}
	case opResume:
		if value := in.bytes(); in.end() == nil {
			return r.carryOn(answer{data: slices.Clone(value)})
		}
	case opResumeFailed:
		if message := in.text(); in.end() == nil {
			return r.carryOn(answer{err: wire.Errorf(errDeclined, "%s", message)})
		}
	case opRefresh:
		if in.end() == nil {
			return r.refresh()
		}
	case opRefreshEntity:
		if entity := r.readEntity(in); in.end() == nil {
			return r.refreshEntity(entity)
		}
	case opStats:
		if in.end() == nil {
			return r.stats()
		}
	case opView:
		if x1, y1, x2, y2 := in.f64(), in.f64(), in.f64(), in.f64(); in.end() == nil {
			return r.view(x1, y1, x2, y2)
		}
	case opViewOf:
		if member, x1, y1, x2, y2 := wire.MemberID(in.u32()), in.f64(), in.f64(), in.f64(), in.f64(); in.end() == nil {
			return r.viewOf(member, x1, y1, x2, y2)
		}
	case opFixedStep:
		if dt := in.duration(); in.end() == nil {
			return r.fixedStep(dt)
		}
	case opWorked:
		if took := in.duration(); in.end() == nil {
			return r.worked(took)
		}
	case opSpawn:
		if kind, value := pick(in, r.game.kinds, "kind"), in.bytes(); in.end() == nil {
			return r.spawn(kind, value)
		}
	case opSpawnFor:
		if kind, members, value := pick(in, r.game.kinds, "kind"), in.members(), in.bytes(); in.end() == nil {
			return r.spawnFor(kind, members, value)
		}
	case opPlace:
		if kind, index, value := pick(in, r.game.kinds, "kind"), in.int(), in.bytes(); in.end() == nil {
			return r.place(kind, index, value)
		}
	case opSet:
		if in.err == nil {
			return r.set(in)
		}
	case opDespawn:
		if entity := r.readEntity(in); in.end() == nil {
			return r.despawn(entity)
		}
	case opShowOnly:
		if entity, members := r.readEntity(in), in.members(); in.end() == nil {
			return r.core.ShowOnly(entity.Entity, world.AudienceOf(members))
		}
	case opShowAll:
		if entity := r.readEntity(in); in.end() == nil {
			return r.core.ShowOnly(entity.Entity, nil)
		}
	case opHold:
		if entity, promise := r.readEntity(in), in.u32(); in.end() == nil {
			return r.core.Hold(entity.Entity, r.done(promise))
		}
	case opRelease:
		if id := wire.EntityID(in.u64()); in.end() == nil {
			return r.release(id)
		}
	case opFollow:
		if entity, leader, x, y, z, lag := r.readEntity(in), wire.EntityID(in.u64()), in.f64(), in.f64(), in.f64(), in.duration(); in.end() == nil {
			return r.follow(entity, leader, x, y, z, lag)
		}
	case opDrawnAt:
		if id := wire.EntityID(in.u64()); in.end() == nil {
			return r.drawnAt(id)
		}
	case opAt:
		if kind, id, at := pick(in, r.game.kinds, "kind"), wire.EntityID(in.u64()), in.duration(); in.end() == nil {
			return r.at(kind, id, at)
		}
	case opSetDriver:
		if entity, driver := r.readEntity(in), wire.MemberID(in.u32()); in.end() == nil {
			return r.setDriver(entity, driver)
		}
	case opGive:
		if entity, value := r.readEntity(in), in.bytes(); in.end() == nil {
			return r.give(entity, value)
		}
	case opEndStep:
		if despawn, failed, value := in.bool(), in.bool(), in.bytes(); in.end() == nil {
			return r.endStep(despawn, failed, value)
		}
	case opSpawnIn:
		if kind, value := pick(in, r.game.kinds, "kind"), in.bytes(); in.end() == nil {
			return r.spawnIn(kind, value)
		}
	case opSend:
		if event, audience, entity, members, value := pick(in, r.game.events, "event"), in.u32(), wire.EntityID(in.u64()), in.members(), in.bytes(); in.end() == nil {
			return r.send(event, audience, entity, members, value)
		}
	case opAsk:
		if promise, request, audience, entity, members, value := in.u32(), pick(in, r.game.requests, "request"), in.u32(), wire.EntityID(in.u64()), in.members(), in.bytes(); in.end() == nil {
			return r.sendQuestion(promise, request, audience, entity, members, value)
		}
	case opAnswer:
		if request, asker, asked, value := pick(in, r.game.requests, "request"), wire.MemberID(in.u32()), in.u64(), in.bytes(); in.end() == nil {
			return r.answer(request, asker, asked, value)
		}
	case opAnswerFailed:
		if request, asker, asked, reason := pick(in, r.game.requests, "request"), wire.MemberID(in.u32()), in.u64(), in.text(); in.end() == nil {
			return r.answerFailed(request, asker, asked, reason)
		}
	case opCommit:
		if promise := in.u32(); in.err == nil {
			return r.commit(promise, in)
		}
	case opMove:
		if zone, members := wire.ZoneID(in.u32()), in.members(); in.end() == nil {
			return r.core.Move(zone, members)
		}
	case opPartyOf:
		if member := wire.MemberID(in.u32()); in.end() == nil {
			return r.partyOf(member)
		}
	case opBan:
		if member, length, reason := wire.MemberID(in.u32()), in.duration(), in.text(); in.end() == nil {
			return r.core.Ban(member, length, reason)
		}
	case opStartMatch:
		if rules, snapshot := pick(in, r.game.rules, "rules"), in.bytes(); in.end() == nil {
			return r.startMatch(rules, snapshot)
		}
	case opIssue:
		if order, value := r.readOrder(in), in.bytes(); in.end() == nil {
			return r.issue(order, value)
		}
	case opSetPaused:
		if paused := in.bool(); in.end() == nil {
			return r.setPaused(paused)
		}
	case opEndMatch:
		if in.end() == nil {
			return r.endMatch()
		}
	case opNewUnit:
		if in.end() == nil {
			return r.newUnit()
		}
	default:
		if note := readNote(o, in); in.end() == nil {
			return r.core.Tell(note)
		}
	}
	return in.err
}

// readNote reads an op that only asks something of the server.
func readNote(o op, in *reader) (note wire.Note) {
	switch o {
	case opEnter:
		zone := wire.ZoneID(in.u32())
		note = wire.Note{Verb: wire.Enter, Number: uint64(zone)}
	case opStartEncounter:
		note = wire.Note{Verb: wire.StartEncounter}
	case opEndEncounter:
		note = wire.Note{Verb: wire.EndEncounter}
	case opInvite:
		member := wire.MemberID(in.u32())
		note = wire.Note{Verb: wire.Invite, Member: member}
	case opAccept:
		inviter := wire.MemberID(in.u32())
		note = wire.Note{Verb: wire.Accept, Member: inviter}
	case opDecline:
		inviter := wire.MemberID(in.u32())
		note = wire.Note{Verb: wire.Decline, Member: inviter}
	case opLeaveParty:
		note = wire.Note{Verb: wire.LeaveParty}
	case opKick:
		member, reason := wire.MemberID(in.u32()), in.text()
		note = wire.Note{Verb: wire.Kick, Member: member, Text: reason}
	case opAdmit:
		knock := in.u64()
		note = wire.Note{Verb: wire.Admit, Number: knock}
	case opRefuse:
		knock, reason := in.u64(), in.text()
		note = wire.Note{Verb: wire.Refuse, Number: knock, Text: reason}
	case opSetOpen:
		open := in.bool()
		note = wire.Note{Verb: wire.SetOpen, Number: bit(open)}
	}
	return note
}

// readSetItem returns entity, teleport, value.
func readSetItem(r *room, in *reader) (uint32, bool, []byte) {
	return in.u32(), in.bool(), in.bytes()
}

// readCommitItem returns objects, of, sort, index, value.
func readCommitItem(r *room, in *reader) (*objects, wire.MemberID, uint32, int, []byte) {
	return pick(in, r.game.objects, "objects"), wire.MemberID(in.u32()), in.u32(), in.int(), in.bytes()
}

func readJoinOptions(in *reader) (v client.Options) {
	v.Hello.Room = in.text()
	v.Hello.Existing = in.bool()
	v.Hello.Group.Secret = in.text()
	v.Hello.Group.Size = in.int()
	v.Hello.Zone = wire.ZoneID(in.u32())
	v.Hello.Name = in.text()
	v.Hello.Ticket = in.text()
	v.Hello.Passphrase = in.text()
	v.Hello.Auth = in.text()
	v.Hello.Guest = in.text()
	v.Hello.Token = in.bytes()
	v.Hello.RelayOnly = in.bool()
	v.Hello.Direct = in.bool()
	v.Simulate.Lag = in.duration()
	v.Simulate.Jitter = in.duration()
	v.Simulate.Loss = in.f64()
	v.Hello.Settings.Mode = in.mode()
	v.Hello.Settings.Moderated = in.bool()
	v.Hello.Settings.Seats = in.int()
	v.Hello.Settings.Rate = in.int()
	v.Hello.Settings.FarEvery = in.int()
	v.Hello.Labels = in.labels()
	v.Hello.Keep = in.duration()
	return v
}

func readListOptions(in *reader) (v client.Options) {
	v.Hello.Auth = in.text()
	v.Hello.Labels = in.labels()
	return v
}

func writeHandle(w *writer, handle uint32) {
	w.tag(tagHandle)
	w.u32(handle)
}

func writeJoined(w *writer, name string, me wire.MemberID, ticket string, trusted bool, serving bool) {
	w.tag(tagJoined)
	w.text(name)
	w.u32(uint32(me))
	w.text(ticket)
	w.bool(trusted)
	w.bool(serving)
}

func writeStatus(w *writer, now time.Duration, online bool, zone wire.ZoneID, master wire.MemberID, moderator wire.MemberID, party []wire.MemberID) {
	w.tag(tagStatus)
	w.duration(now)
	w.bool(online)
	w.u32(uint32(zone))
	w.u32(uint32(master))
	w.u32(uint32(moderator))
	w.members(party)
}

func writeMember(w *writer, member *toldMember) {
	w.tag(tagMember)
	writeMemberInfo(w, member)
}

func writeRoster(w *writer, members []wire.MemberID) {
	w.tag(tagRoster)
	w.members(members)
}

func writeEntity(w *writer, entity uint32, kind int, id wire.EntityID, owner wire.MemberID, driver wire.MemberID, mine bool, gone bool, following *world.Following) {
	w.tag(tagEntity)
	w.u32(entity)
	w.count(kind)
	w.u64(uint64(id))
	w.u32(uint32(owner))
	w.u32(uint32(driver))
	w.bool(mine)
	w.bool(gone)
	writeFollowingInfo(w, following)
}

// The caller appends value.
func writeValue(w *writer, entity uint32) {
	w.tag(tagValue)
	w.u32(entity)
}

// The caller appends pose.
func writeNewest(w *writer, entity uint32) {
	w.tag(tagNewest)
	w.u32(entity)
}

// The caller appends pose.
func writeDrawn(w *writer, entity uint32) {
	w.tag(tagDrawn)
	w.u32(entity)
}

// The caller appends value.
func writeDrawnValue(w *writer, entity uint32) {
	w.tag(tagDrawnValue)
	w.u32(entity)
}

func writeForget(w *writer, entity uint32) {
	w.tag(tagForget)
	w.u32(entity)
}

// The caller appends value.
func writeObject(w *writer, objects int, of wire.MemberID, index int) {
	w.tag(tagObject)
	w.count(objects)
	w.u32(uint32(of))
	w.u64(uint64(index))
}

func writeCleared(w *writer, objects int, of wire.MemberID) {
	w.tag(tagCleared)
	w.count(objects)
	w.u32(uint32(of))
}

func writeMatch(w *writer, turn uint64, fraction float64, paused bool, outcome error) {
	w.tag(tagMatch)
	w.u64(turn)
	w.f64(fraction)
	w.bool(paused)
	w.outcome(outcome)
}

func writeStats(w *writer, server *linkStats, clamped uint64, corrections uint64, peers []linkStats, drops []dropCount) {
	w.tag(tagStats)
	writeLinkInfo(w, server)
	w.u64(clamped)
	w.u64(corrections)
	w.count(len(peers))
	for i := range peers {
		writeLinkInfo(w, &peers[i])
	}
	w.count(len(drops))
	for i := range drops {
		writeDropInfo(w, &drops[i])
	}
}

func writeUnit(w *writer, id uint64) {
	w.tag(tagUnit)
	w.u64(id)
}

func writeGiven(w *writer, given bool) {
	w.tag(tagGiven)
	w.bool(given)
}

func writePartyOf(w *writer, members []wire.MemberID) {
	w.tag(tagPartyOf)
	w.members(members)
}

func writeMoment(w *writer, at time.Duration) {
	w.tag(tagMoment)
	w.duration(at)
}

// The caller appends value.
func writePast(w *writer, there bool) {
	w.tag(tagPast)
	w.bool(there)
}

// The caller appends value and given.
func writeStep(w *writer, kind int, entity wire.EntityID, driver wire.MemberID, number uint64, dt float64, seenAt time.Duration, final bool, replay bool) {
	w.tag(tagStep)
	w.count(kind)
	w.u64(uint64(entity))
	w.u32(uint32(driver))
	w.u64(number)
	w.f64(dt)
	w.duration(seenAt)
	w.bool(final)
	w.bool(replay)
}

func writeFrame(w *writer, next time.Duration, stop bool) {
	w.tag(tagFrame)
	w.duration(next)
	w.bool(stop)
}

func writeWarning(w *writer, text string) {
	w.tag(tagWarning)
	w.text(text)
}

func writeDefinitions(w *writer, file string) {
	w.tag(tagDefinitions)
	w.text(file)
}

func writeListings(w *writer, rooms []wire.Listing) {
	w.tag(tagListings)
	w.count(len(rooms))
	for i := range rooms {
		writeListingInfo(w, &rooms[i])
	}
}

func noticePresence(r *room, member *toldMember, change uint32) {
	w := r.notice(tagPresence)
	writeMemberInfo(w, member)
	w.u32(change)
}

func noticeInvite(r *room, from wire.MemberID) {
	w := r.notice(tagInvite)
	w.u32(uint32(from))
}

func noticeViolation(r *room, member wire.MemberID, entity wire.EntityID, reason string) {
	w := r.notice(tagViolation)
	w.u32(uint32(member))
	w.u64(uint64(entity))
	w.text(reason)
}

func noticeKnock(r *room, number uint64, name string, token []byte) {
	w := r.notice(tagKnock)
	w.u64(number)
	w.text(name)
	w.bytes(token)
}

// The caller appends old and now.
func noticeEdited(r *room, objects int, of wire.MemberID, index int) {
	w := r.notice(tagEdited)
	w.count(objects)
	w.u32(uint32(of))
	w.u64(uint64(index))
}

func noticeSpawn(r *room, entity uint32) {
	w := r.notice(tagSpawn)
	w.u32(entity)
}

func noticeOwner(r *room, entity uint32) {
	w := r.notice(tagOwner)
	w.u32(entity)
}

// The caller appends old.
func noticeChange(r *room, entity uint32) {
	w := r.notice(tagChange)
	w.u32(entity)
}

// The caller appends old.
func noticeShow(r *room, entity uint32) {
	w := r.notice(tagShow)
	w.u32(entity)
}

func noticeDespawn(r *room, entity uint32) {
	w := r.notice(tagDespawn)
	w.u32(entity)
}

func noticeCorrection(r *room, entity wire.EntityID, step uint64, field string, sort uint32, predicted []byte, actual []byte) {
	w := r.notice(tagCorrection)
	w.u64(uint64(entity))
	w.u64(step)
	w.text(field)
	w.u32(sort)
	w.bytes(predicted)
	w.bytes(actual)
}

// The caller appends value.
func noticeEvent(r *room, event int, from wire.MemberID, entity wire.EntityID) {
	w := r.notice(tagEvent)
	w.count(event)
	w.u32(uint32(from))
	w.u64(uint64(entity))
}

// The caller appends value.
func noticeQuestion(r *room, request int, from wire.MemberID, entity wire.EntityID, asked uint64) {
	w := r.notice(tagQuestion)
	w.count(request)
	w.u32(uint32(from))
	w.u64(uint64(entity))
	w.u64(asked)
}

// The caller appends value.
func noticeAnswered(r *room, promise uint32, outcome error) {
	w := r.notice(tagAnswered)
	w.u32(promise)
	w.outcome(outcome)
}

func noticeDone(r *room, promise uint32, outcome error) {
	w := r.notice(tagDone)
	w.u32(promise)
	w.outcome(outcome)
}

// The caller appends orders.
func noticeTurn(r *room, number uint64, joined []wire.MemberID, left []wire.MemberID) {
	w := r.notice(tagTurn)
	w.u64(number)
	w.members(joined)
	w.members(left)
}

func noticeDesync(r *room, turn uint64, members []wire.MemberID, good []byte, hasBad bool, bad []byte) {
	w := r.notice(tagDesync)
	w.u64(turn)
	w.members(members)
	w.bytes(good)
	w.bool(hasBad)
	w.bytes(bad)
}

// The caller appends value.
func noticeEdit(r *room, promise uint32, place int) {
	w := r.notice(tagEdit)
	w.u32(promise)
	w.count(place)
}

func noticeLoad(r *room, turn uint64, snapshot []byte) {
	w := r.notice(tagLoad)
	w.u64(turn)
	w.bytes(snapshot)
}

func writeMemberInfo(w *writer, v *toldMember) {
	w.u32(uint32(v.ID))
	w.count(v.Seat)
	w.u32(uint32(v.Zone))
	w.bool(v.Away)
	w.bool(v.direct)
	w.text(v.Name)
	w.text(v.Subject)
	w.bytes(v.Token)
}

func writeFollowingInfo(w *writer, v *world.Following) {
	w.u64(uint64(v.Leader))
	w.f64(v.Offset[0])
	w.f64(v.Offset[1])
	w.f64(v.Offset[2])
	w.duration(v.Lag)
}

func writeLinkInfo(w *writer, v *linkStats) {
	w.u32(uint32(v.Member))
	w.text(v.Path)
	w.duration(v.RTT)
	w.f64(v.Loss)
	w.u64(v.BytesIn)
	w.u64(v.BytesOut)
	w.u64(v.PacketsIn)
	w.u64(v.PacketsOut)
}

func writeDropInfo(w *writer, v *dropCount) {
	w.text(v.Cause)
	w.u64(v.Count)
}

func writeLabelInfo(w *writer, v *wire.Label) {
	w.text(v.Key)
	w.text(v.Value)
}

func writeListingInfo(w *writer, v *wire.Listing) {
	w.text(v.Name)
	w.bool(v.Mode == wire.Hub)
	w.count(v.Seats)
	w.count(v.Members)
	w.bool(v.Locked)
	w.bool(v.Moderated)
	w.count(len(v.Labels))
	for i := range v.Labels {
		writeLabelInfo(w, &v.Labels[i])
	}
}

// The caller appends value.
func writeOrderInfo(w *writer, v *issuedOrder) {
	w.count(v.Order)
	w.u32(uint32(v.From))
}
