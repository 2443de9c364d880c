#include "api/trace.h"

#include "base/text.h"

#include <string.h>

#define LAYOUT_TAGS "a b br code div em font hr i p pre span strong u"
#define LONGEST_TAG 500
#define LONGEST_ENTITY 10
#define JAVA_FRAMES_KEPT 3
#define MOST_KEY_LINES 40

// Plain text can quote markup, as a line of code may. So only a tag at the start counts, or one of the server's own.
static bool is_markup(const char *text)
{
    if (g_regex_match_simple("^\\s*<(div|span|pre|p|b|font)[ >]|<(span|div) class=.ansi", text, G_REGEX_RAW, 0))
        return true;
    return !strpbrk(text, "<>") && g_regex_match_simple("&(lt|gt|quot|#39|#34|#x27);", text, G_REGEX_RAW, 0);
}

// `at` is at a '<'. Gives the tag's length, or 0 if this is text, as "<module>" is.
static gsize take_tag(const char *at, GString *out)
{
    const char *name_at = at + 1 + (at[1] == '/');
    g_autofree char *name = g_ascii_strdown(name_at, (gssize)strspn(name_at, G_CSET_a_2_z G_CSET_A_2_Z));
    const char *end = memchr(at, '>', strnlen(at, LONGEST_TAG));
    if (!end || !text_in(name, LAYOUT_TAGS) || !strchr(" />", name_at[strlen(name)]))
        return 0;
    bool ends_block = at[1] == '/' && text_in(name, "div p pre");
    bool is_within_line = out->len > 0 && out->str[out->len - 1] != '\n';
    if (streq(name, "br") || (ends_block && is_within_line && end[1] && end[1] != '\n'))
        g_string_append_c(out, '\n');
    return (gsize)(end + 1 - at);
}

// `at` is at an '&'. Gives the entity's length, or 0 if it is none that we know.
static gsize take_entity(const char *at, GString *out)
{
    static const struct {
        const char *name;
        char character;
    } named[] = {{"lt", '<'}, {"gt", '>'}, {"amp", '&'}, {"quot", '"'}, {"apos", '\''}, {"nbsp", ' '}};
    const char *end = memchr(at, ';', strnlen(at, LONGEST_ENTITY));
    if (!end)
        return 0;
    g_autofree char *name = g_strndup(at + 1, (gsize)(end - at - 1));
    guint64 code = 0;
    if (g_str_has_prefix(name, "#x"))
        g_ascii_string_to_unsigned(name + 2, 16, 1, G_MAXINT32, &code, NULL);
    else if (*name == '#')
        g_ascii_string_to_unsigned(name + 1, 10, 1, G_MAXINT32, &code, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        if (streq(name, named[i].name))
            code = (guint64)named[i].character;
    if (!code || !g_unichar_validate((gunichar)code))
        return 0;
    g_string_append_unichar(out, (gunichar)code);
    return (gsize)(end + 1 - at);
}

char *trace_as_plain_text(const char *text)
{
    if (!text)
        return NULL;
    if (!is_markup(text))
        return text_printable(text);
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = text; *at;) {
        gsize taken = 0;
        if (*at == '<')
            taken = take_tag(at, out);
        else if (*at == '&')
            taken = take_entity(at, out);
        if (!taken)
            g_string_append_c(out, *at);
        at += MAX(taken, 1);
    }
    return text_printable(out->str);
}

static bool is_java_frame(const char *line)
{
    size_t indent = strspn(line, " \t");
    return indent > 0 && g_str_has_prefix(line + indent, "at ") && strchr(line, '(');
}

// The lines (char *), with each run of Java frames cut down to its first few.
static GPtrArray *fold_java_frames(const char *trace)
{
    GPtrArray *folded = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = text_lines(trace);
    guint frames = 0;
    for (char **line = lines; *line; line++) {
        frames = is_java_frame(*line) ? frames + 1 : 0;
        bool ends_run = !line[1] || !is_java_frame(line[1]);
        if (frames <= JAVA_FRAMES_KEPT || (ends_run && frames == JAVA_FRAMES_KEPT + 1))
            g_ptr_array_add(folded, g_strdup(*line));
        else if (ends_run)
            g_ptr_array_add(folded, g_strdup_printf("\t(%u more Java frames)", frames - JAVA_FRAMES_KEPT));
    }
    return folded;
}

// Python marks the line that failed with an arrow, as in "----> 7 load()".
static bool is_key_line(const char *line)
{
    size_t dashes = strspn(line, "-");
    return (dashes > 0 && line[dashes] == '>') || strstr(line, "Caused by") || strstr(line, "<command-");
}

char *trace_shorten(const char *trace, guint most_lines)
{
    if (!trace)
        return NULL;
    g_autoptr(GPtrArray) lines = fold_java_frames(trace);
    GString *out = g_string_new(NULL);
    guint left_out = 0, key_lines = 0;
    for (guint i = 0; i < lines->len; i++) {
        const char *line = lines->pdata[i];
        bool is_kept = i < most_lines / 2 || lines->len - i <= most_lines - most_lines / 2;
        if (!is_kept && key_lines < MOST_KEY_LINES && is_key_line(line)) {
            key_lines++;
            is_kept = true;
        }
        if (!is_kept) {
            left_out++;
            continue;
        }
        if (left_out)
            g_string_append_printf(out, "\n(%u line%s left out)", left_out, plural(left_out));
        left_out = 0;
        g_string_append_printf(out, "%s%s", i ? "\n" : "", line);
    }
    return g_string_free(out, false);
}
