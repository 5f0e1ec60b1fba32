@tool
extends RefCounted
# Turns fields, as a game writes them, into the descriptions that WarrenNative lays out.
# What their tags mean is for the library to judge.

# warren_type, as native.h continues it.
enum Type { BOOL = 1, INT, UINT, FLOAT, VEC2, VEC3, QUAT, RECT, STRING, TOKEN, STRUCT, LIST, ARRAY }

# What a string or an array holds if it has no max=. One inside an array holds less, since they multiply.
const BYTES := 4096
const ELEMENTS := 256
const INNER_BYTES := 256
const INNER_ELEMENTS := 64

# For each type: the library's, its size and its zero.
const PLAIN: Dictionary[String, Array] = {
	"bool": [Type.BOOL, 1, false],
	"int": [Type.INT, 8, 0],
	"int8": [Type.INT, 1, 0],
	"int16": [Type.INT, 2, 0],
	"int32": [Type.INT, 4, 0],
	"uint8": [Type.UINT, 1, 0],
	"uint16": [Type.UINT, 2, 0],
	"uint32": [Type.UINT, 4, 0],
	"uint64": [Type.UINT, 8, 0],
	"float": [Type.FLOAT, 8, 0.0],
	"float32": [Type.FLOAT, 4, 0.0],
	"Vector2": [Type.VEC2, 8, Vector2()],
	"Vector3": [Type.VEC3, 12, Vector3()],
	"Quaternion": [Type.QUAT, 16, Quaternion()],
	"Rect2": [Type.RECT, 16, Rect2()],
	"String": [Type.STRING, 0, ""],
	"StringName": [Type.STRING, 0, &""],
}

# These travel as structs. For each: its zero, its members and their type.
const COMPOUND: Dictionary[String, Array] = {
	"Vector2i": [Vector2i(), "xy", "int32"],
	"Vector3i": [Vector3i(), "xyz", "int32"],
	"Vector4": [Vector4(), "xyzw", "float32"],
	"Color": [Color(), "rgba", "float32"],
}

# For each: its Variant.Type, and its element.
const PACKED: Dictionary[String, Array] = {
	"PackedByteArray": [TYPE_PACKED_BYTE_ARRAY, "uint8"],
	"PackedInt32Array": [TYPE_PACKED_INT32_ARRAY, "int32"],
	"PackedInt64Array": [TYPE_PACKED_INT64_ARRAY, "int"],
	"PackedFloat32Array": [TYPE_PACKED_FLOAT32_ARRAY, "float32"],
	"PackedFloat64Array": [TYPE_PACKED_FLOAT64_ARRAY, "float"],
	"PackedStringArray": [TYPE_PACKED_STRING_ARRAY, "String"],
	"PackedVector2Array": [TYPE_PACKED_VECTOR2_ARRAY, "Vector2"],
	"PackedVector3Array": [TYPE_PACKED_VECTOR3_ARRAY, "Vector3"],
	"PackedColorArray": [TYPE_PACKED_COLOR_ARRAY, "Color"],
	"Token": [TYPE_PACKED_BYTE_ARRAY, "uint8"],
}

var problems := PackedStringArray()
var game := {"name": "-", "kinds": [], "events": [], "objects": [], "requests": []}

var _lists_around := 0


# Adds a definition to one of the game's lists, and returns its index there.
func add(list: String, definition: Dictionary) -> int:
	game[list].append(definition)
	return game[list].size() - 1


# Gives the game to a WarrenNative, which is to call the listener's methods.
func define(native: WarrenNative, listener: Object) -> Error:
	if problems.is_empty():
		return native.define(game, listener)
	native.complain("warren: " + "; ".join(problems))
	return ERR_INVALID_DECLARATION


# Returns the problems that have been met, or else the library's.
func check() -> PackedStringArray:
	if not problems.is_empty():
		return problems
	var native := WarrenNative.new()
	native.define(game, null)
	var problem: String = native.check()
	return PackedStringArray([problem.trim_prefix("warren: ")] if problem else [])


# Describes a whole value. A field that names no type has that of its sample.
func describe(name: String, fields: Dictionary, samples: Dictionary = {}) -> Dictionary:
	return _named(_struct(name, fields, samples), name, name)


func _named(description: Dictionary, path: String, key: String) -> Dictionary:
	var property := key.get_slice(":", key.count(":"))
	return description.merged({"path": path, "key": StringName(key), "property": StringName(property)})


func _struct(path: String, fields: Dictionary, samples: Dictionary = {}) -> Dictionary:
	var parts: Array[Dictionary] = []
	for key: Variant in fields:
		var inside := "%s.%s" % [path, key]
		parts.append(_named(_field(inside, fields[key], samples.get(key)), inside, str(key)))
	return {"type": Type.STRUCT, "blank": {}, "parts": parts}


func _field(path: String, field: Variant, sample: Variant = null) -> Dictionary:
	if field is String and field.strip_edges().left(1) in ["{", "["]:
		var json := JSON.new()
		if json.parse(field) != OK:
			return _refuse(path, "its JSON is wrong: " + json.get_error_message())
		field = json.data
	if field is Dictionary and not field.is_empty():
		return _struct(path, field)
	if field is Array and field.size() in [1, 2]:
		var blank: Variant = _emptied(sample) if typeof(sample) >= TYPE_ARRAY else []
		return _list(path, field[0], _tags(str(field[1]) if field.size() == 2 else ""), blank)
	if field is String:
		var tags := _tags(field)
		if not tags.is_empty() and (sample == null or _is_type(tags[0])):
			return _typed(path, tags[0], tags.slice(1), sample)
		return _typed(path, _type_of(sample), tags, sample)
	return _refuse(path, "a field is a type and tags, {fields} or [element, tags]")


func _typed(path: String, type: String, tags: PackedStringArray, sample: Variant) -> Dictionary:
	if type in PLAIN:
		var plain := PLAIN[type]
		var length := _number(tags, "max", INNER_BYTES if _lists_around else BYTES)
		return _tagged({"type": plain[0], "size": plain[1], "blank": plain[2], "length": length}, tags)
	if type in COMPOUND:
		return _compound(path, COMPOUND[type], tags)
	if type in PACKED:
		var list := _list(path, PACKED[type][1], tags, type_convert([], PACKED[type][0]))
		return list.merged({"type": Type.TOKEN}, true) if type == "Token" else list
	if type.begins_with("Array[") and type.ends_with("]"):
		return _list(path, type.substr(6, type.length() - 7), tags, _emptied(sample) if sample is Array else [])
	match type:
		"Nil":
			return _refuse(path, "it has no type")
		"Array", "Dictionary":
			return _refuse(path, "say what the %s holds" % type)
		"Transform2D", "Transform3D", "Basis":
			return _refuse(path, "a %s cannot be sent; use position, and rotation or quaternion" % type)
	return _refuse(path, "\"%s\" is not a type that can be sent" % type)


# A range and a step are for each member, and the other tags for the whole.
func _compound(path: String, compound: Array, tags: PackedStringArray) -> Dictionary:
	var each := PackedStringArray([compound[2]])
	var whole := PackedStringArray()
	for tag in tags:
		(each if tag.get_slice("=", 0) in ["min", "max", "step"] else whole).append(tag)
	var fields := {}
	for member: String in compound[1]:
		fields[member] = ",".join(each)
	return _tagged(_struct(path, fields).merged({"blank": compound[0]}, true), whole)


func _list(path: String, element: Variant, tags: PackedStringArray, blank: Variant) -> Dictionary:
	var length := INNER_ELEMENTS if _lists_around else ELEMENTS
	if blank is PackedByteArray:
		length = INNER_BYTES if _lists_around else BYTES
	_lists_around += 1
	var part := _named(_field(path + "[]", element), path + "[]", "element")
	_lists_around -= 1
	part.tags = ",".join(_tags(part.get("tags", "") + ",bare"))
	var size := _number(tags, "size", 0)
	var list := {"type": Type.ARRAY if size else Type.LIST, "blank": blank, "parts": [part]}
	list.length = size if size else _number(tags, "max", length)
	tags.erase("size=%d" % size)
	return _tagged(list, tags)


func _tagged(description: Dictionary, tags: PackedStringArray) -> Dictionary:
	return description.merged({"tags": ",".join(tags), "motion": "motion" in tags or "position" in tags})


func _refuse(path: String, why: String) -> Dictionary:
	problems.append("%s: %s" % [path, why])
	return {}


static func _tags(text: String) -> PackedStringArray:
	return text.replace(" ", "").split(",", false)


# Nothing that can be sent is longer than 4 MiB, so a greater number takes no more memory than that.
static func _number(tags: PackedStringArray, name: String, otherwise: int) -> int:
	for tag in tags:
		if tag.get_slice("=", 0) == name:
			return clampi(tag.get_slice("=", 1).to_int(), 1, 4 << 20)
	return otherwise


static func _is_type(word: String) -> bool:
	return word in PLAIN or word in COMPOUND or word in PACKED or word.begins_with("Array[")


static func _type_of(sample: Variant) -> String:
	if sample is Array and sample.is_typed():
		return "Array[%s]" % type_string(sample.get_typed_builtin())
	return type_string(typeof(sample))


# A property that is a typed array takes only another of its type.
static func _emptied(array: Variant) -> Variant:
	var copy: Variant = array.duplicate()
	copy.clear()
	return copy
