package console_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/browser"
	"github.com/warren/warren/server"
)

func TestMain(m *testing.M) { browser.Main(m) }

type (
	goblin struct {
		Pos   warren.Vec2 `warren:"position,min=0,max=256,step=1/64"`
		HP    int         `warren:"min=-1,max=1022"`
		Title string
		Loot  []uint16
	}
	bat struct {
		Pos warren.Vec3 `warren:"position"`
	}
	wraith struct {
		Plan string `warren:"private"`
	}
	weather struct{ Rain bool }
	note    struct{ Text string }
	shout   struct {
		Loud bool
		Text string
	}
)

var (
	caves    = warren.NewGame("caves")
	goblins  = warren.DefineKind[goblin](caves, "goblin", warren.KindOptions{})
	bats     = warren.DefineKind[bat](caves, "bat", warren.KindOptions{Unscoped: true})
	weathers = warren.DefineKind[weather](caves, "weather", warren.KindOptions{})
	shouts   = warren.DefineEvent[shout](caves, "shout", warren.EventOptions{})
	forecast = warren.DefineObjects[weather](caves, "forecast", warren.ObjectOptions{})
	wraiths  = warren.DefineKind[wraith](caves, "wraith", warren.KindOptions{})
	prices   = warren.DefineRequest[note, note](caves, "price")
	diaries  = warren.DefineObjects[note](caves, "diary", warren.ObjectOptions{Reach: warren.Private})
	moods    = warren.DefineObjects[note](caves, "mood", warren.ObjectOptions{Reach: warren.PerPlayer})

	quest   = warren.NewGame("Dungeon_Quest")
	patched = warren.NewGame("caves")
	ants    = warren.DefineKind[weather](patched, "ant", warren.KindOptions{})

	hub = warren.Settings{Mode: warren.Hub}
)

// Names that would do harm if they were taken for anything but text.
const (
	markup  = `<img src=x onerror="globalThis.harmed=1">`
	oddRoom = "a/b&room=c#<script>\xff\n"
	forgery = "bo\nlevel=ERROR msg=forged \u202egnp"
)

// patience bounds every wait. Only a failing test comes near it.
const patience = 30 * time.Second

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A stage is a server with a console, and members who play in the background.
type stage struct {
	t       *testing.T
	config  server.Config
	server  *server.Server
	console string // its URL, without a slash at the end
	log     lockedBuffer

	mu      sync.Mutex // for the members
	members []*member
}

type member struct {
	*warren.Room
	frame func() // if set, it is called before each Update
	err   error  // that ended the room for it
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

func newStage(t *testing.T, c server.Config) *stage {
	s := &stage{t: t}
	c.Listen, c.Console, c.Logger = "127.0.0.1:0", "127.0.0.1:0", slog.New(slog.NewTextHandler(&s.log, nil))
	s.config = c
	must(t, s.start())
	var playing sync.WaitGroup
	playing.Go(s.play)
	t.Cleanup(func() {
		playing.Wait()
		for _, m := range s.members {
			_ = m.Leave() // the test may have ended its room
		}
		must(t, s.server.Shutdown(context.Background()))
	})
	return s
}

func (s *stage) start() error {
	started, err := server.Start(s.config)
	if err == nil {
		s.server, s.console = started, strings.TrimSuffix(started.ConsoleURL(), "/")
	}
	return err
}

// restart keeps the players' port, which another socket may have for a moment, and not the console's.
func (s *stage) restart(meanwhile func()) {
	s.config.Listen = strings.TrimPrefix(s.server.URL(), "ws://")
	must(s.t, s.server.Shutdown(s.t.Context()))
	meanwhile()
	s.until("the server starts again", func() bool { return s.start() == nil })
}

func (s *stage) play() {
	for frames := time.Tick(20 * time.Millisecond); s.t.Context().Err() == nil; <-frames {
		s.do(func() {
			for _, m := range s.members {
				if m.err == nil && m.frame != nil {
					m.frame()
				}
				if m.err == nil {
					m.err = m.Update()
				}
			}
		})
	}
}

// do runs f between frames.
func (s *stage) do(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *stage) join(o warren.JoinOptions) *member {
	s.t.Helper()
	return s.joinGame(caves, o)
}

func (s *stage) joinGame(game *warren.Game, o warren.JoinOptions) *member {
	s.t.Helper()
	r, err := warren.Join(s.t.Context(), s.server.URL(), game, o)
	must(s.t, err)
	m := &member{Room: r}
	s.do(func() { s.members = append(s.members, m) })
	return m
}

func spawn[T any](s *stage, m *member, kind *warren.Kind[T], v T) (e *warren.Entity[T]) {
	s.t.Helper()
	s.do(func() {
		var err error
		e, err = kind.Spawn(m.Room, v)
		must(s.t, err)
	})
	return e
}

// pace has a member's goblin walk to and fro along X, and the member shout.
func (s *stage) pace(m *member, e *warren.Entity[goblin]) {
	frame := 0
	s.do(func() {
		m.frame = func() {
			v := e.Value()
			v.Pos.X += 0.1 * float64(frame/10%2*2-1)
			// Both fail only once the room has ended.
			if _ = e.Set(v); frame%5 == 0 {
				_ = shouts.Send(m.Room, warren.ToOthers(), shout{Text: "over here!"})
			}
			frame++
		}
	})
}

func (s *stage) until(what string, holds func() bool) {
	s.t.Helper()
	poll := time.Tick(20 * time.Millisecond)
	for start := time.Now(); !holds(); <-poll {
		if time.Since(start) > patience {
			s.t.Fatalf("not after %v: %s", patience, what)
		}
	}
}

// ending waits for the error that ends a member's room.
func (s *stage) ending(m *member) (err error) {
	s.t.Helper()
	s.until("the room ends for the member", func() bool {
		s.do(func() { err = m.err })
		return err != nil
	})
	return err
}

func ref(room string) string { return url.Values{"game": {"caves"}, "room": {room}}.Encode() }

// request sends headers that are given as names and values in turn.
func (s *stage) request(method, path string, headers ...string) (status int, body string, h http.Header) {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.console+path, nil)
	must(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	must(s.t, err)
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(resp.Body)
	must(s.t, err)
	return resp.StatusCode, string(data), resp.Header
}

func (s *stage) expect(method, path string, want int) (body string) {
	s.t.Helper()
	status, body, _ := s.request(method, path)
	if status != want {
		s.t.Fatalf("%s %s: status %d, want %d: %s", method, path, status, want, body)
	}
	return body
}

// await asks for a reply until it is as wanted.
func await[T any](s *stage, path string, wanted func(T) bool) (reply T) {
	s.t.Helper()
	defer func() {
		if s.t.Failed() {
			s.t.Logf("the last reply was %.2000s", fmt.Sprintf("%+v", reply))
		}
	}()
	s.until("the wanted reply from "+path, func() bool {
		var fresh T
		must(s.t, json.Unmarshal([]byte(s.expect("GET", path, 200)), &fresh))
		reply = fresh
		return wanted(reply)
	})
	return reply
}
