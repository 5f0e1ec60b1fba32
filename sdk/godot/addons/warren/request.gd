@tool
class_name WarrenRequest
extends WarrenDefinition
## A type of question, which has one answer.
##
## The node's name is the request's. To ask whoever owns an entity, use [method WarrenEntity.ask].
## [codeblock]
## var answer: WarrenAnswer = await $Room/Buy.ask_master({"item": 3})
## print(answer.message if answer.error else answer.value.gold)
## [/codeblock]

## Emitted for each question that comes. Answer or refuse it, now or later. While nothing is connected, all are refused.
signal asked(question: WarrenQuestion)

## What a question carries. See [WarrenDefinition].
@export var fields: Dictionary[String, String] = {}:
	set(value):
		fields = value
		update_configuration_warnings()
## What an answer carries.
@export var answer_fields: Dictionary[String, String] = {}:
	set(value):
		answer_fields = value
		update_configuration_warnings()


## Asks a member. Use [code]await[/code].
func ask(member: int, value: Dictionary = {}) -> WarrenAnswer:
	return await room._wait_for(&"ask", [_index, value, member, null])


## Asks the master of this member's zone. Use [code]await[/code].
func ask_master(value: Dictionary = {}) -> WarrenAnswer:
	return await room._wait_for(&"ask", [_index, value, null, null])


func _define(schema: _Schema) -> void:
	var answer := schema.describe("%s's answer" % name, answer_fields)
	_index = schema.add("requests", {"value": schema.describe(name, fields), "answer": answer, "node": self})
