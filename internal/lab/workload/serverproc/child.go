package serverproc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"time"

	"github.com/warren/warren/server"
)

// shutdownTime is ample for a server whose members have left.
const shutdownTime = 10 * time.Second

// Profiles names the files to write pprof profiles to. Either may be empty.
type Profiles struct {
	CPU  string // covers the time between the first two calls of Usage
	Heap string // taken at the second
}

// Serve is the child's side: it runs a server on loopback until requests ends.
// Its console is on, and its rooms are stored and synced as any server's are,
// in a temporary directory. The rest of c is used as it is.
func Serve(requests io.Reader, replies io.Writer, p Profiles, c server.Config) (err error) {
	data, err := os.MkdirTemp("", "warren-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(data)) }()
	c.Listen, c.Console, c.Data = "127.0.0.1:0", "127.0.0.1:0", data
	s, err := server.Start(c)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownTime)
		defer cancel()
		err = errors.Join(err, s.Shutdown(ctx))
	}()
	return attend(requests, replies, p, urls{s.URL(), s.ConsoleURL()})
}

// Work is Serve for a child that is no server: it runs work until requests ends.
func Work(requests io.Reader, replies io.Writer, p Profiles, work func(context.Context) error) error {
	ctx, stop := context.WithCancel(context.Background())
	worked := make(chan error, 1)
	go func() { worked <- work(ctx) }()
	err := attend(requests, replies, p, urls{})
	stop()
	return errors.Join(err, <-worked)
}

// attend answers the parent's questions.
func attend(requests io.Reader, replies io.Writer, p Profiles, at urls) (err error) {
	// The files come first, so that a bad name does not waste a whole run.
	cpu, err := create(p.CPU)
	if err != nil {
		return err
	}
	defer closeInto(&err, cpu)
	heap, err := create(p.Heap)
	if err != nil {
		return err
	}
	defer closeInto(&err, heap)
	defer pprof.StopCPUProfile()

	out, lines := json.NewEncoder(replies), bufio.NewScanner(requests)
	if err := out.Encode(at); err != nil {
		return err
	}
	for usages := 0; lines.Scan(); {
		var answer any
		if lines.Text() == askCensus {
			answer, err = OwnCensus()
		} else {
			usages++
			answer, err = ownUsage()
			err = errors.Join(err, profile(usages, cpu, heap))
		}
		if err != nil {
			return err
		}
		if err := out.Encode(answer); err != nil {
			return err
		}
	}
	return lines.Err()
}

// profile starts profiling at the first request, and ends it at the second.
func profile(request int, cpu, heap *os.File) error {
	if request == 1 && cpu != nil {
		return pprof.StartCPUProfile(cpu)
	}
	if request == 2 {
		pprof.StopCPUProfile()
		if heap != nil {
			runtime.GC()
			return pprof.WriteHeapProfile(heap)
		}
	}
	return nil
}

// create returns nil for no name.
func create(name string) (*os.File, error) {
	if name == "" {
		return nil, nil
	}
	return os.Create(name)
}

func closeInto(err *error, f *os.File) {
	if f != nil {
		*err = errors.Join(*err, f.Close())
	}
}
