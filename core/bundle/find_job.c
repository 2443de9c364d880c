#include "bundle/find_job.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "bundle/config/load.h"
#include "bundle/defaults.h"

#define MOST_NAMES_SHOWN 40

// A name that can't be resolved matches nothing: another job's mistake must not stop this one.
static GPtrArray *keys_with_name(Resolver *resolver, const YamlNode *jobs, const GPtrArray *keys, const char *wanted)
{
    const char *prefix = defaults_name_prefix(resolver, NULL);
    const char *bare = prefix && g_str_has_prefix(wanted, prefix) ? wanted + strlen(prefix) : wanted;
    GPtrArray *matches = g_ptr_array_new();
    FOR_EACH (char, key, keys) {
        const char *name;
        resolver_text(resolver, node_get(node_get(jobs, key), "name"), &name, NULL);
        if (streq(name, wanted) || streq(name, bare))
            g_ptr_array_add(matches, key);
    }
    return matches;
}

static void explain_missing(const Bundle *bundle, const char *wanted, const GPtrArray *keys, GError **error)
{
    g_autofree char *suggestion = text_suggestion(wanted ? wanted : "", keys);
    if (wanted)
        g_set_error(error, ERROR_DOMAIN, ERROR_USAGE, "%s declares no job '%s'.%s", bundle->config->file, wanted,
                    suggestion);
    else
        g_set_error(error, ERROR_DOMAIN, ERROR_USAGE, "%s declares %u jobs.%s", bundle->config->file, keys->len,
                    keys->len ? " Name one." : "");
    g_autofree char *list = text_join(keys, ", ", MOST_NAMES_SHOWN);
    if (keys->len)
        error_append(error, "The jobs are: %s", list);
    const YamlNode *python = python_setting(bundle, "resources");
    if (python)
        error_append(error,
                     "%s:%d: resources defined in Python are not supported. Use `databricks bundle run` for those.",
                     python->file, python->line);
}

// Two files that declare the same key would be merged into a job that neither meant. Only a target may add to a job.
static bool check_declared_once(const Bundle *bundle, const char *key, GError **error)
{
    const YamlNode *first = NULL;
    FOR_EACH (const Tree, file, bundle->files) {
        const YamlNode *job = node_get(node_find(tree_root(file), "resources.jobs"), key);
        if (job && first)
            return node_fail(job, error, "a job with this key is already at %s:%d. Rename one.", first->file,
                             first->line);
        if (job)
            first = job;
    }
    return true;
}

const YamlNode *find_job(Resolver *resolver, const char *wanted, GError **error)
{
    const Bundle *bundle = resolver->bundle;
    const YamlNode *jobs = node_find(bundle->config, "resources.jobs");
    g_autoptr(GPtrArray) keys = bundle_jobs(bundle);
    const YamlNode *job = wanted ? node_get(jobs, wanted) : NULL;
    if (!wanted && keys->len == 1)
        job = node_get(jobs, keys->pdata[0]);
    if (wanted && !job) {
        g_autoptr(GPtrArray) matches = keys_with_name(resolver, jobs, keys, wanted);
        g_autofree char *list = text_join(matches, ", ", MOST_NAMES_SHOWN);
        if (matches->len > 1)
            return fail_null(error, ERROR_USAGE, "several jobs are named '%s'. Give one of their keys: %s", wanted,
                             list);
        if (matches->len == 1)
            job = node_get(jobs, matches->pdata[0]);
    }
    if (!job) {
        explain_missing(bundle, wanted, keys, error);
        return NULL;
    }
    return check_declared_once(bundle, job->key, error) ? job : NULL;
}
