extends Node2D

const SPEED := 60.0

var health := 100
var scars: Array[int] = []
var goal := Vector2.ZERO
var trail: Array[Vector2] = [] # each place where it has been drawn

@onready var entity: WarrenEntity = $WarrenEntity


func _ready() -> void:
	entity.commanded.connect(func(_event: StringName, hit: Dictionary, _from: int) -> void:
		health -= hit.damage
		scars.append(hit.damage))
	entity.asked.connect(func(question: WarrenQuestion) -> void: question.answer({"n": health}))


func _physics_process(delta: float) -> void:
	if entity.is_mine():
		position = position.move_toward(goal, SPEED * delta)


func _process(_delta: float) -> void:
	if trail.is_empty() or trail[-1] != position:
		trail.append(position)
