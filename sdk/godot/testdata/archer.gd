extends CharacterBody2D

var shots := 0


func _warren_step(input: Dictionary, step: WarrenStep) -> void:
	move_and_collide(input.move * 60 * step.delta)
	if input.fire:
		shots += 1
		var arrow: Node2D = preload("arrow.tscn").instantiate()
		arrow.position = position
		step.spawn(arrow)
