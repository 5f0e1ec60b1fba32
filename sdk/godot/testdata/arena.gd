extends Node
# Both ends run this scene. The master gives each member an archer, and to one who begs, a coin and a shove.

var archers: Dictionary[int, Node2D] = {}

@onready var room: WarrenRoom = $Room


func _ready() -> void:
	if room.is_trusted_master():
		room.member_joined.connect(_welcome)
		$Room/Beg.asked.connect(_give_alms)


func _welcome(member: WarrenMember) -> void:
	archers[member.id] = preload("archer.tscn").instantiate()
	$Room/Spawner.spawn(archers[member.id])
	WarrenEntity.of(archers[member.id]).set_driver(member.id)


func _give_alms(question: WarrenQuestion) -> void:
	archers[question.from].position.y += 10
	await $Room/Purse.change(0, func(purse: Dictionary) -> bool:
		purse.n += 1
		return true, question.from)
	question.answer($Room/Purse.get_value(0, question.from))
