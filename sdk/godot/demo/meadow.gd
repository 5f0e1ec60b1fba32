extends Node2D
## Rabbits race for carrots. A rabbit is an entity, a carrot is an object, and a thump is an event.

const Rabbit := preload("rabbit.gd")
const CARROTS := 24
const REACH := 20.0

var me: Rabbit
var eaten: Dictionary[int, bool] = {}
var biting := false
var thumps: Array[Vector3] = [] # where, and how far the ring has spread

@onready var room: WarrenRoom = $Room
@onready var carrots: WarrenObjects = $Room/Carrots


func _ready() -> void:
	var arguments := OS.get_cmdline_user_args()
	if arguments:
		room.url = arguments[0]
	if await room.join("meadow") != OK:
		return
	me = preload("rabbit.tscn").instantiate()
	var seat := room.get_member(room.get_my_id()).seat
	me.position = Vector2(70 + 60 * seat, 190)
	me.fur = Color.from_hsv(0.1 + seat * 0.47, 0.3, 1)
	$Room/Spawner.spawn(me)
	$Status.text = "You are the ringed rabbit. Arrows run, and Space thumps."


func _process(delta: float) -> void:
	thumps.assign(thumps.map(func(ring: Vector3) -> Vector3: return ring + Vector3(0, 0, 90 * delta)))
	thumps.assign(thumps.filter(func(ring: Vector3) -> bool: return ring.z < 70))
	queue_redraw()
	if not is_instance_valid(me):
		return
	if Input.is_action_just_pressed("ui_accept"):
		$Room/Thump.send({"at": me.position})
	for index in CARROTS:
		if not biting and index not in eaten and me.position.distance_to(_plot(index)) < REACH:
			_bite(index)


func _draw() -> void:
	for index in CARROTS:
		var at := _plot(index)
		if index in eaten:
			draw_circle(at, 5, Color(0.25, 0.2, 0.12))
		else:
			draw_colored_polygon([at + Vector2(-6, -6), at + Vector2(6, -6), at + Vector2(0, 15)], Color.DARK_ORANGE)
			draw_polyline([at + Vector2(-5, -15), at + Vector2(0, -6), at + Vector2(5, -15)], Color.YELLOW_GREEN, 3)
	for ring in thumps:
		draw_circle(Vector2(ring.x, ring.y), ring.z, Color(Color.GOLD, 1.3 - ring.z / 70), false, 3, true)


# Of two rabbits who bite at once, only one finds the carrot there.
func _bite(index: int) -> void:
	biting = true
	var error := await carrots.change(index, func(carrot: Dictionary) -> bool:
		var was_there: bool = not carrot.eaten
		carrot.eaten = true
		return was_there)
	if error == OK and is_instance_valid(me):
		me.score += 1
	if eaten.size() == CARROTS:
		await room.create_commit().clear(carrots).apply()
	biting = false


func _plot(index: int) -> Vector2:
	return Vector2(50 + index % 8 * 66, [90, 140, 290][index >> 3] + index % 2 * 24)


func _on_carrots_changed(index: int, carrot: Dictionary, _old: Dictionary) -> void:
	if carrot.eaten:
		eaten[index] = true
	else:
		eaten.erase(index)


func _on_thump_received(thump: Dictionary, _from: int) -> void:
	thumps.append(Vector3(thump.at.x, thump.at.y, 0))


func _on_room_closed(_error: Error, message: String) -> void:
	$Status.text = message
