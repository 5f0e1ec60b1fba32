package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/export"
	"github.com/warren/warren/internal/server/store/db"
)

// withRoom reads a stored room and its saves, through Open or Take, and holds it open while work runs.
func withRoom(s *db.Store, name string, open func(string) ([][]byte, error), work func(*host.Offline) error) error {
	entries, err := open(name)
	if err != nil {
		return err
	}
	defer s.Release(name)
	if len(entries) == 0 {
		return fmt.Errorf(`there is no room %q; name it as GAME/ROOM, as "warren data list" does`, name)
	}
	var saves []journal.Save
	for save, err := range s.Saves(name) {
		if err != nil {
			return err
		}
		saves = append(saves, save)
	}
	_, short := wire.SplitKey(name)
	room, err := host.OpenOffline(short, entries, saves)
	if err != nil {
		return fmt.Errorf("room %q cannot be read: %w", name, err)
	}
	return work(room)
}

type dataExportCommand struct {
	Room string `arg:"" help:"The room, as GAME/ROOM."`
	File string `arg:"" optional:"" type:"path" help:"The file to write, which must not exist (default: standard output)."`
}

func (c *dataExportCommand) Run(data *dataCommand) error {
	return data.with(false, func(s *db.Store) error { return withRoom(s, roomName(s, c.Room), s.Open, c.write) })
}

func (c *dataExportCommand) write(room *host.Offline) error {
	return writeExport(c.File, func(out io.Writer) error { return export.Write(out, room.Schema, &room.Objects) })
}

// writeExport has a new file written, or standard output if it has no name.
func writeExport(file string, write func(io.Writer) error) error {
	if file == "" {
		return write(os.Stdout)
	}
	// A file that is there may be one that someone has spent an hour mending.
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(write(f), f.Close()); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	return nil
}

type dataImportCommand struct {
	Room string `arg:"" help:"The room, as GAME/ROOM. No seat in it may be taken."`
	File string `arg:"" type:"path" help:"What export wrote, mended or not."`
}

func (c *dataImportCommand) Run(data *dataCommand) error {
	file, err := os.ReadFile(c.File)
	if err != nil {
		return err
	}
	return data.with(true, func(s *db.Store) error {
		// Take would interrupt whoever is playing, so all is checked first without it.
		name := roomName(s, c.Room)
		if err := withRoom(s, name, s.Open, func(room *host.Offline) error { return c.fill(room, file) }); err != nil {
			return err
		}
		return withRoom(s, name, s.Take, func(room *host.Offline) error {
			if err := c.fill(room, file); err != nil {
				return err
			}
			return replaceRoom(s, name, room)
		})
	})
}

// fill gives a room a file's objects in place of its own, in memory.
func (c *dataImportCommand) fill(room *host.Offline, file []byte) error {
	if room.Occupied() {
		return fmt.Errorf("a seat is taken in room %q; import once its members have left", c.Room)
	}
	objects, err := export.Read(file, room.Schema, room.Knows)
	if err == nil {
		err = export.CheckLimits(&room.Objects, &objects)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	room.Objects = objects
	return nil
}

func replaceRoom(s *db.Store, name string, room *host.Offline) error {
	batch, err := room.Batch()
	if err != nil {
		return err
	}
	stored := make(chan error, 1)
	s.Append(name, batch, func(err error) { stored <- err })
	if err := <-stored; err != nil {
		return err
	}
	fmt.Printf("room %q has the file's objects\n", name)
	return nil
}
