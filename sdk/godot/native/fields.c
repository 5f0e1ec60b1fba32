/* Converts between variants and the structs that the library reads and writes. Those are packed, and a list's count comes first. */
#include "native.h"

typedef uint32_t list_count;

static void lay_out_struct(pool *p, const variant *descriptions, field *f, warren_field *entry) {
	f->part_count = gd_size(descriptions);
	f->parts = take(p, f->part_count, sizeof *f->parts);
	warren_field *entries = take(p, f->part_count, sizeof *entries);
	for (size_t i = 0; i < f->part_count; i++) {
		lay_out(p, keep(p, gd_element(descriptions, i)), f->size, &f->parts[i], &entries[i]);
		f->size += f->parts[i].size;
	}
	entry->size = f->size;
	entry->fields = entries;
	entry->field_count = f->part_count;
}

/* The element is a struct of one bare field, which lets it be a list itself. */
static void lay_out_list(pool *p, const variant *descriptions, field *f, warren_field *entry) {
	lay_out_struct(p, descriptions, f, entry);
	entry->type = f->type == WARREN_TOKEN ? WARREN_TOKEN : WARREN_NESTED;
	entry->element_size = f->size;
	entry->size = f->size *= f->length;
	if (f->type == FIELD_ARRAY) return;
	entry->count_offset = entry->offset;
	entry->count_size = sizeof(list_count);
	entry->offset += sizeof(list_count);
	f->size += sizeof(list_count);
}

void lay_out(pool *p, const variant *description, size_t offset, field *f, warren_field *entry) {
	*f = (field){.path = TEXT(p, description, "path"), .key = member_of(p, description, "key"), .property = member_of(p, description, "property"),
	             .blank = member_of(p, description, "blank"), .type = (int)INT(p, description, "type"), .offset = offset,
	             .length = (size_t)INT(p, description, "length"), .motion = BOOL(p, description, "motion")};
	f->variant_type = gd_type(f->blank);
	*entry = (warren_field){.name = text_of(p, f->property), .tags = TEXT(p, description, "tags"), .type = (warren_type)f->type, .offset = offset};
	if (f->type == WARREN_NESTED) lay_out_struct(p, member_of(p, description, "parts"), f, entry);
	else if (f->type >= WARREN_TOKEN) lay_out_list(p, member_of(p, description, "parts"), f, entry);
	else entry->size = f->size = f->type == WARREN_STRING ? f->length + 1 : (size_t)INT(p, description, "size");
}

static size_t count_at(const field *f, const uint8_t **at) {
	if (f->type == FIELD_ARRAY) return f->length;
	list_count count;
	memcpy(&count, *at, sizeof count);
	*at += sizeof count;
	return count;
}

static int32_t too_long(const field *f, size_t length) {
	return fail(WARREN_ERR_RANGE, "warren: %s has a length of %u, over its max of %u", f->path, (unsigned)length, (unsigned)f->length);
}

static bool suits(const field *f, int type) {
	switch (f->type) {
	case WARREN_FLOAT: return type == GD_FLOAT || type == GD_INT;
	case WARREN_STRING: return type == GD_STRING || type == GD_STRING_NAME;
	case FIELD_LIST:
	case FIELD_ARRAY: return type >= GD_ARRAY;
	default: return type == f->variant_type;
	}
}

static int64_t load_integer(const field *f, const uint8_t *at) {
	uint64_t v = 0, sign = f->type == WARREN_INT ? (uint64_t)1 << (8 * f->size - 1) : 0;
	memcpy(&v, at, f->size);
	return (int64_t)((v ^ sign) - sign);
}

static int32_t pack_integer(const field *f, int64_t v, uint8_t *at) {
	memcpy(at, &v, f->size);
	if (load_integer(f, at) == v) return WARREN_OK;
	return fail(WARREN_ERR_RANGE, "warren: %s = %.0f does not fit its type's %u bits", f->path, (double)v, (unsigned)f->size * 8);
}

static int32_t refuse_stray_key(const field *f, const variant *dictionary) {
	SCRATCH p = NULL;
	OWNED rest = gd_duplicate(dictionary);
	for (size_t i = 0; i < f->part_count; i++) gd_call(&rest, "erase", ARGS(gd_copy(f->parts[i].key)));
	OWNED keys = gd_call(&rest, "keys", NULL, 0);
	return fail(WARREN_ERR_MISUSE, "warren: %s has no field \"%.128s\"", f->path, text_of(&p, keep(&p, gd_element(&keys, 0))));
}

/* A key that a dictionary lacks is zero. */
static int32_t pack_struct(const field *f, const variant *v, uint8_t *at) {
	size_t given = 0;
	for (const field *part = f->parts; part < f->parts + f->part_count; part++) {
		bool found;
		OWNED value = gd_get(v, part->key, &found);
		if (found) TRY(pack(part, &value, at));
		else memset(at + part->offset, 0, part->size);
		given += found;
	}
	return f->variant_type == GD_DICTIONARY && gd_size(v) > given ? refuse_stray_key(f, v) : WARREN_OK;
}

static int32_t pack_list(const field *f, const variant *v, uint8_t *at) {
	size_t count = gd_size(v);
	if (count > f->length) return too_long(f, count);
	if (f->type == FIELD_ARRAY) {
		memset(at, 0, f->size);
	} else {
		memcpy(at, &(list_count){(list_count)count}, sizeof(list_count));
		at += sizeof(list_count);
	}
	if (f->variant_type == GD_BYTES && gd_type(v) == GD_BYTES) {
		const uint8_t *bytes = gd_to_bytes(v, &count);
		if (count) memcpy(at, bytes, count);
		return WARREN_OK;
	}
	for (size_t i = 0; i < count; i++) {
		OWNED element = gd_element(v, i);
		TRY(pack(f->parts, &element, at + i * f->parts->size));
	}
	return WARREN_OK;
}

static int32_t pack_string(const field *f, const variant *v, char *at) {
	size_t length = gd_to_text(v, at, f->length);
	at[length > f->length ? 0 : length] = 0;
	return length > f->length ? too_long(f, length) : WARREN_OK;
}

/* A Rect2 has a size where the library has the far corner. */
static void *shift_corner(float rect[4], const void *from, float sign) {
	memcpy(rect, from, 4 * sizeof *rect);
	rect[2] += sign * rect[0];
	rect[3] += sign * rect[1];
	return rect;
}

int32_t pack(const field *f, const variant *v, uint8_t *holder) {
	if (!suits(f, gd_type(v))) {
		SCRATCH p = NULL;
		return fail(WARREN_ERR_MISUSE, "warren: %s cannot be %.128s, which is of another type", f->path, gd_type(v) ? text_of(&p, v) : "null");
	}
	uint8_t *at = holder + f->offset;
	switch (f->type) {
	case WARREN_INT:
	case WARREN_UINT: return pack_integer(f, gd_to_int(v), at);
	case WARREN_STRING: return pack_string(f, v, (char *)at);
	case WARREN_NESTED: return pack_struct(f, v, at);
	case WARREN_TOKEN:
	case FIELD_LIST:
	case FIELD_ARRAY: return pack_list(f, v, at);
	case WARREN_FLOAT:
		if (f->size == sizeof(float)) memcpy(at, &(float){(float)gd_to_float(v)}, sizeof(float));
		else memcpy(at, &(double){gd_to_float(v)}, sizeof(double));
		break;
	case WARREN_RECT: memcpy(at, shift_corner((float[4]){0}, gd_inside(v), 1), f->size); break;
	default: memcpy(at, gd_inside(v), f->size);
	}
	return WARREN_OK;
}

static variant unpack_struct(const field *f, const uint8_t *at) {
	variant v = gd_duplicate(f->blank);
	for (size_t i = 0; i < f->part_count; i++) gd_set(&v, f->parts[i].key, unpack(&f->parts[i], at));
	return v;
}

static variant unpack_list(const field *f, const uint8_t *at) {
	size_t count = count_at(f, &at);
	if (f->variant_type == GD_BYTES) return gd_bytes(at, count);
	variant v = gd_duplicate(f->blank);
	gd_resize(&v, count);
	for (size_t i = 0; i < count; i++) gd_set_element(&v, i, unpack(f->parts, at + i * f->parts->size));
	return v;
}

variant unpack(const field *f, const uint8_t *holder) {
	const uint8_t *at = holder + f->offset;
	union {
		double wide;
		float narrow[4];
	} aligned;
	switch (f->type) {
	case WARREN_INT:
	case WARREN_UINT: return gd_int(load_integer(f, at));
	case WARREN_STRING: return f->variant_type == GD_STRING ? gd_string((const char *)at) : gd_name((const char *)at);
	case WARREN_NESTED: return unpack_struct(f, at);
	case WARREN_TOKEN:
	case FIELD_LIST:
	case FIELD_ARRAY: return unpack_list(f, at);
	case WARREN_FLOAT: memcpy(&aligned, at, f->size); return gd_float(f->size == sizeof(float) ? aligned.narrow[0] : aligned.wide);
	case WARREN_RECT: return gd_from(GD_RECT2, shift_corner(aligned.narrow, at, -1));
	default: return gd_from(f->variant_type, memcpy(&aligned, at, f->size));
	}
}

bool is_same(const field *f, const uint8_t *holder, const uint8_t *other) {
	const uint8_t *a = holder + f->offset, *b = other + f->offset;
	if (f->type < WARREN_STRING) return memcmp(a, b, f->size) == 0;
	if (f->type == WARREN_STRING) return strcmp((const char *)a, (const char *)b) == 0;
	if (f->type == WARREN_NESTED) {
		for (size_t i = 0; i < f->part_count; i++)
			if (!is_same(&f->parts[i], a, b)) return false;
		return true;
	}
	size_t count = count_at(f, &a), size = f->parts->size;
	if (count != count_at(f, &b)) return false;
	if (f->parts->type < WARREN_STRING) return memcmp(a, b, count * size) == 0;
	for (size_t i = 0; i < count; i++)
		if (!is_same(f->parts, a + i * size, b + i * size)) return false;
	return true;
}
