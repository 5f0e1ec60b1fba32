package csharp_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/server/auth"
	"github.com/warren/warren/server"
)

func TestFixedPointAndBitsAreGos(t *testing.T) {
	digest := regexp.MustCompile(`[0-9a-f]{64}`).FindString(read(t, "../../fixed/golden_test.go"))
	underEach(t, runtimes[:2], func(t *testing.T, runtime string) { tell(t, runtime, "", "Arithmetic", digest) })
}

// Boehm's collector does not count a thread's allocations, so it cannot judge garbage.
func TestValues(t *testing.T)    { tellUnder(t, runtimes[:2], "Values") }
func TestLives(t *testing.T)     { tellUnder(t, runtimes, "Lives") }
func TestCompany(t *testing.T)   { tellUnder(t, runtimes[:2], "Company") }
func TestTimelines(t *testing.T) { tellUnder(t, runtimes[:2], "Timelines") }

func TestSurprises(t *testing.T) {
	t.Parallel()
	tell(t, "dotnet", "", "Surprises")
}

func tellUnder(t *testing.T, runtimes []string, class string) {
	underEach(t, runtimes, func(t *testing.T, runtime string) { tell(t, runtime, startServer(t, server.Config{}), class) })
}

func TestLobbies(t *testing.T) {
	t.Parallel()
	secret := strings.Repeat("s", 32)
	key, err := auth.Secret(secret)
	check(t, err)
	var jwts []string
	for _, player := range []string{"ada", "bo", "cy"} {
		jwt, err := key.Sign(auth.Claims{Subject: player, Expires: time.Now().Add(time.Hour)})
		check(t, err)
		jwts = append(jwts, jwt)
	}
	tell(t, "dotnet", startServer(t, server.Config{JWTSecret: secret}), "Lobbies", jwts...)
}

func TestCollectorsStopThreadsThatAreInGo(t *testing.T) {
	// Without the C library's shim, runs under .NET and under Boehm's collector crash.
	const runs = 10
	underEach(t, runtimes, func(t *testing.T, runtime string) {
		url := startServer(t, server.Config{})
		for range runs {
			tell(t, runtime, url, "Stress")
		}
	})
}

func TestRoomsEndWhenScriptsAreReloaded(t *testing.T) {
	underEach(t, runtimes[1:], func(t *testing.T, runtime string) {
		tell(t, runtime, startServer(t, server.Config{}), "Reload", "studio")
	})
}

// Mono's full AOT mode has no JIT, as IL2CPP has none, so any code that the package made at run time would fail.
func TestNoCodeIsGeneratedAtRunTime(t *testing.T) {
	t.Parallel()
	needDotnet(t, "mono-sgen")
	dir := t.TempDir()
	compile := func(path string) {
		check(t, os.WriteFile(filepath.Join(dir, filepath.Base(path)), []byte(read(t, path)), 0o600))
		must(t, func() (string, error) {
			return run(dir, "env", "MONO_PATH=.", "mono-sgen", "--aot=full,nodebug", filepath.Base(path))
		})
	}
	for _, name := range strings.Fields("mscorlib Facades/netstandard System System.Core System.Numerics System.Xml System.Configuration System.Security Mono.Security") {
		compile("/usr/lib/mono/4.5/" + name + ".dll")
	}
	built := filepath.Dir(must(t, program))
	compile(filepath.Join(built, "Warren.Runtime.dll"))
	compile(filepath.Join(built, "Stories.dll"))
	check(t, os.Symlink(filepath.Join(built, "libwarren.so"), filepath.Join(dir, "libwarren.so")))

	play := func(url, class string) {
		must(t, func() (string, error) {
			return run(dir, "env", "MONO_PATH=.", "mono-sgen", "--full-aot", "Stories.dll", url, class, trusting.MasterKey)
		})
	}
	url := startServer(t, server.Config{})
	for _, class := range []string{"Values", "Lives", "Company", "Timelines", "Players", "Inputs"} {
		play(url, class)
	}
	play(startServer(t, trusting), "Masters")
}
