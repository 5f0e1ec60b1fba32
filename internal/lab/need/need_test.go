package need

import (
	"fmt"
	"strings"
	"testing"
)

// recorder notes how a test would have been stopped.
type recorder struct {
	testing.TB
	outcome string
}

func (r *recorder) Skipf(format string, a ...any)  { r.outcome = "skip: " + fmt.Sprintf(format, a...) }
func (r *recorder) Fatalf(format string, a ...any) { r.outcome = "fail: " + fmt.Sprintf(format, a...) }

func TestWhatIsMissingSkipsExceptInCI(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for ci, want := range map[string]string{"": "skip: this test needs gcc", "true": "fail: this test needs gcc"} {
		t.Setenv("CI", ci)
		r := &recorder{TB: t}
		if Present(r, "nothing", nil); r.outcome != "" {
			t.Errorf("CI=%s, with nothing missing: %s", ci, r.outcome)
		}
		if Programs(r, "gcc"); !strings.HasPrefix(r.outcome, want) {
			t.Errorf("CI=%s: got %q, want %q", ci, r.outcome, want)
		}
	}
}

func TestALabRunsWhenAskedForAndInCI(t *testing.T) {
	for _, c := range []struct {
		labs, ci string
		runs     bool
	}{{"", "", false}, {"0", "false", false}, {"1", "", true}, {"", "true", true}, {"0", "true", true}} {
		t.Setenv("WARREN_LABS", c.labs)
		t.Setenv("CI", c.ci)
		r := &recorder{TB: t}
		Lab(r, "is slow")
		if runs := r.outcome == ""; runs != (c.runs && !testing.Short()) || !runs && !strings.Contains(r.outcome, "WARREN_LABS=1") {
			t.Errorf("%+v: %q", c, r.outcome)
		}
	}
}
