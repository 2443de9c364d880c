// The table of what Python's libraries, Spark and dbutils do. Calling anything that is not in it is a barrier.
#pragma once

#include "scan/values/call.h"
#include "scan/values/findings.h"
#include "scan/values/operators.h"

typedef enum {
    KNOWN_PROPERTY = 1, // naming it calls it
    KNOWN_OBJECT = 2,   // its methods reach data, so it must not go out of sight
    KNOWN_PURE = 4,     // its handler only computes
    KNOWN_HOLDS = 8,    // its handler accounts for the arguments, which are otherwise lent
} KnownFlags;

// NULL means the row's usual result.
typedef ScanValue *Handler(ScanWalk *walk, const PythonCall *call);

// Owners that end in "()" are instances. Those of "any()" are the methods of unknown values, which can only have come
// from harmless libraries: they are harmless too, unless they have a row.
typedef struct LibraryRow {
    const char *owners, *names; // space-separated; the name "*" is for everything below that has no row
    Handler *handler;           // NULL if it is harmless
    const char *keywords;       // those of the argument that matters
    Use use;
    KnownFlags flags;
    const char *result; // the dotted name of what it gives; NULL for an unknown value
} LibraryRow;

// Each ends with an empty row.
extern const LibraryRow known_packages[], harmless_calls[], text_calls[], collection_calls[], file_calls[],
    spark_calls[], service_calls[];

GHashTable *library_new(void);
void library_trust(GHashTable *library, const char *package);
bool library_has_package(const ScanWalk *walk, const char *name);
bool library_has_global(const ScanWalk *walk, const char *name);
ScanValue *library_value(ScanWalk *walk, const char *name, ScanValue *subject);
// What a name means that the notebook has not bound.
ScanValue *library_global(ScanWalk *walk, const char *name);
// `module` may have dots.
ScanValue *library_import(ScanWalk *walk, const char *module);
void library_import_all(ScanWalk *walk, ScanValue *module);
ScanValue *library_attribute(ScanWalk *walk, ScanValue *owner, const char *name);
ScanValue *library_call(ScanWalk *walk, ScanValue *callee, PythonCall call);
// Whether it may be lent or, with `for_good`, lost.
bool library_may_go(const ScanValue *named, bool for_good);

// The argument that matters: the first, or the one with the row's keywords; else NULL.
ScanValue *call_first(ScanWalk *walk, const PythonCall *call);
// Handlers that several tables use.
ScanValue *library_keep(ScanWalk *walk, const PythonCall *call); // may keep or change its arguments
ScanValue *library_refuse(ScanWalk *walk, const PythonCall *call);
ScanValue *library_number(ScanWalk *walk, const PythonCall *call);
ScanValue *library_subject(ScanWalk *walk, const PythonCall *call);
