class_name Story
extends Node
# A test. It passes if tell returns true, and nothing has printed an error that the Go side does not expect.

const PATIENCE := 30_000

var url := WarrenRoom.OFFLINE
var role := ""
var hub := false
var loss := 0.0


func tell() -> bool:
	return false


func check(got: Variant, want: Variant = true) -> void:
	if typeof(got) != typeof(want) or got != want:
		push_error("got %s, want %s" % [var_to_str(got), var_to_str(want)])


func until(what: String, condition: Callable) -> void:
	var deadline := Time.get_ticks_msec() + PATIENCE
	while not condition.call():
		if Time.get_ticks_msec() > deadline:
			push_error("waited in vain until " + what)
			get_tree().quit(1)
		await get_tree().process_frame


func frames(count: int) -> void:
	for frame in count:
		await get_tree().process_frame


# Returns a list to which each emission's arguments are added.
func record(source: Signal) -> Array[Array]:
	var emissions: Array[Array] = []
	source.connect(func(...arguments: Array) -> void: emissions.append(arguments))
	return emissions


func set_up(room: WarrenRoom) -> void:
	room.url = url
	room.player_name = role
	room.hub = hub
	room.loss = loss
	room.lag = 0.02 if loss else 0.0
