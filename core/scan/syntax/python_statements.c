// Parses Python's statements.
#include "base/text.h"
#include "scan/syntax/python_parser.h"

static PythonNode *parse_statement(Parser *parser);

static PythonNode *parse_name(Parser *parser)
{
    return parser_node(parser, NODE_NAME, parser_token(parser, TOKEN_NAME), NULL, NULL);
}

// "a.b.c", or with dots in front.
static PythonNode *parse_module(Parser *parser)
{
    g_autoptr(GString) name = g_string_new(NULL);
    while (parser_sees(parser, ".") || parser_sees(parser, "..."))
        g_string_append(name, parser->at++->text);
    if (name->len == 0 || !parser_sees(parser, "import"))
        g_string_append(name, parser_token(parser, TOKEN_NAME));
    while (parser_takes(parser, "."))
        g_string_append(g_string_append_c(name, '.'), parser_token(parser, TOKEN_NAME));
    return parser_node(parser, NODE_MODULE, pool_text(parser->pool, name->str, name->len), NULL, NULL);
}

// After `import`. `from` is the module named before it, if any.
static PythonNode *parse_imports(Parser *parser, PythonNode *from)
{
    if (from && parser_takes(parser, "*"))
        return parser_node(parser, NODE_IMPORT_ALL, NULL, from, NULL);
    PythonNode *imports = NULL, **end = &imports;
    bool bracketed = parser_takes(parser, "(");
    do {
        const char *first_word = parser->at->text;
        PythonNode *value = from ? parser_node(parser, NODE_ATTRIBUTE, parser_token(parser, TOKEN_NAME), from, NULL)
                                 : parse_module(parser);
        bool renamed = parser_takes(parser, "as");
        PythonNode *name = renamed ? parse_name(parser) : parser_node(parser, NODE_NAME, first_word, NULL, NULL);
        if (!from && !renamed)
            value->a = name;
        end = parser_append(end, parser_node(parser, NODE_ASSIGN, NULL, value, name));
    } while (parser_takes(parser, ",") && !parser_sees(parser, ")"));
    if (bracketed)
        parser_expect(parser, ")");
    return parser_node(parser, NODE_BLOCK, NULL, imports, NULL);
}

static bool ends_statement(const Parser *parser)
{
    return parser->at->kind == TOKEN_NEWLINE || parser_sees(parser, ";");
}

static PythonNode *parse_assignment(Parser *parser)
{
    PythonNode *value = parse_expressions(parser), *targets = NULL, **end = &targets;
    const char *declared = NULL;
    if (parser_takes(parser, ":")) {
        const PythonNode *type = parse_expression(parser);
        bool is_of_class = streq((type->kind == NODE_INDEX ? type->a : type)->text, "ClassVar");
        declared = value->kind == NODE_NAME && !is_of_class ? value->text : NULL;
    }
    const Token *token = parser->at;
    if (token->kind == TOKEN_OPERATOR && token->text[1] && g_str_has_suffix(token->text, "=")) {
        const char *symbol = pool_text(parser->pool, parser->at++->text, strlen(token->text) - 1);
        PythonNode *result = parser_node(parser, NODE_OPERATOR, symbol, value, parse_expressions(parser));
        return parser_node(parser, NODE_UPDATE, NULL, result, NULL);
    }
    for (; parser_takes(parser, "="); value = parse_expressions(parser))
        end = parser_append(end, value);
    PythonNode *statement = targets ? parser_node(parser, NODE_ASSIGN, NULL, value, targets) : value;
    return declared ? parser_node(parser, NODE_DECLARE, declared, targets ? statement : NULL, NULL) : statement;
}

static PythonNode *parse_simple(Parser *parser)
{
    const char *word = parser->at->text;
    if (parser->at->kind == TOKEN_MAGIC)
        return parser_node(parser, NODE_MAGIC, parser->at++->text, NULL, NULL);
    if (parser_takes(parser, "pass"))
        return parser_node(parser, NODE_BLOCK, NULL, NULL, NULL);
    if (parser_takes(parser, "import"))
        return parse_imports(parser, NULL);
    if (parser_takes(parser, "from")) {
        PythonNode *module = parse_module(parser);
        parser_expect(parser, "import");
        return parse_imports(parser, module);
    }
    if (parser_takes(parser, "assert"))
        return parse_expressions(parser);
    if (parser_takes(parser, "del"))
        return parser_node(parser, NODE_DELETE, NULL, parse_expressions(parser), NULL);
    if (parser_takes(parser, "global") || parser_takes(parser, "nonlocal")) {
        PythonNode *names = parse_name(parser);
        for (PythonNode **end = &names->next; parser_takes(parser, ",");)
            end = parser_append(end, parse_name(parser));
        return parser_node(parser, NODE_SHARE, word, names, NULL);
    }
    if (parser_takes(parser, "return") || parser_takes(parser, "raise") || parser_takes(parser, "break") ||
        parser_takes(parser, "continue")) {
        PythonNode *value = ends_statement(parser) ? NULL : parse_expressions(parser);
        if (value && parser_takes(parser, "from"))
            value->next = parse_expression(parser);
        return parser_node(parser, NODE_JUMP, word, value, NULL);
    }
    return parse_assignment(parser);
}

static PythonNode *parse_line(Parser *parser)
{
    PythonNode *first = parse_simple(parser);
    for (PythonNode **end = &first->next; parser_takes(parser, ";") && !ends_statement(parser);)
        end = parser_append(end, parse_simple(parser));
    parser_token(parser, TOKEN_NEWLINE);
    return first->next ? parser_node(parser, NODE_BLOCK, NULL, first, NULL) : first;
}

// From the colon on.
static PythonNode *parse_body(Parser *parser)
{
    parser_expect(parser, ":");
    if (parser->at->kind != TOKEN_NEWLINE)
        return parse_line(parser);
    parser->at++;
    parser_token(parser, TOKEN_INDENT);
    PythonNode *body = NULL;
    for (PythonNode **end = &body; parser->at->kind != TOKEN_DEDENT && !parser->error_line;)
        end = parser_append(end, parse_statement(parser));
    parser_token(parser, TOKEN_DEDENT);
    return body;
}

// The body of `if`, `for` or `while`, and what follows it.
static PythonNode *parse_branches(Parser *parser, PythonNodeKind kind, PythonNode *head)
{
    parser_descend(parser);
    PythonNode *node = parser_node(parser, kind, NULL, head, parse_body(parser));
    if (parser_takes(parser, "elif"))
        node->c = parse_branches(parser, NODE_IF, parse_expression(parser));
    else if (parser_takes(parser, "else"))
        node->c = parse_body(parser);
    parser->depth--;
    return node;
}

static PythonNode *parse_try(Parser *parser)
{
    PythonNode *body = parser_node(parser, NODE_BLOCK, NULL, parse_body(parser), NULL);
    PythonNode *node = parser_node(parser, NODE_TRY, NULL, body, NULL);
    for (PythonNode **end = &node->b; parser_takes(parser, "except");) {
        PythonNode *type = parser_sees(parser, ":") ? NULL : parse_expressions(parser);
        PythonNode *caught = parser_node(parser, NODE_UNKNOWN, NULL, NULL, NULL);
        PythonNode *binding = parser_node(parser, NODE_ASSIGN, NULL, caught, NULL);
        binding->b = parser_takes(parser, "as") ? parse_name(parser) : NULL;
        binding->next = parse_body(parser);
        end = parser_append(end, parser_node(parser, NODE_BLOCK, NULL, binding, type));
    }
    if (parser_takes(parser, "else"))
        body->next = parse_body(parser);
    if (parser_takes(parser, "finally"))
        node->c = parse_body(parser);
    return node;
}

// Whether the items of a `with` stand in brackets of their own.
static bool items_bracketed(const Parser *parser)
{
    int depth = 0;
    for (Parser ahead = *parser; parser_sees(parser, "(") && ahead.at->kind != TOKEN_NEWLINE && ahead.at->kind;
         ahead.at++)
        if (!(depth += parser_sees(&ahead, "(") - parser_sees(&ahead, ")")))
            return streq(ahead.at[1].text, ":");
    return false;
}

static PythonNode *parse_with(Parser *parser)
{
    bool bracketed = items_bracketed(parser) && parser_takes(parser, "(");
    PythonNode *items = NULL, **end = &items;
    do {
        PythonNode *item = parser_node(parser, NODE_ASSIGN, NULL, parse_expression(parser), NULL);
        item->b = parser_takes(parser, "as") ? parse_expression(parser) : NULL;
        end = parser_append(end, item);
    } while (parser_takes(parser, ",") && !parser_sees(parser, ")"));
    if (bracketed)
        parser_expect(parser, ")");
    return parser_node(parser, NODE_WITH, NULL, items, parse_body(parser));
}

// A function or a class with its decorators, as an assignment to its name.
static PythonNode *parse_definition(Parser *parser)
{
    if (parser_takes(parser, "@")) {
        parser_descend(parser);
        PythonNode *decorator = parse_expression(parser);
        parser_token(parser, TOKEN_NEWLINE);
        PythonNode *definition = parse_definition(parser);
        definition->a = parser_node(parser, NODE_CALL, NULL, decorator, definition->a);
        parser->depth--;
        return definition;
    }
    bool is_class = parser_takes(parser, "class");
    if (!is_class)
        parser_expect(parser, "def");
    PythonNode *name = parse_name(parser),
               *value = parser_node(parser, is_class ? NODE_CLASS : NODE_FUNCTION, NULL, NULL, NULL);
    if (parser_takes(parser, "("))
        value->a = is_class ? parse_arguments(parser) : parse_parameters(parser, ")");
    if (parser_takes(parser, "->"))
        parse_expression(parser);
    value->b = parse_body(parser);
    return parser_node(parser, NODE_ASSIGN, NULL, value, name);
}

static PythonNode *parse_statement(Parser *parser)
{
    if (parser_takes(parser, "if"))
        return parse_branches(parser, NODE_IF, parse_expression(parser));
    if (parser_takes(parser, "while"))
        return parse_branches(parser, NODE_WHILE, parse_expression(parser));
    if (parser_takes(parser, "for")) {
        PythonNode *targets = parse_targets(parser);
        parser_expect(parser, "in");
        return parse_branches(parser, NODE_FOR,
                              parser_node(parser, NODE_ASSIGN, NULL, parse_expressions(parser), targets));
    }
    if (parser_takes(parser, "try"))
        return parse_try(parser);
    if (parser_takes(parser, "with"))
        return parse_with(parser);
    if (parser_sees(parser, "@") || parser_sees(parser, "def") || parser_sees(parser, "class"))
        return parse_definition(parser);
    return parse_line(parser);
}

PythonNode *python_parse(Pattern *pattern, Pool *nodes, Pool *texts, const char *text, int line)
{
    // A node takes its line from the token before it, so there always is one.
    const Token errors[] = {{TOKEN_ERROR, line, ""}, {TOKEN_ERROR, line, ""}};
    g_autoptr(GArray) tokens = python_tokens(pattern, texts, text, line);
    g_array_prepend_val(tokens, errors[0]);
    Parser parser = {nodes, &g_array_index(tokens, Token, 1), &errors[1]};
    PythonNode *block = parser_node(&parser, NODE_BLOCK, NULL, NULL, NULL);
    for (PythonNode **end = &block->a; parser.at->kind != TOKEN_END && !parser.error_line;) {
        PythonNode *statement = parse_statement(&parser);
        if (!parser.error_line)
            end = parser_append(end, statement);
    }
    block->line = parser.error_line;
    return block;
}
