// What a scan is given, and what it finds.
#pragma once

#include "notebook/notebook.h"

// How a parameter refers to another task of its run, as in "{{tasks.ingest.values.rows}}".
#define TASK_REFERENCE "{{tasks."

// Every line is one of the scanned notebook: for what happens in a %run target, that of the %run or of the call.
typedef struct {
    bool is_path, writes; // what is both read and written is listed twice
    // A table's last name part, in lower case. Or a path, which stands for all below it too: no "dbfs:", "file:" or
    // "/dbfs" in front and no slash behind. A path that isn't a URL starts with a slash, and "" is the root.
    // The table "" stands for a mere use of its schema, as in USE; if the schema is "" too, of its catalog.
    char *name;
    char *catalog, *schema; // in lower case; NULL if unknown. Also set for a path in a volume.
    bool removes;           // a write that only drops, empties, deletes or moves away
    bool empty;             // a write that only creates a table without rows
    bool only_opens;        // a write that is only assumed, because it is opened as a DeltaTable
    bool vague;             // a qualifier was given, but its value is unknown
    bool partial;           // a path that goes on in an unknown way, so `name` is only a folder above it
    // Access, or NULL: what stands behind a table that is defined here, namely a view's tables or a LOCATION. Whoever
    // reads or writes the table, in any notebook, does the same to these.
    GPtrArray *behind;
    int line;
} Access;

typedef enum { SCHEMA_CREATE, SCHEMA_CREATE_IF_MISSING, SCHEMA_DROP } SchemaVerb;

// The creation or removal of a schema or, if `is_catalog`, of a catalog. Removal is a barrier as well.
typedef struct {
    SchemaVerb verb;
    bool is_catalog;
    bool placed;            // it is given a LOCATION, which only holds if nobody has created it before
    char *catalog, *schema; // in lower case; NULL if unknown
    int line;
} SchemaChange;

// A call of dbutils.notebook.run, which is a barrier as well.
typedef struct {
    char *name; // NULL if unknown
    bool with_arguments;
    int line;
} Launch;

// A call of dbutils.jobs.taskValues.get.
typedef struct {
    char *task_key, *name; // NULL if unknown
    bool caught;           // a `try` around it catches the error for a task that is not in the run
    int line;
} TaskValueRead;

// Covers the notebook's %run targets too, except where it says "itself".
typedef struct {
    GPtrArray *accesses; // Access, each once
    // char *: folders, spelt like paths, that it makes if they are missing. Like a schema, such a folder goes only
    // before the users of paths in it that don't make it, or one below it, themselves.
    GPtrArray *folders;
    GPtrArray *schemas;  // SchemaChange, in order
    GPtrArray *runs;     // char *: the names that it %runs itself, in order, found or not
    GPtrArray *launches; // Launch, in order
    GPtrArray *widgets;  // char *: those defined or read, each once
    bool any_widget;     // it may read widgets whose names are unknown

    GPtrArray *values_read; // TaskValueRead, each once
    GPtrArray *values_set;  // char *: the names of the task values that it sets, each once; "" for any that is unknown

    // The project's plain files that it imports or reads, in groups (GPtrArray of char *) that belong to the scanner.
    // Many scans may share a group.
    GPtrArray *files;
    bool any_file;              // it may use others too
    GPtrArray *unknown_imports; // char *: the packages that it imports and we don't know, each once
    int pipeline_line;          // where it defines a table of a declarative pipeline; else 0

    bool unknown_launches; // it may launch a notebook that `launches` does not name
    // It uses code that is neither a notebook that was read nor one of the folder's listed files: a %run target that
    // was not found, or a module or a script from outside the folder or from a hidden folder in it.
    bool has_unseen_code;

    bool writes_data; // it writes a table or a path itself. Dropping and deleting don't count.
    bool merges;      // it executes a merge into a DeltaTable
    bool acts;        // it does more than define things, itself: it writes, drops, creates or launches
    bool only_runs;   // it has %run cells, and itself neither acts nor is a barrier; with few of them, nor does it read

    char *barrier; // the first thing that was not understood, as in "imports helpers.io"; NULL if there is none
    int barrier_line;
} Scan;

typedef struct {
    const char *root;       // Sources.root; may be NULL
    GHashTable *notebooks;  // name to Notebook: the %run targets, and theirs. One that is absent is a barrier.
    GHashTable *parameters; // name to value; may be NULL
    bool unknown_widgets;   // any widget may have been given any value, so that no default can be relied on
} ScanContext;

// What all the scans of a project have in common. Files are named by their paths below `top`.
typedef struct {
    const char *top;        // the root, or a folder above it; NULL if the root is NULL
    const GPtrArray *files; // char *: the plain files; NULL if they were not listed
    // The text of one of them, which must last as long as the scanner; NULL if it can't be had.
    const char *(*read)(void *data, const char *name);
    void *data;
} ScanProject;

Scan *scan_new(void);
void scan_free(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)
void access_free(void *access);
