// Read run_stages() first: the functions above it are its stages, in order.
#include "run/run.h"

#include "api/identity.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/deploy.h"
#include "deploy/origin.h"
#include "engine/workspace/saved_job.h"
#include "history/opslog.h"
#include "run/begin.h"
#include "run/cancel_request.h"
#include "run/command.h"
#include "run/dispatch/dispatch.h"
#include "run/dispatch/following.h"
#include "run/dispatch/grouping.h"
#include "run/earlier/compare.h"
#include "run/earlier/duplicates.h"
#include "run/planning.h"
#include "run/sharing/sharing.h"
#include "run/verdict.h"

// How often a command plans, if deploys keep changing the folder meanwhile.
#define MOST_PLANS 5

typedef struct {
    Execution execution;
    RunOptions given;   // as the user gave them, with a resumed invocation's backfill
    RunOptions options; // with all that follows from the settings and from a resumed invocation
    ResumedValues resumed;
    CancelWatch *cancel_watch;
    Sharing *sharing;   // NULL unless the steps are in a workspace folder that could have been deployed to
    Checkout *checkout; // NULL unless it runs a declared job
    Deploy *deploy;
    Sources *future;  // with a deploy: the folder as that will leave it
    Sources *sources; // what the steps run: that, the checkout's or the engine's
    bool is_resumed;  // an earlier invocation has been taken up
    bool adds_deploy; // to that one, which had none due
    bool is_claimed;  // the journal has this command's plan
    ClaimNews claim_news;
} MainJob;

static void main_job_clear(MainJob *job)
{
    g_clear_pointer(&job->cancel_watch, cancel_watch_free);
    g_clear_pointer(&job->sharing, sharing_free);
    sources_free(job->future);
    g_clear_pointer(&job->deploy, deploy_free);
    g_clear_pointer(&job->checkout, checkout_free);
    g_clear_pointer(&job->execution.engine, engine_free);
    g_clear_pointer(&job->execution.journal, journal_free);
    g_clear_pointer(&job->execution.history, history_free);
    g_clear_error(&job->execution.problem);
    resumed_values_clear(&job->resumed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MainJob, main_job_clear)

static bool record_deploy(Execution *execution, bool is_due, GError **error)
{
    execution->invocation->deploy_is_due = is_due;
    return journal_write(execution->journal, record_of_deploy(execution->invocation), error);
}

// If the folder can't be worked out, loading will say why.
static void start_sharing(MainJob *job)
{
    Execution *execution = &job->execution;
    const Settings *settings = execution->context->settings;
    const RunOptions *options = &job->options;
    Api *api = execution->engine->api;
    if (!api || options->dry_run || !settings_root(settings))
        return;
    g_autofree char *root =
        options->bundle ? bundle_file_path(options->bundle, api, NULL) : find_workspace_path(api, settings, NULL);
    if (root)
        job->sharing = sharing_new(execution, root, options);
}

// The journal begins before the first request, so that a crash at any point leaves something to resume.
static bool begin(MainJob *job, GError **error)
{
    Execution *execution = &job->execution;
    Invocation *invocation = execution->invocation;
    RunOptions *options = &job->options;
    if (!options->reuse.resume) {
        invocation->command = command_describe(&job->given, execution->context->settings);
        if (!begin_new(execution, options, error))
            return false;
        start_sharing(job);
    } else {
        start_sharing(job);
        bool ok = begin_resumed(execution, job->sharing, options, &job->resumed, error);
        job->is_resumed = invocation->id != NULL;
        if (!ok)
            return false;
        options->overrides.parameters = job->resumed.parameters;
        options->backfill = job->resumed.backfill;
        job->given.backfill = job->resumed.backfill;
        // Without the deploy that it was to begin with, it would run the old code and call that a success.
        options->deploy |= invocation->deploy_is_due;
        job->adds_deploy = options->deploy && !invocation->deploy_is_due;
        if (job->adds_deploy && !record_deploy(execution, true, error))
            return false;
    }
    if (execution->journal)
        job->cancel_watch = cancel_watch_new(execution->context->loop, execution->history, invocation->id);
    return true;
}

static bool load_checkout(MainJob *job, GError **error)
{
    Execution *execution = &job->execution;
    if (!command_check_outside_values(execution->invocation, &job->options, error))
        return false;
    job->checkout = checkout_open(execution->context, &job->options, execution->engine->api, error);
    if (!job->checkout)
        return false;
    const DeclaredJob *declared = job->checkout->job;
    execution->engine->use_job(execution->engine, declared);
    g_free(execution->invocation->job_label);
    execution->invocation->job_label = saved_job_label_of_copy(declared->bundle_name, declared->target, declared->key);
    job->sources = job->checkout->sources;
    return true;
}

static bool load(MainJob *job, GError **error)
{
    if (job->options.bundle)
        return load_checkout(job, error);
    Engine *engine = job->execution.engine;
    bool will_deploy = job->options.deploy && engine->api;
    job->sources = engine->load(engine, &job->options.selection, will_deploy, error);
    if (!job->sources || !will_deploy)
        return job->sources != NULL;
    job->deploy =
        deploy_prepare(engine->api, job->execution.context->settings, job->sources, job->options.force, error);
    if (!job->deploy)
        return false;
    job->future = deploy_sources(job->deploy, job->sources);
    job->sources = job->future;
    return true;
}

// Only --changed has yet to learn what has run on other machines. A resume began with that.
static bool compare(MainJob *job, Plan *plan, GError **error)
{
    Execution *execution = &job->execution;
    g_autoptr(Plan) taken = plan;
    if (job->sharing && job->options.reuse.changed && !job->is_resumed) {
        if (!sharing_fetch_records(job->sharing, NULL, error) || !history_lock(execution->history, error))
            return false;
        history_unlock(execution->history);
    }
    return compare_with_history(execution, &job->options.reuse, g_steal_pointer(&taken), job->sources, error);
}

static bool check_engine_for_duplicates(const MainJob *job, GError **error)
{
    Engine *engine = job->execution.engine;
    const Invocation *invocation = job->execution.invocation;
    g_autoptr(GPtrArray) steps = invocation_steps_to_run(invocation);
    return !engine->check_duplicates ||
           engine->check_duplicates(engine, invocation, steps, job->claim_news.has_left_runs, error);
}

// With a deploy, the code's origin is known only once that is done.
static void inspect_code(MainJob *job)
{
    Engine *engine = job->execution.engine;
    Invocation *invocation = job->execution.invocation;
    g_clear_pointer(&invocation->deployed, cJSON_Delete);
    if (engine->inspect_code && !job->deploy && !job->checkout)
        invocation->deployed = engine->inspect_code(engine, invocation->plan);
}

// All that could refuse the plan comes here, before anything is changed.
static bool check(MainJob *job, GError **error)
{
    Execution *execution = &job->execution;
    Invocation *invocation = execution->invocation;
    g_autoptr(GPtrArray) steps = invocation_steps_to_run(invocation);
    Grouping grouping = grouping_choose(invocation->plan, steps, &job->options, true);
    if (!grouping_check(&grouping, invocation->plan, steps, &job->options, error))
        return false;
    if (job->options.dry_run || grouping.mode != GROUPING_SEPARATE_RUNS)
        invocation->sent_as = grouping_describe(&grouping);
    if (execution->journal && !refuse_steps_of_live_commands(execution, error))
        return false;
    if (execution->journal && !refuse_steps_left_running(execution, error))
        return false;
    if (!job->options.dry_run && !check_engine_for_duplicates(job, error))
        return false;
    if (job->checkout && !checkout_check(job->checkout, execution->engine->api, &job->options, error))
        return false;
    g_autoptr(cJSON) compute = execution->engine->choose_compute(execution->engine, steps, error);
    if (!compute || !command_check_compute(invocation, &job->options, compute, error))
        return false;
    json_assign(&invocation->compute, compute);
    // A real run builds first, which can take long, so that waits until the plan is claimed.
    bool shows_deploy = job->checkout && job->options.dry_run;
    if (shows_deploy &&
        !checkout_prepare_deploy(job->checkout, execution->engine->api, &job->options, &job->deploy, error))
        return false;
    if (job->deploy)
        invocation->deploy = deploy_describe(job->deploy);
    return true;
}

// Makes the plan known to the commands of other machines and then of this project, unless one of them got there first.
static bool claim(MainJob *job, GError **error)
{
    Execution *execution = &job->execution;
    Invocation *invocation = execution->invocation;
    if (!execution->journal)
        return true;
    bool will_deploy = job->deploy || (job->checkout && assembly_items(job->checkout->assembly)->len > 0);
    if (!sharing_claim(job->sharing, job->sources, will_deploy, &job->claim_news, error))
        return false;
    if (job->claim_news.plan_is_outdated)
        return fail(error, ERROR_REFUSED, "deploys keep changing the folder while it is being planned. Try again.");
    if (job->claim_news.has_left_runs && !check_engine_for_duplicates(job, error))
        return false;
    job->claim_news.has_left_runs = false;
    if (!history_lock(execution->history, error))
        return false;
    cJSON_Delete(invocation->command);
    invocation->command = command_describe(&job->given, execution->context->settings);
    invocation->deploy_is_due = job->deploy || job->checkout;
    invocation->planned = history_next_sequence(execution->history);
    if (refuse_steps_of_live_commands(execution, error))
        job->is_claimed = journal_write(execution->journal, record_of_plan(invocation), error);
    history_unlock(execution->history);
    if (job->is_claimed)
        sharing_start_record(job->sharing, job->is_resumed);
    return job->is_claimed;
}

static bool apply_deploy(MainJob *job, GError **error)
{
    Execution *execution = &job->execution;
    const Context *context = execution->context;
    Deployer deployer = {settings_root(context->settings), execution->invocation->id};
    sharing_describe_deployer(job->sharing, &deployer);
    bool ok = deploy_apply(job->deploy, &deployer, error);
    cJSON_Delete(execution->invocation->deploy);
    execution->invocation->deploy = deploy_describe(job->deploy);
    g_autofree char *summary = deploy_summary(job->deploy);
    opslog_append(context->settings, context->user, job->options.role, "PUSH", summary, ok);
    if (!ok)
        return false;
    user_tell(context->user, TONE_NOTE, "Deployed %s", summary);
    json_assign(&execution->invocation->deployed, deploy_origin(job->deploy));
    origin_tell(context->user, execution->invocation->deployed);
    return true;
}

static bool deploy_folder(MainJob *job, GError **error)
{
    if (!apply_deploy(job, error) || !record_deploy(&job->execution, false, error))
        return false;
    deploy_update_sources(job->future);
    return true;
}

static bool deploy_checkout(MainJob *job, GError **error)
{
    Api *api = job->execution.engine->api;
    if (!checkout_prepare_deploy(job->checkout, api, &job->options, &job->deploy, error))
        return false;
    if (job->deploy && !apply_deploy(job, error))
        return false;
    return checkout_finish_deploy(job->checkout, api, error) && record_deploy(&job->execution, false, error);
}

// A cluster boots while the files go up.
static bool prepare(MainJob *job, GError **error)
{
    Engine *engine = job->execution.engine;
    if (engine->start_compute && !engine->start_compute(engine, error))
        return false;
    if (job->checkout && !deploy_checkout(job, error))
        return false;
    if (job->future && !deploy_folder(job, error))
        return false;
    if (!engine->get_ready(engine, job->sources, error))
        return false;
    // That can take minutes, in which another machine may have begun.
    return check_engine_for_duplicates(job, error);
}

static bool run_stages(MainJob *job, GError **error)
{
    Execution *execution = &job->execution;
    if (!begin(job, error) || !load(job, error))
        return false;
    Plan *plan = planning_make_plan(execution->context, &job->options, job->checkout, job->sources, error);
    if (!plan || !compare(job, plan, error))
        return false;
    inspect_code(job);
    if (!check(job, error) || !claim(job, error))
        return false;
    execution_emit(execution, EVENT_PLANNED, NULL);
    if (job->options.dry_run)
        return true;
    return prepare(job, error) && dispatch(execution, &job->options, job->sources, error);
}

// `cause` is what stopped the stages, or NULL.
static GError *conclude(MainJob *job, const GError *cause)
{
    Execution *execution = &job->execution;
    Circumstances circumstances = {
        .cause = cause ? cause : execution->problem,
        .has_run = execution->has_run,
        .resume_stopped_before_plan = job->options.reuse.resume && !job->is_claimed,
        .cancel_was_requested = cancel_watch_has_fired(job->cancel_watch) || sharing_cancel_was_requested(job->sharing),
        .dry_run = job->options.dry_run,
        .no_wait = job->options.no_wait,
    };
    GError *verdict = verdict_of(execution->invocation, &circumstances);
    if (!verdict && execution->problem)
        user_tell(execution->context->user, TONE_WARNING, "%s", execution->problem->message);
    Invocation *invocation = execution->invocation;
    invocation->duration = MAX(clock_epoch() - invocation->started_at, 1);
    invocation->was_duplicate = !job->is_claimed && error_is(cause, ERROR_DUPLICATE);
    invocation_end(invocation, verdict_status(invocation, verdict), verdict ? verdict->message : NULL);
    return verdict;
}

static void close_journal(MainJob *job, const GError *cause)
{
    Execution *execution = &job->execution;
    Invocation *invocation = execution->invocation;
    bool is_new = !job->options.reuse.resume;
    // A wrong command must not stand in the way of resuming the one before it.
    bool is_void = error_is(cause, ERROR_USAGE) || job->claim_news.plan_is_outdated;
    if (execution->journal && is_new && !job->is_claimed && is_void) {
        history_discard(execution->history, invocation->id);
        text_assign(&invocation->id, NULL);
        return;
    }
    // A resume that was refused leaves the invocation as it was.
    if (!is_new && !job->is_claimed && !error_is(cause, ERROR_INTERRUPTED)) {
        if (job->adds_deploy && (error_is(cause, ERROR_USAGE) || error_is(cause, ERROR_REFUSED)))
            record_deploy(execution, false, NULL);
        return;
    }
    g_autoptr(GError) unwritten = NULL;
    if (!journal_write(execution->journal, record_of_end(invocation), &unwritten))
        user_tell(execution->context->user, TONE_WARNING, "%s", unwritten->message);
}

// With `starts_over`, a plan that a deploy has outdated sets that, and leaves no trace.
static bool run_once(const Context *context, const RunOptions *options, Invocation *invocation, bool *starts_over,
                     GError **error)
{
    g_auto(MainJob) job = {{context, invocation}, *options, *options};
    Execution *execution = &job.execution;
    g_autoptr(GError) cause = NULL;
    invocation->env = g_strdup(settings_env(context->settings));
    if (options_resolve(&job.options, context->settings, &cause))
        execution->engine = engine_new(context, &job.options, &cause);
    if (execution->engine)
        run_stages(&job, &cause);

    // Stopping the command stops the run, also one that it has only inherited and was not yet following.
    if (error_is(cause, ERROR_INTERRUPTED) && job.is_resumed && !execution->is_cancelled && !options->dry_run)
        runs_cancel_on_signal(execution);
    g_autoptr(GError) verdict = conclude(&job, cause);
    bool is_final = !starts_over || !job.claim_news.plan_is_outdated;
    if (execution->engine) {
        close_journal(&job, cause);
        if (!options->dry_run && !error_is(cause, ERROR_CONFIG) && is_final)
            execution_log(execution, options->role, !verdict);
        SharingEnd end = {
            .is_new_without_plan = !options->reuse.resume && !job.is_claimed,
            .was_stopped = execution->is_cancelled || error_is(cause, ERROR_INTERRUPTED),
        };
        sharing_finish(job.sharing, end);
    }
    if (!is_final)
        *starts_over = true;
    return !verdict || !is_final || fail_with(error, &verdict);
}

bool run_selection(const Context *context, const RunOptions *options, Invocation *invocation, GError **error)
{
    for (int plans = 1;; plans++) {
        bool starts_over = false;
        bool ok = run_once(context, options, invocation, plans < MOST_PLANS ? &starts_over : NULL, error);
        if (!starts_over)
            return ok;
        user_tell(context->user, TONE_NOTE, "A deploy has just changed the folder, so it is planned again.");
        g_autoptr(Invocation) fresh = invocation_new();
        invocation_swap(invocation, fresh);
    }
}
