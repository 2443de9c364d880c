// Walks through SQL.
#pragma once

#include "scan/values/value.h"

// Scans statements that start on `line`, or within Python if that is 0. `arguments`, which may be NULL, is the dict
// that fills :name markers. True if the result lists what exists, as SHOW TABLES does.
bool sql_scan(ScanWalk *walk, ScanValue *text, int line, ScanValue *arguments);
// Scans a text that has a subquery as a condition or a column.
void sql_scan_condition(ScanWalk *walk, ScanValue *text);
// Changes a setting of the session, which ${key} reads.
void sql_set(ScanWalk *walk, const char *key, ScanValue *value);
