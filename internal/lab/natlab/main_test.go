//go:build linux

package natlab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/warren/warren/internal/lab/need"
)

// patience bounds every wait. Only a failing test comes near it.
const patience = 40 * time.Second

// programs is the directory of the built warren and player.
var programs string

func TestMain(m *testing.M) {
	var err error
	if programs, err = os.MkdirTemp("", "warren-natlab-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer func() { _ = os.RemoveAll(programs) }()
	m.Run()
}

var build = sync.OnceValue(func() error {
	if out, err := exec.Command("go", "build", "-o", programs, "../../../cmd/warren", "./player").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
})

var missing = sync.OnceValue(func() error {
	if os.Geteuid() != 0 {
		return errors.New("this user is not root")
	}
	for _, tool := range []string{"ip", "nft", "unshare"} {
		if _, err := exec.LookPath(tool); err != nil {
			return err
		}
	}
	// Root in a container may still lack the right to make a namespace.
	if out, err := exec.Command("unshare", "--net", "--mount", "nft", "list", "ruleset").CombinedOutput(); err != nil {
		return fmt.Errorf("trying a namespace: %w: %q", err, out)
	}
	return nil
})

func needLab(t *testing.T) {
	t.Helper()
	need.Lab(t, "plays through real NATs in real time")
	need.Present(t, "root, iproute2 and nftables", missing())
	must(t, build())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
