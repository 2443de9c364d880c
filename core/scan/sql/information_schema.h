// A query of information_schema that asks about named tables only reads those.
#pragma once

#include "scan/sql/reader.h"

// Just after the name of a relation that follows FROM. If that is such a query, notes its tables and gives true.
// They are also added to `found` (Access), if that is not NULL.
bool information_schema_read(const Sql *sql, const ScanValue *relation, GPtrArray *found);
