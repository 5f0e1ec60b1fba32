package hosting

import (
	"crypto/sha256"
	"sync"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/budget"
)

// A library holds the definitions that rooms and joiners are using. Equal ones are compiled
// once and charged once, to an account of their own. It is safe for concurrent use.
type library struct {
	budget *budget.Budget

	mu  sync.Mutex
	all map[[sha256.Size]byte]*definitions
}

type definitions struct {
	digest [sha256.Size]byte
	users  int // guarded by library.mu

	compiled sync.Once
	account  *budget.Account
	schema   *schema.Schema
	err      error
}

// take returns the definitions that some bytes encode. Unless it fails, they must be given back.
func (l *library) take(encoded []byte) (*definitions, error) {
	digest := sha256.Sum256(encoded)
	l.mu.Lock()
	d := l.all[digest]
	if d == nil {
		d = &definitions{digest: digest, account: l.budget.Open()}
		l.all[digest] = d
	}
	d.users++
	l.mu.Unlock()

	d.compiled.Do(func() {
		d.err = errFault // unless compile returns
		d.err = d.compile(encoded)
	})
	if d.err != nil {
		l.giveBack(d)
		return nil, d.err
	}
	return d, nil
}

func (d *definitions) compile(encoded []byte) (err error) {
	d.schema, err = schema.ParseWithin(encoded, func(bytes int) error {
		if !d.account.Reserve(int64(bytes)) {
			return wire.Errorf(host.ErrMemory, "the server has too little of its memory left for this game's definitions, which need over %d KiB (%s)",
				d.account.Limit()>>10, wire.LimitMemory)
		}
		return nil
	})
	if err == nil {
		d.account.Set(int64(d.schema.Memory()))
	}
	return err
}

// giveBack undoes take. It does nothing for nil.
func (l *library) giveBack(d *definitions) {
	if d == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if d.users--; d.users == 0 {
		delete(l.all, d.digest)
		d.account.Set(0)
	}
}

// define makes some definitions the room's, in place of any others.
func (r *room) define(encoded []byte) (*schema.Schema, error) {
	d, err := r.rooms.library.take(encoded)
	if err != nil {
		return nil, err
	}
	r.rooms.library.giveBack(r.definitions)
	r.definitions = d
	return d.schema, nil
}

// keepDefinitions holds on to those that the host has taken from a joiner, who is still using them.
func (r *room) keepDefinitions() {
	if r.host != nil && (r.definitions == nil || r.definitions.schema != r.host.Schema) {
		_, _ = r.define(r.host.Schema.Marshal()) // they are compiled already
	}
}
