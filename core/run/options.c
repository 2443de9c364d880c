#include "run/options.h"

#include "base/each.h"
#include "base/error.h"

// Notebooks that are given by their absolute paths, with the compute, can be run without one.
static bool needs_environment(const RunOptions *options)
{
    const Compute *compute = &options->overrides.compute;
    if (options->deploy || selection_needs_listing(&options->selection))
        return true;
    FOR_EACH (const char, name, options->selection.notebooks)
        if (*name != '/')
            return true;
    return !compute->cluster && !compute->serverless;
}

static bool check_combination(const RunOptions *options, const Settings *settings, GError **error)
{
    const Selection *selection = &options->selection;
    int kinds = (selection->notebooks->len > 0) + (selection->layers->len > 0) + selection->pipeline;
    if (kinds > 1)
        return fail(error, ERROR_USAGE,
                    "give only one of: notebooks, --layer and --pipeline. For several layers, repeat --layer.");
    if (!selection->job && selection->variables)
        return fail(error, ERROR_USAGE, "--var only applies to --job. For a notebook's widget, use --param.");
    if (kinds == 0 && !selection->job && selection->select->len == 0 && selection->exclude->len == 0)
        return fail(error, ERROR_USAGE, "say what to run: --pipeline, --layer NAME or a notebook. See --help.");
    if (options->overrides.compute.cluster && options->overrides.compute.serverless)
        return fail(error, ERROR_USAGE, "give only one of --cluster and --serverless");
    if (options->separate_runs && (options->single_run || options->no_wait))
        return fail(error, ERROR_USAGE, "give only one of --separate-runs and %s",
                    options->no_wait ? "--no-wait" : "--single-run");
    const char *key = options->backfill.key;
    if (key && cJSON_GetObjectItemCaseSensitive(options->overrides.parameters, key))
        return fail(error, ERROR_USAGE, "%s is given by both --each and --param. Remove one.", key);
    if (options->force && !options->deploy && !selection->job)
        return fail(error, ERROR_USAGE, "--force only applies to --deploy");
    if (options->reuse.changed && options->reuse.only_remaining)
        return fail(error, ERROR_USAGE, "give only one of --changed and --only-remaining");
    if ((options->reuse.resume || options->reuse.changed) && !settings_root(settings))
        return fail(error, ERROR_USAGE, "--resume and --changed need a project, where the record of runs is kept");
    return true;
}

static const char *flag_that_a_job_lacks(const RunOptions *options)
{
    if (options->jobs && !options->is_local)
        return "-j";
    if (options->separate_runs)
        return "--separate-runs";
    return options->selection.layers->len > 0 ? "--layer" : NULL;
}

static bool resolve_for_job(RunOptions *options, const Settings *settings, GError **error)
{
    if (!settings_local_engine(settings, &options->is_local, error))
        return false;
    const char *flag = flag_that_a_job_lacks(options);
    if (flag)
        return fail(error, ERROR_USAGE,
                    "%s does not apply to a declared job, whose tasks the server runs in the job's own order. To run a "
                    "part of it, use --select.",
                    flag);
    options->deploy = !options->is_local;
    options->jobs = MAX(options->jobs, 1);
    return true;
}

bool options_resolve(RunOptions *options, const Settings *settings, GError **error)
{
    if (!check_combination(options, settings, error))
        return false;
    options->single_run |= options->no_wait;
    if (options->selection.job)
        return resolve_for_job(options, settings, error);
    // Whether a success stands depends on all that its step needs, selected or not.
    options->selection.with_upstream = options->reuse.changed;
    // A bundle's target will not do for one: a resume or a cancel would look for the project.
    bool names_environment = settings_env(settings) != NULL;
    if ((names_environment || needs_environment(options)) && !settings_require_env(settings, error))
        return false;
    options->selection.with_upstream |= options->reuse.resume;

    if (!settings_local_engine(settings, &options->is_local, error))
        return false;
    if (!options->separate_runs && !options->single_run &&
        !settings_separate_runs(settings, &options->separate_runs, error))
        return false;
    g_auto(Rules) rules = {0};
    if (!settings_rules(settings, &rules, error))
        return false;
    return options->jobs || settings_jobs(settings, &options->jobs, error);
}
