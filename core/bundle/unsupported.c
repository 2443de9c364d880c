#include "bundle/unsupported.h"

#include "base/each.h"
#include "base/text.h"
#include "bundle/config/load.h"
#include "bundle/config/types.h"
#include "bundle/references/resolver.h"

static bool has_wheel_task(const YamlNode *declared)
{
    const YamlNode *tasks = node_get(declared, "tasks");
    if (tasks && tasks->children)
        FOR_EACH (const YamlNode, task, tasks->children)
            if (node_get(task, "python_wheel_task"))
                return true;
    return false;
}

// All but `postdeploy` run before the upload, and so may make or change the job's code.
static bool check_scripts(DeclaredJob *job, const YamlNode *scripts, GError **error)
{
    if (!scripts || scripts->kind != NODE_MAP)
        return true;
    FOR_EACH (const YamlNode, script, scripts->children) {
        if (!streq(script->key, "postdeploy"))
            return node_fail(script, error,
                             "this script is not supported, and it may change the code of the job '%s'. Make it an "
                             "artifact's `build` or a step of your own, or use `databricks bundle run`.",
                             job->key);
        g_ptr_array_add(job->warnings, g_strdup_printf("%s:%d: the script 'postdeploy' runs only with `bundle deploy`",
                                                       script->file, script->line));
    }
    return true;
}

bool unsupported_check(DeclaredJob *job, const YamlNode *declared, GError **error)
{
    const Bundle *bundle = job->resolver->bundle;
    const YamlNode *mutators = python_setting(bundle, "mutators");
    if (mutators)
        return node_fail(mutators, error,
                         "mutators written in Python are not supported, and they may change the job '%s'. Use "
                         "`databricks bundle run`.",
                         job->key);
    const YamlNode *wrapper = node_find(bundle->config, "experimental.python_wheel_wrapper");
    if (node_is_true(wrapper) && has_wheel_task(declared))
        return node_fail(wrapper, error, "this is not supported. Runtimes from 13.1 on don't need it, so remove it.");
    return check_scripts(job, node_find(bundle->config, "experimental.scripts"), error);
}
