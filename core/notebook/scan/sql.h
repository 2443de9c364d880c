// Walks through SQL.
#pragma once

#include "notebook/scan/value.h"

Pattern *sql_pattern(void);
GHashTable *sql_keywords(void);

// Scans statements that start on `line`, or within Python if that is 0. `arguments`, which may be NULL, is the dict
// that fills :name markers. True if the result lists what exists, as SHOW TABLES does.
bool sql_scan(Walk *walk, Value *text, int line, Value *arguments);
// Scans a text that has a subquery as a condition or a column.
void sql_scan_condition(Walk *walk, Value *text);
// Changes a setting of the session, which ${key} reads.
void sql_set(Walk *walk, const char *key, Value *value);
// The text with each ${name} replaced by all that it may be.
Value *sql_substitute(Walk *walk, const char *text);
