//go:build unix

// Package tutorial_test follows docs/guides/tutorial.md: it saves the page's files, runs its commands, and looks for what it promises.
// That is in Go, and with the labs in all four languages at once.
package tutorial_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	_ "github.com/warren/warren/server" // so that go test runs this again when Warren has changed
	_ "github.com/warren/warren/warrentest"
)

func TestTheTutorial(t *testing.T) {
	p, sh := readPage(t), newShell(t)
	projects := setUpProjects(t, p, sh)
	for name, story := range map[string]func(*testing.T, page, shell, []project){"friends": amongFriends, "strangers": amongStrangers} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(t.TempDir(), "gems")
			must(t, os.Mkdir(dir, 0o700))
			story(t, p, shell{dir, sh.env}.with("WARREN_DATA="+dir), projects)
		})
	}
}

func amongFriends(t *testing.T, p page, sh shell, projects []project) {
	serve := p.texts(play, "", "sh")[0]
	server, url := startServer(t, sh, serve)
	projects = cast(after(t, cheat, projects, url))
	printed := strings.Split(p.texts(play, "", "text")[0], "\n")

	var players, cheats []*terminal
	for i, project := range projects {
		players = append(players, project.play(t, names[i], "friday"))
		cheats = append(cheats, project.play(t, "eve", fmt.Sprint("saturday", i)))
	}
	for i, eve := range cheats {
		eve.shows(p.texts(cheat, "", "text")[0])
		eve.stop(syscall.SIGKILL)
		players[i].shows(printed[0])
	}
	players[0].walk(15)
	players[0].shows(printed[1])

	// They line up, race for the second gem, and stand side by side beyond it.
	walkAll(players, 1, func(int) int { return 18 })
	walkAll(players, 2, func(i int) int { return 21 + i })
	total := 0
	players[0].until("the bags to show it", func() bool {
		total = 0
		for _, player := range players {
			total += player.bag()
		}
		return total >= 2
	})
	if total != 2 {
		t.Errorf("two gems have become %d", total)
	}

	server.stop(syscall.SIGINT)
	startServer(t, sh.with("WARREN_LISTEN="+strings.TrimPrefix(url, "ws://")), serve)
	last := len(players) - 1
	bag := players[last].bag()
	players[last].walk(30)
	players[last].shows(fmt.Sprint("bag: ", bag+1))

	// Each quits and comes back, to its bag and to the one hero that it had.
	for i, project := range projects {
		bag := players[i].bag()
		players[i].stop(syscall.SIGINT)
		players[i] = project.play(t, names[i], "friday")
		defer players[i].shows(fmt.Sprint("bag: ", bag))
	}
	walkAll(players, 3, func(i int) int { return 24 + i })
}

func amongStrangers(t *testing.T, p page, sh shell, projects []project) {
	commands := p.texts(lock, "", "sh")
	server, url := startServer(t, sh, commands[0])
	projects = after(t, test, projects, url)
	for _, project := range projects {
		must(t, os.Symlink(filepath.Join(sh.dir, "../master.key"), filepath.Join(project.dir, "../master.key")))
		defer project.start(t, project.commands(test)).succeeds()
	}
	projects = cast(projects)

	signed := func(i int, subject string) project {
		login := sh.start(t, strings.Replace(commands[1], "ada", subject, 1)+`; echo "JWT=$JWT"`)
		login.succeeds()
		project := projects[i]
		project.shell = project.with(login.line())
		return project
	}
	masters := 0
	startMaster := func(p project) *terminal {
		term := p.start(t, p.commands(lock))
		masters++
		term.until("the server to take it", func() bool { return strings.Count(server.screen(), "a process is serving") >= masters })
		return term
	}

	// Each language's master has its turn: it gives one player a gem, and throws a cheat out.
	serving := startMaster(projects[0])
	var players []*terminal
	for i := range projects {
		players = append(players, signed(i, names[i]).play(t, names[i], "monday"))
	}
	for turn, project := range projects {
		if turn > 0 {
			next := startMaster(project)
			serving.stop(syscall.SIGKILL)
			serving = next
		}
		eve := signed(turn, fmt.Sprint("eve", turn)).play(t, "eve", fmt.Sprint("sunday", turn))
		gem := turn + 1
		walkAll(players, gem, func(i int) int {
			if i == turn {
				return 10 * gem
			}
			return 10*gem - 2 - i
		})
		players[turn].shows("bag: 1")

		eve.shows(p.texts(lock, "", "text")[0])
		eve.walk(40)
		eve.says("no cheating")
		eve.stop(syscall.SIGKILL)
	}

	for i := range projects {
		players[i].stop(syscall.SIGINT)
		defer signed(i, names[i]).play(t, names[i], fmt.Sprint("tuesday", i)).shows(corridor(0, 0) + " bag: 1")
	}
	projects[0].play(t, "ada", "monday").says("JWT") // which it lacks
}

var names = []string{"ada", "bo", "cy", "di"}

// cast returns a project for each player. With Go alone, there are two of it.
func cast(projects []project) []project {
	if len(projects) == 1 {
		return append(projects, projects[0])
	}
	return projects
}

func startServer(t *testing.T, sh shell, script string) (server *terminal, url string) {
	server = sh.start(t, script)
	server.until("its URL", func() bool {
		url = regexp.MustCompile(`(?m)^ws://\S+`).FindString(server.screen())
		return url != ""
	})
	return server, url
}

func (p project) play(t *testing.T, name, room string) *terminal {
	return p.start(t, strings.Replace(p.commands(play), "ada friday", name+" "+room, 1))
}

func (term *terminal) walk(to int) {
	_, err := fmt.Fprintln(term.keys, to)
	must(term.t, err)
}

func (term *terminal) bag() int {
	n, err := strconv.Atoi(strings.Fields(term.line())[2])
	must(term.t, err)
	return n
}

// walkAll sends each player to a place, and waits until all of them see that, with so many gems taken.
func walkAll(players []*terminal, taken int, place func(player int) int) {
	players[0].t.Helper()
	var places []int
	for i, player := range players {
		player.walk(place(i))
		places = append(places, place(i))
	}
	for _, player := range players {
		player.shows(corridor(taken, places...))
	}
}

func corridor(taken int, heroes ...int) string {
	cells := []byte(strings.Repeat(".", 41))
	for gem := taken + 1; gem <= 4; gem++ {
		cells[10*gem] = '*'
	}
	for _, x := range heroes {
		cells[x] = '@'
	}
	return string(cells)
}
