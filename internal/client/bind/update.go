package bind

// A step is a part of an Update. One in which the core may ask the game something runs
// on the worker. The rest run in the host's own call, since under cgo each hand-over
// between goroutines is one between threads, which costs more than a whole frame.
type step struct {
	run  func(*room) stop
	asks func(*room) bool
}

var steps = [...]step{
	{(*room).begin, (*room).committing},
	{(*room).announce, (*room).mayAskOfNews},
	{(*room).awaitHandlers, func(*room) bool { return false }},
	{(*room).finish, (*room).committing},
}

// advance runs the steps that are left, until one pauses.
func (r *room) advance() (s stop) {
	for len(r.steps) > 0 && !s.paused {
		r.step, r.steps = r.steps[0], r.steps[1:]
		if r.step.asks(r) {
			r.start(r.stepping)
			s, _ = r.next(false)
		} else {
			s = r.step.run(r)
		}
	}
	return s
}

func (r *room) committing() bool { return r.core.Committing() }

func (r *room) mayAskOfNews() bool {
	return r.core.Entering() || r.match != nil && r.match.Err() == nil
}

func (r *room) begin() stop {
	r.posed = false
	r.core.BeginUpdate()
	return stop{}
}

func (r *room) announce() stop {
	r.showStirred() // as they are before any despawn is announced
	r.core.Announce((*listener)(r))
	return stop{}
}

// awaitHandlers lets the game's handlers run before entities are handed over.
func (r *room) awaitHandlers() stop {
	if len(r.notices.data) == 0 {
		return stop{}
	}
	r.show()
	return stop{paused: true}
}

func (r *room) finish() stop {
	err := r.core.FinishUpdate((*listener)(r))
	r.core.EndUpdate()
	r.show()
	r.forgetGone()
	r.forgetParted()
	return stop{err: err}
}
