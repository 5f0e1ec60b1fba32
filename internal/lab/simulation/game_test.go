package simulation

import (
	"github.com/warren/warren"
	"github.com/warren/warren/orders"
)

// A game has the definitions that a seed is played with.
type game struct {
	*warren.Game

	scoped, unscoped, unguessed *warren.Kind[mob]
	kinds                       []*warren.Kind[mob]
	mobsEach                    int // that a player keeps, between swarms

	nearest, mastered, fixture *warren.Kind[beast] // a fixture is only ever placed
	breeds                     []*warren.Kind[beast]
	// placements are every zone's, by index. The last is placed only once the network has healed.
	placements []*warren.Kind[beast]
	prods      *warren.Event[prod]

	letters, decrees, cues, shouts *warren.Event[note] // decrees are numbered among the letters

	accounts               *warren.Objects[account]
	chronicles             *warren.Objects[chronicle]
	receipts               *warren.Objects[receipt]
	diaries, crowns, tiles *warren.Objects[label]

	wars    *orders.Rules[*war]
	marches *orders.Order[march]

	// Only the secret game has these.
	shades   []*shadeKind
	decoys   *warren.Kind[shade] // the cheat's own
	pleas    *warren.Request[plea, reply]
	purses   *warren.Objects[purse]
	treasury *warren.Objects[account]
	stubs    *warren.Objects[receipt]
	carts    []*cartKind
	darts    *warren.Kind[dart]
}

var openGame = newGame()

func newSecretGame() *game {
	d := newGame()
	d.mobsEach = 3 // they take most of a seed's time
	for _, k := range []shadeKind{
		{name: "rogue"},
		{name: "pet", KindOptions: warren.KindOptions{Local: true}},
		{name: "stray", KindOptions: warren.KindOptions{Control: warren.Nearest}},
		{name: "moth", KindOptions: warren.KindOptions{Control: warren.Nearest, Local: true}},
		{name: "lurker", KindOptions: warren.KindOptions{Control: warren.ZoneMaster}},
		{name: "vole", KindOptions: warren.KindOptions{Control: warren.ZoneMaster, Local: true}},
	} {
		k.Kind = warren.DefineKind[shade](d.Game, k.name, k.KindOptions)
		d.shades = append(d.shades, &k)
	}
	d.decoys = warren.DefineKind[shade](d.Game, "decoy", warren.KindOptions{Local: true})
	d.pleas = warren.DefineRequest[plea, reply](d.Game, "plea")
	d.purses = warren.DefineObjects[purse](d.Game, "purse", warren.ObjectOptions{Reach: warren.PerPlayer, MasterOnly: true})
	d.treasury = warren.DefineObjects[account](d.Game, "treasury", warren.ObjectOptions{MasterOnly: true})
	d.stubs = warren.DefineObjects[receipt](d.Game, "stub", warren.ObjectOptions{MasterOnly: true})
	return d
}

func (g *game) hasSecrets() bool { return g.pleas != nil }

func newGame() *game {
	g := warren.NewGame("simulation")
	d := &game{
		Game: g, mobsEach: 12,

		scoped:    warren.DefineKind[mob](g, "scoped", warren.KindOptions{}),
		unscoped:  warren.DefineKind[mob](g, "unscoped", warren.KindOptions{Unscoped: true}),
		unguessed: warren.DefineKind[mob](g, "unguessed", warren.KindOptions{Unscoped: true, NoExtrapolation: true}),

		nearest:  warren.DefineKind[beast](g, "nearest", warren.KindOptions{Control: warren.Nearest}),
		mastered: warren.DefineKind[beast](g, "mastered", warren.KindOptions{Control: warren.ZoneMaster}),
		fixture:  warren.DefineKind[beast](g, "fixture", warren.KindOptions{}),
		prods:    warren.DefineEvent[prod](g, "prod", warren.EventOptions{}),

		letters: warren.DefineEvent[note](g, "letter", warren.EventOptions{}),
		decrees: warren.DefineEvent[note](g, "decree", warren.EventOptions{MasterOnly: true}),
		cues:    warren.DefineEvent[note](g, "cue", warren.EventOptions{Timed: true}),
		shouts:  warren.DefineEvent[note](g, "shout", warren.EventOptions{Unreliable: true}),

		accounts:   warren.DefineObjects[account](g, "account", warren.ObjectOptions{}),
		chronicles: warren.DefineObjects[chronicle](g, "chronicle", warren.ObjectOptions{}),
		receipts:   warren.DefineObjects[receipt](g, "receipt", warren.ObjectOptions{}),
		diaries:    warren.DefineObjects[label](g, "diary", warren.ObjectOptions{Reach: warren.Private}),
		crowns:     warren.DefineObjects[label](g, "crown", warren.ObjectOptions{MasterOnly: true}),
		tiles:      warren.DefineObjects[label](g, "tile", warren.ObjectOptions{Reach: warren.PerZone}),

		wars: orders.Define[*war](g, "war", orders.Options{}),
	}
	d.marches = orders.DefineOrder(d.wars, "march", (*war).obey)
	d.kinds = []*warren.Kind[mob]{d.scoped, d.unscoped, d.unguessed}
	d.breeds = []*warren.Kind[beast]{d.nearest, d.mastered, d.fixture}
	d.placements = []*warren.Kind[beast]{d.nearest, d.nearest, d.nearest, d.mastered, d.fixture, d.nearest, d.nearest}
	return d
}
