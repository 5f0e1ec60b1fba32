// Package pgtest runs a PostgreSQL for a test, on loopback and in a directory of its own.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/warren/warren/internal/lab/need"
)

// patience bounds the wait for a server to start. Only a failing test comes near it.
const patience = 90 * time.Second

// A Server lasts until its test ends.
type Server struct {
	t         testing.TB
	bin, dir  string
	port      int
	settings  []string
	cmd       *exec.Cmd
	databases atomic.Int32
}

// Start starts a server, with settings such as "fsync=off". Without PostgreSQL it skips the test, or in CI fails it.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	bin, err := find()
	need.Present(t, "PostgreSQL's initdb and postgres, on the PATH or where Debian has them", err)
	s := &Server{t: t, bin: bin, settings: settings}
	// The test's own directory is closed to the user whom root must run it as.
	dir, err := os.MkdirTemp("", "pgtest")
	s.must(err)
	s.dir = dir
	t.Cleanup(func() {
		s.Kill()
		s.must(os.RemoveAll(dir))
	})
	s.port = freePort(t)
	s.fill()
	s.Restart()
	return s
}

// fresh is what initdb made for this process's first server. Writing it again takes a fraction of the time.
var fresh struct {
	sync.Mutex
	files []file
}

type file struct {
	path string
	dir  bool
	data []byte
}

// fill makes the server's directory that of a new PostgreSQL.
func (s *Server) fill() {
	s.t.Helper()
	fresh.Lock()
	defer fresh.Unlock()
	for _, f := range fresh.files {
		path := filepath.Join(s.dir, f.path)
		if f.dir {
			s.must(errors.Join(os.MkdirAll(path, 0o700), give(path)))
		} else {
			s.must(errors.Join(os.WriteFile(path, f.data, 0o600), give(path)))
		}
	}
	if fresh.files != nil {
		return
	}
	s.must(give(s.dir))
	initdb := s.command("initdb", "--no-sync", "--auth=trust", "--username=warren", "--no-locale", "--encoding=UTF8")
	if output, err := initdb.CombinedOutput(); err != nil {
		s.t.Fatalf("initdb: %v: %s", err, output)
	}
	var files []file
	made := os.DirFS(s.dir)
	s.must(fs.WalkDir(made, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		f := file{path: path, dir: entry.IsDir()}
		if !f.dir {
			f.data, err = fs.ReadFile(made, path)
		}
		files = append(files, f)
		return err
	}))
	fresh.files = files
}

func find() (bin string, err error) {
	initdb, err := exec.LookPath("initdb")
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); err != nil && len(debian) > 0 {
		initdb, err = slices.Max(debian), nil
	}
	return filepath.Dir(initdb), err
}

var portsTried atomic.Int32

// freePort is below those that the system hands out, which another socket could be given while the server is down.
func freePort(t testing.TB) int {
	for range 100 {
		port := 30_000 + (os.Getpid()*20+int(portsTried.Add(1)))%2_700
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil {
			return port
		}
	}
	t.Fatal("there is no free port")
	return 0
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), append([]string{"-D", s.dir}, args...)...)
	cmd.Dir = s.dir
	s.must(confine(cmd))
	return cmd
}

// Restart starts the server again after Kill, and returns once it takes connections.
func (s *Server) Restart() {
	s.t.Helper()
	args := []string{"-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "", "-c", "shared_buffers=32MB", "-c", "log_min_messages=fatal"}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	s.cmd = s.command("postgres", args...)
	s.must(s.cmd.Start())
	var err error
	for ask, until := time.Tick(20*time.Millisecond), time.Now().Add(patience); time.Now().Before(until); <-ask {
		if err = s.exec(`SELECT 1`); err == nil {
			return
		}
	}
	s.t.Fatal("PostgreSQL has not started: ", err)
}

// Kill ends the server as a crash would, with no checkpoint.
func (s *Server) Kill() {
	if s.cmd != nil {
		s.must(crash(s.cmd.Process))
		_ = s.cmd.Wait() // it was killed
		s.cmd = nil
	}
}

// URL creates a database, and returns its URL.
func (s *Server) URL(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	if err := s.exec(`CREATE DATABASE ` + name); err != nil {
		t.Fatal(err)
	}
	return s.url(name)
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://warren@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

func (s *Server) exec(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, statement)
	return err
}
