// Replaces a Delta table with staged records, by way of a file in a volume.
#pragma once

#include "api/api.h"
#include "export/staging.h"

// Of a table or a volume.
typedef struct {
    char *catalog, *schema, *name;
} FullName;

// Reads [[CATALOG.]SCHEMA.]NAME, where a part may be in backticks. What is left out comes from the defaults, which may
// be NULL. `option` is for messages.
bool full_name_parse(FullName *full, const char *typed, const char *catalog, const char *schema, const char *option,
                     GError **error);
void full_name_clear(FullName *full);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FullName, full_name_clear)
// For people, without backticks.
char *full_name_text(const FullName *full);

typedef struct {
    const char *warehouse_id;
    const FullName *table, *volume;
    const Staging *staging;
} Export;

// Creates the table's schema and the volume if they are missing, and removes the file on every ending.
bool export_run(Api *api, const Export *export, GError **error);
