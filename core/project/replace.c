#include "project/replace.h"

#include <string.h>

// This much on each side of a match shows what it is part of. A schema's name has up to 255 characters.
#define CONTEXT 272

// The places where a word can only be a catalog, which is written as \1 here.
#define UNLESS_EXISTS "\\s+(if\\s+(not\\s+)?exists\\s+)?"
#define AS_CATALOG "(\\bcatalog" UNLESS_EXISTS "[`'\"]?|/Volumes/)\1"
#define BEFORE_SCHEMA "\\b(schema|database|use)" UNLESS_EXISTS "`?\1`?\\.[\\w`${]"
#define BEFORE_TABLE "(?<!\\.)(?<!\\.`)\1`?\\.(`[^`\\n]+`|[\\w${}]+)\\.[\\w`${]"
#define CATALOG_PLACE AS_CATALOG "|" BEFORE_SCHEMA "|" BEFORE_TABLE

// What one transform has been given.
typedef struct {
    const Transform *transform;
    GString *input;
    gsize passed;          // the bytes at its start that have been passed on, and are kept only as context
    GRegex *catalog_place; // NULL until it is needed
} ReplaceStage;

struct Replacer {
    GPtrArray *stages; // ReplaceStage: each writes to the input of the next
    GString *output;
};

static void stage_free(ReplaceStage *stage)
{
    g_string_free(stage->input, true);
    g_clear_pointer(&stage->catalog_place, g_regex_unref);
    g_free(stage);
}

Replacer *replacer_new(const GPtrArray *transforms)
{
    Replacer *replacer = g_new(Replacer, 1);
    *replacer = (Replacer){g_ptr_array_new_with_free_func((GDestroyNotify)stage_free), g_string_new(NULL)};
    for (guint i = 0; transforms && i < transforms->len; i++) {
        ReplaceStage stage = {transforms->pdata[i], g_string_new(NULL)};
        g_ptr_array_add(replacer->stages, g_memdup2(&stage, sizeof stage));
    }
    return replacer;
}

void replacer_free(Replacer *replacer)
{
    g_ptr_array_unref(replacer->stages);
    g_string_free(replacer->output, true);
    g_free(replacer);
}

// What is not UTF-8 is taken for a letter of Latin-1.
static bool is_identifier_character(const char *at, const char *end)
{
    if (at >= end || !(*at & 0x80))
        return at < end && (g_ascii_isalnum(*at) || *at == '_');
    gunichar character = g_utf8_get_char_validated(at, end - at);
    return !g_unichar_validate(character) || g_unichar_isalnum(character) || g_unichar_ismark(character);
}

// A hyphen between two words joins them, as in the catalog `prod-eu`.
static bool identifier_goes_on_after(const char *at, const char *end)
{
    if (at < end && *at == '-')
        at++;
    return is_identifier_character(at, end);
}

static bool identifier_began_before(const char *start, const char *at)
{
    if (at > start && at[-1] == '-')
        at--;
    // In a string, as in "FROM\nprod.orders", the letter of an escape belongs to no word.
    if (at - start >= 2 && at[-2] == '\\' && strchr("nrt", at[-1]))
        return false;
    if (at == start)
        return false;
    const char *previous = at[-1] & 0x80 ? g_utf8_find_prev_char(start, at) : NULL;
    bool is_multibyte = previous && *previous & 0x80;
    return is_identifier_character(is_multibyte ? previous : at - 1, at);
}

static bool is_whole_identifier(const GString *input, gsize at, gsize width)
{
    const char *match = input->str + at, *end = match + width;
    if (is_identifier_character(match, end) && identifier_began_before(input->str, match))
        return false;
    bool ends_in_word = end[-1] & 0x80 || is_identifier_character(end - 1, end);
    return !ends_in_word || !identifier_goes_on_after(end, input->str + input->len);
}

// A catalog's name has no letter case, but PROD or Prod is as likely to be a constant, a class or prose.
static bool stands_for_catalog(ReplaceStage *stage, gsize at, gsize width)
{
    if (!stage->catalog_place)
        stage->catalog_place = g_regex_new(CATALOG_PLACE, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    const char *match = stage->input->str + at;
    int lead = (int)MIN(at, CONTEXT);
    g_autofree char *around = g_strdup_printf("%.*s\1%.*s", lead, match - lead, CONTEXT, match + width);
    return g_regex_match(stage->catalog_place, around, 0, NULL);
}

static bool matches_at(ReplaceStage *stage, gsize at, gsize width)
{
    const Transform *transform = stage->transform;
    const char *text = stage->input->str + at;
    bool is_exact = *text == *transform->pattern && memcmp(text, transform->pattern, width) == 0;
    if (!transform->whole_identifiers)
        return is_exact;
    if (g_ascii_strncasecmp(text, transform->pattern, width) != 0 || !is_whole_identifier(stage->input, at, width))
        return false;
    return is_exact || stands_for_catalog(stage, at, width);
}

// Unless `last`, what could be the start of a match stays in the input.
static bool advance_stage(ReplaceStage *stage, GString *output, bool last, GError **error)
{
    const Transform *transform = stage->transform;
    GString *input = stage->input;
    gsize width = strlen(transform->pattern), needed = last ? width : width + CONTEXT;
    gsize done = stage->passed, at = done;
    while (at + needed <= input->len) {
        if (!matches_at(stage, at, width)) {
            at++;
            continue;
        }
        if (!transform->replace) {
            g_propagate_error(error, g_error_copy(transform->unknown));
            return false;
        }
        g_string_append_len(output, input->str + done, (gssize)(at - done));
        g_string_append(output, transform->replace);
        at += width;
        done = at;
    }
    gsize end = last ? input->len : at;
    g_string_append_len(output, input->str + done, (gssize)(end - done));
    stage->passed = MIN(end, CONTEXT);
    g_string_erase(input, 0, (gssize)(end - stage->passed));
    return true;
}

// The input of a stage; after the last stage, the output.
static GString *input_of(const Replacer *replacer, guint stage)
{
    return stage < replacer->stages->len ? ((ReplaceStage *)replacer->stages->pdata[stage])->input : replacer->output;
}

const GString *replacer_feed(Replacer *replacer, const char *piece, gsize length, bool last, GError **error)
{
    g_string_truncate(replacer->output, 0);
    g_string_append_len(input_of(replacer, 0), piece, (gssize)length);
    for (guint i = 0; i < replacer->stages->len; i++)
        if (!advance_stage(replacer->stages->pdata[i], input_of(replacer, i + 1), last, error))
            return NULL;
    return replacer->output;
}

char *replace_text(const GPtrArray *transforms, const char *text, GError **error)
{
    g_autoptr(Replacer) replacer = replacer_new(transforms);
    const GString *result = replacer_feed(replacer, text, strlen(text), true, error);
    return result ? g_strndup(result->str, result->len) : NULL;
}
