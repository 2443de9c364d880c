// What is known of a value.
//
// The rule that keeps the scan sound: whatever can reach data (spark, a writer, `open`, one of the notebook's
// functions, a text with a subquery) never turns into an unknown value unnoticed, and neither does a list that may
// still change. See value_lose().
#pragma once

#include "scan/values/walk.h"

typedef enum {
    VALUE_UNKNOWN,  // any data, a DataFrame, or an object of a harmless library
    VALUE_CONSTANT, // text: None, True, False, an integer, or ANY_WORD for another number
    VALUE_TEXT,     // text, with holes
    VALUE_PATH,     // the same, as a pathlib.Path
    VALUE_LIST,     // items; also a tuple or a set
    VALUE_DICT,     // keys and items
    VALUE_NAMED,    // text is the dotted name of something from a library; subject is what it belongs to
    VALUE_FUNCTION, // node, scope and items, which are its defaults; text is the %run target that defines it
    VALUE_CLASS,    // node; items are its bases and members, and scope has the members by name. Followed if exact.
    VALUE_OBJECT,   // items are its class, and a dict of its attributes
    VALUE_METHOD,   // items are a function, and its first argument
    VALUE_SUPER,    // items are a class, and the object whose members are looked up above that class
    VALUE_MODULE,   // module; scope has its variables
    VALUE_EITHER,   // one of the items, none of which is an either
} ValueKind;

struct ScanValue {
    ValueKind kind;
    bool exact;     // a list or dict has just these items, in this order; else some of them, any number of times
    bool forgotten; // a list or dict is in the hands of code that is not followed
    bool busy;      // stops recursion
    bool is_dataclass;
    const char *text;
    const ScanModule *owner; // the shared module that it belongs to, if any
    guint64 born;
    union {
        GPtrArray *items; // ScanValue. An array is replaced, never changed, once it may be in use.
        ScanValue *subject;
    };
    union {
        GPtrArray *keys;
        const struct LibraryRow *known;
        const PythonNode *node;
        const ScanModule *module;
    };
    PythonScope *scope;
};

typedef enum { TRUTH_NO = 1, TRUTH_YES = 2, TRUTH_MAYBE = 3 } Truth;

// Runs for each thing that `value` may be.
// NOLINTBEGIN(bugprone-macro-parentheses): a name being declared cannot stand in parentheses
#define FOR_EACH_OPTION(option, value) \
    for (ScanValue *option##_of = (value), *option = NULL, **option##_at = value_options(&option##_of); \
         value_has_option(&option##_of, option##_at) && (option = *option##_at, true); option##_at++)
// Runs for each value of an array as it is at the start, though the body may make its owner replace it.
#define FOR_EACH_VALUE(item, array) \
    for (const GPtrArray *item##_all = (array); item##_all; item##_all = NULL) \
        FOR_EACH (ScanValue, item, item##_all)
// NOLINTEND(bugprone-macro-parentheses)
ScanValue **value_options(ScanValue **value);
bool value_has_option(ScanValue **value, ScanValue **at);

ScanValue *value_new(ScanWalk *walk, ValueKind kind, const char *text);
ScanValue *value_text(ScanWalk *walk, const char *text);
ScanValue *value_integer(ScanWalk *walk, gint64 number);
ScanValue *value_of_truth(ScanWalk *walk, Truth truth);
// The text of a string or path without holes, else NULL. Takes NULL.
const char *value_known(const ScanValue *value);
bool value_is_integer(const ScanValue *value, gint64 *number);
bool value_is_none(const ScanValue *value);
// Whether it is a text such as "id IN (SELECT id FROM t)", with which a mere condition reads a table.
bool value_has_subquery(const ScanValue *value);
Truth value_truth(ScanValue *value);
Truth value_equals(ScanValue *a, ScanValue *b);

// One or the other. NULL is nothing at all. Gives `a` itself if `b` adds nothing to it.
ScanValue *value_either(ScanWalk *walk, ScanValue *a, ScanValue *b);
// As str() gives it, with ANY_TEXT for what is unknown.
const char *value_spelling(const ScanValue *option);
// The texts of the pieces (ScanValue), one after the other.
ScanValue *value_concatenate_all(ScanWalk *walk, const GPtrArray *pieces);
ScanValue *value_concatenate(ScanWalk *walk, ScanValue *a, ScanValue *b);
// A copy of a part of a text.
ScanValue *value_substring(ScanWalk *walk, const char *text, gsize length);

// An empty list or dict.
ScanValue *value_collection(ScanWalk *walk, ValueKind kind, bool exact);
// A list of any number of texts that are ANY_WORD, such as the names of columns or files.
ScanValue *value_some_words(ScanWalk *walk);
// Adds to a collection that is still being built. The key is NULL for a list.
void value_put(ScanValue *collection, ScanValue *key, ScanValue *item);
// Adds a base or a member to a class. NULL is none.
void value_put_member(ScanValue *class, ScanValue *member);
// As value_put(), with all that iterating over `source` gives or, for a dict, with its entries.
void value_put_all(ScanWalk *walk, ScanValue *collection, ScanValue *source);
// Notes that a collection may gain an item or, if that is NULL, lose some or be reordered.
void value_change(ScanWalk *walk, ScanValue *collection, ScanValue *key, ScanValue *item);
// The same for all that iterating over `more` gives or, for a dict, for its entries.
void value_extend(ScanWalk *walk, ScanValue *collection, ScanValue *more);
// A list of what iterating over the value gives.
ScanValue *value_elements(ScanWalk *walk, ScanValue *value);
// Any item of a collection, or NULL if it has none.
ScanValue *value_any_item(ScanWalk *walk, ScanValue *collection);
// What a dict may hold under the key, else NULL. *sure says whether it certainly has the key.
ScanValue *value_look_up(ScanWalk *walk, ScanValue *dict, ScanValue *key, bool *sure);

// Whether a function or a class has gone out of sight in this walk.
bool value_is_forgotten(const ScanWalk *walk, const ScanValue *value);
// The value goes to a library that looks at it and may call it, but neither keeps nor changes it.
void value_lend(ScanWalk *walk, ScanValue *value);
// The value goes out of sight, where anything may be done with it.
void value_lose(ScanWalk *walk, ScanValue *value);
