#include "scan/sql/reader.h"

#include "scan/values/variables.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

GArray *sql_split(ScanWalk *walk, const char *text, int line)
{
    const char *rest = NULL;
    bool is_allowed = walk_spend(walk, 1 + strlen(text) / BYTES_PER_STEP);
    GArray *tokens = sql_tokens(walk->scanner->sql, &walk->pool, is_allowed ? text : "", line, &rest);
    walk_spend(walk, tokens->len);
    if (rest)
        note_barrier(walk, "has SQL that is not understood: %.40s", rest);
    return tokens;
}

// A setting of the session, else a widget.
static ScanValue *placeholder(ScanWalk *walk, const char *name)
{
    return value_either(walk, session_get(walk, "setting", name), strchr(name, '.') ? NULL : read_widget(walk, name));
}

// $name is a placeholder only if there is such a widget, since JSON paths and patterns hold dollars too.
ScanValue *sql_substitute(ScanWalk *walk, const char *text)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    for (const char *at = text; (at = strchr(at, '$')) && walk_spend(walk, 1);) {
        const char *dollar = at++;
        bool braced = *at == '{';
        size_t length = strspn(at + braced, braced ? NAME_LETTERS ".:-" : NAME_LETTERS);
        const char *name = walk_text(walk, at + braced, length);
        bool defined = session_get(walk, "widget", name) || session_get(walk, "argument", name) ||
                       (walk->context->parameters && g_hash_table_contains(walk->context->parameters, name));
        if (braced ? at[length + 1] != '}' : !defined)
            continue;
        ScanValue *value = placeholder(walk, name);
        g_ptr_array_add(pieces, value_substring(walk, text, (gsize)(dollar - text)));
        g_ptr_array_add(pieces, value ? value : walk->unknown);
        text = at += length + (braced ? 2 : 0);
    }
    g_ptr_array_add(pieces, value_text(walk, text));
    return value_concatenate_all(walk, pieces);
}

bool sql_is(const SqlToken *token, const char *words)
{
    return (token->kind == SQL_WORD || token->kind == SQL_SYMBOL) && text_in(token->text, words);
}

bool sql_take(Sql *sql, const char *words)
{
    bool seen = sql_is(sql->at, words);
    sql->at += seen;
    return seen;
}

bool sql_take_phrase(Sql *sql, const char *phrase)
{
    const SqlToken *token = sql->at;
    for (size_t length; (length = strcspn(phrase, " ")); phrase += length + (phrase[length] == ' '), token++)
        if (token->kind != SQL_WORD || strncmp(token->text, phrase, length) != 0 || token->text[length])
            return false;
    sql->at = token;
    return true;
}

static ScanValue *marker(Sql *sql, const char *name)
{
    ScanWalk *walk = sql->walk;
    bool sure = false;
    if (!sql->arguments)
        return read_widget(walk, name);
    return sql->arguments->kind == VALUE_DICT ? value_look_up(walk, sql->arguments, value_text(walk, name), &sure)
                                              : NULL;
}

static ScanValue *joined_strings(Sql *sql, const char *separators);

static ScanValue *one_string(Sql *sql)
{
    ScanWalk *walk = sql->walk;
    if (sql->at->kind == SQL_STRING) {
        ScanValue *text = value_text(walk, sql->at++->text);
        while (sql->at->kind == SQL_STRING)
            text = value_concatenate(walk, text, value_text(walk, sql->at++->text));
        return strchr(value_spelling(text), '\\') ? NULL : text;
    }
    if (sql_is(sql->at, ":") && sql->at[1].kind == SQL_WORD) {
        sql->at += 2;
        return marker(sql, walk_text(walk, sql->at[-1].source, strlen(sql->at[-1].text)));
    }
    if (sql->at->kind != SQL_WORD || sql_is(sql->at, "select"))
        return NULL;
    const char *word = sql->at++->text;
    if (!streq(word, "concat") || !sql_take(sql, "("))
        return sql_is(sql->at, "( .") ? NULL : session_get(walk, "variable", word);
    ScanValue *text = joined_strings(sql, "|| ,");
    return sql_take(sql, ")") ? text : NULL;
}

static ScanValue *joined_strings(Sql *sql, const char *separators)
{
    ScanWalk *walk = sql->walk;
    if (!walk_descend(walk))
        return walk->unknown;
    ScanValue *text = value_text(walk, "");
    do {
        ScanValue *more = one_string(sql);
        text = value_concatenate(walk, text, more ? more : walk->unknown);
    } while (sql_take(sql, separators));
    walk->depth--;
    return text;
}

ScanValue *sql_string(Sql *sql)
{
    ScanValue *text = joined_strings(sql, "||");
    return sql->at->kind != SQL_SYMBOL || sql_is(sql->at, ") ,") ? text : sql->walk->unknown;
}

static ScanValue *name_part(Sql *sql)
{
    if (sql->at->kind != SQL_WORD && sql->at->kind != SQL_QUOTED)
        return sql->walk->unknown;
    const char *text = sql->at++->text;
    if (!streq(text, "identifier") || !sql_take(sql, "("))
        return value_text(sql->walk, text);
    ScanValue *name = sql_string(sql);
    return sql_take(sql, ")") ? name : sql->walk->unknown;
}

ScanValue *sql_name(Sql *sql)
{
    ScanWalk *walk = sql->walk;
    ScanValue *name = name_part(sql);
    while (sql_take(sql, "."))
        name = value_concatenate(walk, value_concatenate(walk, name, value_text(walk, ".")), name_part(sql));
    return sql_is(sql->at, "$ { - :") ? walk->unknown : name;
}
