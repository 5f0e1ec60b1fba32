package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/store/db"
	"github.com/warren/warren/internal/server/store/format1"
)

type dataMigrateCommand struct {
	NATS secret `name:"nats" required:"" placeholder:"URL,..." help:"The NATS servers, as the nodes were given them."`
}

func (c *dataMigrateCommand) Run(ctx context.Context, data *dataCommand) error {
	if data.Data == nil && data.Database == nil { // a cluster's rooms are not meant for the default directory
		return errors.New("say where the rooms are to go, with --database or --data")
	}
	cluster, err := format1.OpenCluster(ctx, string(c.NATS), format1.Silence, slog.Default())
	if err != nil {
		return err
	}
	defer cluster.Close()
	return data.withNew(func(s *db.Store) error {
		tally, err := cluster.CopyTo(ctx, s)
		fmt.Printf("rooms copied: %d, of which damaged: %d; already there: %d\n", tally.Copied, tally.Damaged, tally.Present)
		return err
	})
}

// unmigrated returns the directory that the command is about, if that still has format 1.
func (c *dataCommand) unmigrated() (dir string, ok bool) {
	dir, err := dataDir(c.Data)
	return dir, c.Database == nil && err == nil && format1.Pending(dir)
}

// lockAndMigrate prepares a directory as a server does.
func lockAndMigrate(dir string) (unlock func() error, err error) {
	if unlock, err = db.Lock(dir); err != nil {
		return nil, err
	}
	if err := format1.Migrate(dir, slog.Default()); err != nil {
		return nil, errors.Join(err, unlock())
	}
	return unlock, nil
}

// checkFormat1 is "warren data check" for a directory that has yet to be migrated.
func checkFormat1(dir string) error {
	unlock, err := db.Lock(dir) // under a running server of that format, whole rooms would seem damaged
	if err != nil {
		return fmt.Errorf("data directory %q: %w", dir, err)
	}
	defer func() { _ = unlock() }() // the lock ends with the process

	fmt.Println("the directory has format 1, and will be migrated when a server starts in it")
	var c census
	listDamaged, err := format1.Check(dir, func(r db.Imported) {
		summary := db.Summary{Name: r.Name, Written: r.Written}
		if r.Damage != "" {
			summary.Damage = fmt.Errorf("room %q is %w: %s", r.Name, journal.ErrDamaged, r.Damage)
		}
		c.count(summary)
	})
	if err != nil {
		return fmt.Errorf("data directory %q: %w", dir, err)
	}
	if listDamaged {
		err = fmt.Errorf("the list of rooms is %w, and rooms may be missing from it", journal.ErrDamaged)
	}
	return c.report(err)
}
