package light

import "fmt"

// A Scene holds lights and casters, and the shadows between them. Changes show after the next Update.
//
// The zero value is an empty, dark scene. A Scene is not safe for concurrent use, and must not be
// copied once it is in use.
type Scene struct {
	// Ambient is the light that falls everywhere, in shadows too.
	Ambient Color

	lastID  uint64
	lights  map[LightID]*lamp
	casters map[CasterID]*body

	lamps   []*lamp // oldest first, with those that were removed and still fade
	changed []*body // since the last Update

	lampGrid  grid[*lamp] // those that shine, each at the level of its own reach
	bodyGrid  grid[*body] // all at bodyLevel
	bodyLevel level

	casts int // shadows worked out so far
}

// A body is a caster in a scene.
type body struct {
	id      CasterID
	Caster  // as last set
	entry   entry[*body]
	changed bool
	removed bool
}

// AddLight adds a light. It starts fully on or fully off, whatever its Fade.
func (s *Scene) AddLight(l Light) (LightID, error) {
	if err := l.check(); err != nil {
		return 0, err
	}
	if s.lights == nil {
		s.lights = map[LightID]*lamp{}
	}
	s.lastID++
	id := LightID(s.lastID)
	s.lights[id] = newLamp(id, l)
	s.lamps = append(s.lamps, s.lights[id])
	return id, nil
}

// SetLight moves, recolours or switches a light. Setting the same value again causes no work in Update.
func (s *Scene) SetLight(id LightID, l Light) error {
	lamp, ok := s.lights[id]
	if !ok {
		return fmt.Errorf("light: light %d is %w", id, ErrGone)
	}
	if err := l.check(); err != nil {
		return err
	}
	lamp.next = l
	return nil
}

// Light returns a light as it was last set, and whether it is in the scene.
func (s *Scene) Light(id LightID) (Light, bool) {
	if lamp, ok := s.lights[id]; ok {
		return lamp.next, true
	}
	return Light{}, false
}

// RemoveLight removes a light, if it is in the scene. Its ID is gone at once, and its glow goes out
// over its Fade: a light that is added and removed in one frame is a flash.
func (s *Scene) RemoveLight(id LightID) {
	if lamp, ok := s.lights[id]; ok {
		delete(s.lights, id)
		lamp.next.Off, lamp.removed = true, true
	}
}

// AddCaster adds a caster.
func (s *Scene) AddCaster(c Caster) (CasterID, error) {
	if err := c.check(); err != nil {
		return 0, err
	}
	if s.casters == nil {
		s.casters = map[CasterID]*body{}
	}
	s.lastID++
	b := &body{id: CasterID(s.lastID), Caster: c}
	b.entry.item = b
	s.casters[b.id] = b
	s.touch(b)
	return b.id, nil
}

// SetCaster moves or reshapes a caster. Setting the same value again causes no work in Update.
func (s *Scene) SetCaster(id CasterID, c Caster) error {
	b, ok := s.casters[id]
	if !ok {
		return fmt.Errorf("light: caster %d is %w", id, ErrGone)
	}
	if err := c.check(); err != nil {
		return err
	}
	if b.Caster != c {
		b.Caster = c
		s.touch(b)
	}
	return nil
}

// Caster returns a caster as it was last set, and whether it is in the scene.
func (s *Scene) Caster(id CasterID) (Caster, bool) {
	if b, ok := s.casters[id]; ok {
		return b.Caster, true
	}
	return Caster{}, false
}

// RemoveCaster removes a caster and its shadows, if it is in the scene.
func (s *Scene) RemoveCaster(id CasterID) {
	if b, ok := s.casters[id]; ok {
		delete(s.casters, id)
		b.removed = true
		s.touch(b)
	}
}

func (s *Scene) touch(b *body) {
	if !b.changed {
		b.changed = true
		s.changed = append(s.changed, b)
	}
}
