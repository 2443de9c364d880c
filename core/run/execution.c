#include "run/execution.h"

#include "base/error.h"
#include "base/text.h"
#include "engine/local/local_engine.h"
#include "engine/workspace/workspace_engine.h"
#include "history/describe.h"
#include "history/opslog.h"

// The workspace tells its time in whole seconds, and a reply takes a while.
#define CLOCK_TOLERANCE (5 * SECOND)

static const char *flag_that_needs_a_workspace(const RunOptions *options)
{
    if (options->no_wait)
        return "--no-wait";
    if (options->single_run)
        return "--single-run";
    if (options->overrides.compute.cluster)
        return "--cluster";
    return options->overrides.compute.serverless ? "--serverless" : NULL;
}

static Engine *open_workspace(const Context *context, const EngineOptions *options, GError **error)
{
    Engine *engine = workspace_engine_new(context->loop, context->user, context->settings, options, error);
    if (engine && context->api && !*context->api)
        *context->api = api_ref(engine->api);
    return engine;
}

Engine *engine_new(const Context *context, const RunOptions *options, GError **error)
{
    EngineOptions engine_options = {
        .profile = options->profile,
        .overrides = &options->overrides,
        .yes = options->yes,
        .no_start = options->no_start,
        .dry_run = options->dry_run,
        .resume = options->reuse.resume,
    };
    bool is_local;
    if (!settings_local_engine(context->settings, &is_local, error))
        return NULL;
    if (!is_local)
        return open_workspace(context, &engine_options, error);
    const char *flag = flag_that_needs_a_workspace(options);
    if (flag)
        return fail_null(error, ERROR_USAGE, "%s needs a workspace, and %s", flag,
                         settings_moved_here(context->settings) ? "--local runs without one"
                                                                : "this environment has `engine: local`");
    return local_engine_new(context->loop, context->user, context->settings, &engine_options);
}

bool execution_check_host(const Invocation *invocation, const Engine *engine, GError **error)
{
    if (streq(invocation->host, engine->host))
        return true;
    return fail(error, ERROR_USAGE, "invocation %s ran on %s, but its environment now points to %s", invocation->id,
                invocation->host, engine->host);
}

Millis execution_corrected_time(const Execution *execution)
{
    const Api *api = execution->engine ? execution->engine->api : NULL;
    Millis there = api ? http_server_time(api->http) : 0;
    return ABS(there - clock_epoch()) > CLOCK_TOLERANCE ? there : 0;
}

Sequence execution_next_sequence(const Execution *execution)
{
    Millis corrected = execution_corrected_time(execution);
    return history_next_sequence(execution->history, corrected ? corrected : clock_epoch());
}

void execution_emit(const Execution *execution, Event event, const Attempt *attempt)
{
    const Context *context = execution->context;
    if (context->observe)
        context->observe(context->observer, event, execution->invocation, attempt);
}

void execution_note_problem(Execution *execution, const GError *problem)
{
    if (!execution->problem)
        execution->problem = g_error_copy(problem);
}

bool execution_record(Execution *execution, cJSON *record)
{
    g_autoptr(GError) cause = NULL;
    if (journal_write(execution->journal, record, &cause))
        return true;
    execution_note_problem(execution, cause);
    return false;
}

void execution_log(const Execution *execution, const char *role, bool ok)
{
    g_autofree char *summary = invocation_summary(execution->invocation);
    opslog_append(execution->context->settings, execution->context->user, role, "RUN", summary, ok);
}
