// Python's tokens.
#pragma once

#include "scan/syntax/pattern.h"
#include "scan/syntax/pool.h"

typedef enum {
    TOKEN_ERROR,
    TOKEN_STRING, // decoded. An f-string is strings with fields between them.
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_OPERATOR,
    TOKEN_NEWLINE,
    TOKEN_END,
    TOKEN_INDENT,
    TOKEN_DEDENT,
    TOKEN_FIELD,     // opens an f-string's field
    TOKEN_FIELD_END, // its text is what followed the expression: "!r", ":02d"
    TOKEN_MAGIC,     // a whole line such as "%pip install x" or "!ls"
} TokenKind;

typedef struct {
    TokenKind kind;
    int line;
    const char *text;
} Token;

Pattern *python_pattern(void);
// The tokens (Token) of a text that starts on `line`. The last is TOKEN_END or TOKEN_ERROR.
GArray *python_tokens(Pattern *pattern, Pool *pool, const char *text, int line);
