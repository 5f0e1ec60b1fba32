package csharp_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/auth"
	"github.com/warren/warren/server"
)

func TestFixedPointAndBitsAreGos(t *testing.T) {
	source, err := os.ReadFile("../../fixed/golden_test.go")
	check(t, err)
	digest := regexp.MustCompile(`[0-9a-f]{64}`).Find(source)
	underEach(t, runtimes[:2], func(t *testing.T, runtime string) { tell(t, runtime, "", "Arithmetic", string(digest)) })
}

// Boehm's collector does not count a thread's allocations, so it cannot judge garbage.
func TestValues(t *testing.T)  { tellUnder(t, runtimes[:2], "Values") }
func TestLives(t *testing.T)   { tellUnder(t, runtimes, "Lives") }
func TestCompany(t *testing.T) { tellUnder(t, runtimes[:2], "Company") }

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
	// Without the shim, most runs under Boehm's collector crash.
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
