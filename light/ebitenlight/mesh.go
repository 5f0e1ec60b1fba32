package ebitenlight

import "github.com/hajimehoshi/ebiten/v2"

// A mesh collects quadrilaterals for one draw call.
type mesh struct {
	vertices []ebiten.Vertex
	indices  []uint32
}

// add takes the corners in order round the edge.
func (m *mesh) add(quad [4]ebiten.Vertex) {
	n := uint32(len(m.vertices))
	m.vertices = append(m.vertices, quad[:]...)
	m.indices = append(m.indices, n, n+1, n+2, n, n+2, n+3)
}

// draw draws the mesh and empties it.
func (m *mesh) draw(dst, src *ebiten.Image, shader *ebiten.Shader, blend ebiten.Blend) {
	op := ebiten.DrawTrianglesShaderOptions{Blend: blend, Images: [4]*ebiten.Image{src}}
	dst.DrawTrianglesShader32(m.vertices, m.indices, shader, &op)
	m.vertices, m.indices = m.vertices[:0], m.indices[:0]
}
