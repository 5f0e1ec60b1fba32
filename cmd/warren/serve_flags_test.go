//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/server/edge"
	"github.com/warren/warren/internal/server/edge/edgetest"
	"github.com/warren/warren/internal/server/hosting"
	"github.com/warren/warren/server"
)

// hush is in every secret of these tests, and must be in no log and no error.
const (
	hush       = "hunter2"
	hushedText = "-" + hush + "-0123456789abcdef0123456789"
)

// help returns what --help prints, on one line.
func help(t *testing.T, command *kong.Node) string {
	var words []string
	for n := command; n.Parent != nil; n = n.Parent {
		words = append([]string{n.Name}, words...)
	}
	var out bytes.Buffer
	parser := newParser(t.Context())
	parser.Stdout, parser.Exit = &out, func(int) {}
	_, _ = parser.Parse(append(words, "--help")) // it goes on to miss its arguments
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestEveryFlagHasAVariableInItsHelp(t *testing.T) {
	for _, command := range newParser(t.Context()).Model.Leaves(true) {
		text := help(t, command)
		for _, flags := range command.AllFlags(true) {
			for _, flag := range flags {
				variable := "($WARREN_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_")) + ")"
				if flag.Name != "help" && flag.Tag.Get("env") != "-" && !strings.Contains(text, variable) {
					t.Errorf("the help of %q lacks %s", command.FullPath(), variable)
				}
			}
		}
	}
}

func parseServe(t *testing.T, flags ...string) (server.Config, error) {
	parsed, err := newParser(t.Context()).Parse(append([]string{"serve"}, flags...))
	if err != nil {
		return server.Config{}, err
	}
	return parsed.Selected().Target.Addr().Interface().(*serveCommand).config()
}

func TestTheHelpHasTheRealDefaults(t *testing.T) {
	parsed, err := newParser(t.Context()).Parse([]string{"serve"})
	must(t, err)
	var flags []string
	for _, flag := range parsed.Selected().Flags {
		if _, rest, ok := strings.Cut(flag.Help, "(default: "); ok && strings.HasPrefix(flag.Name, "max-") && flag.Name != "max-memory" { // that is the machine's
			flags = append(flags, "--"+flag.Name, rest[:strings.IndexAny(rest, ",)")])
		}
	}
	c, err := parseServe(t, flags...)
	must(t, err)
	got := hosting.Limits{
		Rooms: c.MaxRooms, Memory: hosting.DefaultLimits.Memory, Storage: c.MaxStorage, HourlyStorage: c.MaxHourlyStorage, HelloTime: c.AdmissionTime,
		MemberBytes: c.MaxMemberBytes, MemberMessages: c.MaxMemberMessages, RelayBytes: c.MaxRelayBytes,
	}
	if got != hosting.DefaultLimits || c.MaxConnections != edge.DefaultConnections || c.MaxJoins != edge.DefaultJoins || c.MaxAdmissionBytes != hosting.MaxHello {
		t.Errorf("the help's defaults are %q", flags)
	}
}

// A new flag fails this until it has a row, and so does a field of server.Config that no flag sets.
func TestEveryFlagAndVariableReachesItsSetting(t *testing.T) {
	secretFile := edgetest.Write(t, filepath.Join(t.TempDir(), "secret"), []byte(hushedText+"\n"))
	rows := map[string]struct {
		value string
		field string // the only one of server.Config that it changes
		want  any
	}{
		"listen":              {"[::1]:1", "Listen", "[::1]:1"},
		"domain":              {"a.test", "Domain", "a.test"},
		"acme":                {"letsencrypt", "ACME", "letsencrypt"},
		"plaintext":           {"true", "Plaintext", true},
		"jwt-jwks":            {"https://a.test/keys", "JWTJWKS", "https://a.test/keys"},
		"jwt-issuer":          {"login", "JWTIssuer", "login"},
		"console-key":         {hushedText, "ConsoleKey", hushedText},
		"secrets":             {"/keys", "Secrets", "/keys"},
		"tls-cert":            {"a.pem", "TLSCert", "a.pem"},
		"tls-key":             {"a.key", "TLSKey", "a.key"},
		"trusted-proxy":       {"::1 10.0.0.0/8", "TrustedProxies", []string{"::1", "10.0.0.0/8"}},
		"public-udp":          {":2", "PublicUDP", ":2"},
		"stun-port":           {"3", "STUNPort", 3},
		"ice-server":          {"stun:a.test", "ICEServers", []string{"stun:a.test"}},
		"open":                {"true", "Open", true},
		"jwt-secret":          {hushedText, "JWTSecret", hushedText},
		"jwt-secret-file":     {secretFile, "JWTSecret", hushedText},
		"jwt-key":             {"my keys, old.pem", "JWTKeys", []string{"my keys, old.pem"}},
		"jwt-audience":        {"eu", "JWTAudience", "eu"},
		"origin":              {"https://a.test", "Origins", []string{"https://a.test"}},
		"trusted":             {"old town,caves", "Trusted", []string{"old town", "caves"}},
		"master-key":          {hushedText, "MasterKey", hushedText},
		"master-key-file":     {secretFile, "MasterKey", hushedText},
		"data":                {"/rooms", "Data", "/rooms"},
		"memory":              {"true", "Data", ""},
		"nats":                {"nats://a.test,nats://b.test", "NATS", "nats://a.test,nats://b.test"},
		"database":            {"postgres://a.test,b.test/warren", "Database", "postgres://a.test,b.test/warren"},
		"allow-unsynced":      {"true", "AllowUnsynced", true},
		"advertise":           {"ws://a.test", "Advertise", "ws://a.test"},
		"keep":                {"30d4h", "Keep", 724 * time.Hour},
		"seat-time":           {"5s", "SeatTime", 5 * time.Second},
		"max-connections":     {"6", "MaxConnections", 6},
		"max-joins":           {"7", "MaxJoins", 7},
		"admission-time":      {"8s", "AdmissionTime", 8 * time.Second},
		"max-admission-bytes": {"9KiB", "MaxAdmissionBytes", 9 << 10},
		"max-member-bytes":    {"10KiB", "MaxMemberBytes", 10 << 10},
		"max-member-messages": {"11", "MaxMemberMessages", 11},
		"max-relay-bytes":     {"12KiB", "MaxRelayBytes", 12 << 10},
		"max-rooms":           {"13", "MaxRooms", 13},
		"max-memory":          {"512MiB", "MaxMemory", int64(512 << 20)},
		"max-storage":         {"14GiB", "MaxStorage", int64(14 << 30)},
		"max-hourly-storage":  {"18MiB", "MaxHourlyStorage", int64(18 << 20)},
		"lag":                 {"15ms", "Lag", 15 * time.Millisecond},
		"jitter":              {"16ms", "Jitter", 16 * time.Millisecond},
		"loss":                {"25%", "Loss", 0.25},
		"console":             {"localhost:17", "Console", "localhost:17"},
	}
	// The command itself acts on these, and other tests run it.
	own := []string{"log-format", "log-level", "stop-time"}

	parsed, err := newParser(t.Context()).Parse([]string{"serve"})
	must(t, err)
	usual, err := parseServe(t)
	must(t, err)
	set := map[string]bool{"Logger": true}
	for _, flag := range parsed.Selected().Flags {
		row, ok := rows[flag.Name]
		if !ok {
			if !slices.Contains(own, flag.Name) {
				t.Errorf("--%s has no row", flag.Name)
			}
			continue
		}
		want := usual
		reflect.ValueOf(&want).Elem().FieldByName(row.field).Set(reflect.ValueOf(row.want))
		if set[row.field] = true; want.Database != "" {
			want.Data = ""
		}
		if want.Data == "" {
			want.Secrets = filepath.Join(usual.Data, "secrets")
		}
		t.Run(flag.Name, func(t *testing.T) {
			byFlag, flagErr := parseServe(t, "--"+flag.Name+"="+row.value)
			t.Setenv(flag.Envs[0], row.value)
			byVariable, err := parseServe(t)
			if must(t, errors.Join(flagErr, err)); !reflect.DeepEqual(byFlag, want) || !reflect.DeepEqual(byVariable, want) {
				t.Errorf("by flag %+v\nby variable %+v\nwant %+v", byFlag, byVariable, want)
			}
		})
	}
	for field := range reflect.TypeFor[server.Config]().Fields() {
		if !set[field.Name] {
			t.Errorf("no flag sets Config.%s", field.Name)
		}
	}
}

func TestVariablesSetWhatFlagsDoNot(t *testing.T) {
	for name, value := range map[string]string{
		"DATABASE": "postgres://a,b", "MEMORY": "false", "ORIGIN": "https://a.test https://b.test", "TRUSTED_PROXY": "10.0.0.1",
		"JWT_SECRET": hushedText, "MAX_STORAGE": "1.5 GB", "MAX_RELAY_BYTES": "512KiB", "MAX_ROOMS": "7", "LOSS": "5%", "CONSOLE": "off",
	} {
		t.Setenv("WARREN_"+name, value)
	}
	got, err := parseServe(t, "--max-rooms=9", "--trusted-proxy=::1", "--trusted-proxy=127.0.0.1")
	want := server.Config{
		Secrets: filepath.Join(os.Getenv("XDG_DATA_HOME"), "warren", "secrets"), SeatTime: 2 * time.Minute, AdmissionTime: 10 * time.Second,
		Database: "postgres://a,b", Origins: []string{"https://a.test", "https://b.test"}, TrustedProxies: []string{"::1", "127.0.0.1"},
		JWTSecret: hushedText, MaxStorage: 1_500_000_000, MaxRelayBytes: 512 << 10, MaxRooms: 9, Loss: 0.05,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestDoubtfulValuesAreRefused(t *testing.T) {
	for _, flag := range []string{
		"--loss=5", "--loss=1", "--loss=101%", "--loss=NaN", "--max-storage=1,5GiB", "--max-storage=0", "--max-relay-bytes=8Mb",
		"--max-rooms=0", "--max-joins=-1", "--admission-time=0s", "--stop-time=0s", "--lag=80", "--log-format=xml", "--log-level=loud",
		"--jwt-secret=", "--jwt-secret-file=", "--tls-cert=", "--database=", "--console-key=", "--jwt-jwks=", "--acme=", "--console=",
	} {
		name, _, _ := strings.Cut(flag, "=")
		if _, err := parseServe(t, flag); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", flag, err)
		}
	}
	for _, flag := range []string{"--memory", "--data=here"} {
		if _, err := parseServe(t, "--database=postgres://a", flag); err == nil || !strings.Contains(err.Error(), "can't be used together") {
			t.Errorf("--database with %s: %v", flag, err)
		}
	}
}

func TestNoErrorQuotesASecret(t *testing.T) {
	t.Parallel()
	const anyPort = "--listen=127.0.0.1:0"
	for _, args := range [][]string{
		{"serve", anyPort, "--jwt-secret", "-" + hush},
		{"serve", anyPort, "--ice-server=turn:ada:" + hush},
		{"serve", anyPort, "--ice-server=turn:ada:" + hush + "@localhost:0"},
		{"serve", anyPort, "turn:ada:" + hush + "@localhost"},
		{"serve", anyPort, "--nats=nats://ada:" + hush + "%@127.0.0.1:bad"},
		{"serve", anyPort, "--database=postgres://ada:" + hush + "%@127.0.0.1:bad"},
		{"serve", anyPort, "--database=password=" + hush},
		{"serve", anyPort, "--database=postgres://127.0.0.1:bad", "--advertise=ws://ada:" + hush + "@127.0.0.1"},
		{"serve", anyPort, "--console-key", "-" + hush},
		{"serve", anyPort, "--jwt-jwks=https://ada:" + hush + "@127.0.0.1:1", "--jwt-issuer=a", "--jwt-audience=b"},
		{"jwt", "--subject=ada", "--jwt-secret=" + hush},
		{"jwt", "--subject=ada", "--jwt-private-key", edgetest.Write(t, filepath.Join(t.TempDir(), "key"), []byte(hushedText))},
		{"doctor", "http://ada:" + hush + "@127.0.0.1"},
	} {
		if stdout, stderr, err := finish(t, args...); err == nil || stdout != "" || stderr == "" || strings.Contains(stderr, hush) {
			t.Errorf("warren %q: %v, printed %q and %q", args, err, stdout, stderr)
		}
	}
}

// serveLogged is serve with variables. Stopping the server returns its log, and fails if it has printed more than its URL.
func serveLogged(t *testing.T, variables ...string) (url string, stop func() string) {
	var log bytes.Buffer
	cmd := exec.CommandContext(patient(t), binary, "serve", "--listen=127.0.0.1:0", "--memory")
	cmd.Env, cmd.Stderr = append(cmd.Environ(), variables...), &log
	stdout, err := cmd.StdoutPipe()
	must(t, errors.Join(err, cmd.Start()))
	lines := bufio.NewScanner(stdout)
	if !lines.Scan() {
		t.Fatalf("the server ended with %v:\n%s", cmd.Wait(), &log)
	}
	return lines.Text(), func() string {
		if must(t, cmd.Process.Signal(syscall.SIGTERM)); lines.Scan() {
			t.Errorf("the server also printed %q", lines.Text())
		}
		must(t, cmd.Wait())
		return log.String()
	}
}

func enter(t *testing.T, url string, o warren.JoinOptions) (*warren.Room, error) {
	room, err := warren.Join(patient(t), url, game, o)
	if err == nil {
		t.Cleanup(func() { _ = room.Leave() }) // the server may be gone
	}
	return room, err
}

func TestAMintedJWTAdmitsAndTheLogKeepsSecrets(t *testing.T) {
	t.Parallel()
	chain, key := edgetest.Certificate(t, "signer.test")
	dir := t.TempDir()
	url, stop := serveLogged(t, "WARREN_LOG_FORMAT=json", "WARREN_LOG_LEVEL=debug", "WARREN_ICE_SERVER=turn:ada:"+hush+"@localhost",
		"WARREN_CONSOLE_KEY="+hushedText, "WARREN_JWT_ISSUER=login", "WARREN_JWT_AUDIENCE=warren",
		"WARREN_JWT_SECRET="+hushedText, "WARREN_JWT_KEY="+edgetest.Write(t, filepath.Join(dir, "public.pem"), chain))
	url = strings.Replace(url, "//", "//ada:"+hush+"@", 1)

	var said []any
	for i, signWith := range []string{
		"--jwt-secret-file=" + edgetest.Write(t, filepath.Join(dir, "secret"), []byte(hushedText+"\n")),
		"--jwt-private-key=" + edgetest.Write(t, filepath.Join(dir, "private.pem"), key),
	} {
		token, _, err := finish(t, "jwt", fmt.Sprint("--subject=", i), "--game=caves", "--jwt-issuer=login", "--jwt-audience=warren", signWith)
		must(t, err)
		token = strings.TrimSpace(token)
		_, err = enter(t, url, warren.JoinOptions{Room: fmt.Sprint("room ", i), Auth: token, Passphrase: hush})
		must(t, err)
		for _, o := range []warren.JoinOptions{{Auth: token[:len(token)-4]}, {Auth: hush}, {Auth: token, Ticket: hush}} {
			o.Room, o.Passphrase = "saturday", hush
			if _, err = enter(t, url, o); !errors.Is(err, warren.ErrRefused) {
				t.Errorf("%+v: %v, want a refusal", o, err)
			}
			said = append(said, err)
		}
	}

	log := stop()
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a line of the log is not JSON: %s", line)
		}
	}
	if all := fmt.Sprint(log, said); !strings.Contains(log, `"limit":"jwt"`) || strings.Contains(all, hush) || strings.Contains(all, "eyJ") {
		t.Errorf("want refusals, and no secret, in:\n%s", all)
	}
}

func TestOnlyTheDefaultConsoleMovesToAFreePort(t *testing.T) {
	t.Parallel()
	console, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = console.Close() }()
	if _, stderr, err := finish(t, "serve", "--listen=127.0.0.1:0", "--memory", "--console", console.Addr().String()); err == nil || !strings.Contains(stderr, "console") {
		t.Errorf("with the console's port taken: %v, %q", err, stderr)
	}

	_, stopFirst := serveLogged(t)
	_, stopSecond := serveLogged(t)
	if log := stopSecond() + stopFirst(); !strings.Contains(log, "usual port is taken") || strings.Count(log, "console listening") != 2 {
		t.Errorf("two servers logged:\n%s", log)
	}
}

func TestLimitsAndABadNetworkReachMembers(t *testing.T) {
	t.Parallel()
	const lag = 40 * time.Millisecond
	url, stop := serveLogged(t, "WARREN_LAG="+lag.String(), "WARREN_JITTER=2ms", "WARREN_LOSS=1%",
		"WARREN_MAX_ROOMS=1", "WARREN_MAX_MEMBER_MESSAGES=100", "WARREN_MAX_RELAY_BYTES=1MiB")
	ada, bo := join(t, url, warren.Hub), join(t, url, warren.Hub)
	if _, err := enter(t, url, warren.JoinOptions{Room: "saturday"}); !errors.Is(err, warren.ErrRefused) || !strings.Contains(err.Error(), "limit of 1 rooms") {
		t.Errorf("a second room: %v", err)
	}
	playUntil(t, "ada feels the lag both ways", func() bool { return ada.Stats().Server.RTT > 3*lag/2 && len(ada.Members()) == 2 }, ada, bo)

	const burst = 600 // over five seconds' worth
	heard := 0
	shouts.On(bo, func(warren.Message[shout]) { heard++ })
	for range burst {
		must(t, shouts.Send(ada, warren.ToOthers(), shout{"run"}))
	}
	playUntil(t, "bo has heard all", func() bool { return heard == burst }, ada, bo)
	if log := stop(); !strings.Contains(log, "limit=rooms") || !strings.Contains(log, "limit=member-messages") {
		t.Errorf("the log names neither limit, or only one:\n%s", log)
	}
}

func TestTheLimitsOnBytesSlowAMember(t *testing.T) {
	t.Parallel()
	for limit, mode := range map[string]warren.Mode{"member-bytes": warren.Hub, "relay-bytes": warren.Mesh} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			url, stop := serveLogged(t, "WARREN_MAX_"+strings.ToUpper(strings.ReplaceAll(limit, "-", "_"))+"=8KiB")
			o := warren.JoinOptions{Room: "friday", RelayOnly: true, Settings: warren.Settings{Mode: mode}}
			ada, adaErr := enter(t, url, o)
			bo, err := enter(t, url, o)
			must(t, errors.Join(adaErr, err))
			playUntil(t, "ada knows of bo", func() bool { return len(ada.Members()) == 2 }, ada, bo)

			const burst = 480 // of 100 bytes each, which is over five seconds' worth
			heard := 0
			shouts.On(bo, func(warren.Message[shout]) { heard++ })
			for range burst {
				must(t, shouts.Send(ada, warren.ToOthers(), shout{strings.Repeat("a", 100)}))
			}
			playUntil(t, "bo has heard all", func() bool { return heard == burst }, ada, bo)
			if log := stop(); !strings.Contains(log, "limit="+limit) {
				t.Errorf("the log does not name the limit:\n%s", log)
			}
		})
	}
}

func TestAFullServerCreatesNoRoom(t *testing.T) {
	t.Parallel()
	_, url := serve(t, "--max-storage=1")
	_, err := enter(t, url, warren.JoinOptions{Room: "friday"})
	if err == nil {
		_, err = enter(t, url, warren.JoinOptions{Room: "saturday"})
	}
	if !errors.Is(err, warren.ErrRefused) || !strings.Contains(err.Error(), "(storage)") {
		t.Errorf("got %v, want a refusal that names the storage", err)
	}
}
