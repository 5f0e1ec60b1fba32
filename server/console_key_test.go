package server

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/warren/warren/internal/server/edge/edgetest"
)

func TestTheConsolesKeyIsMadeOnceAndKeptFromOthers(t *testing.T) {
	t.Parallel()
	log := new(sharedLog)
	c := Config{Console: "127.0.0.1:0", Data: t.TempDir(), Logger: log.logger()}
	file := filepath.Join(c.Data, "secrets", "console.key")
	run := func() string {
		s, _ := start(t, c)
		must(t, s.Shutdown(t.Context()))
		return s.ConsoleKey()
	}
	if key := run(); key != "" {
		t.Errorf("a server for this machine alone has the key %q", key)
	}

	c.JWTSecret = sharedSecret // a proxy may stand before it
	key := run()
	text, err := os.ReadFile(file)
	must(t, err)
	if again := run(); key == "" || again != key || string(text) != key+"\n" {
		t.Errorf("the key was %q and then %q, and the file holds %q", key, again, text)
	}
	if info, err := os.Stat(file); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("others may read the file: %v, %v", info, err)
	}
	if !strings.Contains(log.String(), "console.key") || strings.Contains(log.String(), key) {
		t.Errorf("want the key's file, and not the key, in the log:\n%s", log)
	}

	edgetest.Write(t, file, []byte("sesame\n"))
	c.Listen = "127.0.0.1:0"
	if _, err := Start(c); err == nil || !strings.Contains(err.Error(), "needs at least 16") {
		t.Errorf("with a short key in the file: %v", err)
	}
	edgetest.Write(t, file, []byte("the operator's own choice\r\n"))
	if key := run(); key != "the operator's own choice" {
		t.Errorf("the key is %q", key)
	}
}
