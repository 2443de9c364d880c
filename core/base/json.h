// cJSON with exact 64-bit integers, and access by dotted path ("state.result_state").
#pragma once

#include <cJSON.h>
#include <glib.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

// NULL unless the bytes are exactly one JSON value. Numbers come back as raw nodes that keep their digits, because a
// double damages ids: read them with json_int(), never through cJSON.
cJSON *json_parse(const char *text, size_t length);
cJSON *json_parse_bytes(GBytes *bytes);
// Whether the bytes, taken as JSON, hold more than so many values. It parses nothing, and so needs no memory.
bool json_has_more_values(GBytes *bytes, gsize most);
char *json_print(const cJSON *value);
char *json_print_pretty(const cJSON *value);

// The getters accept a NULL object and missing members. A NULL path means the value itself.
cJSON *json_get(const cJSON *object, const char *path);
const char *json_text(const cJSON *object, const char *path); // a string, or a number's digits; else NULL
const char *json_text_or(const cJSON *object, const char *path, const char *fallback); // also for ""
gint64 json_int(const cJSON *object, const char *path);                                // also from a string; else 0
bool json_true(const cJSON *object, const char *path);
bool json_is(const cJSON *object, const char *path, const char *text);

// The setters create the objects on the way and replace what was there. A NULL value sets nothing.
cJSON *json_set(cJSON *object, const char *path, cJSON *value); // takes the value, and returns it
void json_set_text(cJSON *object, const char *path, const char *text);
void json_set_int(cJSON *object, const char *path, gint64 number);
void json_set_bool(cJSON *object, const char *path, bool flag);
cJSON *json_set_copy(cJSON *object, const char *path, const cJSON *value); // returns the copy
cJSON *json_new_int(gint64 number);
// The array at that path, which is made if need be.
cJSON *json_array_at(cJSON *object, const char *path);
void json_append_text(cJSON *array, const char *text);
// Adds a new object to an array and returns it.
cJSON *json_append_object(cJSON *array);
// Copies the members of `overrides` into `object`; objects merge by key.
void json_merge(cJSON *object, const cJSON *overrides);
// Removes nulls, empty strings, and empty arrays and objects from every object within.
void json_drop_empty(cJSON *value);
// Frees *slot and stores a copy of `value`, which may be NULL.
void json_assign(cJSON **slot, const cJSON *value);
// For g_ptr_array_sort() on an object's members.
int json_compare_keys(const void *a, const void *b);
// Removes members from an object, which may be NULL. `keys` are separated by spaces.
void json_remove(cJSON *object, const char *keys);
// Whether an array has an element that equals the value.
bool json_contains(const cJSON *array, const cJSON *value);
