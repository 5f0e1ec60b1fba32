package stories_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
)

func (s *scene) tryPassphrase(name, passphrase string) (*warren.Room, error) {
	o := s.options(name)
	o.Passphrase = passphrase
	return s.TryJoin(s.game, o)
}

func TestAPassphraseIsAskedOfEveryoneAfterTheCreator(t *testing.T) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		const passphrase = "mellon, s'il vous plaît"
		ada, err := s.tryPassphrase("ada", passphrase)
		must(t, err)
		for _, guess := range []string{"", "mellon", passphrase + " "} {
			_, err = s.tryPassphrase("eve", guess)
			wantError(t, err, warren.ErrRefused, "passphrase")
		}
		bo, err := s.tryPassphrase("bo", passphrase)
		must(t, err)
		_, err = s.tryTicket("bo", bo.Ticket())
		wantError(t, err, warren.ErrRefused, "passphrase")

		s.StopServer()()
		s.apply(bo, add(tallies, 0, 1))
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1")
		s.storedOnceEmpty(ada, bo)
		_, err = s.tryPassphrase("eve", "")
		wantError(t, err, warren.ErrRefused, "passphrase")

		o := s.options("bo")
		o.Passphrase, o.Ticket = passphrase, bo.Ticket()
		want(t, "bo's ID", s.Join(crypt, o).Me(), bo.Me())
	})
}

func TestOnlyTheCreatorSetsAPassphrase(t *testing.T) {
	s := newCrypt(t, warren.Mesh)
	s.join("ada")
	_, err := s.tryPassphrase("bo", "mellon")
	must(t, err)
	want(t, "members", len(s.join("cy").Members()), 3)
}

func TestGuessesAtAPassphraseAreSlowed(t *testing.T) {
	s := newCrypt(t, warren.Hub)
	ada, err := s.tryPassphrase("ada", "mellon")
	must(t, err)
	start := s.lab.Now()
	for i := range 12 {
		_, err = s.tryPassphrase("eve", fmt.Sprint("guess ", i))
		wantError(t, err, warren.ErrRefused)
	}
	if _, err = s.tryPassphrase("eve", "mellon"); err == nil && s.lab.Now()-start < 4*time.Second {
		t.Fatalf("13 guesses were judged in %v", s.lab.Now()-start)
	}

	s.lab.Member(ada).BreakStream()
	s.apply(ada, add(tallies, 0, 1))
	s.Run(3 * time.Second)
	_, err = s.tryPassphrase("bo", "mellon")
	must(t, err)
}

// tryKnock joins with a rune of some power as the token.
func (s *scene) tryKnock(name string, power uint64) (*warren.Room, error) {
	o := s.options(name)
	o.Token = &Rune{Power: power}
	return s.TryJoin(s.game, o)
}

func inModeratedCrypt(t *testing.T, story func(*testing.T, *scene)) {
	inCrypt(t, rough, func(t *testing.T, s *scene) {
		s.settings.Moderated = true
		story(t, s)
	})
}

// doorman has a member admit runes of power 10 or more, and collects the names of those who knock.
func doorman(t *testing.T, r *warren.Room) *[]string {
	names := new([]string)
	r.OnKnock(func(k warren.Knock) {
		*names = append(*names, k.Name)
		var token Rune
		if err := k.ReadToken(&token); err != nil || token.Power < 10 {
			must(t, k.Refuse(fmt.Sprintf("level %d is too low", token.Power)))
		} else {
			must(t, k.Admit())
		}
	})
	return names
}

func TestTheModeratorAnswersEachKnockOnSeeingItsToken(t *testing.T) {
	inModeratedCrypt(t, func(t *testing.T, s *scene) {
		ada := s.join("ada")
		knocked := doorman(t, ada)
		bo, err := s.tryKnock("bo", 12)
		must(t, err)
		asked := doorman(t, bo)
		s.Settle()
		bo.OnMember(func(m warren.Member, _ warren.Presence) { want(t, "bo hears of eve", m.Name == "eve", false) })

		_, err = s.tryKnock("eve", 4)
		wantError(t, err, warren.ErrRefused, "level 4 is too low")
		_, err = s.TryJoin(crypt, s.options("no token"))
		wantError(t, err, warren.ErrRefused, "level 0")
		s.Settle()
		wantList(t, "who knocked", *knocked, "bo", "eve", "no token")
		wantList(t, "whom bo was asked about", *asked)
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1")

		var token Rune
		must(t, ada.Members()[1].ReadToken(&token))
		want(t, "bo's token", token.Power, 12)
	})
}

func TestWithNoHandlerEveryKnockIsAdmitted(t *testing.T) {
	inModeratedCrypt(t, func(t *testing.T, s *scene) {
		ada, _, _ := s.trio()
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1", "cy in 2")
	})
}

func TestNobodyKnocksAtARoomThatIsNotModerated(t *testing.T) {
	s := newCrypt(t, warren.Mesh)
	knocked := doorman(t, s.join("ada"))
	s.join("bo")
	s.Settle()
	wantList(t, "who knocked", *knocked)
}

func TestAKnockMayBeAnsweredLater(t *testing.T) {
	inModeratedCrypt(t, func(t *testing.T, s *scene) {
		ada := s.join("ada")
		var knocks []warren.Knock
		ada.OnKnock(func(k warren.Knock) { knocks = append(knocks, k) })
		start := s.lab.Now()
		s.OnFrame(func() {
			if len(knocks) == 1 && s.lab.Now()-start > 30*time.Second {
				wantError(t, knocks[0].Refuse(strings.Repeat("no", 1<<20)), warren.ErrTooLarge)
				must(t, knocks[0].Admit())
				knocks = append(knocks, knocks[0])
			}
		})
		bo := s.join("bo")
		want(t, "bo waited", s.lab.Now()-start > 30*time.Second, true)
		_ = knocks[0].Refuse("on second thoughts") // too late, whether or not it says so
		s.Settle()
		must(t, bo.Update())

		start = s.lab.Now()
		_, err := s.TryJoin(crypt, s.options("cy"))
		wantError(t, err, warren.ErrRefused, "moderator")
		wantAbout(t, "seconds until an unanswered knock is refused", int((s.lab.Now() - start).Seconds()), 60, 2)
		_ = knocks[2].Admit() // likewise
		s.Settle()
		wantList(t, "members", roster(ada), "ada in 0", "bo in 1")
	})
}

func TestAKnockPassesToTheNextModerator(t *testing.T) {
	inModeratedCrypt(t, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		ada.OnKnock(func(warren.Knock) { s.unplug(ada) })
		knocked := doorman(t, bo)
		_, err := s.tryKnock("cy", 12)
		must(t, err)
		wantList(t, "whom bo was asked about", *knocked, "cy")
	})
}

func TestOnlyATicketToAKeptSeatNeedNotKnock(t *testing.T) {
	inModeratedCrypt(t, func(t *testing.T, s *scene) {
		ada, old := s.pair()
		knocked := doorman(t, ada)
		s.Crash(old)
		s.Settle()
		bo := s.rejoin("bo", old.Ticket())
		s.lab.Member(bo).BreakStream()
		s.Settle()
		wantList(t, "who knocked", *knocked)

		must(t, bo.Leave())
		s.Settle()
		_, err := s.tryTicket("bo", old.Ticket())
		wantError(t, err, warren.ErrRefused, "too low")

		s.storedOnceEmpty(ada)
		cy := s.join("cy")
		want(t, "the moderator of a room that was empty", cy.Moderator(), cy.Me())
	})
}
