// Python's syntax, as a tree that keeps only what the scan needs.
#pragma once

#include "scan/syntax/python_tokens.h"

// Beside each kind are its parts; "a..." is a list that is linked by `next`.
typedef enum {
    NODE_UNKNOWN,       // a value that the text does not tell, such as a caught exception
    NODE_NAME,          // text
    NODE_CONSTANT,      // text: a number, None, True or False
    NODE_TEXT,          // text
    NODE_JOIN,          // a...: texts and fields
    NODE_FIELD,         // a, formatted by text
    NODE_LIST,          // a...; also a tuple
    NODE_SET,           // a...
    NODE_DICT,          // a...: pairs and stars
    NODE_PAIR,          // a: b; also a keyword argument
    NODE_STAR,          // text a, where text is "*" or "**"
    NODE_COMPREHENSION, // a is the list, set or dict of one element; b...: NODE_FOR without a body, or conditions
    NODE_ATTRIBUTE,     // a.text
    NODE_INDEX,         // a[b]
    NODE_SLICE,         // a:b:c, each optional
    NODE_CALL,          // a(b...)
    NODE_OPERATOR,      // a text b
    NODE_NOT,           // not a
    NODE_CHOICE,        // b if a else c
    NODE_FUNCTION,      // a...: NODE_PARAMETER; b... is the body
    NODE_PARAMETER,     // text = a; b is set, to a NODE_STAR, after * or **. A bare * has no text.
    NODE_CLASS,         // a... are the bases, b... is the body
    NODE_YIELD,         // yield a
    NODE_MODULE,        // text, such as "a.b" or "..c"; if a is set, it gives only "a". An import assigns from it.
    NODE_DECLARE,       // a, which gives the name in text a type, and perhaps a value
    NODE_ASSIGN,        // b... = a; a definition is one too
    NODE_UPDATE,        // a is a NODE_OPERATOR, whose result goes to its left side
    NODE_IMPORT_ALL,    // from a import *
    NODE_BLOCK,         // a...
    NODE_IF,            // if a: b... else: c...
    NODE_FOR,           // for a->b in a->a: b... else: c...
    NODE_WHILE,         // while a: b... else: c...
    NODE_TRY,           // try: a... except: b... finally: c...; a handler is a NODE_BLOCK whose b is its type
    NODE_WITH,          // with a...: b...
    NODE_SHARE,         // text a..., where text is "global" or "nonlocal"
    NODE_JUMP,          // text a..., where text is "return", "raise", "break" or "continue"
    NODE_DELETE,        // del a
    NODE_MAGIC,         // text
} PythonNodeKind;

typedef struct PythonNode PythonNode;
struct PythonNode {
    PythonNodeKind kind;
    int line;
    const char *text;
    PythonNode *a, *b, *c, *next;
};

// A NODE_BLOCK of the statements up to the first that makes no sense. Its line is that one's, or 0 if there is none.
// The nodes and their texts come from different pools, since values go on pointing to the texts.
PythonNode *python_parse(Pattern *pattern, Pool *nodes, Pool *texts, const char *text, int line);
