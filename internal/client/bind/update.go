package bind

// A stage is a part of an Update. One in which the core may ask the game something runs
// on the worker. The rest run in the host's own call, since under cgo each hand-over
// between goroutines is one between threads, which costs more than a whole frame.
type stage struct {
	run  func(*room) stop
	asks func(*room) bool
}

var stages = [...]stage{
	{(*room).begin, (*room).committing},
	{(*room).awaitSteps, never},
	{(*room).announce, (*room).mayAskOfNews},
	{(*room).awaitHandlers, never},
	{(*room).finish, (*room).committing},
}

// advance runs the stages that are left, until one pauses.
func (r *room) advance() (s stop) {
	for len(r.stages) > 0 && !s.paused {
		r.stage, r.stages = r.stages[0], r.stages[1:]
		if r.stage.asks(r) {
			r.start(r.staging)
			s, _ = r.next(false)
		} else {
			s = r.stage.run(r)
		}
	}
	return s
}

func never(*room) bool { return false }

func (r *room) committing() bool { return r.core.Committing() }

func (r *room) mayAskOfNews() bool {
	return r.core.Entering() || r.match != nil && r.match.Err() == nil
}

func (r *room) begin() stop {
	r.posed = false
	r.core.BeginUpdate()
	return stop{}
}

// awaitSteps lets the host run those that are due, on a copy that is up to date.
func (r *room) awaitSteps() stop {
	if r.core.StepsDue() {
		r.show()
		(*listener)(r).Steps()
	}
	return stop{paused: r.step != nil}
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
