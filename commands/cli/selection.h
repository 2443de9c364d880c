// The options that choose notebooks and say how they run, for the commands that share them.
#pragma once

#include "cli/cli.h"
#include "run/execution.h"

// --notebook, --layer, --pipeline, --select, --exclude and --param. The operands are notebooks too.
extern const Option selection_options[];
// --job and --var.
extern const Option job_options[];
// --cluster, --serverless and --timeout.
extern const Option compute_options[];

// The destinations of all three. The lists and the pairs are NULL in a command without selection_options.
typedef struct {
    bool pipeline, serverless;
    GPtrArray *layers, *notebooks, *select, *exclude;
    cJSON *parameters, *variables;
    const char *job, *cluster;
    Millis timeout; // -1: not given
} SelectionArgs;
extern SelectionArgs selection_args;

// Sets the selection, its overrides, the profile and the role from the command line, and leaves the rest alone.
// `operands` are more notebooks, or NULL.
void cli_run_options(const GPtrArray *operands, RunOptions *options);
void run_options_clear(RunOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOptions, run_options_clear)

// For a command with job_options: loads the settings and, if a declared job is meant, gives the options that job and
// its bundle. In a bundle that is in no project, the only job is meant if there is `no_selection` or --pipeline.
bool cli_choose_project(Cli *cli, bool no_selection, RunOptions *options, GError **error);

// Plans the selection, or without one the pipeline, into an empty invocation, and changes nothing. The options must be
// empty too, and outlive the engine that is returned.
Engine *cli_plan(Cli *cli, RunOptions *options, Invocation *invocation, GError **error);
