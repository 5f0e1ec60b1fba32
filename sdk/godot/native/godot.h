/* The little of Godot that the extension uses. Everything crosses as a Variant, so no method's hash is needed. */
#ifndef WARREN_GODOT_H
#define WARREN_GODOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A Variant of a single-precision build. Zero is null, and one may be moved by assignment. */
typedef struct {
	uint64_t opaque[3];
} variant;

/* Variant.Type */
enum {
	GD_NIL, GD_BOOL, GD_INT, GD_FLOAT, GD_STRING,
	GD_RECT2 = 7, GD_STRING_NAME = 21, GD_OBJECT = 24, GD_DICTIONARY = 27, GD_ARRAY, GD_BYTES, GD_TYPE_COUNT = 39
};

/* Finds the engine's functions, and reports whether it has them all. */
typedef void (*gd_function)(void);
typedef gd_function gd_lookup(const char *name);
bool gd_load(gd_lookup *lookup);

/* A function that returns a variant gives it away, and one that takes it by value takes it over. */
void gd_drop(variant *v);
#define OWNED __attribute__((cleanup(gd_drop))) variant

/* A list of variants, as the two arguments of gd_call. */
#define ARGS(...) (variant[]){__VA_ARGS__}, sizeof((variant[]){__VA_ARGS__}) / sizeof(variant)

variant gd_new(int type);
variant gd_from(int type, const void *value);
variant gd_copy(const variant *v);
variant gd_duplicate(const variant *v);
variant gd_bool(bool v);
variant gd_int(int64_t v);
variant gd_float(double v);
variant gd_string(const char *text);
variant gd_name(const char *text);
variant gd_bytes(const void *data, size_t size);

int gd_type(const variant *v);
void *gd_inside(const variant *v); /* the value itself */
bool gd_is_alive(const variant *object);

/* Each of these gives zero for a variant of another type. */
bool gd_to_bool(const variant *v);
int64_t gd_to_int(const variant *v);
double gd_to_float(const variant *v);
const uint8_t *gd_to_bytes(const variant *v, size_t *size);

/* Writes as much of a variant's text as fits, with no zero, and returns the size of all of it. */
size_t gd_to_text(const variant *v, char *text, size_t capacity);

/* These are v[key], for an object, a dictionary, an array or a vector. found may be null. */
variant gd_get(const variant *v, const variant *key, bool *found);
void gd_set(variant *v, const variant *key, variant value);
variant gd_member(const variant *v, const char *name);
void gd_set_member(variant *v, const char *name, variant value);
variant gd_element(const variant *v, size_t index);
void gd_set_element(variant *v, size_t index, variant value);

variant gd_call(const variant *v, const char *method, variant *args, size_t count);
size_t gd_size(const variant *v);
void gd_resize(variant *v, size_t size);
void gd_append(variant *array, variant value);

void gd_print_error(const char *text);

/* A subclass of RefCounted, whose methods take any arguments. */
typedef struct {
	const char *name;
	void *(*create)(void *object);
	void (*destroy)(void *instance);
	variant (*dispatch)(const void *method, void *instance, const variant *const *args, size_t count);
} gd_class;

void gd_register_class(void *library, const gd_class *class);
void gd_register_method(void *library, const char *name, const void *method, bool returns_error);
void gd_unregister_class(void *library);

#endif
