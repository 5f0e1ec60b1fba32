extends Node2D
# Knows nothing of Warren. Its ballast makes a packet of its synchronizer nearly as long as Godot allows by default.

var ballast := PackedByteArray()
var title := ""


func _enter_tree() -> void:
	set_multiplayer_authority(name.to_int())
