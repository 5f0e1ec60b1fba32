@tool
extends EditorPlugin
# Opens scenes in the editor, where a game's scripts are only placeholders, and prints what the scene dock would warn of.


func _ready() -> void:
	if "dock" not in OS.get_cmdline_user_args():
		return
	await EditorInterface.get_resource_filesystem().filesystem_changed
	for file: String in ["glade", "arena", "crate", "archer", "arrow", "hero"]:
		await get_tree().process_frame
		EditorInterface.open_scene_from_path("res://%s.tscn" % file)
		_report()
	var hero := EditorInterface.get_edited_scene_root()
	hero.get_node("WarrenEntity").properties.assign({"helth": "", "rotation": ""})
	var lost: Node = load("res://addons/warren/spawner.gd").new()
	lost.name = "Lost"
	hero.add_child(lost)
	lost.owner = hero
	_report()
	get_tree().quit()


func _report() -> void:
	var scene := EditorInterface.get_edited_scene_root()
	for node: Node in [scene] + scene.find_children("*"):
		if node.get_script() and node.get_script().is_tool():
			for warning: String in node._get_configuration_warnings():
				print("DOCK %s: %s" % [node.name, warning])
