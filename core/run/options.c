#include "run/options.h"

#include "base/each.h"
#include "base/error.h"
#include "engine/workspace/request.h"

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
    if (kinds == 0 && selection->select->len == 0 && selection->exclude->len == 0)
        return fail(error, ERROR_USAGE, "say what to run: --pipeline, --layer NAME or a notebook. See --help.");
    if (options->overrides.compute.cluster && options->overrides.compute.serverless)
        return fail(error, ERROR_USAGE, "give only one of --cluster and --serverless");
    if (options->force && !options->deploy)
        return fail(error, ERROR_USAGE, "--force only applies to --deploy");
    if (options->reuse.changed && options->reuse.only_remaining)
        return fail(error, ERROR_USAGE, "give only one of --changed and --only-remaining");
    if ((options->reuse.resume || options->reuse.changed) && !settings_root(settings))
        return fail(error, ERROR_USAGE, "--resume and --changed need a project, where the record of runs is kept");
    return true;
}

bool options_resolve(RunOptions *options, const Settings *settings, GError **error)
{
    if (!check_combination(options, settings, error))
        return false;
    options->single_run |= options->no_wait;
    // Whether a success stands depends on all that its step needs, selected or not.
    options->selection.with_upstream = options->reuse.changed;
    if (needs_environment(options) && !settings_require_env(settings, error))
        return false;
    options->selection.with_upstream |= options->reuse.resume;

    g_auto(Rules) rules = {0};
    if (!settings_rules(settings, &rules, error))
        return false;
    return options->jobs || settings_jobs(settings, &options->jobs, error);
}

bool options_check_single_run(const RunOptions *options, const GPtrArray *steps, GError **error)
{
    const char *flag = options->no_wait ? "--no-wait" : "--single-run";
    if (steps->len > MOST_TASKS_IN_A_RUN)
        return fail(error, ERROR_USAGE, "a single run takes at most %d notebooks, and the plan has %u. Leave out %s.",
                    MOST_TASKS_IN_A_RUN, steps->len, flag);
    FOR_EACH (const Step, step, steps)
        if (step->retries > 0)
            return fail(error, ERROR_USAGE,
                        "a single run can't retry, and %s has retries. Pass --retries 0, or leave out %s.", step->id,
                        flag);
    if (steps->len > 1 && options->jobs > 1 && !options->keep_going)
        return fail(
            error, ERROR_USAGE,
            "with %s and -j the server runs the graph, and it neither limits the notebooks at once nor stops at "
            "a failure. Add --keep-going to accept that, or pass -j 1.",
            flag);
    if (steps->len > 1 && options->jobs == 1 && options->keep_going)
        return fail(error, ERROR_USAGE,
                    "with %s the notebooks form a chain, which a failure ends. For --keep-going, add -j 2 to send the "
                    "graph instead.",
                    flag);
    return true;
}
