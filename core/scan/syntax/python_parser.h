// What the parsers of Python's expressions and statements share.
#pragma once

#include "scan/syntax/python_syntax.h"

#include <string.h>

// After a mistake every token is TOKEN_ERROR, so the parsers need only stop at what they don't expect.
typedef struct {
    Pool *pool;
    const Token *at, *error;
    int depth, error_line;
} Parser;

static inline bool parser_sees(const Parser *parser, const char *text)
{
    const Token *token = parser->at;
    return *token->text == *text && (token->kind == TOKEN_NAME || token->kind == TOKEN_OPERATOR) &&
           strcmp(token->text, text) == 0;
}

static inline bool parser_takes(Parser *parser, const char *text)
{
    bool seen = parser_sees(parser, text);
    parser->at += seen;
    return seen;
}

void parser_expect(Parser *parser, const char *text);
// The text of the next token, which must be of this kind.
const char *parser_token(Parser *parser, TokenKind kind);
// Goes one level deeper, which is a mistake past the limit. The caller decrements `depth` again.
void parser_descend(Parser *parser);
PythonNode *parser_node(Parser *parser, PythonNodeKind kind, const char *text, PythonNode *a, PythonNode *b);
// Puts a node at the end of a list, and gives the new end.
PythonNode **parser_append(PythonNode **end, PythonNode *node);

PythonNode *parse_expression(Parser *parser);
// An expression, or a tuple without brackets.
PythonNode *parse_expressions(Parser *parser);
// The same without comparisons and what binds more loosely, so that it stops before `in`.
PythonNode *parse_targets(Parser *parser);
// After the opening bracket, up to and including the closing one.
PythonNode *parse_arguments(Parser *parser);
// Up to and including `closer`.
PythonNode *parse_parameters(Parser *parser, const char *closer);
