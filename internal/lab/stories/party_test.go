package stories_test

import (
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// The game that the stories of parties, following and guards play.
type (
	TourneyKnight struct {
		Pos warren.Vec2 `warren:"position,min=0,max=1000,step=1/64,speed=10"`
		HP  int         `warren:"min=0,max=100"`
	}
	TourneyOgre struct {
		Pos  warren.Vec2 `warren:"position,min=0,max=1000,step=1/64,speed=10"`
		HP   int         `warren:"min=0,max=100"`
		Plan int         `warren:"handover"`
	}
)

var (
	tourney        = warren.NewGame("tourney")
	tourneyKnights = warren.DefineKind[TourneyKnight](tourney, "knight", warren.KindOptions{})
	tourneyOgres   = warren.DefineKind[TourneyOgre](tourney, "ogre", warren.KindOptions{Control: warren.Nearest})
	tourneyBlows   = warren.DefineEvent[Bite](tourney, "blow", warren.EventOptions{})
	tourneyDecrees = warren.DefineEvent[Bite](tourney, "decree", warren.EventOptions{MasterOnly: true})
)

func inEveryTourney(t *testing.T, c virtual.Conditions, story func(*testing.T, *scene)) {
	inEveryShape(t, c, func(t *testing.T, s *scene) {
		s.game = tourney
		story(t, s)
	})
}

// tourneyLevel has each member place an ogre of 100 HP on every map that it enters.
func (s *scene) tourneyLevel(r *warren.Room) *warren.Room {
	r.OnEnter(func(z warren.ZoneID) {
		if !z.IsEncounter() {
			_, err := tourneyOgres.Place(r, 0, TourneyOgre{Pos: at(100, 100), HP: 100})
			must(s.t, err)
		}
	})
	return r
}

// tourneyOgre is the only ogre in a member's zone.
func (s *scene) tourneyOgre(r *warren.Room) (ogre *warren.Entity[TourneyOgre]) {
	s.t.Helper()
	want(s.t, "ogres", count(tourneyOgres.All(r)), 1)
	for e := range tourneyOgres.All(r) {
		ogre = e
	}
	return ogre
}

// partyInvitations collects those that reach a member.
func partyInvitations(r *warren.Room) *[]warren.Invitation {
	got := new([]warren.Invitation)
	r.OnInvite(func(i warren.Invitation) { *got = append(*got, i) })
	return got
}

// partyOf has a member invite the others, who accept one after another.
func (s *scene) partyOf(inviter *warren.Room, others ...*warren.Room) {
	s.t.Helper()
	s.Settle()
	for _, r := range others {
		remove := r.OnInvite(func(i warren.Invitation) { must(s.t, i.Accept()) })
		must(s.t, inviter.Invite(r.Me()))
		s.Settle()
		remove()
	}
}

// partyIs checks that each of the members knows them for its party, in this order.
func (s *scene) partyIs(members ...*warren.Room) {
	s.t.Helper()
	var ids []warren.MemberID
	for _, r := range members {
		ids = append(ids, r.Me())
	}
	for _, r := range members {
		wantList(s.t, "the party", r.Party(), ids...)
	}
}

func (s *scene) partyless(members ...*warren.Room) {
	s.t.Helper()
	for _, r := range members {
		wantList(s.t, "the party of one who is in none", r.Party())
	}
}

func TestAPartyFormsWhenAnInvitationIsAccepted(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		told, invitations := map[*warren.Room]int{}, partyInvitations(ada)
		for _, r := range []*warren.Room{ada, bo, cy} {
			r.OnParty(func() { told[r]++ })
		}
		must(t, bo.Invite(ada.Me()))
		s.Settle()
		want(t, "invitations", len(*invitations), 1)
		want(t, "the inviter", (*invitations)[0].From, bo.Me())
		s.partyless(ada, bo, cy)

		must(t, (*invitations)[0].Accept())
		s.Settle()
		s.partyIs(bo, ada)
		s.partyless(cy)
		wantList(t, "calls of OnParty", []int{told[ada], told[bo], told[cy]}, 1, 1, 0)

		s.partyOf(ada, cy) // anyone in it may invite
		s.partyIs(bo, ada, cy)
		wantList(t, "calls of OnParty", []int{told[ada], told[bo], told[cy]}, 2, 2, 1)
	})
}

func TestADeclinedInvitationIsOver(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		invitations := partyInvitations(bo)
		must(t, ada.Invite(bo.Me()))
		s.Settle()
		must(t, (*invitations)[0].Decline())
		must(t, (*invitations)[0].Accept())
		s.Settle()
		s.partyless(ada, bo)

		s.partyOf(ada, bo)
		s.partyIs(ada, bo)
	})
}

func TestInvitationsThatMakeNoSenseAreRefused(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		wantError(t, ada.Invite(ada.Me()), warren.ErrRefused, "itself")
		wantError(t, ada.Invite(99), warren.ErrGone, "99")
		wantError(t, warren.Invitation{From: bo.Me()}.Accept(), warren.ErrGone, "OnInvite")

		invitations := partyInvitations(bo)
		must(t, ada.Invite(bo.Me()))
		s.Settle()
		must(t, ada.Leave())
		s.Settle()
		wantError(t, (*invitations)[0].Accept(), warren.ErrGone)
		s.partyless(bo)
	})
}

func TestTwoWhoInviteEachOtherMakeOneParty(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		for r, other := range map[*warren.Room]*warren.Room{ada: bo, bo: ada} {
			r.OnInvite(func(i warren.Invitation) { must(t, i.Accept()) })
			must(t, r.Invite(other.Me()))
		}
		s.Settle()
		want(t, "members of the party", len(ada.Party()), 2)
		wantList(t, "bo's party", bo.Party(), ada.Party()...)
	})
}

func TestAcceptingLeavesThePartyBefore(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		s.partyOf(ada, bo)
		told := 0
		ada.OnParty(func() { told++ })
		s.partyOf(cy, bo)
		s.partyIs(cy, bo)
		s.partyless(ada)
		want(t, "calls of ada's OnParty", told, 1)
	})
}

func TestAPartysLeaderIsReplaced(t *testing.T) {
	for name, goes := range map[string]func(*scene, *warren.Room){
		"leaving the party": func(s *scene, r *warren.Room) { must(s.t, r.LeaveParty()) },
		"leaving the room":  func(s *scene, r *warren.Room) { must(s.t, r.Leave()) },
		"crashing":          func(s *scene, r *warren.Room) { s.Crash(r); s.Run(6 * time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			inEveryShapeWith(t, virtual.Options{Conditions: wired, SeatTime: 3 * time.Second}, func(t *testing.T, s *scene) {
				ada, bo, cy := s.trio()
				s.partyOf(ada, cy, bo)
				var leader warren.MemberID
				bo.OnParty(func() { leader = append(bo.Party(), 0)[0] })
				goes(s, ada)
				s.Settle()
				s.partyIs(cy, bo)
				want(t, "the leader that OnParty found", leader, cy.Me())

				must(t, cy.LeaveParty())
				s.Settle()
				s.partyless(bo, cy)
				want(t, "the leader that OnParty found", leader, 0)
			})
		})
	}
}

func TestToPartyCrossesZones(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		must(t, bo.Enter(7))
		s.Settle()
		s.partyOf(ada, bo)
		adaHeard, boHeard, cyHeard := hear(ada), hear(bo), hear(cy)
		for n, r := range []*warren.Room{ada, bo, cy} {
			must(t, howls.Send(r, warren.ToParty(), Howl{N: n}))
			s.Settle()
		}
		must(t, bo.LeaveParty())
		s.Settle()
		must(t, howls.Send(ada, warren.ToParty(), Howl{N: 3}))
		s.Settle()
		wantList(t, "ada heard", *adaHeard, 0, 1, 3)
		wantList(t, "bo heard", *boHeard, 0, 1)
		wantList(t, "cy heard", *cyHeard, 2)
	})
}

func TestAPartyGoesToAnEncounterAndBack(t *testing.T) {
	inEveryTourney(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		for _, r := range []*warren.Room{ada, bo, cy} {
			spawn(t, tourneyKnights, r, TourneyKnight{})
		}
		knights := func() []int {
			return []int{count(tourneyKnights.All(ada)), count(tourneyKnights.All(bo)), count(tourneyKnights.All(cy))}
		}
		must(t, bo.Enter(7))
		s.partyOf(ada, bo)
		wantError(t, ada.EndEncounter(), warren.ErrRefused, "no encounter")

		must(t, bo.StartEncounter())
		s.Settle()
		first := ada.Zone()
		want(t, "ada is in an encounter", first.IsEncounter(), true)
		wantList(t, "the others' zones", []warren.ZoneID{bo.Zone(), cy.Zone()}, first, 0)
		wantList(t, "the knights that each sees", knights(), 2, 2, 1)
		wantList(t, "the encounter's master", []warren.MemberID{ada.Master(), bo.Master()}, ada.Me(), ada.Me())
		wantError(t, ada.StartEncounter(), warren.ErrRefused, "already")
		spawn(t, tourneyOgres, ada, TourneyOgre{})

		must(t, ada.EndEncounter())
		s.Settle()
		wantList(t, "the zones after", []warren.ZoneID{ada.Zone(), bo.Zone(), cy.Zone()}, 0, 7, 0)
		wantList(t, "the knights that each sees", knights(), 2, 1, 2)
		s.partyIs(ada, bo)

		must(t, ada.StartEncounter())
		must(t, bo.StartEncounter())
		s.Settle()
		want(t, "both started one and the same", ada.Zone(), bo.Zone())
		want(t, "it is a fresh one", ada.Zone().IsEncounter() && ada.Zone() != first, true)
		want(t, "ogres left over", count(tourneyOgres.All(bo)), 0)
	})
}

func TestNobodyElseCanEnterAnEncounter(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		must(t, ada.StartEncounter())
		s.Settle()
		want(t, "ada is in an encounter alone", ada.Zone().IsEncounter(), true)

		wantError(t, bo.Enter(ada.Zone()), warren.ErrRefused, "encounter")
		o := s.options("cy")
		o.Zone = ada.Zone()
		if _, err := s.TryJoin(s.game, o); err == nil {
			t.Error("cy joined straight into the encounter")
		}
		s.partyOf(ada, bo)
		want(t, "the zone of one who joined the party later", bo.Zone(), 0)

		before := ada.Zone()
		must(t, bo.StartEncounter())
		s.Settle()
		want(t, "ada's zone", ada.Zone(), before)
		want(t, "bo has an encounter of his own", bo.Zone().IsEncounter() && bo.Zone() != before, true)
	})
}

func TestTheMapGoesOnDuringAnEncounter(t *testing.T) {
	inEveryTourney(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.tourneyLevel(s.join("ada")), s.tourneyLevel(s.join("bo"))
		s.Settle()
		change(t, s.tourneyOgre(ada), func(o *TourneyOgre) { o.HP, o.Plan = 60, 5 })
		must(t, ada.StartEncounter())
		s.Settle()
		want(t, "ogres in the encounter", count(tourneyOgres.All(ada)), 0)
		want(t, "the map's master", bo.Master(), bo.Me())
		want(t, "the ogre that bo took on", s.tourneyOgre(bo).Value(), TourneyOgre{at(100, 100), 60, 5})

		change(t, s.tourneyOgre(bo), func(o *TourneyOgre) { o.Pos, o.HP = at(101, 100), 30 })
		s.Settle()
		must(t, ada.EndEncounter())
		s.Settle()
		got := s.tourneyOgre(ada).Value()
		want(t, "the ogre that ada finds", TourneyOgre{Pos: got.Pos, HP: got.HP}, TourneyOgre{Pos: at(101, 100), HP: 30})
	})
}

func TestAnEmptyMapIsAsThePartyLeftIt(t *testing.T) {
	inEveryTourney(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.tourneyLevel(s.join("ada")), s.tourneyLevel(s.join("bo"))
		s.partyOf(ada, bo)
		slain, err := tourneyOgres.Place(ada, 1, TourneyOgre{HP: 1})
		must(t, err)
		must(t, slain.Despawn())
		left := TourneyOgre{at(103, 101), 60, 5}
		must(t, s.tourneyOgre(ada).Set(left))
		must(t, ada.StartEncounter())
		s.Run(10 * time.Second)
		want(t, "bo is in the encounter", bo.Zone().IsEncounter(), true)

		must(t, bo.EndEncounter())
		s.Settle()
		owner, other := ada, bo
		if !s.tourneyOgre(ada).Mine() {
			owner, other = bo, ada
		}
		want(t, "the ogre has an owner", s.tourneyOgre(owner).Mine(), true)
		want(t, "the owner's ogre", s.tourneyOgre(owner).Value(), left)
		want(t, "the other's ogre", s.tourneyOgre(other).Value(), TourneyOgre{Pos: left.Pos, HP: left.HP})
		_, err = tourneyOgres.Place(bo, 1, TourneyOgre{HP: 1})
		wantError(t, err, warren.ErrGone)
	})
}
