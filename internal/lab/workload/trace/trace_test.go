package trace

import (
	"bytes"
	"compress/gzip"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

const plain = "tick\tid\tx\ty\n0\t7\t1.5\t-2\n1\t7\t1.75\t-2.25\n1\t9\t5400000.125\t0\n"

var plainTrace = &Trace{Rows: 3, Ticks: 2, Stride: 1, Tracks: []Track{
	{"7", []Point{{0, Pose{X: 1.5, Y: -2}}, {1, Pose{X: 1.75, Y: -2.25}}}},
	{"9", []Point{{1, Pose{X: 5400000.125}}}},
}}

func swap(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text)) // a Buffer takes everything
	_ = w.Close()
	return b.String()
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

var spellings = map[string]string{
	"tabs":                  plain,
	"commas":                swap("\t", ","),
	"commas and spaces":     swap("\t", ", "),
	"semicolons":            swap("\t", ";"),
	"aligned with spaces":   swap("\t", "   "),
	"decimal commas":        swap("\t", ";", ".", ","),
	"quoted decimal commas": `"` + strings.TrimSuffix(swap("\t", `","`, ".", ",", "\n", "\"\n\""), `"`),
	"thousands commas":      swap("5400000", "5,400,000"),
	"thousands points":      swap("5400000", "5.400.000", ".", ","),
	"exponents":             swap("1.75", "1.75E+00", "\n1\t", "\n1.0\t"),
	"typeset minus":         swap("-", "\u2212"),
	"gzip":                  gzipped(plain),
	"byte-order mark":       "\ufeff" + plain,
	"gzipped UTF-16":        gzipped(utf16(plain)),
	"CRLF":                  swap("\n", "\r\n"),
	"CR":                    swap("\n", "\r"),
	"no last line end":      strings.TrimSpace(plain),
	"blank lines":           swap("\n", "\n\n \t\t\n"),
	"trailing separators":   swap("\n", "\t\n"),
	"titles":                "Caf\xe9 \"crowd, day 2\nid: 4\n\n" + plain,
	"comments":              "# tick, id, x, y\n" + swap("\n", "\n// note\n"),
	"header in a comment":   "# " + plain,
	"names with units":      swap("tick", "Frame", "x", "Pos_X (m)", "y", "Y/m"),
	"times in seconds":      swap("tick", "Time (s)", "id", "Player", "\n1\t", "\n0.033\t"),
	"times with commas":     swap("tick", "t", "\n0\t", "\n12,5;", "\n1\t", "\n12,6;", "\t", ";", ".", ","),
	"a time beside a tick":  swap("tick", "time\ttick", "\n0\t", "\n7\t0\t", "\n1\t", "\n7\t1\t"),
	"saved twice":           plain + plain,
	"shuffled":              "Y;note;ID;X;Tick\n0;;9;5400000.125;101\n-2.25;\"a;b\";7;1.75;101\n-2;;7;1.5;100\n",
}

func TestEverySpellingReadsAlike(t *testing.T) {
	for name, text := range spellings {
		t.Run(name, func(t *testing.T) {
			got, err := Read(iotest.OneByteReader(strings.NewReader(text)))
			if err != nil || !reflect.DeepEqual(got, plainTrace) {
				t.Fatalf("got %+v, %v; want %+v", got, err, plainTrace)
			}
		})
	}
}

var refusals = map[string]struct{ text, want string }{
	"empty":               {"\n", "empty"},
	"no header":           {"\n0,1,2,3\n", "line 2: no header"},
	"no rows":             {"tick,id,x,y\n", "line 1: no rows"},
	"missing column":      {"Title\ntick,id,x,z\n0,1,2,3\n", `line 2: the header "tick,id,x,z" has no column y`},
	"doubled column":      {"tick,id,x,y,X\n", "line 1: the header has more than one column x"},
	"commas for both":     {"tick,id,x,y\n0,1,2,5,3,5\n", "line 2: 6 cells"},
	"empty cell":          {swap("1.75", ""), "line 3: no value for x"},
	"lines count by CRLF": {swap("\n", "\r\n", "1.75", "n/a"), `line 3: x "n/a" is not`},
	"NaN":                 {swap("-2.25", "NaN"), `line 3: y "NaN" is not`},
	"spreadsheet error":   {swap("\n1\t7", "\n#REF!\t7"), `line 3: tick "#REF!" is not`},
	"overflow":            {swap("1.75", "1e999"), `line 3: x "1e999" is not`},
	"both marks":          {swap("1.75", "1,750"), `line 3: x "1,750" has a comma, but "1.5" on line 2`},
	"thousands or not":    {"tick;id;x;y\n0;1;998;0\n1;1;1,002;0\n", `line 3: x "1,002" may have a decimal comma`},
	"broken thousands":    {swap("5400000", "5,400,000", "1.75", "1,75"), `line 3: x "1,75" does not fit`},
	"seconds for ticks":   {swap("\n1\t7", "\n0.1\t7"), `line 3: tick "0.1" is not a whole number`},
	"thousands in a tick": {swap("\n1\t7", "\n1,000\t7"), `line 3: tick "1,000" may have`},
	"huge tick":           {swap("\n1\t7", "\n1e30\t7"), `line 3: tick "1e30" is too large`},
	"two places at once":  {plain + "1\t7\t0\t0\n", `line 5: id "7" is already somewhere else at tick 1, on line 3`},
	"stray tick":          {plain + "602\t7\t0\t0\n", "line 5: tick 602 comes more than 600 ticks after"},
	"uneven times":        {"t,id,x,y\n0,a,0,0\n0.01,b,0,0\n0.1,a,0,0\n0.11,b,0,0\n", "line 3: time 0.01 follows 0 on line 2"},
	"a time of day":       {"time,id,x,y\n12:00:01,a,0,0\n", `line 2: time "12:00:01" is not`},
	"no quaternion":       {"t,id,x,y,qx,qy,qz,qw\n0,a,0,0,0,90,0,0\n", "line 2: the rotation [0 90 0 0] has a length of 90"},
	"cut gzip":            {gzipped(plain)[:40], "unexpected EOF"},
	"not text":            {strings.Repeat("\x00", maxLine+1), "line 1: longer than"},
}

func TestRefusalsNameTheLineAndTheCause(t *testing.T) {
	for name, c := range refusals {
		t.Run(name, func(t *testing.T) {
			if _, err := Read(strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestSparseRecordingIsFilledIn(t *testing.T) {
	got, err := Read(strings.NewReader("frame;id;x;y\n-6;wolf;1,125;2,000\n0;wolf;2,125;2,000\n12;wolf;6,125;4,000\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got.Stride != 6 || got.Ticks != 4 {
		t.Fatalf("%d ticks of %d frames, want 4 of 6", got.Ticks, got.Stride)
	}
	for tick, want := range map[float64][2]float64{-1: {1.125, 2}, 0.5: {1.625, 2}, 1: {2.125, 2}, 2: {4.125, 3}, 9: {6.125, 4}} {
		if p := got.Tracks[0].At(tick); [2]float64{p.X, p.Y} != want {
			t.Errorf("at tick %v the wolf is at %v, want %v", tick, p, want)
		}
	}
}

func TestRoundedTimesAreEvenTicks(t *testing.T) {
	got, err := Read(strings.NewReader("time,id,x,y\n0.033,a,0,0\n0.067,a,1,0\n0.100,a,2,0\n0.133,a,3,0\n0.267,a,7,0\n"))
	if err != nil || got.Ticks != 8 || got.Tracks[0].At(5).X != 5 {
		t.Fatalf("got %+v, %v; want 8 ticks", got, err)
	}
}

func TestHeightAndRotationAreRead(t *testing.T) {
	got, err := Read(strings.NewReader("tick,id,pos.x,pos.y,pos.z,rot.w,rot.x,rot.y,rot.z\n0,a,1,2,3,1,0,0,0\n2,a,1,2,5,-0.8,0,-0.6,0\n3,b,0,0,0,1,0,0,0\n"))
	if err != nil || !got.Deep || !got.Turns {
		t.Fatalf("got %+v, %v", got, err)
	}
	if p, want := got.Tracks[0].At(1), (Pose{1, 2, 4, Rotation{0, -0.3, 0, -0.9}}); p != want {
		t.Errorf("halfway it is %v, want %v", p, want)
	}
	got, err = Read(strings.NewReader("tick,id,x,y,rot_x,rot_y,rot_z\n0,a,1,2,0,90,0\n"))
	if err != nil || got.Deep || got.Turns || !got.Angles {
		t.Fatalf("with three angles, got %+v, %v", got, err)
	}
}

func TestColumnsCanBeNamedForAFileWithNoHeader(t *testing.T) {
	_, rows, _ := strings.Cut(plain, "\n")
	for _, text := range []string{rows, "# a walk\n" + strings.ReplaceAll(rows, "\t", " "), strings.NewReplacer("\t", ";", ".", ",").Replace(rows)} {
		got, err := Read(strings.NewReader(strings.ReplaceAll(text, "\n", "\r\n")), "frame", "player", "x", "y")
		if err != nil || !reflect.DeepEqual(got, plainTrace) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for names, want := range map[string]string{"tick,id,x,_": "have no y", "tick,id,x,y,z": "each of the 5 columns", "tick,id,x,y,x": "more than one x"} {
		if _, err := Read(strings.NewReader(rows), strings.Split(names, ",")...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", names, err, want)
		}
	}
}

func TestReadFileNamesTheFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "walk.csv")
	if err := os.WriteFile(name, []byte("tick,id,x\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(name); err == nil || !strings.Contains(err.Error(), `walk.csv": line 1`) {
		t.Fatalf("got %v, want the file and the line", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	for _, c := range refusals {
		f.Add(c.text[:min(len(c.text), 200)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		rows := 0
		for _, track := range got.Tracks {
			before := -1
			for _, p := range track.Points {
				if p.Tick <= before || p.Tick >= got.Ticks || math.IsNaN(p.X-p.Y) || math.IsInf(p.X, 0) || math.IsInf(p.Y, 0) {
					t.Fatalf("track %q has %+v after tick %d, in %d ticks", track.ID, p, before, got.Ticks)
				}
				before = p.Tick
				rows++
			}
		}
		if rows == 0 || rows != got.Rows {
			t.Fatalf("%d points, but Rows is %d", rows, got.Rows)
		}
	})
}
