// Package csharp_test builds the C# package, and plays its tests' program under each runtime.
//
// It runs with WARREN_LABS=1, and needs Linux, gcc, the .NET SDK 8, and Debian's mono-devel and mono-runtime-boehm.
package csharp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/warren/warren/internal/definitions/generate"
	"github.com/warren/warren/internal/lab/coop"
	"github.com/warren/warren/internal/lab/need"
	"github.com/warren/warren/sdk/internal/twin"
	"github.com/warren/warren/server"
)

// patience is long enough for a build on a machine that is busy with much else.
const patience = 8 * time.Minute

// scratch holds all that is built.
var scratch string

func TestMain(m *testing.M) {
	if os.Getenv(coop.Variable) != "" {
		coop.Play(os.Args[1:])
		return
	}
	var err error
	if scratch, err = os.MkdirTemp("", "warren-csharp"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

func inScratch(path string) string { return filepath.Join(scratch, path) }

// command keeps dotnet from the network and from the user's home, and from leaving servers behind.
func command(ctx context.Context, dir, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(cmd.Environ(),
		"DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1", "MSBuildEnableWorkloadResolver=false",
		"DOTNET_NOLOGO=1", "DOTNET_GENERATE_ASPNET_CERTIFICATE=false", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "DOTNET_LTTNG=0",
		"DOTNET_EnableDiagnostics=0", "MSBUILDDISABLENODEREUSE=1", "UseSharedCompilation=false", "MONO_CRASH_NOFILE=1",
		"DOTNET_CLI_HOME="+inScratch("home"), "NUGET_PACKAGES="+inScratch("packages"), "RestoreSources="+inScratch("feed"),
		"WARREN_ARTIFACTS="+inScratch("artifacts"))
	return cmd
}

func run(dir, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := command(ctx, dir, name, args...)
	cmd.Env = append(cmd.Env, "DOTNET_TC_CallCounting=0") // a build is over before recompiling its hot code would pay
	return output(cmd)
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return string(out), err
}

func must[T any](t testing.TB, f func() (T, error)) T {
	t.Helper()
	v, err := f()
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// needDotnet marks a test as a lab that needs the .NET SDK, and the programs given.
func needDotnet(t testing.TB, programs ...string) {
	t.Helper()
	need.Lab(t, "builds C#")
	if runtime.GOOS != "linux" {
		need.Present(t, "Linux", errors.ErrUnsupported)
	}
	need.Programs(t, programs...)
	need.Present(t, "the .NET SDK 8", canBuildOffline())
}

var canBuildOffline = sync.OnceValue(func() error {
	dotnet, err := exec.LookPath("dotnet")
	if err == nil {
		dotnet, err = filepath.EvalSymlinks(dotnet)
	}
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(dotnet), "packs/NETStandard.Library.Ref")); err != nil {
		return fmt.Errorf("the tests use no registry, so they need a .NET SDK that has .NET Standard 2.1 built in, as 8 does: %w", err)
	}
	return nil
})

// feed is the folder that holds the packed packages.
var feed = sync.OnceValues(func() (string, error) {
	_, err := run("", "./pack", inScratch("feed"))
	return inScratch("feed"), err
})

// program is that of tests/, beside the native library that was packed. It is built with analysers, and warnings as errors.
var program = sync.OnceValues(func() (string, error) {
	dir := inScratch("artifacts/bin/Stories/release")
	packed, err := feed()
	if err != nil {
		return "", err
	}
	// Game is also the name of a class of Warren's.
	if err := twin.Generate(twin.Oddities, inScratch("odd/Defs.cs"), generate.Options{Namespace: "Odd.Game"}); err != nil {
		return "", err
	}
	if _, err := run("tests", "dotnet", "build", "--verbosity", "quiet", "--artifacts-path", inScratch("artifacts"), "-p:Oddities="+inScratch("odd")); err != nil {
		return "", err
	}
	_, err = run(dir, "tar", "-xf", unityPackage(packed), "--strip-components=3", "--wildcards", "*/libwarren.so")
	return filepath.Join(dir, "Stories.dll"), err
})

var runtimes = []string{"dotnet", "mono-sgen", "mono-boehm"}

// story returns the command that runs one of the program's classes.
func story(t testing.TB, runtime, url, class string, args ...string) *exec.Cmd {
	t.Helper()
	needDotnet(t, runtime)
	path := must(t, program)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return command(ctx, filepath.Dir(path), runtime, append([]string{path, url, class}, args...)...)
}

func tell(t *testing.T, runtime, url, class string, args ...string) {
	t.Helper()
	_, err := output(story(t, runtime, url, class, args...))
	check(t, err)
}

// underEach runs a parallel subtest for each runtime.
func underEach(t *testing.T, runtimes []string, f func(t *testing.T, runtime string)) {
	t.Parallel()
	for _, runtime := range runtimes {
		t.Run(runtime, func(t *testing.T) {
			t.Parallel()
			needDotnet(t, runtime)
			f(t, runtime)
		})
	}
}

// start runs a command in the background. Its result comes on the channel, with what it printed unless that goes to stdout.
func start(cmd *exec.Cmd, stdout io.Writer) <-chan error {
	var printed strings.Builder
	if cmd.Stdout, cmd.Stderr = stdout, &printed; stdout == nil {
		cmd.Stdout = &printed
	}
	ended := make(chan error, 1)
	go func() {
		defer close(ended)
		if err := cmd.Run(); err != nil {
			ended <- fmt.Errorf("%s: %w\n%s", cmd, err, &printed)
		}
	}()
	return ended
}

func startServer(t testing.TB, c server.Config) (url string) {
	c.Listen = "127.0.0.1:0"
	s, err := server.Start(c)
	check(t, err)
	t.Cleanup(func() { check(t, s.Shutdown(context.Background())) })
	return s.URL()
}
