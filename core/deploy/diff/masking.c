#include "deploy/diff/masking.h"

#include "base/each.h"
#include "base/text.h"
#include "settings/secrets.h"
#include "settings/transforms.h"

static void hide_known(const GPtrArray *secrets, char **text)
{
    g_autofree char *exposed = *text;
    *text = secrets_hide_known(secrets, exposed);
}

static void hide_lines_of_its_own(char **live, const char *local)
{
    g_auto(GStrv) live_lines = g_strsplit(*live, "\n", -1), local_lines = g_strsplit(local, "\n", -1);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = local_lines; *line; line++)
        g_hash_table_add(known, *line);
    for (char **line = live_lines; *line; line++)
        if (**line && !g_hash_table_contains(known, *line))
            text_assign(line, SECRET_HIDDEN);
    g_free(*live);
    *live = g_strjoinv("\n", live_lines);
}

void mask_secrets(const GPtrArray *transforms, bool may_hold_secret, char **live, char **local)
{
    g_autoptr(GPtrArray) secrets = g_ptr_array_new();
    FOR_EACH (const Transform, transform, transforms)
        if (transform->is_secret && transform->replace && *transform->replace)
            g_ptr_array_add(secrets, transform->replace);
    hide_known(secrets, live);
    hide_known(secrets, local);
    if (may_hold_secret)
        hide_lines_of_its_own(live, *local);
}
