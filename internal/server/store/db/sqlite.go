package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/warren/warren/internal/core/room/journal"
)

var (
	// A writer waits for that of another process, such as "warren data import".
	// Checking each page as it is read finds damage before it can spread.
	readPragmas = []string{"busy_timeout(30000)", "cell_size_check(1)", "cache_size(-512)"}
	// FULL syncs each commit, and on macOS only fullfsync makes that mean the disk.
	writePragmas   = []string{"journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)", "journal_size_limit(8388608)", "secure_delete(FAST)", "cache_size(-2048)"}
	scratchPragmas = []string{"journal_mode(OFF)", "synchronous(OFF)"}
)

// maxReaders lets a large room load without holding up the small ones.
const maxReaders = 2

func openSQLite(file string, o Options) (d database, err error) {
	if file, err = filepath.Abs(file); err != nil { // the program may change its working directory
		return d, err
	}
	reading, writing := url.Values{"_pragma": readPragmas}, url.Values{"_pragma": slices.Concat(readPragmas, writePragmas)}
	switch _, noLog := os.Stat(file + "-wal"); {
	case o.scratch:
		writing["_pragma"] = scratchPragmas
	case o.ReadOnly && errors.Is(noLog, fs.ErrNotExist):
		// The last to close it removes the files that a reader needs beside it, which one that may not write cannot do.
		reading.Add("_pragma", "query_only(1)")
		reading.Set("mode", "rw")
	case o.ReadOnly:
		reading.Set("mode", "ro")
	}
	if o.ReadOnly {
		_, err = os.Stat(file)
		writing = reading
	} else {
		err = create(file)
	}
	if err != nil {
		return d, err
	}
	d = database{
		begin: []string{`BEGIN IMMEDIATE`}, hasTable: `SELECT count(*) FROM sqlite_master WHERE name = $1`,
		run: runInTurn, explain: explainSQLite,
	}
	if d.readers, err = sql.Open("sqlite", fileURL(file, reading)); err == nil {
		d.writers, err = sql.Open("sqlite", fileURL(file, writing))
	}
	if err != nil {
		return d, err
	}
	d.readers.SetMaxOpenConns(maxReaders)
	d.readers.SetMaxIdleConns(maxReaders)
	d.verify = func() error { return verifySQLite(d.readers) }
	if !o.ReadOnly { // which also puts a restored backup into WAL mode before anything reads it
		if err = d.writers.Ping(); err == nil {
			err = d.openReaders()
		}
	}
	if err != nil {
		return d, errors.Join(explainSQLite(err), d.readers.Close(), d.writers.Close())
	}
	return d, nil
}

// openReaders opens them all at once, so that the files that a server holds do not depend on how busy it has been.
func (d *database) openReaders() error {
	for range maxReaders {
		rows, err := d.readers.Query(d.hasTable, "warren_store")
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }() // until then its connection is taken
	}
	return nil
}

// create makes the file if there is none, since SQLite would let everyone read it.
func create(file string) error {
	f, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, FileMode)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(f.Close(), SyncDir(filepath.Dir(file)))
}

func fileURL(file string, query url.Values) string {
	path := "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String()
}

func runInTurn(c *connection, all []statement) (changed []int64, err error) {
	for _, s := range all {
		prepared := c.prepared[s.query]
		if prepared == nil {
			if prepared, err = c.PrepareContext(context.Background(), s.query); err != nil {
				return nil, err
			}
			c.prepared[s.query] = prepared
		}
		result, err := prepared.Exec(s.args...)
		if err != nil {
			return nil, err
		}
		rows, _ := result.RowsAffected() // SQLite always knows
		changed = append(changed, rows)
	}
	return changed, nil
}

func explainSQLite(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch code := failure.Code(); {
	case code == codes.SQLITE_FULL || code == codes.SQLITE_IOERR_SHMSIZE:
		return fmt.Errorf("%w (%v)", journal.ErrFull, err)
	// The statements never vary, so if one makes no sense it is the tables' definitions that have changed.
	case uint8(code) == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB || code == codes.SQLITE_ERROR:
		return fmt.Errorf("the database is %w (%v)", journal.ErrDamaged, err)
	case uint8(code) == codes.SQLITE_BUSY:
		return fmt.Errorf("%w (%v)", journal.ErrUnavailable, err)
	}
	return err
}

func verifySQLite(readers *sql.DB) error {
	var verdict string
	if err := readers.QueryRow(`PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
		return explainSQLite(err)
	} else if verdict != "ok" {
		return fmt.Errorf("the database is %w (%s)", journal.ErrDamaged, strings.Join(strings.Fields(verdict), " "))
	}
	return nil
}

// redefine writes this format's definitions over those in a file, where one wrong letter would hide every room.
func redefine(file string) (err error) {
	if file, err = filepath.Abs(file); err != nil {
		return err
	}
	model, err := sql.Open("sqlite", "file::memory:?_pragma=writable_schema(1)")
	if err != nil {
		return err
	}
	_, err = model.Exec(tables+`; ATTACH $1 AS harmed;
		UPDATE harmed.sqlite_master AS h SET (type, name, tbl_name, sql) = (m.type, m.name, m.tbl_name, m.sql) FROM main.sqlite_master AS m
		WHERE m.rowid = h.rowid AND (m.type, m.name, m.tbl_name, m.sql) IS NOT (h.type, h.name, h.tbl_name, h.sql)`, fileURL(file, url.Values{"mode": {"rw"}}))
	return errors.Join(explainSQLite(err), model.Close())
}
