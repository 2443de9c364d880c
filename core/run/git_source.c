#include "run/git_source.h"

#include "base/each.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "project/git.h"
#include "project/local_sources.h"

#define MOST_NAMED 5

// The set of the names of the checkout's notebooks that the folder lacks. One that git does not track is a draft.
static GHashTable *find_undeployed(const Assembly *assembly, const Sources *folder)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) tracked = git_tracked(assembly_folder(assembly), NULL);
    FOR_EACH (const Item, item, assembly_items(assembly)) {
        g_autofree char *file = path_relative(assembly_folder(assembly), item->path);
        if (item->format != FORMAT_FILE && (!tracked || g_hash_table_contains(tracked, file)))
            g_hash_table_add(names, sources_name_in_plan(folder, item->name));
    }
    FOR_EACH (const char, name, folder->names)
        g_hash_table_remove(names, name);
    return names;
}

bool git_source_check_plan(const Plan *plan, const Selection *selection, const Settings *settings,
                           const RunSettings *overrides, const Sources *folder, GError **error)
{
    const Step *first = plan->steps->pdata[0];
    if (!json_is(first->task, "notebook_task.source", "GIT") || selection->notebooks->len > 0)
        return true;
    // A run needs no local sources.
    g_autoptr(Assembly) assembly = assembly_to_deploy(settings, NULL);
    g_autoptr(GHashTable) undeployed = assembly ? find_undeployed(assembly, folder) : NULL;
    if (!undeployed || g_hash_table_size(undeployed) == 0)
        return true;

    // Only a plan can tell a step from a helper, or from a notebook that is skipped or not selected.
    g_autoptr(Sources) checkout = assembly_sources(assembly, sources_top(folder), NULL, error);
    g_autoptr(Plan) whole = checkout ? plan_make(selection, settings, overrides, checkout, error) : NULL;
    if (!whole) {
        g_prefix_error(error, "with the notebooks of this checkout, which `git_source` is to run: ");
        return false;
    }
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    FOR_EACH (const Step, step, whole->steps)
        if (g_hash_table_remove(undeployed, step->notebook))
            g_ptr_array_add(missing, step->notebook);
    if (missing->len == 0)
        return true;
    g_autofree char *list = text_join(missing, ", ", MOST_NAMED);
    return fail(error, ERROR_REFUSED,
                "%s would not run: `git_source` gives the code, but which notebooks run comes from the older copies in "
                "%s.\nAdd --deploy. If `git_source` names another commit than this checkout's, check that one out.",
                list, folder->root);
}
