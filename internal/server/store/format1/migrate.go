// Package format1 brings rooms over from format 1, in which NATS JetStream kept them, to package db.
//
// It reads a data directory's files itself, since NATS would cut a block off at its first bad byte, and asks
// a cluster's servers for theirs. Entries are copied as they are.
//
// # The format
//
// Integers are little-endian, and checksums are CRC-32C. A batch of a room's journal is its entries, each after its
// length as a varint, cut into chunks of 512 KiB. Each chunk is one record:
//
//	bytes  field
//	1      the format
//	1      flags
//	8      the life, which is greater than that of any earlier room of this name
//	8      the batch's number in that life, from 1
//	8      the time, in Unix milliseconds
//	4      the checksum of the batch up to the end of this chunk
//	2 + n  the length of the room's name, and the name
//	4      the checksum of all the above
//	rest   the chunk
//
// In a directory, records are messages on rooms.S.H (see placeOf), in the files jetstream/$G/streams/ROOMS_S/msgs/N.blk.
// Purged messages stay there until NATS compacts them, so a witness says which rooms exist. That is an array of
// slots, in two copies:
//
//	1        R for a room, or F if it is free; in the first slot W, or P if the list of rooms is damaged
//	8, 8, 8  the version, the life, and the last acknowledged batch
//	2 + 481  the length of the name, and the name, padded with zeros
//	4        the checksum of all the above
//
// In a cluster, the stream WARREN_ROOMS_S has the records on warren.rooms.S.H, each after a term.
// The stream WARREN_DIRECTORY has each room's claim as JSON, and the nodes' heartbeats.
package format1

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/server/store/db"
)

const (
	streamsName = "jetstream"
	// workName is where the database is built and the old files are gathered. It becomes asideName.
	workName  = "migrating"
	asideName = "format-1"
)

// Pending reports whether a directory has rooms of format 1 that Migrate has yet to bring over.
func Pending(dir string) bool {
	if present(dir, streamsName) || present(dir, workName) {
		return true
	}
	for _, name := range witnessNames { // which lists the rooms even if their streams are lost
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Size() > slotSize {
			return true
		}
	}
	return false
}

// Migrate makes a directory ready for db.Open. If it is Pending, its rooms are copied to db.File(dir) and its old
// files are set aside. In any case, releases of format 1 refuse it from then on. The caller holds its lock.
//
// If it fails or is killed, no room has been lost, and it may be called again.
func Migrate(dir string, logger *slog.Logger) error {
	m := &migration{dir: dir, work: filepath.Join(dir, workName), logger: logger}
	steps, err := m.plan()
	for i := 0; err == nil && i < len(steps); i++ {
		err = steps[i]()
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		err = fmt.Errorf("%w (%v)", journal.ErrFull, err)
	}
	if err == nil || !Pending(dir) {
		return err
	}
	if committed, unsure := m.committed(); !committed && unsure == nil {
		_ = os.RemoveAll(m.work) // the disk may be full; the next try removes it otherwise
	}
	return fmt.Errorf("its rooms cannot be brought over from format 1, and none has been changed: %w", err)
}

// Check visits each room of a Pending directory as Migrate would store it, and changes nothing.
// It reports whether the list of rooms is damaged, so that there may have been others.
func Check(dir string, visit func(db.Imported)) (listDamaged bool, err error) {
	m := &migration{dir: dir, work: filepath.Join(dir, workName)}
	if _, err := m.plan(); err != nil {
		return false, err
	}
	d, err := m.survey()
	if err != nil {
		return false, err
	}
	for room, err := range d.rooms() {
		if err != nil {
			return false, err
		}
		visit(room)
	}
	return d.witness.partial, nil
}

// A migration has one moment that counts: when the first copy of the witness is marked. Until then the old
// files are untouched and the earlier release may use them, so what an earlier try left is thrown away.
// From then on that release is refused, and all that remains is to move files, which can be repeated.
type migration struct {
	dir, work string
	logger    *slog.Logger
}

// plan returns the steps that remain.
func (m *migration) plan() ([]func() error, error) {
	marks := []func() error{
		func() error { return mark(filepath.Join(m.dir, witnessNames[0])) },
		func() error { return mark(filepath.Join(m.dir, witnessNames[1])) },
	}
	database := filepath.Base(db.File(m.dir))
	finish := append(marks,
		func() error { return move(streamsName, m.dir, m.work) },
		func() error { return move(database, m.work, m.dir) },
		m.setAside,
	)
	switch committed, err := m.committed(); {
	case err != nil:
		return nil, err
	case !Pending(m.dir):
		return marks, nil
	case committed && present(m.work) && (present(m.work, database) || present(m.dir, database)):
		return finish, nil
	case present(m.dir, database):
		return nil, fmt.Errorf("it has both %[1]s and files of format 1; move away either %[1]s, or %s, %s and %s",
			database, streamsName, witnessNames[0], witnessNames[1])
	case committed:
		return nil, fmt.Errorf("it was brought over before, and has lost %s; put that back, or all of %s, %s and %s from where they were set aside",
			database, streamsName, witnessNames[0], witnessNames[1])
	}
	return append([]func() error{
		m.begin,
		m.copyRooms,
		func() error { return copyFile(witnessNames[0], m.dir, m.work) },
		func() error { return copyFile(witnessNames[1], m.dir, m.work) },
	}, finish...), nil
}

func (m *migration) committed() (bool, error) {
	isMarked, err := marked(m.dir)
	return isMarked || present(m.work, streamsName), err
}

// survey reads the old files, wherever an earlier try has left them.
func (m *migration) survey() (*directory, error) {
	witnessDir, streamsDir := m.dir, m.dir
	if committed, err := m.committed(); err != nil {
		return nil, err
	} else if committed {
		witnessDir = m.work
	}
	if present(m.work, streamsName) {
		streamsDir = m.work
	}
	return survey(witnessDir, filepath.Join(streamsDir, streamsName))
}

func (m *migration) begin() error {
	m.logger.Info("bringing the data directory over from format 1", "data", m.dir)
	if err := os.RemoveAll(m.work); err != nil {
		return err
	}
	if err := os.Mkdir(m.work, db.DirMode); err != nil {
		return err
	}
	return db.SyncDir(m.dir)
}

func (m *migration) copyRooms() error {
	began := time.Now()
	d, err := m.survey()
	if err != nil {
		return err
	}
	if d.witness.partial {
		m.logger.Error("the list of rooms is damaged; rooms that it lacks are kept as damaged, and one that has lost its records too is only in a backup")
	}
	file := db.File(m.work)
	s, err := db.Open(file, db.Options{Logger: m.logger})
	if err != nil {
		return err
	}
	var damaged int
	added, err := s.Import(logDamage(d.rooms(), m.logger, &damaged))
	if err := errors.Join(err, s.Close()); err != nil {
		return err
	}
	// SQLite keeps its log, and says nothing, if it cannot empty that into the file as it closes.
	if log, err := os.Stat(file + "-wal"); err == nil && log.Size() > 0 {
		return fmt.Errorf("%w, or has failed: the new database was not written to its end", journal.ErrFull)
	}
	m.logger.Info("copied the rooms", "rooms", added, "damaged", damaged, "took", time.Since(began).Round(time.Millisecond))
	return db.SyncDir(m.work)
}

// logDamage passes rooms on, and names and counts those that are damaged.
func logDamage(rooms iter.Seq2[db.Imported, error], logger *slog.Logger, count *int) iter.Seq2[db.Imported, error] {
	return func(yield func(db.Imported, error) bool) {
		for room, err := range rooms {
			if room.Damage != "" {
				*count++
				logger.Error("a room is damaged, and will be refused", "room", room.Name, "error", room.Damage, "remedy", `run "warren data check"`)
			}
			if !yield(room, err) {
				return
			}
		}
	}
}

// setAside never replaces the files of an earlier migration that was undone.
func (m *migration) setAside() error {
	name := asideName
	for n := 2; present(m.dir, name); n++ {
		name = fmt.Sprint(asideName, ".", n)
	}
	aside := filepath.Join(m.dir, name)
	if err := os.Rename(m.work, aside); err != nil {
		return err
	}
	m.logger.Info("the data directory now has format 2; delete the old files once you will not go back", "old", aside)
	return db.SyncDir(m.dir)
}

func present(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

// move does nothing if there is no such file, and never replaces one.
func move(name, from, to string) error {
	switch {
	case !present(from, name):
		return nil
	case present(to, name):
		return fmt.Errorf("%s is in the way; move it elsewhere", filepath.Join(to, name))
	}
	if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
		return err
	}
	return errors.Join(db.SyncDir(to), db.SyncDir(from))
}

// copyFile does nothing if there is no such file.
func copyFile(name, from, to string) error {
	source, err := os.Open(filepath.Join(from, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = source.Close() }() // it is only read
	target, err := os.OpenFile(filepath.Join(to, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, db.FileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Sync(), target.Close(), db.SyncDir(to))
}
