extends Story
# Compiles every script. project.godot makes warnings errors, in the add-on too.


func tell() -> bool:
	for folder: String in ["res://", "res://stories", "res://addons/warren"]:
		for file in DirAccess.get_files_at(folder):
			if file.ends_with(".gd"):
				check(load(folder.path_join(file)).can_instantiate())
	var untyped := GDScript.new()
	untyped.resource_path = "res://addons/warren/untyped.gd"
	untyped.source_code = "var count = 0"
	print("EXPECT has no static type")
	check(untyped.reload(), ERR_PARSE_ERROR)
	return true
