package server

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/warren/warren/internal/server/keyfile"
)

// minConsoleKey is beyond guessing, even at the speed of loopback.
const minConsoleKey = 16

// ConsoleKey is the console's password, with any user name, or "" if it asks for none.
func (s *Server) ConsoleKey() string {
	if s.console == nil {
		return ""
	}
	return s.console.key
}

// chooseKey spares only a local server a key, since its players are the machine's own users.
func (o *operator) chooseKey(c *Config, local bool) (err error) {
	switch {
	case o == nil:
	case c.ConsoleKey != "":
		o.key, o.keySource = c.ConsoleKey, "as given"
	case local:
		o.keySource = "none"
	case c.secrets() == "":
		o.key, o.keySource = rand.Text(), "only in memory; set --console-key, or call Server.ConsoleKey"
	default:
		o.keySource = filepath.Join(c.secrets(), "console.key")
		if o.key, err = keptKey(o.keySource); err != nil {
			return fmt.Errorf("warren: the console's key %q: %w; keep it elsewhere with --secrets (Config.Secrets), "+
				"give it in $WARREN_CONSOLE_KEY (Config.ConsoleKey), or pass --console off", o.keySource, err)
		}
	}
	return nil
}

// keptKey reads a key's file, which it first makes if there is none.
func keptKey(name string) (string, error) {
	key, err := keyfile.ReadLine(name)
	if errors.Is(err, fs.ErrNotExist) {
		key = rand.Text()
		err = createSecret(name, key)
	}
	if err == nil && len(key) < minConsoleKey {
		err = fmt.Errorf("it has %d bytes, and needs at least %d", len(key), minConsoleKey)
	}
	return key, err
}

// createSecret writes a file for this user alone. It replaces none, since another server may have just made it.
func createSecret(name, line string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Sync(), file.Close())
}
