package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func TestEveryPackageHasTheVersionThatIsPrinted(t *testing.T) {
	t.Parallel()
	printed, _, err := finish(t, "--version")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"sdk/js/package.json", "sdk/csharp/package/package.json"} {
		var manifest struct{ Version string }
		data, err := os.ReadFile("../../" + path)
		if err == nil {
			err = json.Unmarshal(data, &manifest)
		}
		if err != nil || strings.TrimSpace(printed) != "warren "+manifest.Version {
			t.Errorf("%s has version %q (%v), and --version prints %q", path, manifest.Version, err, printed)
		}
	}
}
