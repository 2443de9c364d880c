#include "engine/workspace/stale.h"

#include "base/each.h"
#include "base/text.h"
#include "engine/workspace/folder.h"
#include "project/assemble.h"

#define MOST_NAMED 5

// The names (borrowed, each once) of the notebooks that the steps run, include or launch.
static GPtrArray *notebooks_of(const Plan *plan, const Sources *folder)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Step, step, plan->steps)
        FOR_EACH (char, name, step->code)
            if (folder_digest_of(folder, name) && g_hash_table_add(seen, name))
                g_ptr_array_add(names, name);
    return names;
}

static bool local_copy_differs(const Assembly *assembly, const Sources *folder, char *name)
{
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, name);
    g_autoptr(GHashTable) found =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)notebook_unref);
    assembly_read(assembly, folder, one, found, NULL);
    const Notebook *local = g_hash_table_lookup(found, name);
    return local && !streq(local->digest, folder_digest_of(folder, name));
}

// A run needs no local sources, so whatever is wrong with those is left for a deploy to report.
void warn_of_stale_code(User *user, const Settings *settings, Sources *folder, const Plan *plan)
{
    g_autoptr(GPtrArray) names = notebooks_of(plan, folder);
    g_autoptr(GPtrArray) names_in_deploy = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, name, names)
        g_ptr_array_add(names_in_deploy, sources_name_in_deploy(folder, name));
    g_autoptr(Assembly) assembly = assembly_of_notebooks(settings, names_in_deploy, NULL);
    if (!assembly)
        return;
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    FOR_EACH (char, name, names)
        if (local_copy_differs(assembly, folder, name))
            g_ptr_array_add(stale, name);
    if (stale->len == 0)
        return;
    g_autofree char *list = text_join(stale, ", ", MOST_NAMED);
    user_tell(user, TONE_WARNING,
              "the local copy of %s differs from the one in the workspace, which is what runs. Add --deploy to run "
              "yours, or compare them with `databricks-run diff --env %s`.",
              list, settings_env(settings));
}
