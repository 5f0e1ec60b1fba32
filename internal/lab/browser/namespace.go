// Package browser runs pages in headless Chromium, for tests. Its own tests also drive Firefox.
//
// A test binary that calls Main runs in a network namespace of its own, with its
// servers, its native members and the browser. That gives WebRTC the interface
// other than loopback that it needs, and leaves nothing a way out.
package browser

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/internal/lab/need"
)

// Address is the namespace's one address besides loopback.
const Address = "10.74.50.2"

// network is a cable with both ends in the namespace, and a gateway that does not exist.
const network = `link set lo up
link add name eth0 type veth peer name nowhere
link set eth0 addrgenmode none
link set nowhere addrgenmode none
address add ` + Address + `/24 dev eth0
link set nowhere up
link set eth0 up
route add default via 10.74.50.1
`

// scratchVariable names a directory for built programs, and is set only inside the namespace.
const scratchVariable = "WARREN_BROWSER_SCRATCH"

// errMissing is why there can be no browser, or nil.
var errMissing = errors.New("the package's TestMain does not call browser.Main")

// Main is the whole of a TestMain. It runs all the tests inside the namespace, or,
// when the labs are off or that cannot be done, here, where those that need a browser skip.
func Main(m *testing.M) {
	flag.Parse()
	if inNamespace() {
		errMissing = plug(exec.Command("ip", "-batch", "-"))
	} else if need.Labs() {
		if errMissing = check(); errMissing == nil {
			os.Exit(rerun())
		}
	}
	os.Exit(m.Run())
}

// inNamespace reports whether this process is in the namespace, and so can download nothing.
func inNamespace() bool { return os.Getenv(scratchVariable) != "" }

// Need marks a test as a lab that needs a browser.
func Need(t testing.TB) {
	t.Helper()
	need.Lab(t, "drives a browser")
	need.Present(t, "root, iproute2 and Chromium", errMissing)
}

func check() error {
	if os.Geteuid() != 0 {
		return errors.New("this user is not root")
	}
	if _, err := exec.LookPath("chromium"); err != nil {
		return err
	}
	// Root in a container may still lack the right to make a namespace.
	return plug(isolated("ip", "-batch", "-"))
}

func plug(ip *exec.Cmd) error {
	ip.Stdin = strings.NewReader(network)
	if out, err := ip.CombinedOutput(); err != nil {
		return fmt.Errorf("making a network: %w: %q", err, out)
	}
	return nil
}

// isolated returns a command that runs in a new namespace, which ends with it.
func isolated(args ...string) *exec.Cmd {
	return exec.Command("setpriv", append([]string{"--pdeathsig", "KILL", "unshare", "--net"}, args...)...)
}

// rerun runs this binary again, isolated, and returns its exit code.
func rerun() int {
	scratch, err := os.MkdirTemp("", "warren-browser-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	cmd := isolated(os.Args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return strings.HasSuffix(strings.ToLower(name), "_proxy")
	})
	cmd.Env = append(cmd.Env, scratchVariable+"="+scratch, "GOPROXY=off")
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "in the browser's namespace:", err)
		return 1
	}
	return 0
}
