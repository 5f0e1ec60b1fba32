class_name WarrenQuestion
extends RefCounted
## A [WarrenRequest] that has come.
##
## Its asker waits for [method answer] or [method refuse], for up to a minute. Only the first counts.

## The name of the request's node.
var request: StringName
## What was asked.
var value: Dictionary
## The asker's ID.
var from: int

var _native: WarrenNative
var _index: int
var _handle: PackedByteArray


## Answers, with a value that suits [member WarrenRequest.answer_fields].
func answer(result: Dictionary = {}) -> Error:
	return _native.answer(_index, result, _handle)


## Refuses. The asker gets [constant ERR_UNAUTHORIZED], and the reason in [member WarrenAnswer.message].
func refuse(reason: String = "") -> Error:
	return _native.refuse_question(_handle, reason)
