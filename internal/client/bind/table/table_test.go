package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

const root = "../../../.."

func TestGeneratedFilesAreUpToDate(t *testing.T) {
	for _, o := range outputs {
		want, err := o.generate(root)
		if err != nil {
			t.Errorf("%s cannot be generated: %v", o.path, err)
		} else if got, _ := readText(filepath.Join(root, o.path)); !bytes.Equal(got, want) {
			t.Errorf("%s is not what the table gives; run: %s", o.path, command)
		}
	}
}

// Games have been compiled with these numbers.
func TestReleasedCodesKeepTheirNumbers(t *testing.T) {
	const released = "ok failed misuse declined kicked noRoom roomFull refused schema notOwner held gone range tooLarge backlog closed short handle null pending"
	for number, name := range strings.Fields(released) {
		if got := codes[number].Name; got != name {
			t.Fatalf("code %d is %s, but was released as %s; a new code goes at the end", number, got, name)
		}
	}
}

func TestABadLayoutSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"open":                   "is not a field",
		"open boolean":           `no type "boolean"`,
		"value value, index int": "values come last",
		"why outcome":            "C cannot pass why in this direction",
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("%q: %s, want %s", text, got, want)
				}
			}()
			each(clang.put)(parse(text))
		}()
	}
}
