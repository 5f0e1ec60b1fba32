package member

import (
	"time"
)

const (
	// Calls within sameMoment of a frame's first are taken to happen at once. That is half a frame at 60 a second.
	sameMoment = 8 * time.Millisecond
	// A frame's Sets are taken to be over quiet after the last, or lateStart after they should have been if none has come.
	quiet     = 300 * time.Microsecond
	lateStart = 3 * time.Millisecond
	// Fixed steps keep up with the room's clock by changing their length by at most one part in steer.
	// If they are out by more than maxSlip beyond a step, the game has paused or dropped some. One frame may catch up on longestFrame.
	steer   = 32
	maxSlip = 50 * time.Millisecond
)

// A step is one pass of the game's simulation: a frame, or a fixed step. All that is done in it happens at one moment.
type step struct {
	number uint64
	at     time.Duration // on the room's clock
	moment time.Duration // that, as it is sent
	// These say when it really ran.
	frame, fixed uint64 // the count of Updates, and for a fixed step the count of those
	ran          time.Duration
	length       time.Duration // if it is one of a driven entity's
}

// stallsAt is when the game is taken to have stalled, if it has made no further step.
func (st *step) stallsAt() time.Duration {
	if st.length != 0 {
		return max(st.ran, st.at) + longestFrame
	}
	return st.ran + longestFrame
}

// steps follows the game's loop, on the room's clock: which step it is in, and whether a frame's Sets are over.
type steps struct {
	step
	begun bool          // something has been done in the step
	floor time.Duration // the last moment, apart from those of driven entities' steps that have yet to end

	fixedSteps  uint64
	fixedAt, dt time.Duration // of the last
	// The moment and the length of the driven entities' steps that are under way, or 0.
	pacedAt, pacedBy time.Duration

	over      uint64 // the last frame whose Sets are
	updatedAt time.Duration
	setAt     time.Duration // the last Set
	// How long after Update the Sets went on: in the last frame that had any, and at most lately.
	spread, widest time.Duration
}

// update begins a frame. A fixed step that has only been announced lasts through it.
func (s *steps) update(at time.Duration) {
	if s.updatedAt-s.fixedAt > s.dt+maxSlip {
		s.fixedAt = 0
	}
	if s.hasSets() {
		s.spread = min(s.setAt-s.updatedAt, longestFrame)
		s.widest = max(s.spread, s.widest-s.widest/16)
	}
	s.over, s.updatedAt, s.setAt, s.pacedAt, s.pacedBy = s.frame, at, 0, 0, 0
	s.frame++
	if s.begun {
		s.end()
	}
}

func (s *steps) end() {
	s.number++
	s.begun, s.fixed = false, 0
}

// fixedStep begins a step of dt after the last.
func (s *steps) fixedStep(at, dt time.Duration) {
	next := s.fixedAt + dt
	next += max(-dt, min(at-next, dt)) / steer
	if s.fixedAt == 0 || at-next > s.dt+longestFrame {
		next = at
	}
	s.end()
	s.fixedSteps++
	s.fixedAt, s.dt, s.fixed = max(min(next, at+maxSlip), s.fixedAt), dt, s.fixedSteps
}

// pace makes what follows a step of some length that ends at a moment. With 0 it happens when it does. A fixed step that has been announced is still to come.
func (s *steps) pace(at, length time.Duration) {
	if at != s.pacedAt || length != s.pacedBy {
		s.number, s.begun, s.pacedAt, s.pacedBy = s.number+1, false, at, length
	}
}

// begin returns the step of something that the game is doing. Its moment is later than the instant of every tick that it has passed.
func (s *steps) begin(at time.Duration, tickBefore func(time.Duration) time.Duration) *step {
	if s.begun && (s.fixed != 0 || s.length != 0 || at-s.ran < sameMoment) {
		return &s.step
	}
	s.begun, s.at, s.ran = true, at, at
	if s.length = s.pacedBy; s.length != 0 {
		s.at = s.pacedAt
	} else if s.fixed != 0 {
		s.at = s.fixedAt
	}
	s.moment = max(s.floor, s.at.Truncate(time.Millisecond), tickBefore(s.at).Truncate(time.Millisecond)+time.Millisecond)
	if s.length == 0 || s.at <= at {
		s.floor = s.moment
	}
	return &s.step
}

func (s *steps) hasSets() bool { return s.setAt != 0 }

// quietAt is when the frame will have made any further Set of an entity that it has Set.
func (s *steps) quietAt() time.Duration { return max(s.setAt, s.updatedAt+s.spread) + quiet }

// overAt is when the frame will have Set all that it is going to.
func (s *steps) overAt() time.Duration {
	if s.hasSets() {
		return max(s.setAt, s.updatedAt+s.widest) + quiet
	}
	return s.updatedAt + s.widest + lateStart
}

// A gait is how an entity has been moving.
type gait struct {
	moved step // its last move
	moves int  // since it set off
	put   bool // the first of those was a spawn or a jump
	// setOff is when the first of those was made, and fromAt the last but one.
	setOff, fromAt time.Duration
	// stride is the most frames that have lately passed between two moves more than once, as when physics runs slower than the frames.
	// A single pause must not count, since a tick waits that long for the entity.
	stride, longest, strideAge uint8
}

// continues reports whether a move in a step goes on from the last.
func (g *gait) continues(st *step) bool {
	return g.moved.ran != 0 && (st.ran <= g.moved.stallsAt() || st.length != 0 && st.at-g.moved.at < st.length*3/2)
}

func (g *gait) move(st *step) {
	const remembered = 16 // moves
	if g.continues(st) {
		frames := uint8(min(st.frame-g.moved.frame, 200))
		if g.strideAge++; g.strideAge > remembered {
			g.stride, g.longest, g.strideAge = 0, 0, 0
		}
		if frames >= g.stride {
			g.stride, g.longest = max(g.stride, min(frames, g.longest)), max(frames, g.longest)
			if frames > 1 {
				g.strideAge = 0
			}
		}
	} else {
		g.moves = 0
	}
	if g.moves == 0 {
		g.setOff, g.put = st.at, false
	}
	g.fromAt, g.moved = g.moved.at, *st
	g.moves++
}

// putDown takes a spawn or a jump for the first move of a walk that may follow.
func (g *gait) putDown(st *step) {
	g.moves = 0
	g.move(st)
	g.put = true
}

// steady reports whether it is walking, rather than having been put somewhere.
func (g *gait) steady() bool { return g.moves > 1 }

// since is when it left the place where it rested: a stride before its first move.
func (g *gait) since() time.Duration {
	if g.put {
		return g.setOff
	}
	return g.setOff - (g.moved.at-g.setOff)/time.Duration(g.moves-1)
}

// passedOver reports whether the game has had a chance to move it, and has not.
func (g *gait) passedOver(s *steps) bool {
	frames, stride := s.over-min(g.moved.frame, s.over), uint64(max(g.stride, 1))
	if g.moved.fixed != 0 {
		return s.fixedSteps > g.moved.fixed && s.over == s.frame || s.fixedSteps > g.moved.fixed+1 || frames > stride
	}
	return frames >= stride
}
