// Chooses a target, and lays it over the rest of the configuration.
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "bundle/config/load.h"
#include "bundle/config/merge.h"
#include "bundle/config/types.h"
#include "bundle/references/variables.h"

#define MOST_NAMES_SHOWN 20

// `environments` is the older name.
static const YamlNode *targets_of(const Bundle *bundle)
{
    const YamlNode *targets = node_get(bundle->config, "targets");
    if (!targets)
        targets = node_get(bundle->config, "environments");
    bool has_any = targets && targets->kind == NODE_MAP && targets->children->len;
    return has_any ? targets : NULL;
}

GPtrArray *bundle_targets(const Bundle *bundle)
{
    GPtrArray *names = keys_of(targets_of(bundle));
    if (!names->len)
        g_ptr_array_add(names, IMPLICIT_TARGET);
    return names;
}

static const char *default_target(const YamlNode *targets, GError **error)
{
    if (!targets)
        return IMPLICIT_TARGET;
    const char *found = NULL;
    FOR_EACH (const YamlNode, target, targets->children) {
        if (targets->children->len > 1 && !node_is_true(node_get(target, "default")))
            continue;
        if (found)
            return node_fail_null(target, error, "'%s' is the default target already. Name one with --env.", found);
        found = target->key;
    }
    if (!found)
        return node_fail_null(targets, error, "none has `default: true`. Name one with --env.");
    return found;
}

static const char *choose_target(const Bundle *bundle, const char *wanted, GError **error)
{
    const YamlNode *targets = targets_of(bundle);
    if (!wanted || !*wanted)
        return default_target(targets, error);
    g_autoptr(GPtrArray) names = bundle_targets(bundle);
    if (bundle->is_job_file || g_ptr_array_find_with_equal_func(names, wanted, g_str_equal, NULL))
        return wanted;
    g_autofree char *suggestion = text_suggestion(wanted, names);
    return node_fail_null(targets ? targets : bundle->config, error, "there is no target '%s'.%s", wanted, suggestion);
}

static bool apply_target(Bundle *bundle, const YamlNode *target, GError **error)
{
    static const char *const merged[] = {"bundle", "workspace",   "artifacts", "resources",
                                         "sync",   "permissions", "presets"};
    static const char *const moved_into_bundle[] = {"mode", "cluster_id", "compute_id", "git"};
    if (target->flaw)
        return fail(error, ERROR_CONFIG, "%s", target->flaw);
    for (size_t i = 0; i < G_N_ELEMENTS(merged); i++)
        merge_member(bundle->nodes, bundle->config, merged[i], node_get(target, merged[i]));
    YamlNode *about = node_edit(bundle->config, "bundle");
    if (about && about->kind == NODE_MAP)
        for (size_t i = 0; i < G_N_ELEMENTS(moved_into_bundle); i++)
            merge_member(bundle->nodes, about, moved_into_bundle[i], node_get(target, moved_into_bundle[i]));
    // An identity is replaced as a whole, since a user and a service principal don't add up to one.
    const YamlNode *run_as = node_get(target, "run_as");
    if (run_as)
        node_put(bundle->config, "run_as", node_copy(bundle->nodes, run_as));
    bundle->target_variables = node_get(target, "variables");
    return true;
}

bool bundle_select(Bundle *bundle, const char *target, const cJSON *variables, GError **error)
{
    g_assert(!bundle->target);
    if (!target && !bundle->is_job_file)
        target = g_getenv("DATABRICKS_BUNDLE_TARGET");
    if (!target && !bundle->is_job_file)
        target = g_getenv("DATABRICKS_BUNDLE_ENV"); // its older name, which the CLI still heeds
    const char *name = choose_target(bundle, target, error);
    if (!name) {
        g_autoptr(GPtrArray) names = bundle_targets(bundle);
        g_autofree char *list = text_join(names, ", ", MOST_NAMES_SHOWN);
        error_append(error, "The targets are: %s", list);
        return false;
    }
    bundle->target = tree_keep(bundle->nodes, name);
    const YamlNode *chosen = node_get(targets_of(bundle), name);
    if (chosen && !apply_target(bundle, chosen, error))
        return false;
    if (!node_find(bundle->config, "bundle.name"))
        return node_fail(bundle->config, error, "the bundle has no name. Add `bundle: {name: NAME}`.");
    return variables_load(bundle, variables, error);
}
