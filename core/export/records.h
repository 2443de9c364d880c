// Reads execution records from JSON Lines, arrays, or pages of {"data": [...]}, in any mixture and layout.
#pragma once

#include "base/json.h"

// The record is an object, valid during the call.
typedef void (*RecordHandler)(const cJSON *record, void *data);

// Anything else is ERROR_USAGE, with `name` and the line. *more_pages says whether the last page names a successor.
bool records_read(const char *text, const char *name, RecordHandler handle, void *data, bool *more_pages,
                  GError **error);
