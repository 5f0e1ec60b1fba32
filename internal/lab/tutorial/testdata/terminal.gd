extends SceneTree
# Makes the tutorial's window work as the other languages' terminals do: a number that is typed is a click, and what it shows is printed.

var play: Camera2D = load("res://play.tscn").instantiate()
var keyboard := Thread.new()
var shown := ""


func _initialize() -> void:
	root.add_child(play)
	keyboard.start(func() -> void:
		while true:
			var typed := OS.read_string_from_stdin(80)
			if typed.is_empty():
				return
			click.call_deferred(typed.to_float()))


func click(x: float) -> void:
	var event := InputEventMouseButton.new()
	event.button_index = MOUSE_BUTTON_LEFT
	event.position = play.get_global_transform_with_canvas() * Vector2(x, 0)
	root.push_input(event, true)


func _process(_delta: float) -> bool:
	if not root.title.begins_with("bag"):
		return false
	var line := ".".repeat(41) + " " + root.title
	for gem: int in play.gems_left():
		line[10 * gem] = "*"
	for hero: Node2D in play.get_node("Room/Heroes").get_children():
		line[roundi(hero.position.x)] = "@"
	if line != shown:
		shown = line
		print(line)
	return false
