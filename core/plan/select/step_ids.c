#include "plan/select/step_ids.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/multimap.h"

#include <string.h>

#define MOST_NAMED 10

// The equals sign tells "[table=orders]" from a glob's "[abc]". NULL if there is no suffix.
static const char *find_suffix(const char *text)
{
    if (!g_str_has_suffix(text, "]"))
        return NULL;
    for (const char *open = strchr(text, '['); open; open = strchr(open + 1, '[')) {
        size_t key_length = strcspn(open + 1, "=[]");
        if (open > text && key_length > 0 && open[1 + key_length] == '=')
            return open;
    }
    return NULL;
}

StepPattern step_pattern_split(const char *text, const ProjectNames *project)
{
    const char *suffix = find_suffix(text);
    if (suffix && project) {
        g_autofree char *lower = g_ascii_strdown(text, -1);
        if (g_hash_table_contains(project->under, lower))
            suffix = NULL;
    }
    if (!suffix)
        return (StepPattern){g_strdup(text), ""};
    return (StepPattern){g_strndup(text, (gsize)(suffix - text)), suffix};
}

void step_pattern_clear(StepPattern *pattern)
{
    g_free(pattern->notebooks);
}

// A candidate whose for_each is wrong stands for any of its steps, so that asking for one of them reports the mistake.
bool steps_collect(GHashTable *by_notebook, const char *notebook, const char *suffix, GPtrArray *found)
{
    const GPtrArray *steps = g_hash_table_lookup(by_notebook, notebook);
    if (!steps)
        return false;
    guint before = found->len;
    FOR_EACH (Candidate, step, steps)
        if (!*suffix || step->bad_for_each || streq(candidate_suffix(step), suffix))
            g_ptr_array_add(found, step);
    return found->len > before;
}

bool steps_check_suffix(GHashTable *by_notebook, const GPtrArray *notebooks, const char *suffix, const char *origin,
                        GError **error)
{
    if (!*suffix)
        return true;
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    FOR_EACH (const char, notebook, notebooks) {
        if (steps_collect(by_notebook, notebook, suffix, steps))
            return true;
        if (!multimap_collect(by_notebook, notebook, steps))
            return true; // it is no candidate, so its steps are not known
    }
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    FOR_EACH (const Candidate, step, steps) {
        if (step->named_alone)
            return true;
        g_ptr_array_add(ids, step->id);
    }
    if (ids->len == 0)
        return true;
    steps_fail_unknown(notebooks->pdata[0], suffix, ids, error);
    g_prefix_error(error, "%s: ", origin);
    return false;
}

bool steps_fail_unknown(const char *notebook, const char *suffix, const GPtrArray *ids, GError **error)
{
    g_autofree char *known = text_join(ids, ", ", MOST_NAMED);
    return fail(error, ERROR_USAGE, "there is no step %s%s. The notebook runs as: %s", notebook, suffix, known);
}
