// Reads SQL's tokens, and the names and strings that they spell.
#pragma once

#include "scan/syntax/sql_tokens.h"
#include "scan/values/findings.h"

// One statement being read.
typedef struct {
    ScanWalk *walk;
    const SqlToken *at; // there is always a token before it, and SQL_END at the end
    ScanValue *arguments;
    GPtrArray *ctes;   // char *: the names that WITH has defined around here
    GPtrArray *behind; // Access: collects a view's sources or a table's location; else NULL
    int line;
    bool in_cell;       // so its lines are the notebook's
    bool is_view;       // `behind` is for the sources
    bool is_temporary;  // so its location is only read
    bool holes_allowed; // no query can stand here
    bool lists;         // its result tells what exists
} Sql;

// The text with each ${name} replaced by all that it may be.
ScanValue *sql_substitute(ScanWalk *walk, const char *text);
// As sql_tokens(), with a barrier for what makes no sense.
GArray *sql_split(ScanWalk *walk, const char *text, int line);

// Whether the token is one of the space-separated words or symbols.
bool sql_is(const SqlToken *token, const char *words);
bool sql_take(Sql *sql, const char *words);
// Takes all of the words in a row, or none.
bool sql_take_phrase(Sql *sql, const char *phrase);
// A dotted name, or IDENTIFIER(...). Unknown if there is none.
ScanValue *sql_name(Sql *sql);
// Strings, markers and variables, joined by || or concat(). Unknown if it is anything else.
ScanValue *sql_string(Sql *sql);
