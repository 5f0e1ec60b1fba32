/* Declares the parts of the GDExtension interface that godot.h needs, as of Godot 4.4. Godot never changes one that it has released. */
#include "godot.h"

#include <string.h>

typedef struct {
	int32_t error, argument, expected;
} call_error;

typedef struct {
	int32_t type;
	const void *name, *class_name;
	uint32_t hint;
	const void *hint_string;
	uint32_t usage;
} property_info;

typedef struct {
	const void *name, *user;
	void (*call)(const void *user, void *instance, const variant *const *args, int64_t count, variant *result, call_error *error);
	gd_function ptrcall;
	uint32_t flags;
	bool returns;
	const property_info *result;
	int32_t result_metadata;
	uint32_t argument_count;
	const void *arguments, *argument_metadata;
	uint32_t default_count;
	const void *defaults;
} method_info;

typedef struct {
	bool is_virtual, is_abstract, is_exposed, is_runtime;
	const void *icon_path;
	gd_function property_and_reference_hooks[11];
	void *(*create)(void *user, bool notify);
	void (*destroy)(void *user, void *instance);
	gd_function reload_and_virtual_hooks[4];
	void *user;
} class_info;

typedef void variant_maker(variant *made, const void *value);
typedef void *variant_opener(const variant *v);

#define INTERFACE(X) \
	X(void, variant_new_copy, variant *, const variant *) \
	X(void, variant_duplicate, const variant *, variant *, bool deep) \
	X(void, variant_construct, int, variant *, const variant *const *, int32_t, call_error *) \
	X(void, variant_destroy, variant *) \
	X(void, variant_call, const variant *, const void *method, const variant *const *, int64_t, variant *, call_error *) \
	X(void, variant_get, const variant *, const variant *key, variant *, bool *) \
	X(void, variant_set, variant *, const variant *key, const variant *, bool *) \
	X(int, variant_get_type, const variant *) \
	X(void, variant_stringify, const variant *, void *string) \
	X(uint64_t, variant_get_object_instance_id, const variant *) \
	X(variant_maker *, get_variant_from_type_constructor, int) \
	X(variant_opener *, variant_get_ptr_internal_getter, int) \
	X(void, string_new_with_utf8_chars, void *, const char *) \
	X(void, string_name_new_with_utf8_chars, void *, const char *) \
	X(int64_t, string_to_utf8_chars, const void *, char *, int64_t) \
	X(uint8_t *, packed_byte_array_operator_index, void *, int64_t) \
	X(const uint8_t *, packed_byte_array_operator_index_const, const void *, int64_t) \
	X(void *, object_get_instance_from_id, uint64_t) \
	X(void, object_set_instance, void *, const void *class_name, void *instance) \
	X(void *, classdb_construct_object, const void *class_name) \
	X(void, classdb_register_extension_class4, void *, const void *name, const void *parent, const class_info *) \
	X(void, classdb_register_extension_class_method, void *, const void *class_name, const method_info *) \
	X(void, classdb_unregister_extension_class, void *, const void *name) \
	X(void, print_error, const char *text, const char *function, const char *file, int32_t line, bool notify)

#define DECLARE(result, name, ...) static result (*name)(__VA_ARGS__);
INTERFACE(DECLARE)

static variant_maker *makers[GD_TYPE_COUNT];
static variant_opener *openers[GD_TYPE_COUNT];

bool gd_load(gd_lookup *lookup) {
#define LOAD(result, name, ...) \
	if (!(name = (result (*)(__VA_ARGS__))lookup(#name))) return false;
	INTERFACE(LOAD)
	for (int type = GD_BOOL; type < GD_TYPE_COUNT; type++) {
		makers[type] = get_variant_from_type_constructor(type);
		openers[type] = variant_get_ptr_internal_getter(type);
	}
	return true;
}

void gd_drop(variant *v) {
	variant_destroy(v);
	*v = (variant){0};
}

variant gd_new(int type) {
	variant v = {0};
	variant_construct(type, &v, NULL, 0, &(call_error){0});
	return v;
}

variant gd_from(int type, const void *value) {
	variant v = {0};
	makers[type](&v, value);
	return v;
}

variant gd_copy(const variant *v) {
	variant copy = {0};
	variant_new_copy(&copy, v);
	return copy;
}

variant gd_duplicate(const variant *v) {
	variant copy = {0};
	variant_duplicate(v, &copy, false);
	return copy;
}

variant gd_bool(bool v) { return gd_from(GD_BOOL, &v); }
variant gd_int(int64_t v) { return gd_from(GD_INT, &v); }
variant gd_float(double v) { return gd_from(GD_FLOAT, &v); }

/* An empty String or StringName owns nothing, so another can be made in its place. */

variant gd_string(const char *text) {
	variant v = gd_new(GD_STRING);
	string_new_with_utf8_chars(gd_inside(&v), text);
	return v;
}

variant gd_name(const char *text) {
	variant v = gd_new(GD_STRING_NAME);
	string_name_new_with_utf8_chars(gd_inside(&v), text);
	return v;
}

variant gd_bytes(const void *data, size_t size) {
	variant v = gd_new(GD_BYTES);
	gd_resize(&v, size);
	if (size) memcpy(packed_byte_array_operator_index(gd_inside(&v), 0), data, size);
	return v;
}

int gd_type(const variant *v) { return variant_get_type(v); }
void *gd_inside(const variant *v) { return openers[gd_type(v)](v); }
bool gd_is_alive(const variant *object) { return object_get_instance_from_id(variant_get_object_instance_id(object)) != NULL; }

bool gd_to_bool(const variant *v) { return gd_type(v) == GD_BOOL && *(const bool *)gd_inside(v); }
int64_t gd_to_int(const variant *v) { return gd_type(v) == GD_INT ? *(const int64_t *)gd_inside(v) : 0; }
double gd_to_float(const variant *v) { return gd_type(v) == GD_FLOAT ? *(const double *)gd_inside(v) : (double)gd_to_int(v); }

const uint8_t *gd_to_bytes(const variant *v, size_t *size) {
	*size = gd_type(v) == GD_BYTES ? gd_size(v) : 0;
	return *size ? packed_byte_array_operator_index_const(gd_inside(v), 0) : NULL;
}

size_t gd_to_text(const variant *v, char *text, size_t capacity) {
	if (gd_type(v) == GD_NIL) return 0;
	OWNED string = gd_new(GD_STRING);
	variant_stringify(v, gd_inside(&string));
	return (size_t)string_to_utf8_chars(gd_inside(&string), text, (int64_t)capacity);
}

variant gd_get(const variant *v, const variant *key, bool *found) {
	variant value = {0};
	variant_get(v, key, &value, found ? found : &(bool){false});
	return value;
}

void gd_set(variant *v, const variant *key, variant value) {
	variant_set(v, key, &value, &(bool){false});
	gd_drop(&value);
}

variant gd_member(const variant *v, const char *name) {
	OWNED key = gd_name(name);
	return gd_get(v, &key, NULL);
}

void gd_set_member(variant *v, const char *name, variant value) {
	OWNED key = gd_name(name);
	gd_set(v, &key, value);
}

variant gd_element(const variant *v, size_t index) {
	const variant key = gd_int((int64_t)index);
	return gd_get(v, &key, NULL);
}

void gd_set_element(variant *v, size_t index, variant value) {
	const variant key = gd_int((int64_t)index);
	gd_set(v, &key, value);
}

variant gd_call(const variant *v, const char *method, variant *args, size_t count) {
	const variant *pointers[count + 1];
	for (size_t i = 0; i < count; i++) pointers[i] = &args[i];
	OWNED name = gd_name(method);
	variant result = {0};
	variant_call(v, gd_inside(&name), pointers, (int64_t)count, &result, &(call_error){0});
	for (size_t i = 0; i < count; i++) gd_drop(&args[i]);
	return result;
}

size_t gd_size(const variant *v) {
	const variant size = gd_call(v, "size", NULL, 0);
	return (size_t)gd_to_int(&size);
}

void gd_resize(variant *v, size_t size) { gd_call(v, "resize", ARGS(gd_int((int64_t)size))); }
void gd_append(variant *array, variant value) { gd_call(array, "append", ARGS(value)); }

void gd_print_error(const char *text) { print_error(text, "Warren", "addons/warren", 0, false); }

static const gd_class *registered;

static void *create(void *user, bool notify) {
	(void)user, (void)notify;
	OWNED parent = gd_name("RefCounted");
	OWNED name = gd_name(registered->name);
	void *object = classdb_construct_object(gd_inside(&parent));
	object_set_instance(object, gd_inside(&name), registered->create(object));
	return object;
}

static void destroy(void *user, void *instance) {
	(void)user;
	registered->destroy(instance);
}

static void call(const void *method, void *instance, const variant *const *args, int64_t count, variant *result, call_error *error) {
	error->error = 0;
	*result = registered->dispatch(method, instance, args, (size_t)count);
}

void gd_register_class(void *library, const gd_class *class) {
	registered = class;
	OWNED parent = gd_name("RefCounted");
	OWNED name = gd_name(class->name);
	classdb_register_extension_class4(library, gd_inside(&name), gd_inside(&parent), &(class_info){.is_exposed = true, .create = create, .destroy = destroy});
}

void gd_register_method(void *library, const char *name, const void *method, bool returns_error) {
	enum { NORMAL = 1, VARARG = 16, CLASS_IS_ENUM = 1 << 16, NIL_IS_VARIANT = 1 << 17 };
	OWNED class_name = gd_name(registered->name);
	OWNED method_name = gd_name(name);
	OWNED type_name = gd_name(returns_error ? "Error" : "");
	OWNED no_name = gd_name("");
	OWNED no_hint = gd_string("");
	const property_info result = {.type = returns_error ? GD_INT : GD_NIL, .name = gd_inside(&no_name), .class_name = gd_inside(&type_name),
	                              .hint_string = gd_inside(&no_hint), .usage = returns_error ? CLASS_IS_ENUM : NIL_IS_VARIANT};
	const method_info info = {.name = gd_inside(&method_name), .user = method, .call = call, .flags = NORMAL | VARARG, .returns = true, .result = &result};
	classdb_register_extension_class_method(library, gd_inside(&class_name), &info);
}

void gd_unregister_class(void *library) {
	OWNED name = gd_name(registered->name);
	classdb_unregister_extension_class(library, gd_inside(&name));
}
