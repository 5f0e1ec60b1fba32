package keyfile

import (
	"sync"
	"time"
)

// LookEvery keeps a crowd's handshakes and joins from each reading the files.
const LookEvery = time.Second

// Follow calls load, and returns a function that gives its latest good result. That calls load
// again if it has not for a second, and is safe for concurrent use. Each new fault goes to failed.
//
// Files are read rather than watched, since a renewal may keep a file's size and time, or swap a link to it.
func Follow[T any](load func() (T, error), now func() time.Time, failed func(error)) (func() T, error) {
	current, err := load()
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	looked, fault := now(), ""
	return func() T {
		mu.Lock()
		defer mu.Unlock()
		if now().Sub(looked) < LookEvery {
			return current
		}
		looked = now()
		switch fresh, err := load(); {
		case err == nil:
			current, fault = fresh, ""
		case err.Error() != fault:
			fault = err.Error()
			failed(err)
		}
		return current
	}, nil
}
