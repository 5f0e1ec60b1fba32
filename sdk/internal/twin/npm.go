package twin

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/warren/warren/internal/lab/need"
)

// InstallJavaScript gives a test in another SDK's folder a Node project that has the npm package, as it was last built.
func InstallJavaScript(t *testing.T) (project, installed string) {
	t.Helper()
	need.Programs(t, "node")
	_, err := os.Stat("../js/dist")
	need.Present(t, "sdk/js built", err)
	manifest, err := os.ReadFile("../js/package.json")
	if err != nil {
		t.Fatal(err)
	}
	// Its own tests may be building it again. warren.js is written last.
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		before, err := os.Stat("../js/dist/warren.js")
		if err != nil {
			continue
		}
		project = t.TempDir()
		installed = filepath.Join(project, "node_modules/@warren/warren")
		copied := os.CopyFS(filepath.Join(installed, "dist"), os.DirFS("../js/dist"))
		if after, err := os.Stat("../js/dist/warren.js"); copied != nil || err != nil || !after.ModTime().Equal(before.ModTime()) {
			continue
		}
		for dir, text := range map[string][]byte{installed: manifest, project: []byte(`{"type": "module"}`)} {
			if err := os.WriteFile(filepath.Join(dir, "package.json"), text, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return project, installed
	}
	t.Fatal("sdk/js/dist is half built")
	return "", ""
}
