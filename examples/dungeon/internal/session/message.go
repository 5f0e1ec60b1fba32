package session

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/art"
)

const (
	maxName  = 16 // letters
	newsTime = 4  // seconds
	// restart is the advice because the command serves the page too, and on new ports each time: a reload would find nothing.
	restart = "If you stopped the dungeon, run it again and open the address that it prints."
)

// A Message says what has happened, what to do about it, and what Warren gave as the cause. Any part may be empty.
type Message struct{ Title, Advice, Cause string }

// Message is the one thing that the person most needs to know now.
func (s *Session) Message() Message {
	switch {
	case s.failure != nil:
		title, advice := explain(s.failure)
		return Message{title, advice, sentence(cause(s.failure))}
	case s.Player == nil:
		return Message{Title: "Joining…"}
	case !s.Player.Room.Online():
		return Message{Title: "The server is out of reach", Advice: "Doors, loot and stairs wait until it is back. " + restart}
	case s.clock < s.newsUntil:
		return Message{Title: sentence(s.news)}
	}
	return Message{}
}

func explain(err error) (title, advice string) {
	switch {
	case errors.As(err, new(nameError)):
		return "Choose another name", "Change name= in the page's address."
	case errors.Is(err, warren.ErrRefused) && errors.Is(err, warren.ErrClosed): // kicked
		return "You were sent out of this room", "Press Enter to start with a new goblin."
	case errors.Is(err, warren.ErrClosed):
		return "You have lost your seat", "Press Enter to come back. Your bag lasts as long as the room."
	case errors.Is(err, warren.ErrNoRoom):
		return "The server no longer has this room", "Press Enter to start with a new goblin."
	case errors.Is(err, warren.ErrRoomFull):
		return "There is no place for you now", "Press Enter when someone has left."
	case errors.Is(err, warren.ErrSchema):
		return "This room plays another version of the dungeon", "Run the same version as its players, or choose another room with ?room= or -room."
	case errors.Is(err, warren.ErrTooLarge), errors.Is(err, warren.ErrRange):
		return "That room cannot be joined", "Choose another with ?room= or -room."
	case errors.Is(err, warren.ErrRefused):
		return "You cannot join this server", "Check its address in ?url= or -url, or ask whoever runs it. Enter tries again."
	}
	return "The server cannot be reached", "Check its address and that it is running, and press Enter. " + restart
}

func (s *Session) tell(news string) { s.news, s.newsUntil = news, s.clock+newsTime }

func cause(err error) string { return strings.TrimPrefix(err.Error(), "warren: ") }

func sentence(s string) string {
	_, first := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:first]) + s[first:]
}

type nameError struct{ error }

// CheckName says why a person cannot have a name, if they cannot.
func CheckName(name string) error {
	switch letters := utf8.RuneCountInString(name); {
	case art.Legible(name) != name:
		return nameError{errors.New("the game's font cannot draw this name; it has the common Latin, Greek and Cyrillic letters")}
	case letters > maxName:
		return nameError{fmt.Errorf("a name has at most %d letters, and this one has %d", maxName, letters)}
	case isBot(warren.Member{Name: name}):
		return nameError{errors.New("that name is a bot's")}
	}
	return nil
}
