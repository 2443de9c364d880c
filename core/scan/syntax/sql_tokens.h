// SQL's tokens.
#pragma once

#include "scan/syntax/pattern.h"
#include "scan/syntax/pool.h"

typedef enum { SQL_END, SQL_WORD, SQL_QUOTED, SQL_STRING, SQL_SYMBOL } SqlKind;

typedef struct {
    SqlKind kind;
    int line;
    const char *text;   // a word in lower case, a quoted name with its backticks, or a string's content
    const char *source; // where it starts
} SqlToken;

Pattern *sql_pattern(void);
// The tokens (SqlToken) of a text that starts on `line`. SQL_END stands before, between and after the statements.
// They stop short at what makes no sense, such as an open quote. *rest is the text from there on, else NULL.
GArray *sql_tokens(Pattern *pattern, Pool *pool, const char *text, int line, const char **rest);
