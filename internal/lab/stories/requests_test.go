package stories_test

import (
	"errors"
	"testing"
	"time"

	"github.com/warren/warren"
)

// doubler has a member answer each gift with twice its coins, and counts the questions.
func doubler(r *warren.Room) *int {
	asked := new(int)
	gifts.On(r, func(m warren.Message[Gift], answer func(Balance, error)) {
		if *asked++; m.Value.Coins < 0 {
			answer(Balance{}, errPoor)
		}
		answer(Balance{2 * m.Value.Coins}, nil)
	})
	return asked
}

func TestARequestHasOneAnswer(t *testing.T) {
	inEveryRealm(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		atAda, atBo := doubler(ada), doubler(bo)
		hero := spawn(t, heroes, bo, Wolf{})
		s.Settle()
		var replies []*reply
		for n := range 40 {
			to := []warren.Target{warren.To(bo.Me()), warren.ToMaster(), warren.ToOwner(hero.ID())}[n%3]
			replies = append(replies, ask(t, []*warren.Room{cy, ada}[n%2], to, Gift{Coins: n}))
		}
		refused, unheard := ask(t, cy, warren.To(bo.Me()), Gift{Coins: -1}), ask(t, ada, warren.To(cy.Me()), Gift{})
		s.Settle()
		s.Run(2 * time.Minute)
		for n, a := range replies {
			must(t, a.outcome())
			want(t, "the answer", a.Coins, 2*n)
		}
		want(t, "questions", *atAda+*atBo, 41)
		wantError(t, refused.outcome(), warren.ErrRefused, "too poor")
		wantError(t, unheard.outcome(), warren.ErrRefused, "handler")
		for _, to := range []warren.Target{warren.ToAll(), warren.ToZone(), warren.ToParty(), warren.To(ada.Me(), bo.Me())} {
			wantError(t, gifts.Ask(cy, to, Gift{}, nil), warren.ErrRefused, "one")
		}
	})
}

func TestARequestWhoseOutcomeIsUnknownEndsWithErrClosed(t *testing.T) {
	for name, end := range map[string]func(s *scene, asker, asked *warren.Room){
		"receiver leaves":  func(s *scene, _, asked *warren.Room) { must(s.t, asked.Leave()) },
		"receiver crashes": func(s *scene, _, asked *warren.Room) { s.Crash(asked) },
		"asker leaves":     func(s *scene, asker, _ *warren.Room) { must(s.t, asker.Leave()); _ = asker.Update() },
		"never answered":   func(*scene, *warren.Room, *warren.Room) {},
	} {
		t.Run(name, func(t *testing.T) {
			inEveryRealm(t, wired, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				var late func(Balance, error)
				gifts.On(bo, func(_ warren.Message[Gift], answer func(Balance, error)) { late = answer })
				a := ask(t, ada, warren.To(bo.Me()), Gift{})
				s.Settle()
				end(s, ada, bo)
				s.within(61*time.Second, "done runs", a.answered)
				late(Balance{}, errors.New("too late"))
				s.Settle()
				wantError(t, a.outcome(), warren.ErrClosed)
			})
		})
	}
}

func TestARequestOutlastsABrokenConnection(t *testing.T) {
	inEveryRealm(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		asked := doubler(bo)
		a := ask(t, ada, warren.To(bo.Me()), Gift{Coins: 4})
		s.Run(2 * frame)
		heal := s.unplug(ada)
		s.Run(10 * time.Second)
		heal()
		s.Settle()
		must(t, a.outcome())
		want(t, "the answer, and the questions", [2]int{a.Coins, *asked}, [2]int{8, 1})
	})
}

func TestOnePlayersFloodOfRequestsDoesNotHoldUpAnother(t *testing.T) {
	c := newCourt(t, wired)
	c.serve(warren.ServeOptions{})
	ada, bo := c.arrive("ada"), c.arrive("bo")
	c.Settle()
	var flood []*reply
	for range 5000 {
		flood = append(flood, ask(t, ada, warren.ToMaster(), Gift{Coins: 1}))
	}
	c.Run(tick)
	other := ask(t, bo, warren.ToMaster(), Gift{Coins: 1})
	c.within(time.Second, "bo has an answer", other.answered)
	must(t, other.outcome())
	c.Settle()
	paid := 0
	for _, a := range flood {
		if a.outcome() == nil {
			paid++
		} else {
			wantError(t, a.outcome(), warren.ErrRefused, "64")
		}
	}
	want(t, "whether some were refused", paid >= 64 && paid < len(flood), true)
	want(t, "ada's coins", hoards.Get(ada, 0).N, paid)
}
