extends Node2D
# The twin of package coop's walker.

const WORLD := 256.0
const MAX_HP := 1023

var anim := 0
var hp := MAX_HP
var monster := false

var _goal: Vector2
var _speed: float
var _rest := 0.0


func set_off() -> void:
	position = Vector2(randf(), randf()) * WORLD
	_choose_goal()


func step(delta: float) -> void:
	if monster and randf() < delta / 10:
		hp = hp - 1 if hp > 1 else MAX_HP
	_rest -= delta
	if _rest > 0:
		return
	rotation = position.angle_to_point(_goal)
	position = position.move_toward(_goal, _speed * delta)
	anim = int(position != _goal)
	if not anim:
		_rest = 2 * randf() if monster else 0.0
		_choose_goal()


func _choose_goal() -> void:
	var reach := 16 if monster else 48
	_goal = (position + Vector2.from_angle(TAU * randf()) * sqrt(randf()) * reach).clampf(0, WORLD)
	_speed = randf_range(2, 4) if monster else 5.0
