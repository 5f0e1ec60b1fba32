extends Node2D
## Its owner moves it as it would offline, and its WarrenEntity does the rest.

const SPEED := 160.0

var facing := 0.0
var fur := Color.WHITE
var score := 0

@onready var entity: WarrenEntity = $WarrenEntity


func _process(delta: float) -> void:
	var stick := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	if entity.is_mine() and stick:
		position = (position + stick * SPEED * delta).clamp(Vector2.ZERO, get_viewport_rect().size)
		facing = lerp_angle(facing, stick.angle(), minf(12 * delta, 1))
	queue_redraw()


func _draw() -> void:
	draw_string(ThemeDB.fallback_font, Vector2(-20, -30), str(score), HORIZONTAL_ALIGNMENT_CENTER, 40)
	if entity.is_mine():
		draw_circle(Vector2.ZERO, 26, Color(1, 1, 1, 0.5), false, 1.5, true)
	draw_set_transform(Vector2.ZERO, facing)
	draw_circle(Vector2(-18, 0), 5, Color.WHITE, true, -1, true)
	draw_circle(Vector2(-4, 0), 13, fur.darkened(0.15), true, -1, true)
	draw_circle(Vector2(11, 0), 8, fur, true, -1, true)
	for side: int in [-1, 1]:
		draw_line(Vector2(8, 4 * side), Vector2(-9, 9 * side), fur, 5, true)
		draw_circle(Vector2(14, 4 * side), 1.5, Color.BLACK, true, -1, true)
