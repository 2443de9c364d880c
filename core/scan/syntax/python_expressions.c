// Parses Python's expressions, by precedence climbing.
#include "base/text.h"
#include "scan/syntax/holes.h"
#include "scan/syntax/python_parser.h"

#define DEEPEST_SYNTAX 300

typedef enum { BINDS_NOT_AT_ALL, BINDS_OR, BINDS_AND, BINDS_COMPARISON, BINDS_BITS, BINDS_SUM, BINDS_PRODUCT } Binding;

static void parser_fail(Parser *parser)
{
    if (!parser->error_line)
        parser->error_line = parser->at->line;
    parser->at = parser->error;
}

void parser_expect(Parser *parser, const char *text)
{
    if (!parser_takes(parser, text))
        parser_fail(parser);
}

const char *parser_token(Parser *parser, TokenKind kind)
{
    if (parser->at->kind == kind)
        return parser->at++->text;
    parser_fail(parser);
    return "";
}

void parser_descend(Parser *parser)
{
    if (++parser->depth > DEEPEST_SYNTAX)
        parser_fail(parser);
}

PythonNode *parser_node(Parser *parser, PythonNodeKind kind, const char *text, PythonNode *a, PythonNode *b)
{
    PythonNode *node = pool_take(parser->pool, sizeof(PythonNode));
    *node = (PythonNode){kind, a ? a->line : parser->at[-1].line, text, a, b};
    return node;
}

PythonNode **parser_append(PythonNode **end, PythonNode *node)
{
    *end = node;
    return &node->next;
}

static PythonNode *parse_operators(Parser *parser, Binding above);

static bool starts_expression(const Parser *parser)
{
    const Token *token = parser->at;
    if (token->kind == TOKEN_OPERATOR)
        return strchr("([{-+~*.", *token->text) && !strchr(token->text, '=');
    return token->kind == TOKEN_STRING || token->kind == TOKEN_NUMBER ||
           (token->kind == TOKEN_NAME && !parser_sees(parser, "in"));
}

static PythonNode *parse_tuple(Parser *parser, PythonNode *(*parse_item)(Parser *))
{
    PythonNode *first = parse_item(parser);
    if (!parser_sees(parser, ","))
        return first;
    for (PythonNode **end = &first->next;
         parser_takes(parser, ",") && (starts_expression(parser) || parser_sees(parser, ":"));)
        end = parser_append(end, parse_item(parser));
    return parser_node(parser, NODE_LIST, NULL, first, NULL);
}

PythonNode *parse_expressions(Parser *parser)
{
    return parse_tuple(parser, parse_expression);
}

static PythonNode *parse_target(Parser *parser)
{
    return parse_operators(parser, BINDS_COMPARISON);
}

PythonNode *parse_targets(Parser *parser)
{
    return parse_tuple(parser, parse_target);
}

// Makes a comprehension of a collection with one element, if `for` follows.
static PythonNode *parse_clauses(Parser *parser, PythonNode *collection)
{
    PythonNode *clauses = NULL, **end = &clauses;
    while (parser_sees(parser, "for") || (clauses && parser_sees(parser, "if"))) {
        PythonNode *targets = NULL;
        if (*parser->at++->text == 'f') {
            targets = parse_targets(parser);
            parser_expect(parser, "in");
        }
        PythonNode *clause = parse_operators(parser, BINDS_NOT_AT_ALL);
        if (targets)
            clause = parser_node(parser, NODE_FOR, NULL, parser_node(parser, NODE_ASSIGN, NULL, clause, targets), NULL);
        end = parser_append(end, clause);
    }
    return clauses ? parser_node(parser, NODE_COMPREHENSION, NULL, collection, clauses) : collection;
}

// After the opening bracket.
static PythonNode *parse_collection(Parser *parser, const char *closer)
{
    PythonNode *collection = parser_node(parser, *closer == '}' ? NODE_DICT : NODE_LIST, NULL, NULL, NULL);
    bool comma = false;
    for (PythonNode **end = &collection->a; starts_expression(parser);) {
        PythonNode *item = parse_expression(parser);
        if (*closer == '}' && parser_takes(parser, ":"))
            item = parser_node(parser, NODE_PAIR, NULL, item, parse_expression(parser));
        else if (*closer == '}' && !(item->kind == NODE_STAR && item->text[1]))
            collection->kind = NODE_SET;
        end = parser_append(end, item);
        if (!parser_takes(parser, ","))
            break;
        comma = true;
    }
    PythonNode *result = collection->a && !comma ? parse_clauses(parser, collection) : collection;
    parser_expect(parser, closer);
    return *closer == ')' && result == collection && collection->a && !comma ? collection->a : result;
}

static PythonNode *parse_strings(Parser *parser)
{
    PythonNode *pieces = NULL, **end = &pieces;
    while (parser->at->kind == TOKEN_STRING || parser->at->kind == TOKEN_FIELD) {
        const Token *token = parser->at++;
        PythonNode *field = token->kind == TOKEN_FIELD ? parse_expressions(parser) : NULL;
        const char *text = field ? parser_token(parser, TOKEN_FIELD_END) : token->text;
        end = parser_append(end, parser_node(parser, field ? NODE_FIELD : NODE_TEXT, text, field, NULL));
    }
    return pieces && !pieces->next ? pieces : parser_node(parser, NODE_JOIN, NULL, pieces, NULL);
}

static PythonNode *parse_atom(Parser *parser)
{
    if (parser->at->kind == TOKEN_STRING)
        return parse_strings(parser);
    if (parser->at->kind == TOKEN_NUMBER) { // only plain integers print as they are written
        const char *digits = parser->at++->text;
        bool plain = !digits[strspn(digits, "0123456789")] && (*digits != '0' || !digits[1]);
        return parser_node(parser, NODE_CONSTANT, plain ? digits : ANY_WORD, NULL, NULL);
    }
    if (parser_takes(parser, "("))
        return parse_collection(parser, ")");
    if (parser_takes(parser, "["))
        return parse_collection(parser, "]");
    if (parser_takes(parser, "{"))
        return parse_collection(parser, "}");
    if (parser_takes(parser, "..."))
        return parser_node(parser, NODE_CONSTANT, ANY_WORD, NULL, NULL);
    bool constant = parser_sees(parser, "None") || parser_sees(parser, "True") || parser_sees(parser, "False");
    return parser_node(parser, constant ? NODE_CONSTANT : NODE_NAME, parser_token(parser, TOKEN_NAME), NULL, NULL);
}

PythonNode *parse_arguments(Parser *parser)
{
    PythonNode *arguments = NULL;
    for (PythonNode **end = &arguments; starts_expression(parser);) {
        PythonNode *argument = parse_expression(parser);
        if (argument->kind == NODE_NAME && parser_takes(parser, "=")) {
            argument->kind = NODE_TEXT;
            argument = parser_node(parser, NODE_PAIR, NULL, argument, parse_expression(parser));
        } else if (parser_sees(parser, "for")) {
            argument = parse_clauses(parser, parser_node(parser, NODE_LIST, NULL, argument, NULL));
        }
        end = parser_append(end, argument);
        if (!parser_takes(parser, ","))
            break;
    }
    parser_expect(parser, ")");
    return arguments;
}

static PythonNode *parse_optional(Parser *parser)
{
    return starts_expression(parser) ? parse_expression(parser) : NULL;
}

static PythonNode *parse_subscript(Parser *parser)
{
    PythonNode *start = parser_sees(parser, ":") ? NULL : parse_expression(parser);
    if (start && !parser_sees(parser, ":"))
        return start;
    parser_expect(parser, ":");
    PythonNode *slice = parser_node(parser, NODE_SLICE, NULL, start, parse_optional(parser));
    slice->c = parser_takes(parser, ":") ? parse_optional(parser) : NULL;
    return slice;
}

static PythonNode *parse_primary(Parser *parser)
{
    for (PythonNode *node = parse_atom(parser);;) {
        int line = parser->at->line;
        if (parser_takes(parser, ".")) {
            node = parser_node(parser, NODE_ATTRIBUTE, parser_token(parser, TOKEN_NAME), node, NULL);
        } else if (parser_takes(parser, "(")) {
            node = parser_node(parser, NODE_CALL, NULL, node, parse_arguments(parser));
        } else if (parser_takes(parser, "[")) {
            node = parser_node(parser, NODE_INDEX, NULL, node, parse_tuple(parser, parse_subscript));
            parser_expect(parser, "]");
        } else {
            return node;
        }
        node->line = line;
    }
}

static PythonNode *parse_unary(Parser *parser)
{
    const char *sign = parser->at->text;
    if (parser_takes(parser, "not"))
        return parser_node(parser, NODE_NOT, NULL, parse_operators(parser, BINDS_AND), NULL);
    if (parser_takes(parser, "*") || parser_takes(parser, "**"))
        return parser_node(parser, NODE_STAR, sign, parse_target(parser), NULL);
    if (!parser_takes(parser, "-") && !parser_takes(parser, "+") && !parser_takes(parser, "~"))
        return parse_primary(parser);
    PythonNode *zero = parser_node(parser, NODE_CONSTANT, "0", NULL, NULL);
    return parser_node(parser, NODE_OPERATOR, sign, zero, parse_operators(parser, BINDS_PRODUCT));
}

static Binding next_binding(const Parser *parser)
{
    const char *text = parser->at->text;
    if (parser->at->kind == TOKEN_NAME)
        return streq(text, "or")            ? BINDS_OR
               : streq(text, "and")         ? BINDS_AND
               : text_in(text, "in not is") ? BINDS_COMPARISON
                                            : BINDS_NOT_AT_ALL;
    if (parser->at->kind != TOKEN_OPERATOR || strchr(",:)]}", *text))
        return BINDS_NOT_AT_ALL;
    return text_in(text, "+ -")               ? BINDS_SUM
           : text_in(text, "* / // % @ **")   ? BINDS_PRODUCT
           : text_in(text, "== != < > <= >=") ? BINDS_COMPARISON
           : text_in(text, "| & ^ << >>")     ? BINDS_BITS
                                              : BINDS_NOT_AT_ALL;
}

static PythonNode *parse_operators(Parser *parser, Binding above)
{
    parser_descend(parser);
    PythonNode *left = parse_unary(parser);
    for (Binding binding, last = BINDS_NOT_AT_ALL; (binding = next_binding(parser)) > above; last = binding) {
        bool negated = parser_takes(parser, "not") || parser_sees(parser, "!=");
        const char *symbol = parser_token(parser, parser->at->kind == TOKEN_NAME ? TOKEN_NAME : TOKEN_OPERATOR);
        negated |= streq(symbol, "is") && parser_takes(parser, "not");
        if (binding == BINDS_COMPARISON && last == binding) // a chain is left undecided, as "<" always is
            symbol = "<";
        left = parser_node(parser, NODE_OPERATOR, streq(symbol, "!=") ? "==" : symbol, left,
                           parse_operators(parser, binding));
        if (negated)
            left = parser_node(parser, NODE_NOT, NULL, left, NULL);
    }
    parser->depth--;
    return left;
}

PythonNode *parse_parameters(Parser *parser, const char *closer)
{
    PythonNode *parameters = NULL, **end = &parameters;
    do {
        if (parser_sees(parser, closer) || parser_takes(parser, "/"))
            continue;
        PythonNode *parameter = parser_node(parser, NODE_PARAMETER, NULL, NULL, NULL);
        if (parser_sees(parser, "*") || parser_sees(parser, "**"))
            parameter->b = parser_node(parser, NODE_STAR, parser->at++->text, NULL, NULL);
        if (!parameter->b || parser->at->kind == TOKEN_NAME)
            parameter->text = parser_token(parser, TOKEN_NAME);
        if (*closer != ':' && parser_takes(parser, ":"))
            parse_expression(parser);
        if (parser_takes(parser, "="))
            parameter->a = parse_expression(parser);
        end = parser_append(end, parameter);
    } while (parser_takes(parser, ","));
    parser_expect(parser, closer);
    return parameters;
}

static PythonNode *parse_choice(Parser *parser)
{
    PythonNode *node = parse_operators(parser, BINDS_NOT_AT_ALL);
    if (parser_takes(parser, ":="))
        return parser_node(parser, NODE_ASSIGN, NULL, parse_expression(parser), node);
    if (!parser_takes(parser, "if"))
        return node;
    node = parser_node(parser, NODE_CHOICE, NULL, parse_operators(parser, BINDS_NOT_AT_ALL), node);
    parser_expect(parser, "else");
    node->c = parse_expression(parser);
    return node;
}

PythonNode *parse_expression(Parser *parser)
{
    PythonNode *node = NULL;
    parser_descend(parser);
    if (parser_takes(parser, "lambda")) {
        node = parser_node(parser, NODE_FUNCTION, NULL, parse_parameters(parser, ":"), NULL);
        node->b = parser_node(parser, NODE_JUMP, "return", parse_expression(parser), NULL);
    } else if (parser_takes(parser, "yield")) {
        parser_takes(parser, "from");
        node =
            parser_node(parser, NODE_YIELD, NULL, starts_expression(parser) ? parse_expressions(parser) : NULL, NULL);
    } else {
        node = parse_choice(parser);
    }
    parser->depth--;
    return node;
}
