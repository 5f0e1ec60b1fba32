package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/player"
	"github.com/warren/warren/internal/server/store"
	"github.com/warren/warren/internal/server/store/db"
)

type dataBansCommand struct {
	List dataBansListCommand `cmd:"" help:"List the bans that are in force."`
	Lift dataBansLiftCommand `cmd:"" help:"End bans, on every node at once."`
}

type dataBansListCommand struct {
	Game string `arg:"" optional:"" help:"The game (default: all)."`
}

func (c *dataBansListCommand) Run(data *dataCommand) error {
	return data.with(false, func(s *db.Store) error {
		bans, err := player.Bans(s, time.Now())
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "BAN\tGAME\tFROM\tSUBJECT\tNAME\tREASON\tUNTIL") // Flush has any error
		for _, b := range bans {
			if c.Game != "" && wire.Fold(c.Game) != wire.Fold(b.Game) {
				continue
			}
			from := fmt.Sprintf("room %q", b.Room)
			if b.GameWide {
				from = "the whole game"
			}
			_, _ = fmt.Fprintf(table, "%q\t%q\t%s\t%q\t%q\t%q\t%s\n", b.Key(), b.Game, from, b.Subject, b.Name, b.Reason, b.Until.Format(time.RFC3339))
		}
		return errors.Join(table.Flush(), err)
	})
}

type dataBansLiftCommand struct {
	Bans []string `arg:"" name:"ban" help:"The bans, each as in the first column of their list."`
}

func (c *dataBansLiftCommand) Run(data *dataCommand) error {
	return data.with(true, func(s *db.Store) error {
		return changeEach(c.Bans, recordKey, "ban %q is lifted\n", func(key string) error {
			err := store.LiftBan(s, key)
			if errors.Is(err, wire.ErrGone) {
				return fmt.Errorf(`%s; name it as "warren data bans list" does`, wire.Text(err))
			}
			return err
		})
	})
}

// recordKey takes a key as it is, or in the quotes that lists print. No key begins with one.
func recordKey(key string) string {
	if unquoted, err := strconv.Unquote(key); err == nil {
		return unquoted
	}
	return key
}
