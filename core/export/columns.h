// The columns of a table, worked out from the records that are to fill it.
#pragma once

#include "base/json.h"

// Records with more different keys than this probably use data as keys. Past it no more columns are added, and there
// are no rows.
#define MOST_COLUMNS 1000

typedef struct Columns Columns;

Columns *columns_new(void);
void columns_free(Columns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Columns, columns_free)

// Adds the record's keys, and widens the types until they hold its values.
void columns_learn(Columns *columns, const cJSON *record);
guint columns_count(const Columns *columns);

// These two are for when all the records have been learnt.
// The record as a flat object, by column name and with every value of its column's type.
cJSON *columns_row(const Columns *columns, const cJSON *record);
// Such as "`id` BIGINT, `startedAt` TIMESTAMP".
char *columns_schema(const Columns *columns);

// The name in backticks, for SQL.
char *quote_identifier(const char *name);
