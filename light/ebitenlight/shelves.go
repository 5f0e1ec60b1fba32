package ebitenlight

import "image"

// shelves hands out tiles of a page, in rows.
type shelves struct {
	page image.Point
	next image.Point // where the next tile goes, if it fits the row
	used image.Point // the extent of all tiles so far
}

// take returns a free tile, or false if the page has no room for it.
func (s *shelves) take(size image.Point) (image.Rectangle, bool) {
	at := s.next
	if at.X+size.X > s.page.X {
		at = image.Pt(0, s.used.Y)
	}
	tile := image.Rectangle{Min: at, Max: at.Add(size)}
	if !tile.In(image.Rectangle{Max: s.page}) {
		return image.Rectangle{}, false
	}
	s.next = image.Pt(tile.Max.X, at.Y)
	s.used = image.Pt(max(s.used.X, tile.Max.X), max(s.used.Y, tile.Max.Y))
	return tile, true
}
