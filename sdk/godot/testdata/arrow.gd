extends Node2D


func _warren_step(_input: Dictionary, step: WarrenStep) -> void:
	position.y += 120 * step.delta
	if position.y >= 60:
		step.despawn()
