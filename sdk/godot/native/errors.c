/* The library's errors, as Godot's. */
#include "native.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char own[2048];
static _Thread_local bool is_own;

int32_t fail(int32_t code, const char *format, ...) {
	va_list args;
	va_start(args, format);
	vsnprintf(own, sizeof own, format, args);
	va_end(args);
	is_own = true;
	return code;
}

const char *last_message(void) {
	const char *message = is_own ? own : warren_message();
	is_own = false;
	return message;
}

enum {
	FAILED = 1, ERR_UNAVAILABLE, ERR_UNCONFIGURED, ERR_UNAUTHORIZED, ERR_PARAMETER_RANGE_ERROR, ERR_OUT_OF_MEMORY,
	ERR_ALREADY_IN_USE = 22, ERR_LOCKED, ERR_CONNECTION_ERROR = 27, ERR_INVALID_PARAMETER = 31, ERR_DOES_NOT_EXIST = 33,
	ERR_INVALID_DECLARATION = 41, ERR_BUSY = 44, ERR_SKIP
};

/* A mistake is the game's own, and is printed. The others are part of play. */
static const struct {
	int error;
	bool mistake;
} errors[] = {
	[WARREN_ERR_FAILED] = {FAILED, false},
	[WARREN_ERR_MISUSE] = {ERR_INVALID_PARAMETER, true},
	[WARREN_ERR_DECLINED] = {ERR_SKIP, false},
	[WARREN_ERR_KICKED] = {ERR_UNAUTHORIZED, false},
	[WARREN_ERR_NO_ROOM] = {ERR_DOES_NOT_EXIST, false},
	[WARREN_ERR_ROOM_FULL] = {ERR_UNAVAILABLE, false},
	[WARREN_ERR_REFUSED] = {ERR_UNAUTHORIZED, false},
	[WARREN_ERR_SCHEMA] = {ERR_INVALID_DECLARATION, true},
	[WARREN_ERR_NOT_OWNER] = {ERR_LOCKED, true},
	[WARREN_ERR_HELD] = {ERR_ALREADY_IN_USE, false},
	[WARREN_ERR_GONE] = {ERR_DOES_NOT_EXIST, false},
	[WARREN_ERR_RANGE] = {ERR_PARAMETER_RANGE_ERROR, true},
	[WARREN_ERR_TOO_LARGE] = {ERR_OUT_OF_MEMORY, true},
	[WARREN_ERR_BACKLOG] = {ERR_BUSY, false},
	[WARREN_ERR_CLOSED] = {ERR_CONNECTION_ERROR, false},
	[WARREN_ERR_SHORT] = {ERR_OUT_OF_MEMORY, true},
	[WARREN_ERR_HANDLE] = {ERR_UNCONFIGURED, true},
	[WARREN_ERR_NULL] = {ERR_INVALID_PARAMETER, true},
	[WARREN_PENDING] = {ERR_BUSY, false},
};

variant error_of(int32_t code) { return gd_int(errors[code].error); }
bool is_mistake(int32_t code) { return errors[code].mistake; }
