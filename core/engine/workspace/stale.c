#include "engine/workspace/stale.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/workspace/folder.h"
#include "project/assemble.h"
#include "project/local_sources.h"
#include "settings/transforms.h"

#include <string.h>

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

// Adds the plain files that the plan has read, such as modules, to `stale` if their local copies differ.
static void find_stale_files(const Assembly *assembly, const Sources *folder, GPtrArray *stale)
{
    GHashTable *digests = folder_file_digests(folder);
    FOR_EACH (const Item, item, assembly_items(assembly)) {
        const char *deployed = item->format == FORMAT_FILE ? g_hash_table_lookup(digests, item->name) : NULL;
        g_autoptr(GBytes) content = deployed ? assembly_content(assembly, item, NULL) : NULL;
        g_autofree char *local = content ? folder_digest_file(content) : NULL;
        if (local && !streq(local, deployed))
            g_ptr_array_add(stale, item->name);
    }
}

// "bronze" for "bronze/sales/orders", and "" for "orders".
static char *top_folder_of(const char *name)
{
    return g_strndup(name, strchr(name, '/') ? strcspn(name, "/") : 0);
}

// The plan is made from the workspace, so it lacks these without a word.
static void warn_of_new_notebooks(User *user, const Assembly *assembly, const Selection *selection,
                                  const Sources *folder, const Plan *plan)
{
    if (!folder->listing || selection->notebooks->len > 0)
        return;
    g_autoptr(GHashTable) layers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Step, step, plan->steps)
        g_hash_table_add(layers, top_folder_of(step->notebook));
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    FOR_EACH (const Item, item, assembly_items(assembly)) {
        const char *name = assembly_name_in_pipeline(assembly, item);
        if (!name || item->format == FORMAT_FILE || g_hash_table_contains(folder->listing, item->name))
            continue;
        g_autofree char *layer = top_folder_of(name);
        if (selection->layers->len == 0 || g_hash_table_contains(layers, layer))
            g_ptr_array_add(missing, (char *)name);
    }
    g_autofree char *list = text_join(missing, ", ", MOST_NAMED);
    if (missing->len > 0)
        user_tell(user, TONE_WARNING, "the workspace does not have %s yet, which is left out. Add --deploy.", list);
}

// A walk through all the sources is worth its time only for a plan that has listed the folder.
static Assembly *find_local_sources(const Settings *settings, const Sources *folder, const GPtrArray *notebooks)
{
    Assembly *all = folder->plain_files ? assembly_to_deploy(settings, NULL) : NULL;
    if (all)
        return all;
    g_autoptr(GPtrArray) names_in_deploy = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, name, notebooks)
        g_ptr_array_add(names_in_deploy, sources_name_in_deploy(folder, name));
    return assembly_of_notebooks(settings, names_in_deploy, NULL);
}

// A run needs no local sources, so whatever is wrong with those is left for a deploy to report.
void warn_of_stale_code(User *user, const Settings *settings, const Selection *selection, Sources *folder,
                        const Plan *plan)
{
    g_autoptr(GPtrArray) names = notebooks_of(plan, folder);
    g_autoptr(Assembly) assembly = find_local_sources(settings, folder, names);
    if (!assembly)
        return;
    warn_of_new_notebooks(user, assembly, selection, folder, plan);
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    FOR_EACH (char, name, names)
        if (local_copy_differs(assembly, folder, name))
            g_ptr_array_add(stale, name);
    find_stale_files(assembly, folder, stale);
    if (stale->len == 0)
        return;
    g_autofree char *list = text_join(stale, ", ", MOST_NAMED);
    user_tell(user, TONE_WARNING,
              "the local copy of %s differs from the one in the workspace, which is what runs. Add --deploy to run "
              "yours, or compare them with `databricks-run diff --env %s`.",
              list, settings_env(settings));
}

static bool runs_from_folder(const Plan *plan)
{
    FOR_EACH (const Step, step, plan->steps)
        if (*step->notebook != '/' && json_is(step->task, "notebook_task.source", "WORKSPACE"))
            return true;
    return false;
}

static bool has_transform(const GPtrArray *transforms, const Transform *wanted)
{
    FOR_EACH (const Transform, transform, transforms)
        if (streq(transform->pattern, wanted->pattern) && streq(transform->replace, wanted->replace))
            return true;
    return false;
}

static bool has_own_code(const SourceSettings *ours, const SourceSettings *theirs)
{
    FOR_EACH (const Transform, transform, ours->transforms)
        if (!has_transform(theirs->transforms, transform))
            return true;
    return g_file_test(ours->patches, G_FILE_TEST_IS_DIR);
}

bool refuse_code_of_other_environment(const Settings *settings, const char *deployed_by, const Sources *folder,
                                      const Plan *plan, GError **error)
{
    const char *env = settings_env(settings);
    if (!env || g_ascii_strcasecmp(env, deployed_by) == 0 || !runs_from_folder(plan))
        return true;
    // An environment that is gone has most likely been renamed to this one.
    g_autoptr(Settings) other = settings_load(settings_root(settings), deployed_by, NULL);
    g_auto(SourceSettings) ours = {0}, theirs = {0};
    if (!other || !settings_sources(settings, &ours, NULL) || !settings_sources(other, &theirs, NULL))
        return true;
    if (!has_own_code(&ours, &theirs))
        return true;
    return fail(error, ERROR_REFUSED,
                "%s holds the code of the environment '%s', without the transforms, catalog or patches of '%s'.\n"
                "Give '%s' a workspace_path of its own, and add --deploy.",
                sources_top(folder), settings_env(other), env, env);
}
