// Package natstest runs real NATS servers for tests, each in a process that can be killed.
//
// The process is the test binary itself, which importing this package enables to be one. So tests need only Go.
package natstest

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	configVariable = "NATSTEST_CONFIG"
	startTime      = 30 * time.Second
	// These ports are below those that the system hands out, so none is taken while its server is down.
	firstPort, portCount = 30_000, 2_700
)

func init() {
	if file := os.Getenv(configVariable); file != "" {
		if err := serve(file); err != nil {
			fmt.Println(err)
		}
		os.Exit(0)
	}
}

// serve runs a server until its parent has gone.
func serve(file string) error {
	options, err := server.ProcessConfigFile(file)
	if err != nil {
		return err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.ConfigureLogger()
	if s.Start(); !s.ReadyForConnections(startTime) {
		return fmt.Errorf("not listening after %v", startTime)
	}
	fmt.Println("ready")
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// A Server is one NATS server on loopback. It ends with its test.
type Server struct {
	Addr string // host and port

	t   testing.TB
	dir string
	cmd *exec.Cmd
}

var ports sync.Map // those given out

func freeAddr(t testing.TB) string {
	for range 100 {
		addr := fmt.Sprint("127.0.0.1:", firstPort+rand.IntN(portCount))
		if _, given := ports.LoadOrStore(addr, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", addr); err == nil && listener.Close() == nil {
			return addr
		}
	}
	t.Fatal("there is no free port")
	return ""
}

// JetStream is the configuration that docs/cluster.md asks for. $DIR stands for the server's own directory.
const JetStream = "jetstream { store_dir: $DIR, sync_interval: always }\n"

// New returns a server with some lines of configuration, which has yet to be started.
func New(t testing.TB, config string) *Server {
	t.Helper()
	s := &Server{Addr: freeAddr(t), t: t, dir: t.TempDir()}
	config = fmt.Sprintf("server_name: %q\nlisten: %q\nlog_file: %q\n%s", s.Addr, s.Addr, filepath.Join(s.dir, "log"),
		strings.ReplaceAll(config, "$DIR", fmt.Sprintf("%q", s.dir)))
	s.must(os.WriteFile(filepath.Join(s.dir, "conf"), []byte(config), 0o600))
	t.Cleanup(s.Kill)
	return s
}

// URL is where clients reach it.
func (s *Server) URL() string { return "nats://" + s.Addr }

// Start returns once the server listens. After Kill, it comes back with what it had stored.
func (s *Server) Start() *Server {
	s.t.Helper()
	self, err := os.Executable()
	s.must(err)
	cmd := exec.Command(self)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), configVariable+"="+filepath.Join(s.dir, "conf")), os.Stderr
	_, err = cmd.StdinPipe()
	s.must(err)
	stdout, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	s.cmd = cmd
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" {
		s.t.Fatalf("NATS did not start: %q", line)
	}
	return s
}

// Kill ends the server without warning, if it is running.
func (s *Server) Kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait() // which reports the signal
		s.cmd = nil
	}
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
