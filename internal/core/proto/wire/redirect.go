package wire

// A Redirect sends a member to another server.
type Redirect struct {
	URL string // empty for the same server
	// Room is the one that the lobby has picked for a joiner who named none, or empty to ask it again.
	Room string
	// Avoid is for the next Hello.
	Avoid string
	// Fetching is for the next Hello too.
	Fetching bool
}

// MaxURL bounds a server's URL, so that a frame holds several.
const MaxURL = 256

// Marshal returns the frame.
func (d Redirect) Marshal() []byte {
	w := Begin(FrameRedirect)
	w.String(d.URL)
	w.String(d.Room)
	w.String(d.Avoid)
	w.Bool(d.Fetching)
	return w.Data()
}

// ParseRedirect reads a Redirect.
func ParseRedirect(frame []byte) (Redirect, error) {
	r := Open(frame, FrameRedirect)
	d := Redirect{r.String(MaxURL), r.String(MaxName), r.String(MaxName), r.Bool()}
	return d, r.Err()
}

// MarshalNodes returns the frame that names a cluster's nodes: as many as fit, from the first.
func MarshalNodes(urls []string) []byte {
	w, size := Begin(FrameNodes), 0
	for _, url := range urls {
		if size += len(url) + 2; size > maxText || len(url) > MaxURL {
			break
		}
		w.Bool(true)
		w.String(url)
	}
	w.Bool(false)
	return w.Data()
}

// ParseNodes returns the URLs of a Nodes frame.
func ParseNodes(frame []byte) (urls []string, err error) {
	r := Open(frame, FrameNodes)
	for r.Bool() {
		urls = append(urls, r.String(MaxURL))
	}
	return urls, r.Err()
}

// MarshalLater returns the frame that tells a member to try again, and why.
func MarshalLater(why string) []byte {
	return append([]byte{FrameLater}, why[:min(len(why), maxText)]...)
}

// ParseLater returns the error of a member who gives up at a Later frame.
func ParseLater(frame []byte) error { return &Error{Kind: ErrRefused, Text: string(body(frame))} }
