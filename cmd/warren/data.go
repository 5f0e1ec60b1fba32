package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/store/db"
	"github.com/warren/warren/internal/server/store/format1"
)

type dataCommand struct {
	List    dataListCommand    `cmd:"" help:"List the stored rooms."`
	Check   dataCheckCommand   `cmd:"" help:"Read all that is stored, and say what is damaged. It changes nothing."`
	Backup  dataBackupCommand  `cmd:"" help:"Write every room, player's save and ban to a new file, while the server runs."`
	Restore dataRestoreCommand `cmd:"" help:"Put a backup into an empty store."`
	Export  dataExportCommand  `cmd:"" help:"Write a room's objects as JSON."`
	Import  dataImportCommand  `cmd:"" help:"Replace an empty room's objects with those in a JSON file."`
	Players dataPlayersCommand `cmd:"" help:"List, export, import and delete the saves that follow players from room to room."`
	Bans    dataBansCommand    `cmd:"" help:"List and lift bans."`
	Salvage dataSalvageCommand `cmd:"" help:"Take damaged rooms back to their last whole state, and keep a copy of what is dropped."`
	Drop    dataDropCommand    `cmd:"" help:"Delete rooms for good."`
	Migrate dataMigrateCommand `cmd:"" help:"Copy the rooms of a stopped cluster that kept them in NATS."`

	Data          *string `xor:"store" placeholder:"DIR" help:"The server's data directory (default: that of serve)."`
	Database      *secret `xor:"store" placeholder:"URL" help:"A cluster's PostgreSQL, as postgres://USER:PASSWORD@HOST/NAME."`
	AllowUnsynced bool    `help:"Write to a PostgreSQL that acknowledges commits before they are on disk."`
}

// with opens a store that exists. A server may be using it meanwhile.
func (c *dataCommand) with(write bool, work func(*db.Store) error) error {
	return c.open(db.Options{ReadOnly: !write}, false, work)
}

// withNew is with for a command that fills a store, which it creates if need be. No server may have its directory.
func (c *dataCommand) withNew(work func(*db.Store) error) error {
	return c.open(db.Options{}, true, work)
}

func (c *dataCommand) open(o db.Options, create bool, work func(*db.Store) error) (err error) {
	var where, called string
	if c.Database != nil {
		if where, called = string(*c.Database), "the database"; !db.IsURL(where) {
			return errors.New("--database must be a URL that begins with postgres://")
		}
	} else {
		dir, err := dataDir(c.Data)
		if err != nil {
			return err
		}
		where, called = db.File(dir), fmt.Sprintf("data directory %q", dir)
		unlock, err := prepareDir(dir, create, o.ReadOnly)
		if err != nil {
			return fmt.Errorf("%s: %w", called, err)
		}
		defer func() { _ = unlock() }() // the lock ends with the process
	}
	o.AllowUnsynced = c.AllowUnsynced
	s, err := db.Open(where, o)
	if err != nil {
		return fmt.Errorf("%s: %w", called, err)
	}
	return errors.Join(work(s), s.Close())
}

// prepareDir locks a directory that is to be filled or migrated, and makes sure that any other has a store.
func prepareDir(dir string, create, readOnly bool) (unlock func() error, err error) {
	switch old := format1.Pending(dir); {
	case old && readOnly:
		return nil, errors.New(`it has format 1, which only "warren data check" reads; start the server once to migrate it`)
	case old || create:
		return lockAndMigrate(dir)
	}
	if _, err = os.Stat(db.File(dir)); errors.Is(err, fs.ErrNotExist) {
		err = errors.New("no server has kept rooms there; name its directory with --data")
	}
	return func() error { return nil }, err
}

// roomName takes a room's name as it is, or in the quotes that list and check print.
func roomName(s *db.Store, name string) string {
	if unquoted, err := strconv.Unquote(name); err == nil && s.Peek(name) == journal.Absent {
		return unquoted
	}
	return name
}

// changeEach goes on past a failure. done is a format for the name of what was changed.
func changeEach(names []string, resolve func(string) string, done string, change func(string) error) (err error) {
	for _, name := range names {
		name = resolve(name)
		if failure := change(name); failure != nil {
			err = errors.Join(err, failure)
		} else {
			fmt.Printf(done, name)
		}
	}
	return err
}

func changeRooms(s *db.Store, names []string, change func(string) error, done string) error {
	return changeEach(names, func(name string) string { return roomName(s, name) }, "room %q is "+done+"\n", change)
}

func changeRecords(keys []string, change func(string) error, done string) error {
	return changeEach(keys, recordKey, "record %q is "+done+"\n", change)
}

type dataListCommand struct{}

func (dataListCommand) Run(data *dataCommand) error {
	return data.with(false, func(s *db.Store) error {
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "ROOM\tSTATE\tOBJECTS\tSAVES\tSIZE\tWRITTEN\tKEEP") // Flush has any error
		err := s.List(func(r db.Summary) {
			state, objects, keep := "empty", "no", "-"
			if r.Damage != nil {
				state = "damaged"
			} else if r.Occupied {
				state = "occupied"
			}
			if r.Precious {
				objects = "yes"
			}
			if r.Keep > 0 {
				keep = r.Keep.String()
			}
			_, _ = fmt.Fprintf(table, "%q\t%s\t%s\t%d\t%s\t%s\t%s\n", r.Name, state, objects, r.Saves, humanize.IBytes(uint64(max(r.Size, 0))), r.Written.Format(time.RFC3339), keep)
		})
		return errors.Join(table.Flush(), err)
	})
}

// A census counts the rooms and records that a command has read, and prints the damaged ones.
type census struct {
	rooms, records          int
	damaged, damagedRecords []string
}

func (c *census) countRecord(r db.Summary) {
	switch c.records++; {
	case r.Damage == nil:
		return
	case r.Salvageable:
		fmt.Printf("%v; it can be salvaged\n", r.Damage)
	default:
		fmt.Printf("%v; it can only be dropped\n", r.Damage)
	}
	c.damagedRecords = append(c.damagedRecords, r.Name)
}

func (c *census) count(r db.Summary) {
	if r.Record {
		c.countRecord(r)
		return
	}
	switch c.rooms++; {
	case r.Damage == nil:
		return
	case r.Written.IsZero():
		fmt.Printf("%v; it can only be dropped\n", r.Damage)
	default:
		fmt.Printf("%v; it can be salvaged as of %s\n", r.Damage, r.Written.Format(time.RFC3339))
	}
	c.damaged = append(c.damaged, r.Name)
}

// report ends a command that has read every room, and fails if anything is damaged.
func (c *census) report(err error) error {
	if err != nil && !errors.Is(err, journal.ErrDamaged) {
		return err
	}
	fmt.Printf("rooms: %d, damaged: %d\n", c.rooms, len(c.damaged))
	if c.records > 0 {
		fmt.Printf("players' saves and bans: %d, damaged: %d\n", c.records, len(c.damagedRecords))
	}
	switch {
	case err != nil:
		return fmt.Errorf(`%w; restore a backup, or stop the server and run "warren data salvage --all"`, err)
	case len(c.damagedRecords) > 0:
		return errors.New(`there is damage; restore an earlier backup, or use "warren data salvage" or "warren data drop", with --record for a record`)
	case len(c.damaged) > 0:
		return errors.New(`there is damage; restore an earlier backup, or use "warren data salvage" or "warren data drop"`)
	}
	return nil
}

type dataCheckCommand struct{}

func (dataCheckCommand) Run(data *dataCommand) error {
	if dir, ok := data.unmigrated(); ok {
		return checkFormat1(dir)
	}
	return data.with(false, func(s *db.Store) error {
		var c census
		return c.report(s.Check(c.count))
	})
}

type dataBackupCommand struct {
	File string `arg:"" type:"path" help:"The file to write, which must not exist."`
}

func (b *dataBackupCommand) Run(data *dataCommand) error {
	return data.with(false, func(s *db.Store) error {
		var c census
		return c.report(s.Backup(b.File, c.count))
	})
}

type dataRestoreCommand struct {
	File string `arg:"" type:"path" help:"What backup wrote."`
}

func (r *dataRestoreCommand) Run(data *dataCommand) error {
	backup, err := db.Open(r.File, db.Options{ReadOnly: true})
	if err == nil {
		// Damage that hides a room would otherwise pass unseen.
		defer func() { _ = backup.Close() }() // it was only read
		err = backup.Check(func(db.Summary) {})
	}
	if err != nil {
		return fmt.Errorf("%q is not a whole backup: %w", r.File, err)
	}
	return data.withNew(func(s *db.Store) error {
		var c census
		return c.report(s.Restore(backup, c.count))
	})
}

type dataSalvageCommand struct {
	Rooms   []string `arg:"" optional:"" name:"room" help:"The rooms, each as GAME/ROOM."`
	Records []string `name:"record" sep:"none" env:"-" placeholder:"KEY" help:"A player's save or a ban, as check names it."`
	All     bool     `help:"Salvage every damaged room and record, and rebuild the database if its own structure is damaged."`
}

func (c *dataSalvageCommand) Run(data *dataCommand) error {
	if c.All == (len(c.Rooms)+len(c.Records) > 0) {
		return errors.New("either name the rooms or records to salvage, or pass --all")
	}
	if c.All {
		_, migrate := data.unmigrated()
		var found []db.Summary
		check := func(s *db.Store) error {
			found = nil
			return s.Check(func(r db.Summary) {
				if r.Damage != nil {
					found = append(found, r)
				}
			})
		}
		err := data.with(migrate, check)
		if errors.Is(err, journal.ErrDamaged) && data.Database == nil {
			if err = rebuild(data); err == nil {
				err = data.with(false, check)
			}
		}
		if err != nil {
			return err
		}
		var told census
		for _, r := range found {
			told.count(r)
		}
		c.Rooms, c.Records = told.damaged, told.damagedRecords
	}
	return data.with(true, func(s *db.Store) error {
		salvage := func(name string) error { return s.Salvage(name, membersIn) }
		return errors.Join(changeRooms(s, c.Rooms, salvage, "whole"), changeRecords(c.Records, s.SalvageRecord, "whole"))
	})
}

// membersIn counts the members that a journal has ever had.
func membersIn(entries [][]byte) (n uint32, err error) {
	room, err := host.OpenOffline("", entries, nil)
	for err == nil && room.Knows(wire.MemberID(n+1)) {
		n++
	}
	return n, err
}

func rebuild(data *dataCommand) error {
	dir, err := dataDir(data.Data)
	if err != nil {
		return err
	}
	unlock, err := db.Lock(dir)
	if err != nil {
		return fmt.Errorf("data directory %q cannot be rebuilt: %w", dir, err)
	}
	kept, err := db.Rebuild(db.File(dir))
	if err == nil {
		fmt.Printf("the database is rebuilt, and the damaged one is kept as %q\n", kept)
	}
	return errors.Join(err, unlock())
}

type dataDropCommand struct {
	Rooms   []string `arg:"" optional:"" name:"room" help:"The rooms, each as GAME/ROOM."`
	Records []string `name:"record" sep:"none" env:"-" placeholder:"KEY" help:"A player's save or a ban that is damaged, as check names it."`
}

func (c *dataDropCommand) Run(data *dataCommand) error {
	if len(c.Rooms)+len(c.Records) == 0 {
		return errors.New("name the rooms to drop, or a damaged record with --record")
	}
	return data.with(true, func(s *db.Store) error {
		return errors.Join(changeRooms(s, c.Rooms, s.Delete, "gone"), changeRecords(c.Records, s.DropRecord, "gone"))
	})
}
