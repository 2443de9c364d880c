#include "scan/syntax/sql_tokens.h"

#include <string.h>

// In one text. Only pasted data comes near this many.
#define MOST_TOKENS 500000

// The groups are in the order of SqlKind, and the fifth is the end. An open quote or comment matches nothing.
// Spark takes a no-break space, which comes with SQL that is pasted from a page, for a blank.
Pattern *sql_pattern(void)
{
    return pattern_new(
        "(?: \\s++ | \\xc2\\xa0 | --[^\\n]*+ | /\\* (?: [^*/]++ | \\*(?!/) | /(?!\\*) )*+ \\*/ )*+"
        "(?: ( \\d++ \\. (?=\\s) | (?![rR]['\"]) (?: [\\w\\x01\\x02]++ | (?!\\xc2\\xa0) [\\x80-\\xff] )++ )"
        "  | ( (?: `[^`]*+` )++ )"
        "  | ( [rR] (?: '[^']*+' | \"[^\"]*+\" )"
        "    | ' (?: [^'\\\\]++ | \\\\. )*+ ' | \" (?: [^\"\\\\]++ | \\\\. )*+ \" )"
        "  | ( \\|\\| | :: | => | (?!/\\*|\\$\\$) [^'\"`] )"
        "  | ( \\z ) )");
}

static const char *token_text(Pool *pool, SqlKind kind, const char *start, const char *end)
{
    if (kind == SQL_STRING) {
        start += 1 + g_ascii_isalpha(*start);
        end--;
    }
    char *text = pool_text(pool, start, (gsize)(end - start));
    for (char *at = text; kind == SQL_WORD && *at; at++)
        *at = g_ascii_tolower(*at);
    return text;
}

GArray *sql_tokens(Pattern *pattern, Pool *pool, const char *text, int line, const char **rest)
{
    const char *end = text + strlen(text), *counted = text;
    GArray *tokens = g_array_new(false, false, sizeof(SqlToken));
    SqlToken token = {SQL_END, line, "", text};
    g_array_append_val(tokens, token);
    for (int group = SQL_WORD; group >= SQL_WORD && group <= SQL_SYMBOL;) {
        const char *start = text;
        group = tokens->len <= MOST_TOKENS ? pattern_take(pattern, &text, end, &start) : 0;
        for (; counted < start; counted++)
            line += *counted == '\n';
        *rest = group ? NULL : start;
        bool ends = !group || group > SQL_SYMBOL || *start == ';';
        token = (SqlToken){ends ? SQL_END : (SqlKind)group, line,
                           ends ? "" : token_text(pool, (SqlKind)group, start, text), start};
        g_array_append_val(tokens, token);
    }
    return tokens;
}
