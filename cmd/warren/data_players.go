package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/player"
	"github.com/warren/warren/internal/server/export"
	"github.com/warren/warren/internal/server/store/db"
)

type dataPlayersCommand struct {
	List   dataPlayersListCommand   `cmd:"" help:"List the players who have a save in a game."`
	Export dataPlayersExportCommand `cmd:"" help:"Write a player's save as JSON."`
	Import dataPlayersImportCommand `cmd:"" help:"Replace an absent player's save with that in a JSON file."`
	Delete dataPlayersDeleteCommand `cmd:"" help:"Delete an absent player's save for good."`
}

type dataPlayersListCommand struct {
	Game string `arg:"" help:"The game."`
}

func (c *dataPlayersListCommand) Run(data *dataCommand) error {
	return data.with(false, func(s *db.Store) (failures error) {
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "SUBJECT\tSTATE\tTRUSTED\tSIZE") // Flush has any error
		prefix := player.SaveKey(c.Game, "")
		for r, err := range s.ListRecords(prefix) {
			if r.Key == "" {
				failures = errors.Join(failures, err)
				break
			}
			subject := strings.TrimPrefix(r.Key, prefix)
			save, unreadable := parseSave(r)
			if err = errors.Join(err, unreadable); err != nil {
				failures = errors.Join(failures, err)
				_, _ = fmt.Fprintf(table, "%q\tdamaged\t-\t-\n", subject)
				continue
			}
			state, trusted := "free", "no"
			if save.Room != "" {
				state = fmt.Sprintf("with room %q", save.Room)
			}
			if save.Trusted {
				trusted = "yes"
			}
			_, _ = fmt.Fprintf(table, "%q\t%s\t%s\t%s\n", subject, state, trusted, humanize.IBytes(uint64(len(save.Objects))))
		}
		return errors.Join(table.Flush(), failures)
	})
}

func parseSave(r journal.Record) (player.Save, error) {
	save, err := player.ParseSave(r.Data)
	if err != nil {
		return save, fmt.Errorf("record %q cannot be read: %w", r.Key, err)
	}
	return save, nil
}

// playerArgs name a player's save.
type playerArgs struct {
	Game    string `arg:"" help:"The game."`
	Subject string `arg:"" help:"The player's subject."`
}

// read takes the subject as it is, or in the quotes that list prints.
func (p *playerArgs) read(s *db.Store) (r journal.Record, save player.Save, err error) {
	if p.Game == "" || p.Subject == "" || p.Subject == `""` { // most likely a variable that was not set
		return r, save, errors.New("the game or the subject is empty")
	}
	r, err = s.ReadRecord(player.SaveKey(p.Game, player.Shorten(p.Subject)))
	if unquoted, failed := strconv.Unquote(p.Subject); failed == nil && err == nil && r.Stamp == 0 {
		p.Subject = unquoted
		r, err = s.ReadRecord(player.SaveKey(p.Game, player.Shorten(p.Subject)))
	}
	if err == nil {
		save, err = parseSave(r)
	}
	return r, save, err
}

func (p *playerArgs) errNoSave() error {
	return fmt.Errorf(`player %q has no save in game %q; name it as "warren data players list" does`, p.Subject, p.Game)
}

// replace gives a save that was read other data, unless the player may be using it. A room that takes it meanwhile wins.
func (p *playerArgs) replace(s *db.Store, r journal.Record, save player.Save, data []byte) error {
	if room := wire.Key(p.Game, save.Room); save.Room != "" && s.Peek(room) == journal.Unsure {
		return fmt.Errorf("room %q has the save of player %q on lease, and a seat is taken there or the room is damaged; try again once the player has left, or the room is empty", room, p.Subject)
	}
	// No room that has ever had the save can know this stamp, and there is space to count up from it.
	err := s.Swap(journal.Swap{Record: journal.Record{Key: r.Key, Stamp: 1 + rand.Int64N(1<<62), Data: data}, From: r.Stamp})
	if errors.Is(err, journal.ErrChanged) {
		return fmt.Errorf("player %q may just have joined a room; try again: %w", p.Subject, err)
	}
	return err
}

type dataPlayersExportCommand struct {
	playerArgs
	File string `arg:"" optional:"" type:"path" help:"The file to write, which must not exist (default: standard output)."`
}

func (c *dataPlayersExportCommand) Run(data *dataCommand) error {
	return data.with(false, func(s *db.Store) error {
		r, save, err := c.read(s)
		if err != nil {
			return err
		} else if r.Stamp == 0 {
			return c.errNoSave()
		}
		return writeExport(c.File, func(out io.Writer) error { return export.WriteSave(out, c.Game, save) })
	})
}

type dataPlayersImportCommand struct {
	playerArgs
	File string `arg:"" type:"path" help:"What export wrote, mended or not."`
}

func (c *dataPlayersImportCommand) Run(data *dataCommand) error {
	file, err := os.ReadFile(c.File)
	if err != nil {
		return err
	}
	return data.with(true, func(s *db.Store) error {
		r, old, err := c.read(s)
		if errors.Is(err, journal.ErrDamaged) {
			return fmt.Errorf(`%w; first run "warren data players delete", which keeps a copy`, err)
		} else if err != nil {
			return err
		}
		save, err := export.ReadSave(file, c.Game, old)
		if err != nil {
			return fmt.Errorf("%s: %w", c.File, err)
		}
		if err := c.replace(s, r, old, save.Marshal()); err != nil {
			return err
		}
		if r.Stamp == 0 { // which shows up a misspelt subject
			fmt.Printf("player %q had no save, and now has the file's objects\n", c.Subject)
		} else {
			fmt.Printf("player %q has the file's objects\n", c.Subject)
		}
		return nil
	})
}

type dataPlayersDeleteCommand struct{ playerArgs }

func (c *dataPlayersDeleteCommand) Run(data *dataCommand) error {
	return data.with(true, func(s *db.Store) error {
		r, save, err := c.read(s)
		switch {
		case errors.Is(err, journal.ErrDamaged):
			err = s.DropRecord(r.Key)
		case err != nil:
		case r.Stamp == 0:
			err = c.errNoSave()
		default:
			err = c.replace(s, r, save, nil)
		}
		if err == nil {
			fmt.Printf("the save of player %q is gone\n", c.Subject)
		}
		return err
	})
}
