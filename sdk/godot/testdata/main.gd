extends Node
# Runs the story that the first argument names. The others are its settings, as name=value.


func _ready() -> void:
	var arguments := OS.get_cmdline_user_args()
	var script: GDScript = load("res://stories/%s.gd" % arguments[0])
	if not script.can_instantiate():
		get_tree().quit(1)
	var story: Story = script.new()
	story.name = "Story"
	for argument in arguments.slice(1):
		var setting := argument.split("=", true, 1)
		story.set(setting[0], setting[1] if story.get(setting[0]) is String else str_to_var(setting[1]))
	add_child(story)
	if await story.tell():
		print("THE END")
	get_tree().quit()
