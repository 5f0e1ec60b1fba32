package db

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// Rooms hold private objects and the keys to tickets, so only their owner may read what is in a data directory.
const (
	DirMode  = 0o700
	FileMode = 0o600
)

// File is the database in a data directory.
func File(dir string) string { return filepath.Join(dir, "warren.db") }

// Lock creates a data directory if need be, and keeps other servers out of it until unlock is called or the process ends.
func Lock(dir string) (unlock func() error, err error) {
	if err := makeDir(dir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, errors.New("another process is using it; stop that server, or give this one a directory of its own"))
	}
	return lock.Unlock, nil
}

// makeDir is os.MkdirAll, with each new directory made to outlast a power cut.
func makeDir(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return os.MkdirAll(dir, DirMode) // which says what is wrong with dir, if anything
	}
	if err := makeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, DirMode); err != nil {
		return err
	}
	return SyncDir(parent)
}

// SyncDir makes the names in a directory outlast a power cut.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no such call
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
