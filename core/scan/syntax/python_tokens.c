#include "scan/syntax/python_tokens.h"

#include "scan/syntax/holes.h"

#include <string.h>

#define DEEPEST_INDENT 100
#define DEEPEST_FIELD 20
// In one cell. Parsed, each takes about 100 bytes, and only pasted data comes near this many.
#define MOST_TOKENS 500000

typedef struct {
    Pattern *pattern;
    Pool *pool;
    GArray *tokens;
    GString *piece; // of the string being read
    const char *at, *end;
    int line, fields;
    size_t indents[DEEPEST_INDENT], depth;
} Lexer;

// The groups are in the order of TokenKind.
Pattern *python_pattern(void)
{
    return pattern_new("(?: [\\ \\t\\f\\r]++ | \\\\\\n | \\#[^\\n]*+ )*+"
                       "(?: ( [rRbBuUfF]{0,2} (?: \"\"\" | ''' | \" | ' ) )"
                       "  | ( [A-Za-z_\\x80-\\xff] [\\w\\x80-\\xff]*+ )"
                       "  | ( \\.?\\d (?: [eE][-+] | [\\w.] )*+ )"
                       "  | ( \\.\\.\\. | -> | (?: \\*\\* | // | << | >> | [-+*/%@&|^<>=!:] ) =? | [][(){},;.~] )"
                       "  | ( \\n )"
                       "  | ( \\z ) )");
}

static void emit(Lexer *lexer, TokenKind kind, const char *text, size_t length)
{
    Token token = {kind, lexer->line, length ? pool_text(lexer->pool, text, length) : ""};
    g_array_append_val(lexer->tokens, token);
}

static void emit_piece(Lexer *lexer)
{
    emit(lexer, TOKEN_STRING, lexer->piece->str, lexer->piece->len);
    g_string_truncate(lexer->piece, 0);
}

static bool read_tokens(Lexer *lexer);

// After the backslash.
static void read_escape(Lexer *lexer, bool raw)
{
    char c = *lexer->at;
    if (raw || !c || !strchr("\n\\'\"ntrabfvxuUN01234567", c)) {
        g_string_append_c(lexer->piece, '\\');
        if (!c || !strchr("\n\\'\"", c))
            return;
    }
    lexer->at++;
    lexer->line += c == '\n';
    if (raw || strchr("\\'\"", c))
        g_string_append_c(lexer->piece, c);
    else if (c != '\n')
        g_string_append(lexer->piece, c == 'n' ? "\n" : c == 't' ? "\t" : c == 'r' ? "\r" : ANY_TEXT);
    if (!raw && c == 'N')
        lexer->at += strspn(lexer->at, "{ABCDEFGHIJKLMNOPQRSTUVWXYZ -");
}

// After the brace. The expression is read as any other, so it may hold strings with the same quotes.
static bool read_field(Lexer *lexer)
{
    emit_piece(lexer);
    emit(lexer, TOKEN_FIELD, NULL, 0);
    if (++lexer->fields > DEEPEST_FIELD || !read_tokens(lexer))
        return false;
    lexer->fields--;
    const char *format = lexer->at;
    for (int open = 1; (open += (*lexer->at == '{') - (*lexer->at == '}')); lexer->at++)
        if (!*lexer->at || (open > 1 && *lexer->at == '(')) // a call within the format would go unseen
            return false;
    emit(lexer, TOKEN_FIELD_END, format, (size_t)(lexer->at++ - format));
    return true;
}

// After the prefix and the quotes, which begin at `start`.
static bool read_string(Lexer *lexer, const char *start)
{
    size_t prefix = strcspn(start, "'\""), quotes = (size_t)(lexer->at - start) - prefix;
    bool raw = memchr(start, 'r', prefix) || memchr(start, 'R', prefix);
    bool formatted = memchr(start, 'f', prefix) || memchr(start, 'F', prefix);
    if (memchr(start, 'b', prefix) || memchr(start, 'B', prefix)) // bytes equal no text
        g_string_append(lexer->piece, ANY_WORD);
    while (true) {
        size_t plain = strcspn(lexer->at, "\\\n'\"{}");
        g_string_append_len(lexer->piece, lexer->at, (gssize)plain);
        lexer->at += plain;
        if (strncmp(lexer->at, start + prefix, quotes) == 0)
            break;
        char c = *lexer->at++;
        if (!c || (c == '\n' && quotes == 1))
            return false;
        if (c == '\\') {
            read_escape(lexer, raw);
        } else if (formatted && c == '{' && *lexer->at != '{') {
            if (!read_field(lexer))
                return false;
        } else {
            lexer->at += formatted && strchr("{}", c) && *lexer->at == c;
            lexer->line += c == '\n';
            g_string_append_c(lexer->piece, c);
        }
    }
    lexer->at += quotes;
    emit_piece(lexer);
    return true;
}

// At the start of a logical line: steps over empty lines, and reads the indentation and a magic.
static bool start_line(Lexer *lexer)
{
    size_t indent = 0;
    for (;; lexer->at++, lexer->line++) {
        indent = strspn(lexer->at, " \t\f\r");
        lexer->at += indent;
        if (*lexer->at == '#')
            lexer->at += strcspn(lexer->at, "\n");
        if (*lexer->at != '\n')
            break;
    }
    indent = *lexer->at ? indent : 0;
    if (!lexer->tokens->len) { // a cell may be indented as a whole
        lexer->indents[0] = indent;
    } else if (indent > lexer->indents[lexer->depth]) {
        if (++lexer->depth == DEEPEST_INDENT)
            return false;
        lexer->indents[lexer->depth] = indent;
        emit(lexer, TOKEN_INDENT, NULL, 0);
    }
    for (; lexer->depth && indent < lexer->indents[lexer->depth]; lexer->depth--)
        emit(lexer, TOKEN_DEDENT, NULL, 0);
    if (*lexer->at == '%' || *lexer->at == '!') {
        size_t length = strcspn(lexer->at, "\n");
        emit(lexer, TOKEN_MAGIC, lexer->at, length);
        lexer->at += length;
    }
    return !*lexer->at || indent == lexer->indents[lexer->depth];
}

static bool ends_field(const char *symbol)
{
    return strchr("}:", *symbol) || (strchr("!=", *symbol) && symbol[1] != '=');
}

// Reads to the end of a logical line or, within a field, of its expression.
static bool read_tokens(Lexer *lexer)
{
    for (int brackets = 0;;) {
        const char *before = lexer->at, *start = NULL;
        TokenKind kind = (TokenKind)pattern_take(lexer->pattern, &lexer->at, lexer->end, &start);
        if (kind == TOKEN_ERROR || lexer->tokens->len > MOST_TOKENS)
            return false;
        for (; before < start; before++)
            lexer->line += *before == '\n';

        if (kind == TOKEN_STRING) {
            if (!read_string(lexer, start))
                return false;
        } else if (kind == TOKEN_END || kind == TOKEN_NEWLINE) {
            bool over = !brackets && !lexer->fields;
            if (over)
                emit(lexer, TOKEN_NEWLINE, NULL, 0);
            lexer->line++;
            if (over || kind == TOKEN_END)
                return over;
        } else if (lexer->fields && !brackets && ends_field(start)) {
            lexer->at = start;
            return true;
        } else {
            if (kind == TOKEN_OPERATOR)
                brackets += (strchr("([{", *start) != NULL) - (strchr(")]}", *start) != NULL);
            emit(lexer, kind, start, (size_t)(lexer->at - start));
        }
    }
}

GArray *python_tokens(Pattern *pattern, Pool *pool, const char *text, int line)
{
    size_t length = strlen(text);
    g_autoptr(GString) piece = g_string_new(NULL);
    GArray *tokens = g_array_sized_new(false, false, sizeof(Token), (guint)MIN(length / 4, MOST_TOKENS));
    Lexer lexer = {pattern, pool, tokens, piece, text, text + length, line};
    bool fine = start_line(&lexer);
    while (fine && *lexer.at)
        fine = read_tokens(&lexer) && start_line(&lexer);
    emit(&lexer, fine ? TOKEN_END : TOKEN_ERROR, NULL, 0);
    return tokens;
}
