// The options that choose notebooks and say how they run, for the commands that share them.
#pragma once

#include "cli/cli.h"
#include "run/execution.h"

// --notebook, --layer, --pipeline, --select, --exclude and --param. The operands are notebooks too.
extern const Option selection_options[];
// --cluster, --serverless and --timeout.
extern const Option compute_options[];

// The destinations of both. The lists and the pairs are NULL in a command without selection_options.
typedef struct {
    bool pipeline, serverless;
    GPtrArray *layers, *notebooks, *select, *exclude;
    cJSON *parameters;
    const char *cluster;
    Millis timeout; // -1: not given
} SelectionArgs;
extern SelectionArgs selection_args;

// Sets the selection, its overrides, the profile and the role from the command line, and leaves the rest alone.
// `operands` are more notebooks, or NULL.
void cli_run_options(const GPtrArray *operands, RunOptions *options);
void run_options_clear(RunOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOptions, run_options_clear)

// Plans the selection, or without one the pipeline, into an empty invocation, and changes nothing. The options must be
// empty too, and outlive the engine that is returned.
Engine *cli_plan(Cli *cli, RunOptions *options, Invocation *invocation, GError **error);
