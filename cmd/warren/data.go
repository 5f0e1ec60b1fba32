package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/alecthomas/kong"

	"github.com/warren/warren/internal/store/disk"
)

// dataDir resolves the flag --data, which is nil if it was not given.
func dataDir(flag *string) (string, error) {
	switch {
	case flag == nil:
		return defaultDataDir(runtime.GOOS, os.Getenv)
	case *flag == "": // most likely a variable that was not set
		return "", errors.New("--data is empty; give it a directory")
	}
	return kong.ExpandPath(*flag), nil
}

// defaultDataDir is where the user's system keeps a program's data.
func defaultDataDir(system string, getenv func(string) string) (string, error) {
	if base := getenv("XDG_DATA_HOME"); filepath.IsAbs(base) { // its specification ignores a relative one
		return filepath.Join(base, "warren"), nil
	}
	variable, below := "HOME", ".local/share"
	switch system {
	case "darwin":
		below = "Library/Application Support"
	case "windows":
		variable, below = "LocalAppData", ""
	}
	base := getenv(variable)
	if base == "" {
		return "", fmt.Errorf("there is no default data directory, since $%s is not set; pass --data", variable)
	}
	return filepath.Join(base, below, "warren"), nil
}

type dataCommand struct {
	Check   dataCheckCommand   `cmd:"" help:"List the stored rooms, and say which are damaged."`
	Salvage dataSalvageCommand `cmd:"" help:"Take damaged rooms back to their last whole state."`
	Drop    dataDropCommand    `cmd:"" help:"Delete rooms for good."`

	Data *string `placeholder:"DIR" help:"The server's data directory (default: that of serve)."`
}

// with opens the store, where no room expires meanwhile.
func (c *dataCommand) with(work func(*disk.Store) error) error {
	dir, err := dataDir(c.Data)
	if err != nil {
		return err
	}
	if !disk.Exists(dir) {
		return fmt.Errorf("no server has kept rooms in %q; name its directory with --data", dir)
	}
	s, err := disk.Open(dir, disk.Options{})
	if err != nil {
		return err
	}
	return errors.Join(work(s), s.Close())
}

// changeRooms applies a change to rooms, named as they are or in the quotes that check prints.
func changeRooms(s *disk.Store, names []string, change func(string) error, done string) (err error) {
	stored := s.Rooms()
	for _, name := range names {
		exact := slices.ContainsFunc(stored, func(r disk.Summary) bool { return r.Name == name })
		if unquoted, err := strconv.Unquote(name); err == nil && !exact {
			name = unquoted
		}
		if failure := change(name); failure != nil {
			err = errors.Join(err, failure)
		} else {
			fmt.Printf("room %q is %s\n", name, done)
		}
	}
	return err
}

type dataCheckCommand struct{}

// Run fails if anything is damaged.
func (dataCheckCommand) Run(data *dataCommand) error {
	return data.with(func(s *disk.Store) error {
		rooms, damaged := s.Rooms(), len(s.Damaged())
		for _, r := range rooms {
			switch when := r.Written.Format(time.RFC3339); {
			case r.Damage == nil && r.Vacant:
				fmt.Printf("room %q is whole and empty, as of %s\n", r.Name, when)
			case r.Damage == nil:
				fmt.Printf("room %q is whole and occupied, as of %s\n", r.Name, when)
			case r.Written.IsZero():
				fmt.Printf("%v; it can only be dropped\n", r.Damage)
			default:
				fmt.Printf("%v; it can be salvaged as of %s\n", r.Damage, when)
			}
		}
		fmt.Printf("rooms: %d, damaged: %d\n", len(rooms), damaged)
		switch {
		case s.ListDamaged():
			return errors.New(`the list of rooms is damaged, and rooms may be missing from it; restore a backup, or accept it with "warren data salvage --all"`)
		case damaged > 0:
			return errors.New(`there is damage; restore a backup, or use "warren data salvage" or "warren data drop"`)
		}
		return nil
	})
}

type dataSalvageCommand struct {
	Rooms []string `arg:"" optional:"" name:"room" help:"The rooms, each as GAME/ROOM."`
	All   bool     `help:"Salvage every damaged room, and accept the list of rooms as it is."`
}

func (c *dataSalvageCommand) Run(data *dataCommand) error {
	if c.All == (len(c.Rooms) > 0) {
		return errors.New("either name the rooms to salvage, or pass --all")
	}
	return data.with(func(s *disk.Store) error {
		if !c.All {
			return changeRooms(s, c.Rooms, s.Salvage, "whole")
		}
		var names []string
		for _, r := range s.Damaged() {
			names = append(names, r.Name)
		}
		return errors.Join(changeRooms(s, names, s.Salvage, "whole"), s.AcceptList())
	})
}

type dataDropCommand struct {
	Rooms []string `arg:"" name:"room" help:"The rooms, each as GAME/ROOM."`
}

func (c *dataDropCommand) Run(data *dataCommand) error {
	return data.with(func(s *disk.Store) error { return changeRooms(s, c.Rooms, s.Delete, "gone") })
}
