// Finds the tables and paths within an SQL statement, by the keywords that introduce them.
#pragma once

#include "scan/sql/reader.h"

// For Scanner.keywords.
GHashTable *sql_keywords(void);
// Reads the rest of the statement, or of a bracket, noting every table and path in it.
void sql_read_query(Sql *sql);
