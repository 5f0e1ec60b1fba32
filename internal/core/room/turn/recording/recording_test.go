package recording

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

var frames = []Frame{
	{Rules, 0, []byte("rules")},
	{State, 300, bytes.Repeat([]byte("state"), 40)},
	{Turn, 0, []byte{81, 0}},
	{Hash, 1<<64 - 1, []byte{}},
	{Turn, 0, []byte{81, 1}},
}

func write(t testing.TB, to io.Writer) {
	t.Helper()
	w := NewWriter(to)
	for _, f := range frames {
		w.Add(f)
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
	}
}

func read(from io.Reader) (got []Frame, err error) {
	r, err := NewReader(from)
	for err == nil {
		var f Frame
		if f, err = r.Next(); err == nil {
			got = append(got, f)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return got, err
}

func sample(t testing.TB) []byte {
	var b bytes.Buffer
	write(t, &b)
	return b.Bytes()
}

func TestEveryDestinationHoldsTheSameFrames(t *testing.T) {
	const before = "a game's own header"
	toFile := func(flag int) func() []byte {
		return func() []byte {
			path := filepath.Join(t.TempDir(), "match")
			f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|flag, 0o600)
			if err != nil {
				t.Fatal(err)
			}
			_, err = f.WriteString(before)
			write(t, f)
			data, readErr := os.ReadFile(path)
			if err := errors.Join(err, readErr, f.Close()); err != nil {
				t.Fatal(err)
			}
			return data
		}
	}
	for name, c := range map[string]struct {
		record  func() []byte
		amended bool
	}{
		"file":      {toFile(0), true},
		"appending": {toFile(os.O_APPEND), false},
		"buffer":    {func() []byte { b := bytes.NewBufferString(before); write(t, b); return b.Bytes() }, true},
		"stream":    {func() []byte { b := bytes.NewBufferString(before); write(t, io.MultiWriter(b)); return b.Bytes() }, false},
	} {
		data, kept := bytes.CutPrefix(c.record(), []byte(before))
		if got, err := read(iotest.OneByteReader(bytes.NewReader(data))); !kept || err != nil || !reflect.DeepEqual(got, frames) {
			t.Fatalf("%s: read %v, %v", name, got, err)
		}
		unnoticed := 0
		for n := 1; n < len(data); n++ {
			if _, err := read(bytes.NewReader(data[:n])); err == nil {
				unnoticed++
			} else if !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("%s cut to %d bytes: %v", name, n, err)
			}
		}
		if c.amended && unnoticed > 0 || unnoticed > len(frames) {
			t.Errorf("%s: %d cuts went unnoticed", name, unnoticed)
		}
	}
}

func TestEveryFlippedBitIsNoticed(t *testing.T) {
	data := sample(t)
	for bit := range 8 * len(data) {
		data[bit/8] ^= 1 << (bit % 8)
		if _, err := read(bytes.NewReader(data)); err == nil {
			t.Fatalf("bit %d", bit)
		}
		data[bit/8] ^= 1 << (bit % 8)
	}
}

func TestOtherFilesAreNamedForWhatTheyAre(t *testing.T) {
	newer := sample(t)
	newer[lengthAt-1]++
	for want, from := range map[string]io.Reader{
		"it is empty":                        strings.NewReader(""),
		`not a recording of a match`:         strings.NewReader("id,x,y\n"),
		"converted as text":                  bytes.NewReader(bytes.ReplaceAll(sample(t), []byte("\r\n"), []byte("\n"))),
		"format 2, and this release reads":   bytes.NewReader(newer),
		"reading byte 40: the disk has gone": io.MultiReader(bytes.NewReader(sample(t)[:40]), iotest.ErrReader(errors.New("the disk has gone"))),
	} {
		if _, err := read(from); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, _ := read(bytes.NewReader(data))
		size := 0
		for _, frame := range got {
			size += len(frame.Data)
		}
		if size > len(data) {
			t.Fatalf("%d bytes came out of %d", size, len(data))
		}
	})
}
