package edge

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/server/edge/edgetest"
	"github.com/warren/warren/internal/server/keyfile"
)

func TestOnlyAWholePairReplacesTheCertificate(t *testing.T) {
	oldChain, oldKey := edgetest.Certificate(t, "old.test")
	newChain, newKey := edgetest.Certificate(t, "new.test")
	chain := edgetest.Write(t, filepath.Join(t.TempDir(), "chain.pem"), oldChain)
	key := edgetest.Write(t, filepath.Join(t.TempDir(), "key.pem"), oldKey)
	now, log := time.Now(), new(bytes.Buffer)
	files, err := FollowCertificate(chain, key, func() time.Time { return now }, slog.New(slog.NewTextHandler(log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	expect := func(name, logged string) {
		t.Helper()
		log.Reset()
		for range 3 {
			now = now.Add(keyfile.LookEvery)
			if pair, err := files.TLS().GetCertificate(nil); err != nil || pair.Leaf.DNSNames[0] != name {
				t.Fatalf("the certificate is not for %s: %v", name, err)
			}
		}
		if strings.Count(log.String(), "\n") != 1 || !strings.Contains(log.String(), logged) {
			t.Fatalf("want one line with %q in the log:\n%s", logged, log)
		}
	}

	edgetest.Write(t, chain, newChain)
	expect("old.test", "does not match")
	if err := os.Remove(key); err != nil {
		t.Fatal(err)
	}
	expect("old.test", "key.pem")
	edgetest.Write(t, key, newKey)
	edgetest.Write(t, chain, slices.Concat(newChain, oldChain[:100]))
	expect("old.test", "cut short")
	edgetest.Write(t, chain, slices.Concat(newChain, oldChain))
	expect("new.test", "loaded the TLS certificate")
}

func TestAnOverdueRenewalIsNoticedInGoodTime(t *testing.T) {
	const day = 24 * time.Hour
	begins := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		life, left time.Duration
		overdue    bool
	}{{90 * day, 29 * day, false}, {90 * day, 22 * day, true}, {365 * day, 31 * day, false}, {6 * day, day, true}} {
		ends := begins.Add(c.life)
		if err := checkRenewed(begins, ends, ends.Add(-c.left)); err != nil != c.overdue {
			t.Errorf("with %v of %v left: %v", c.left, c.life, err)
		}
	}
}
