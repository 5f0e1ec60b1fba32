class_name WarrenAnswer
extends RefCounted
## How a [WarrenRequest] has ended.

signal _came

## [constant OK] if there is a [member value]; [constant ERR_UNAUTHORIZED] if the receiver has refused;
## [constant ERR_CONNECTION_ERROR] if the outcome is unknown, because the receiver has gone or a minute has passed.
var error: Error
## Why there is no value.
var message: String
## The answer.
var value: Dictionary


func _come(code: Error, why: String, result: Dictionary) -> void:
	error = code
	message = why
	value = result
	_came.emit()
