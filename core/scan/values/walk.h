// One scan in progress: a walk through a notebook that keeps, for each variable, every value it may have.
#pragma once

#include "base/each.h"
#include "base/text.h"
#include "scan/syntax/holes.h"
#include "scan/syntax/python_syntax.h"
#include "scan/values/project.h"

#include <string.h>

#define STEPS_FOR_ANY_NOTEBOOK 2000000
#define STEPS_PER_BYTE 3
#define BYTES_PER_STEP 32    // of text that is copied or searched
#define FOLDER_ELSEWHERE "/" // on sys.path: one that lies, or may lie, outside the project
#define INERT_MAGICS "md md-sandbox skip environment"

typedef struct ScanValue ScanValue;
typedef struct PythonScope PythonScope;
typedef struct Variable Variable;
typedef struct ScanModule ScanModule;

// An entry of ScanWalk.assignments.
typedef struct {
    Variable *variable;
    ScanValue *before;
} Assignment;

typedef struct Scanner {
    Pattern *python, *sql;
    GHashTable *library;  // dotted name to LibraryRow
    GHashTable *keywords; // SQL's word to Keyword
    GHashTable *parsed;   // a %run target's NotebookCell, or a module's file, to its PythonNode
    GPtrArray *kept;      // Notebook: the owners of those cells
    ScanProject project;
    ProjectIndex *index;
    GHashTable *lone_files;     // by name: a group for Scan.files that holds just that file
    GHashTable *shared_modules; // ScanModule, or NULL for one that can't be shared; see modules.c
    GPtrArray *trials;          // ScanWalk: the owners of the shared modules
    Pool pool;
} Scanner;

typedef enum { JUMP_RETURN = 1, JUMP_BREAK = 2, JUMP_CONTINUE = 4 } Jump;

// A call of one of the notebook's functions, or the top level.
typedef struct {
    PythonScope *scope;
    ScanValue *result;
    const char *helper;        // the %run target or the module that the code stands in; NULL for the scanned notebook
    Jump jumps;                // those that may have been taken
    bool yields;               // it has proved to be a generator
    ScanValue *first_argument; // which is `self` in a method
} Frame;

typedef struct ScanWalk ScanWalk;
struct ScanWalk {
    Scanner *scanner;
    const ScanContext *context;
    const Notebook *notebook;
    const char *name;
    Scan *scan;
    // Python is recursive: any value may be a function, which holds statements. These two lead back up to evaluation/,
    // to walk statements, and to do the work of value_lend() and value_lose().
    bool (*execute)(ScanWalk *walk, const PythonNode *statements);
    void (*hand_over)(ScanWalk *walk, ScanValue *value, bool for_good);

    Pool pool;
    GPtrArray *arrays, *tables; // to be freed with the walk
    GHashTable *noted;          // what the scan lists already
    GHashTable *seen;           // the same by address, and the functions and classes that have been handed over
    ScanValue *unknown, *none;
    ScanValue *empty; // stands for the arguments of a call that has none

    Frame frame;
    PythonScope *session; // holds widgets, settings, temporary views, the catalog and the schema
    GArray *assignments;  // Assignment: all that were made, in order
    guint stamp;
    GPtrArray *running;   // char *: the notebooks that are being %run
    GPtrArray *callbacks; // ScanValue: functions that others may call at any time
    guint first_callback; // the number of assignments when the first was handed over
    GHashTable *methods;  // the names that the notebook's classes define
    guint functions;      // how many have been defined
    int in_callback;
    int catching;    // how many of the `try` statements around this point would catch a ValueError
    bool lost_track; // some Python was skipped, or a variable may have values that the walk does not know of

    GHashTable *modules; // ScanModule: those that have been imported
    // char *: what was added to sys.path. That is a folder of the project, FOLDER_ELSEWHERE, or ANY_TEXT and the last
    // name, if that is known, of a folder somewhere in the project.
    GPtrArray *module_folders;
    const char *own_folder;     // the notebook's, once it is needed
    const char *working_folder; // the path of that, once the code has asked for it
    GPtrArray *shared_methods;  // GHashTable: like `methods`, for the classes of shared modules
    bool shares_nothing;        // it walks all its modules itself
    bool needs_own_modules;     // it has stopped, because it would change a shared module
    // These are set in a trial, which finds out whether a module can be shared.
    const char *search_key;
    guint folders_given; // how many of `module_folders` come from the importer
    ScanModule *owner;   // the module that is being walked, which owns all new values

    guint64 steps, budget;
    guint64 settled;        // a list or dict born before this step must not grow any more
    guint64 oldest_changed; // the birth of the oldest list or dict that has changed in this round of a loop
    int depth, line, helper_line;
};

// Makes the containers of a walk.
void walk_start(ScanWalk *walk);
void walk_clear(ScanWalk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScanWalk, walk_clear)

// Only the first counts.
void note_barrier(ScanWalk *walk, const char *format, ...) G_GNUC_PRINTF(2, 3);
// The same for one that can't hide the use of a file.
void note_data_barrier(ScanWalk *walk, const char *format, ...) G_GNUC_PRINTF(2, 3);
// A barrier for code that is skipped, or whose effect on the variables is not known.
#define note_lost_track(walk, ...) ((walk)->lost_track = true, note_barrier((walk), __VA_ARGS__))

// Counts work. False, with a barrier, once the scan has had its share.
bool walk_spend(ScanWalk *walk, guint64 steps);
// Goes one level deeper, if that and a step are to be had. The caller then decrements `depth` again.
bool walk_descend(ScanWalk *walk);
// Whether a value or a scope with this owner may be changed. If not, the walk ends.
bool walk_may_change(ScanWalk *walk, const ScanModule *owner);
void walk_to_line(ScanWalk *walk, int line);
// These last as long as the walk.
GPtrArray *walk_array(ScanWalk *walk);
GHashTable *walk_table(ScanWalk *walk); // keyed by strings
const char *walk_text(ScanWalk *walk, const char *text, gsize length);
const char *walk_join(ScanWalk *walk, const char *first, const char *separator, const char *second);
