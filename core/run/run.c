// Read run_stages() first: the functions above it are its stages, in order.
#include "run/run.h"

#include "api/identity.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/deploy.h"
#include "deploy/future_sources.h"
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
#include "run/earlier/recall.h"
#include "run/planning.h"
#include "run/sharing/sharing.h"
#include "run/verdict.h"

// How often a command plans, if deploys keep changing the folder meanwhile.
#define MOST_PLANS 5
#define MOST_NAMED 5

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
} Stages;

static void stages_clear(Stages *self)
{
    g_clear_pointer(&self->cancel_watch, cancel_watch_free);
    g_clear_pointer(&self->sharing, sharing_free);
    sources_free(self->future);
    g_clear_pointer(&self->deploy, deploy_free);
    g_clear_pointer(&self->checkout, checkout_free);
    g_clear_pointer(&self->execution.engine, engine_free);
    g_clear_pointer(&self->execution.journal, journal_free);
    g_clear_pointer(&self->execution.history, history_free);
    g_clear_error(&self->execution.problem);
    resumed_values_clear(&self->resumed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stages, stages_clear)

static bool record_deploy(Execution *execution, bool is_due, GError **error)
{
    execution->invocation->deploy_is_due = is_due;
    return journal_write(execution->journal, record_of_deploy(execution->invocation), error);
}

// If the folder can't be worked out, loading will say why.
static void start_sharing(Stages *self)
{
    Execution *execution = &self->execution;
    const Settings *settings = execution->context->settings;
    const RunOptions *options = &self->options;
    Api *api = execution->engine->api;
    bool needs_records = options->reuse.resume || options->reuse.changed;
    if (!api || !settings_root(settings) || (options->dry_run && !needs_records))
        return;
    g_autofree char *root =
        options->bundle ? bundle_file_path(options->bundle, api, NULL) : find_workspace_path(api, settings, NULL);
    if (root)
        self->sharing = sharing_new(execution, root, options);
}

// The journal begins before the first request, so that a crash at any point leaves something to resume.
static bool begin(Stages *self, GError **error)
{
    Execution *execution = &self->execution;
    Invocation *invocation = execution->invocation;
    RunOptions *options = &self->options;
    if (!options->reuse.resume) {
        invocation->command = command_describe(&self->given, execution->context->settings);
        if (!begin_new(execution, options, error))
            return false;
        start_sharing(self);
    } else {
        start_sharing(self);
        bool ok = begin_resumed(execution, self->sharing, options, &self->resumed, error);
        self->is_resumed = invocation->id != NULL;
        if (!ok)
            return false;
        options->overrides.parameters = self->resumed.parameters;
        options->backfill = self->resumed.backfill;
        self->given.backfill = self->resumed.backfill;
        // Without the deploy that it was to begin with, it would run the old code and call that a success.
        options->deploy |= invocation->deploy_is_due;
        self->adds_deploy = options->deploy && !invocation->deploy_is_due;
        if (self->adds_deploy && !record_deploy(execution, true, error))
            return false;
    }
    if (execution->journal)
        self->cancel_watch = cancel_watch_new(execution->context->loop, execution->history, invocation->id);
    return true;
}

static bool load_checkout(Stages *self, GError **error)
{
    Execution *execution = &self->execution;
    if (!command_check_outside_values(execution->invocation, &self->options, error))
        return false;
    self->checkout = checkout_open(execution->context, &self->options, execution->engine->api, error);
    if (!self->checkout)
        return false;
    const DeclaredJob *declared = self->checkout->job;
    execution->engine->use_job(execution->engine, declared);
    g_free(execution->invocation->job_label);
    execution->invocation->job_label = saved_job_label_of_copy(declared->bundle_name, declared->target, declared->key);
    self->sources = self->checkout->sources;
    return true;
}

static bool load(Stages *self, GError **error)
{
    if (self->options.bundle)
        return load_checkout(self, error);
    Engine *engine = self->execution.engine;
    bool will_deploy = self->options.deploy && engine->api;
    self->sources = engine->load(engine, &self->options.selection, will_deploy, error);
    if (!self->sources || !will_deploy)
        return self->sources != NULL;
    self->deploy =
        deploy_prepare(engine->api, self->execution.context->settings, self->sources, self->options.force, error);
    if (!self->deploy)
        return false;
    self->future = deploy_sources(self->deploy, self->sources);
    self->sources = self->future;
    return true;
}

// The journal began before the workspace had told its time. Ids must sort by that time on all machines, or a resume
// would take the wrong invocation for the latest.
static bool correct_clock(Stages *self, GError **error)
{
    Execution *execution = &self->execution;
    Millis now = execution_corrected_time(execution);
    if (!now || !execution->journal || self->is_resumed)
        return true;
    g_clear_pointer(&self->cancel_watch, cancel_watch_free);
    if (!begin_again(execution, now, error))
        return false;
    self->cancel_watch = cancel_watch_new(execution->context->loop, execution->history, execution->invocation->id);
    return true;
}

// Only --changed has yet to learn what has run on other machines. A resume began with that.
static bool compare(Stages *self, Plan *plan, GError **error)
{
    Execution *execution = &self->execution;
    g_autoptr(Plan) taken = plan;
    if (self->sharing && self->options.reuse.changed && !self->is_resumed) {
        if (!sharing_fetch_records(self->sharing, NULL, error) || !history_lock(execution->history, error))
            return false;
        history_unlock(execution->history);
    }
    return compare_with_history(execution, &self->options.reuse, g_steal_pointer(&taken), self->sources, error);
}

static bool check_engine_for_duplicates(const Stages *self, GError **error)
{
    Engine *engine = self->execution.engine;
    const Invocation *invocation = self->execution.invocation;
    g_autoptr(GPtrArray) steps = invocation_steps_to_run(invocation);
    return !engine->check_duplicates ||
           engine->check_duplicates(engine, invocation, steps, self->claim_news.has_left_runs, error);
}

// A deploy leaves alone what it did not upload, such as a clone of a notebook, and a layer then runs that too.
static void warn_of_steps_without_source(const Stages *self)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    FOR_EACH (const Step, step, self->execution.invocation->plan->steps) {
        g_autofree char *name = sources_name_in_deploy(self->future, step->notebook);
        if (!deploy_has_source(self->deploy, name))
            g_ptr_array_add(ids, step->id);
    }
    g_autofree char *list = text_join(ids, ", ", MOST_NAMED);
    if (ids->len > 0)
        user_tell(self->execution.context->user, TONE_WARNING,
                  "%s will run too, from the workspace, with no local source. If that is a leftover or a clone, delete "
                  "it there or add it to `skip`.",
                  list);
}

// With a deploy, the code's origin is known only once that is done.
static bool inspect_code(Stages *self, GError **error)
{
    Engine *engine = self->execution.engine;
    Invocation *invocation = self->execution.invocation;
    g_clear_pointer(&invocation->deployed, cJSON_Delete);
    if (self->future && self->options.selection.notebooks->len == 0)
        warn_of_steps_without_source(self);
    if (!engine->inspect_code || self->deploy || self->checkout)
        return true;
    return engine->inspect_code(engine, invocation->plan, &invocation->deployed, error);
}

// All that could refuse the plan comes here, before anything is changed.
static bool check(Stages *self, GError **error)
{
    Execution *execution = &self->execution;
    Invocation *invocation = execution->invocation;
    g_autoptr(GPtrArray) steps = invocation_steps_to_run(invocation);
    Grouping grouping = grouping_choose(invocation->plan, steps, &self->options, true);
    if (!grouping_check(&grouping, invocation->plan, steps, &self->options, error))
        return false;
    if (self->options.dry_run || grouping.mode != GROUPING_SEPARATE_RUNS)
        invocation->sent_as = grouping_describe(&grouping);
    if (execution->journal && !refuse_steps_of_live_commands(execution, error))
        return false;
    if (execution->journal && !refuse_steps_left_running(execution, error))
        return false;
    if (!self->options.dry_run && !check_engine_for_duplicates(self, error))
        return false;
    if (self->checkout && !checkout_check(self->checkout, execution->engine->api, &self->options, error))
        return false;
    g_autoptr(cJSON) compute = execution->engine->choose_compute(execution->engine, steps, error);
    if (!compute || !command_check_compute(invocation, &self->options, compute, error))
        return false;
    json_assign(&invocation->compute, compute);
    // A real run builds first, which can take long, so that waits until the plan is claimed.
    bool shows_deploy = self->checkout && self->options.dry_run;
    if (shows_deploy &&
        !checkout_prepare_deploy(self->checkout, execution->engine->api, &self->options, &self->deploy, error))
        return false;
    if (self->deploy)
        invocation->deploy = deploy_describe(self->deploy);
    return true;
}

// Makes the plan known to the commands of other machines and then of this project, unless one of them got there first.
static bool claim(Stages *self, GError **error)
{
    Execution *execution = &self->execution;
    Invocation *invocation = execution->invocation;
    if (!execution->journal)
        return true;
    bool will_deploy = self->deploy || (self->checkout && assembly_items(self->checkout->assembly)->len > 0);
    if (!sharing_claim(self->sharing, self->sources, will_deploy, &self->claim_news, error))
        return false;
    if (self->claim_news.plan_is_outdated)
        return fail(error, ERROR_REFUSED, "deploys keep changing the folder while it is being planned. Try again.");
    if (self->claim_news.has_left_runs && !check_engine_for_duplicates(self, error))
        return false;
    self->claim_news.has_left_runs = false;
    if (!history_lock(execution->history, error))
        return false;
    cJSON_Delete(invocation->command);
    invocation->command = command_describe(&self->given, execution->context->settings);
    invocation->deploy_is_due = self->deploy || self->checkout;
    invocation->planned = execution_next_sequence(execution);
    if (refuse_steps_of_live_commands(execution, error))
        self->is_claimed = journal_write(execution->journal, record_of_plan(invocation), error);
    history_unlock(execution->history);
    if (self->is_claimed)
        sharing_start_record(self->sharing, self->is_resumed);
    return self->is_claimed;
}

static bool apply_deploy(Stages *self, GError **error)
{
    Execution *execution = &self->execution;
    const Context *context = execution->context;
    Deployer deployer = {settings_root(context->settings), execution->invocation->id};
    sharing_describe_deployer(self->sharing, &deployer);
    bool ok = deploy_apply(self->deploy, &deployer, error);
    cJSON_Delete(execution->invocation->deploy);
    execution->invocation->deploy = deploy_describe(self->deploy);
    g_autofree char *summary = deploy_summary(self->deploy);
    opslog_append(context->settings, context->user, self->options.role, "PUSH", summary, ok);
    if (!ok)
        return false;
    user_tell(context->user, TONE_NOTE, "Deployed %s", summary);
    json_assign(&execution->invocation->deployed, deploy_origin(self->deploy));
    return true;
}

static bool deploy_folder(Stages *self, GError **error)
{
    if (!apply_deploy(self, error) || !record_deploy(&self->execution, false, error))
        return false;
    future_sources_update(self->future);
    return true;
}

static bool deploy_checkout(Stages *self, GError **error)
{
    Api *api = self->execution.engine->api;
    if (!checkout_prepare_deploy(self->checkout, api, &self->options, &self->deploy, error))
        return false;
    if (self->deploy && !apply_deploy(self, error))
        return false;
    return checkout_finish_deploy(self->checkout, api, error) && record_deploy(&self->execution, false, error);
}

// A cluster boots while the files go up.
static bool prepare(Stages *self, GError **error)
{
    Engine *engine = self->execution.engine;
    if (engine->start_compute && !engine->start_compute(engine, error))
        return false;
    if (self->checkout && !deploy_checkout(self, error))
        return false;
    if (self->future && !deploy_folder(self, error))
        return false;
    if (!engine->get_ready(engine, self->sources, error))
        return false;
    // That can take minutes, in which another machine may have begun.
    return check_engine_for_duplicates(self, error);
}

static bool run_stages(Stages *self, GError **error)
{
    Execution *execution = &self->execution;
    if (!begin(self, error))
        return false;
    bool is_loaded = load(self, error);
    if (!correct_clock(self, is_loaded ? error : NULL) || !is_loaded) // a failure goes on record too
        return false;
    Plan *plan = planning_make_plan(execution->context, &self->options, self->checkout, self->sources, error);
    if (!plan || !compare(self, plan, error))
        return false;
    if (!inspect_code(self, error) || !check(self, error) || !claim(self, error))
        return false;
    execution_emit(execution, EVENT_PLANNED, NULL);
    if (self->options.dry_run)
        return true;
    return prepare(self, error) && dispatch(execution, &self->options, self->sources, error);
}

// `cause` is what stopped the stages, or NULL.
static GError *conclude(Stages *self, const GError *cause)
{
    Execution *execution = &self->execution;
    Circumstances circumstances = {
        .cause = cause ? cause : execution->problem,
        .has_run = execution->has_run,
        .resume_stopped_before_plan = self->options.reuse.resume && !self->is_claimed,
        .cancel_was_requested =
            cancel_watch_has_fired(self->cancel_watch) || sharing_cancel_was_requested(self->sharing),
        .dry_run = self->options.dry_run,
        .no_wait = self->options.no_wait,
    };
    GError *verdict = verdict_of(execution->invocation, &circumstances);
    if (!verdict && execution->problem)
        user_tell(execution->context->user, TONE_WARNING, "%s", execution->problem->message);
    Invocation *invocation = execution->invocation;
    invocation->duration = MAX(clock_epoch() - invocation->started_at, 1);
    invocation->was_duplicate = !self->is_claimed && error_is(cause, ERROR_DUPLICATE);
    invocation_end(invocation, verdict_status(invocation, verdict), verdict ? verdict->message : NULL);
    return verdict;
}

static void close_journal(Stages *self, const GError *cause)
{
    Execution *execution = &self->execution;
    Invocation *invocation = execution->invocation;
    bool is_new = !self->options.reuse.resume;
    // A wrong command must not stand in the way of resuming the one before it.
    bool is_void = error_is(cause, ERROR_USAGE) || self->claim_news.plan_is_outdated;
    if (execution->journal && is_new && !self->is_claimed && is_void) {
        history_discard(execution->history, invocation->id);
        text_assign(&invocation->id, NULL);
        return;
    }
    // A resume that was refused leaves the invocation as it was.
    if (!is_new && !self->is_claimed && !error_is(cause, ERROR_INTERRUPTED)) {
        if (self->adds_deploy && (error_is(cause, ERROR_USAGE) || error_is(cause, ERROR_REFUSED)))
            record_deploy(execution, false, NULL);
        return;
    }
    g_autoptr(GError) unwritten = NULL;
    if (!journal_write(execution->journal, record_of_end(invocation), &unwritten))
        user_tell(execution->context->user, TONE_WARNING, "%s", unwritten->message);
}

// Returns what stopped the stages, or NULL.
static GError *run_once(Stages *self)
{
    Execution *execution = &self->execution;
    const Context *context = execution->context;
    GError *cause = NULL;
    execution->invocation->env = g_strdup(settings_env(context->settings));
    if (options_resolve(&self->options, context->settings, &cause))
        execution->engine = engine_new(context, &self->options, &cause);
    if (execution->engine)
        run_stages(self, &cause);

    // Stopping the command stops the run, also one that it has only inherited and was not yet following.
    if (error_is(cause, ERROR_INTERRUPTED) && self->is_resumed && !execution->is_cancelled && !self->options.dry_run)
        runs_cancel_on_signal(execution);
    return cause;
}

static void finish_sharing(Stages *self, const GError *cause)
{
    SharingEnd end = {
        .is_new_without_plan = !self->options.reuse.resume && !self->is_claimed,
        .was_stopped = self->execution.is_cancelled || error_is(cause, ERROR_INTERRUPTED),
    };
    sharing_finish(self->sharing, end);
}

static void start_over(const Context *context, Invocation *invocation)
{
    user_tell(context->user, TONE_NOTE, "A deploy has just changed the folder, so it is planned again.");
    g_autoptr(Invocation) fresh = invocation_new();
    invocation_swap(invocation, fresh);
}

bool run_selection(const Context *context, const RunOptions *options, Invocation *invocation, GError **error)
{
    for (int plans = 1;; plans++) {
        if (plans > 1)
            start_over(context, invocation);
        g_auto(Stages) self = {{context, invocation}, *options, *options};
        g_autoptr(GError) cause = run_once(&self);
        g_autoptr(GError) verdict = conclude(&self, cause);
        // A plan that a deploy has outdated leaves no trace, and is made again.
        bool is_final = !self.claim_news.plan_is_outdated || plans == MOST_PLANS;
        if (self.execution.engine) {
            close_journal(&self, cause);
            if (is_final && !options->dry_run && !error_is(cause, ERROR_CONFIG))
                execution_log(&self.execution, options->role, !verdict);
            finish_sharing(&self, cause);
        }
        if (is_final)
            return !verdict || fail_with(error, &verdict);
    }
}
