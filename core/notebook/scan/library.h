// The table of what Python's libraries, Spark and dbutils do. Calling anything that is not in it is a barrier.
#pragma once

#include "notebook/scan/findings.h"
#include "notebook/scan/python.h"

typedef enum {
    KNOWN_PROPERTY = 1, // naming it calls it
    KNOWN_OBJECT = 2,   // its methods reach data, so it must not go out of sight
    KNOWN_PURE = 4,     // its handler only computes
    KNOWN_HOLDS = 8,    // its handler accounts for the arguments, which are otherwise lent
} KnownFlags;

// NULL means the row's usual result.
typedef Value *Handler(Walk *walk, const Call *call);

// Owners that end in "()" are instances. Those of "any()" are the methods of unknown values, which can only have come
// from harmless libraries: they are harmless too, unless they have a row.
typedef struct Known {
    const char *owners, *names; // space-separated; the name "*" is for everything below that has no row
    Handler *handler;           // NULL if it is harmless
    const char *keywords;       // those of the argument that matters
    Use use;
    KnownFlags flags;
    const char *result; // the dotted name of what it gives; NULL for an unknown value
} Known;

// Each ends with an empty row.
extern const Known harmless_calls[], text_calls[], collection_calls[], file_calls[], spark_calls[];

GHashTable *library_new(void);
Value *library_value(Walk *walk, const char *name, Value *subject);
// What a name means that the notebook has not bound.
Value *library_global(Walk *walk, const char *name);
Value *library_import(Walk *walk, const char *module);
void library_import_all(Walk *walk, Value *module);
Value *library_attribute(Walk *walk, Value *owner, const char *name);
Value *library_call(Walk *walk, Value *callee, Call call);
// Whether it may be lent or, with `for_good`, lost.
bool library_may_go(const Value *named, bool for_good);

// The argument that matters: the first, or the one with the row's keywords; else NULL.
Value *call_first(Walk *walk, const Call *call);
// Handlers that several tables use.
Value *library_keep(Walk *walk, const Call *call); // may keep or change its arguments
Value *library_refuse(Walk *walk, const Call *call);
Value *library_number(Walk *walk, const Call *call);
Value *library_subject(Walk *walk, const Call *call);

void collection_extend(Walk *walk, Value *collection, Value *more);
// As os.path.join, giving texts or paths.
Value *path_join(Walk *walk, ValueKind kind, Value *folder, Value *name);
