package wire

import (
	"encoding/binary"
	"math"
	"time"
	"unicode/utf8"
)

// A serving process holds one connection to each server. Its masters' own connections run through that, each in a tunnel.

const (
	// LoadEvery is how often a serving process reports. One that misses a few is offered nothing.
	LoadEvery = 250 * time.Millisecond
	// MaxMasterKey bounds Serve.Key.
	MaxMasterKey = 1024
)

// A Serve is a serving process's first frame.
type Serve struct {
	Game   string
	Schema []byte
	Key    string
	// Process is a random number, the same on all its connections.
	Process uint64
	// These are of the game's rooms.
	Settings Settings
	Keep     time.Duration
}

// Check says what is wrong with a request to serve, if anything.
func (s *Serve) Check() error {
	switch {
	case len(s.Key) > MaxMasterKey:
		return Errorf(ErrTooLarge, "the master key has %d bytes; the limit is %d", len(s.Key), MaxMasterKey)
	case s.Keep < 0:
		return Errorf(ErrRange, "Settings.Keep = %v is negative", s.Keep)
	}
	_, err := s.Rules()
	return err
}

// Rules returns the complete settings of the game's rooms, which are always hubs.
func (s *Serve) Rules() (Settings, error) {
	settings := s.Settings
	if settings.Mode == Mesh {
		settings.Mode = Hub
	}
	return settings.Complete()
}

// Marshal returns the frame.
func (s *Serve) Marshal() []byte {
	w := beginRequest(FrameServe)
	w.String(s.Game)
	w.Bytes(s.Schema)
	w.String(s.Key)
	w.Uint(s.Process, 64)
	s.Settings.Write(w)
	w.Uint(uint64(s.Keep), 64)
	return w.Data()
}

// ParseServe reads and checks a Serve. Its errors are fit to be sent back.
func ParseServe(frame []byte) (s Serve, err error) {
	r, err := openRequest(frame, FrameServe)
	if err != nil {
		return s, err
	}
	s.Game, s.Schema, s.Key, s.Process = r.String(MaxGame), r.Bytes(len(frame)), r.String(len(frame)), r.Uint(64)
	s.Settings.Read(r)
	if s.Keep = time.Duration(r.Uint(64)); !utf8.ValidString(s.Game) {
		r.Fail(ErrMalformed)
	}
	if r.Err() != nil {
		return s, Errorf(ErrRefused, "the first frame is no request to serve: %v", r.Err())
	}
	return s, s.Check()
}

// A Load is how busy a serving process is. The server answers each with FrameIdle.
type Load struct {
	Zones, Free int
	// Offers counts those that have come on this connection, taken or not.
	Offers uint64
}

// Marshal returns the frame.
func (l Load) Marshal() []byte {
	w := Begin(FrameLoad)
	for _, n := range [...]uint64{uint64(l.Zones), uint64(l.Free), l.Offers} {
		w.Golomb(n, 4)
	}
	return w.Data()
}

// ParseLoad reads a Load.
func ParseLoad(frame []byte) (Load, error) {
	r := Open(frame, FrameLoad)
	count := func() int { return int(min(r.Golomb(4), math.MaxInt32)) }
	l := Load{count(), count(), r.Golomb(4)}
	return l, r.Err()
}

// An Offer asks a serving process for a master. It takes it by joining that zone through a tunnel.
type Offer struct {
	Room string
	Zone ZoneID
}

// Marshal returns the frame.
func (o Offer) Marshal() []byte {
	w := Begin(FrameOffer)
	w.String(o.Room)
	w.Golomb(uint64(o.Zone), 0)
	return w.Data()
}

// ParseOffer reads an Offer.
func ParseOffer(frame []byte) (Offer, error) {
	r := Open(frame, FrameOffer)
	o := Offer{r.String(MaxName), ZoneID(Read32(r, 0))}
	return o, r.Err()
}

// AppendTunnel appends a frame in a tunnel. A number higher than any before opens one, and an empty frame closes it.
func AppendTunnel(buf []byte, tunnel uint64, frame []byte) []byte {
	return append(binary.AppendUvarint(append(buf, FrameTunnel), tunnel), frame...)
}

// ParseTunnel takes such a frame apart. The tunnel is 0 if it cannot.
func ParseTunnel(frame []byte) (tunnel uint64, inner []byte) {
	tunnel, n := binary.Uvarint(body(frame))
	if n <= 0 {
		return 0, nil
	}
	return tunnel, frame[1+n:]
}
