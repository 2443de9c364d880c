#include "deploy/diff/masking.h"

#include "base/each.h"
#include "base/text.h"
#include "settings/secrets.h"
#include "settings/transforms.h"

#include <string.h>

// A secret's place is known by this much of what stands before it in its line, and by the rest of the line.
#define LONGEST_LEAD 12
// Each place costs a pass over the text.
#define MOST_PLACES 100

static void hide_known(const GPtrArray *secrets, char **text)
{
    g_autofree char *exposed = *text;
    *text = secrets_hide_known(secrets, exposed);
}

// Where a secret ends that begins at `start`. If its line no longer ends in `tail`, the secret may go on to the last
// character, such as a quote, that the tail starts with.
static const char *end_of_secret(const char *start, const char *tail)
{
    g_autofree char *line = g_strndup(start, strcspn(start, "\n"));
    if (g_str_has_suffix(line, tail))
        return start + strlen(line) - strlen(tail);
    const char *closer = strrchr(line, *tail);
    return start + (closer ? (gsize)(closer - line) : strlen(line));
}

// Hides what follows each `lead`.
static void hide_place(GString **text, const char *lead, const char *tail)
{
    GString *hidden = g_string_sized_new((*text)->len);
    const char *rest = (*text)->str;
    for (const char *found = strstr(rest, lead); found; found = strstr(rest, lead)) {
        const char *start = found + strlen(lead);
        g_string_append_len(hidden, rest, start - rest);
        rest = g_str_has_prefix(start, SECRET_HIDDEN) ? start : end_of_secret(start, tail);
        if (rest > start)
            g_string_append(hidden, SECRET_HIDDEN);
    }
    g_string_append(hidden, rest);
    g_string_free(*text, true);
    *text = hidden;
}

static char *lead_of(const char *text, const char *secret)
{
    const char *start = secret;
    while (start > text && secret - start < LONGEST_LEAD && start[-1] != '\n' && start[-1] != ']')
        start--;
    // A secret at the start of a line is known by the end of the line before.
    if (start == secret)
        start = secret - MIN(secret - text, LONGEST_LEAD);
    return g_strndup(start, (gsize)(secret - start));
}

static void hide_earlier_secrets(char **live, const char *local)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *text = g_string_new(*live);
    if (g_str_has_prefix(local, SECRET_HIDDEN)) // the whole file may be the secret
        g_string_assign(text, local[strlen(SECRET_HIDDEN)] ? SECRET_HIDDEN "\n" : SECRET_HIDDEN);
    for (const char *at = strstr(local, SECRET_HIDDEN); at; at = strstr(at + 1, SECRET_HIDDEN)) {
        g_autofree char *lead = lead_of(local, at);
        if (g_hash_table_size(seen) == MOST_PLACES) {
            g_string_assign(text, SECRET_HIDDEN "\n");
            break;
        }
        const char *after = at + strlen(SECRET_HIDDEN);
        if (*lead && g_hash_table_add(seen, g_strdup(lead))) {
            g_autofree char *tail = g_strndup(after, strcspn(after, "\n"));
            hide_place(&text, lead, tail);
        }
    }
    g_free(*live);
    *live = g_string_free(text, false);
}

void mask_secrets(const GPtrArray *transforms, char **live, char **local)
{
    g_autoptr(GPtrArray) secrets = g_ptr_array_new();
    bool has_any = false;
    FOR_EACH (const Transform, transform, transforms) {
        if (transform->is_secret && transform->replace && *transform->replace)
            g_ptr_array_add(secrets, transform->replace);
        has_any |= transform->is_secret;
    }
    if (!has_any)
        return;
    hide_known(secrets, live);
    hide_known(secrets, local);
    hide_earlier_secrets(live, *local);
}
