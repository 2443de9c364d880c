// Writes what the walk finds into the Scan, in one spelling.
#pragma once

#include "scan/values/value.h"

typedef enum {
    USE_READ = 1,
    USE_WRITE = 2,
    USE_REMOVE = 4,
    USE_MAKE_FOLDER = 8,
    USE_DROP = 16,  // with USE_REMOVE: the table or view itself goes, and not only its rows
    USE_EMPTY = 32, // with USE_WRITE: the table is created without rows
    USE_OPEN = 64,  // with USE_WRITE: it is opened as a DeltaTable, perhaps only to be looked at
} Use;

// The options of readers and writers, in lower case, whose value is a path that is written.
#define WRITTEN_OPTIONS \
    "checkpointlocation schemalocation cloudfiles.schemalocation badrecordspath " \
    "cloudfiles.cleansource.movedestination"

// These take a name as Spark or SQL does, with all that it may be. One that is unknown or NULL is a barrier.
// `behind` (Access), if not NULL, is what stands behind the table.
void note_table(ScanWalk *walk, ScanValue *name, Use use, const GPtrArray *behind);
// These two also add what they note to `found` (Access), if that is not NULL.
void note_source(ScanWalk *walk, ScanValue *name, GPtrArray *found);
void note_path(ScanWalk *walk, ScanValue *path, Use use, GPtrArray *found);
// Gives the path of the notebook's folder, in which it runs.
const char *note_working_folder(ScanWalk *walk);
void note_volume(ScanWalk *walk, ScanValue *name, Use use);
// A data source's format, which is a barrier unless it is one of files.
void note_format(ScanWalk *walk, ScanValue *format);

void note_schema_change(ScanWalk *walk, ScanValue *name, SchemaVerb verb, bool is_catalog, bool placed);
void note_schema_use(ScanWalk *walk, ScanValue *name, bool is_catalog);
// Also makes it the current one.
void note_current_schema(ScanWalk *walk, ScanValue *name, bool is_catalog);
void note_temporary_view(ScanWalk *walk, ScanValue *name, bool exists);
void note_launch(ScanWalk *walk, ScanValue *target, bool with_arguments);
// Whether note_launch() was called for this line of the scanned notebook, or of one of its %run targets.
bool launch_was_noted(const ScanWalk *walk, const char *notebook, int line);

// These take all that each argument may be, or NULL if it was not given.
void note_task_value_read(ScanWalk *walk, ScanValue *task_key, ScanValue *name);
void note_task_value_set(ScanWalk *walk, ScanValue *name);

void note_unknown_import(ScanWalk *walk, const char *package);
// It defines something of a declarative pipeline.
void note_pipeline_definition(ScanWalk *walk);

void note_widget(ScanWalk *walk, ScanValue *name, ScanValue *initial);
// The argument of a %run, else the run's parameter, else the default; NULL if there is none of them.
ScanValue *read_widget(ScanWalk *walk, const char *name);
