#include "run/planning.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/declared/declared_plan.h"
#include "plan/select/refusals.h"
#include "run/git_source.h"
#include "settings/known_secrets.h"

#define MOST_JOBS_OFFERED 20

typedef struct {
    const Selection *selection;
    const Settings *settings;
    const Checkout *checkout;
} PlanRequest;

static Plan *plan_once(const void *data, const RunSettings *overrides, Sources *sources, GError **error)
{
    const PlanRequest *request = data;
    if (!request->checkout)
        return plan_make(request->selection, request->settings, overrides, sources, error);
    return declared_plan(request->checkout->job, request->selection, request->settings, overrides->parameters, sources,
                         error);
}

static Plan *plan_all_rounds(const PlanRequest *request, const RunOptions *options, Sources *sources, GError **error)
{
    if (!options->backfill.key)
        return plan_once(request, &options->overrides, sources, error);
    RoundPlanner planner = {plan_once, request};
    return backfill_plan(&options->backfill, &planner, &options->overrides, sources, error);
}

static bool may_use_plain_files(const Plan *plan)
{
    FOR_EACH (const Step, step, plan->steps)
        if (!step->files_digest)
            return true;
    return false;
}

// A layer in a vast folder is planned without a listing of the rest. That won't do for steps that may use files from
// there: their modules could not be followed, nor their successes reused.
static Plan *plan_with_enough_listed(const PlanRequest *request, const RunOptions *options, Sources *sources,
                                     GError **error)
{
    g_autoptr(Plan) plan = plan_all_rounds(request, options, sources, error);
    if (!plan || !sources->list_rest || !may_use_plain_files(plan))
        return g_steal_pointer(&plan);
    g_autoptr(GError) cause = NULL;
    if (sources->list_rest(sources, &cause))
        return plan_all_rounds(request, options, sources, error);
    if (!error_is(cause, ERROR_INTERRUPTED))
        return g_steal_pointer(&plan);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

// A repository that declares its jobs most likely wants those to be run, and not its folders.
static void offer_declared_jobs(const Settings *settings, GError **error)
{
    g_autofree char *root = bundle_find_root(settings_root(settings));
    g_autoptr(Bundle) bundle = root ? bundle_load(root, NULL) : NULL;
    g_autoptr(GPtrArray) keys = bundle ? bundle_jobs(bundle) : NULL;
    if (!keys || keys->len == 0)
        return;
    g_autofree char *jobs = text_join(keys, ", ", MOST_JOBS_OFFERED);
    g_prefix_error(error,
                   "the folder's order is not settled, but its bundle declares these jobs: %s\n"
                   "Run one as it is declared, as with --job %s. To run the folder instead:\n\n",
                   jobs, (const char *)keys->pdata[0]);
}

static void hide_in_line(const GPtrArray *secrets, char **line)
{
    g_autofree char *exposed = *line;
    *line = secrets_cut_off(secrets, exposed);
}

// What a plan says can quote the code, into which transforms and parameters may have put secrets.
static void hide_in_plan(GPtrArray *secrets, Plan *plan)
{
    FOR_EACH (const Step, step, plan->steps)
        secrets_add_parameters(secrets, step_parameters(step));
    FOR_EACH (Step, step, plan->graph)
        hide_in_line(secrets, &step->barrier);
    FOR_EACH (LeftOut, left_out, plan->left_out)
        hide_in_line(secrets, &left_out->reason);
    GPtrArray *const lists[] = {plan->notes, plan->warnings};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (guint line = 0; line < lists[i]->len; line++)
            hide_in_line(secrets, (char **)&lists[i]->pdata[line]);
}

Plan *planning_make_plan(const Context *context, const RunOptions *options, const Checkout *checkout, Sources *sources,
                         GError **error)
{
    Selection selection = options->selection;
    selection.each = options->backfill.key;
    PlanRequest request = {&selection, context->settings, checkout};
    Plan *plan = plan_with_enough_listed(&request, options, sources, error);
    if (plan && !checkout &&
        !git_source_check_plan(plan, &selection, context->settings, &options->overrides, sources, error))
        g_clear_pointer(&plan, plan_free);
    g_autoptr(GPtrArray) secrets = secrets_of_transforms(context->settings);
    secrets_add_parameters(secrets, options->overrides.parameters);
    if (!plan) {
        if (error && refusal_offers_settings(*error))
            offer_declared_jobs(context->settings, error);
        if (error) {
            g_autofree char *exposed = (*error)->message;
            (*error)->message = secrets_hide_known(secrets, exposed);
        }
        return NULL;
    }
    hide_in_plan(secrets, plan);
    if (checkout)
        checkout_remark(checkout, plan);
    FOR_EACH (const char, warning, plan->warnings)
        user_tell(context->user, TONE_WARNING, "%s", warning);
    return plan;
}

Engine *plan_selection(const Context *context, RunOptions *options, Invocation *invocation, GError **error)
{
    options->dry_run = true;
    if (!options_resolve(options, context->settings, error))
        return NULL;
    g_autoptr(Engine) engine = engine_new(context, options, error);
    Sources *sources = engine ? engine->load(engine, &options->selection, false, error) : NULL;
    Plan *plan = sources ? planning_make_plan(context, options, NULL, sources, error) : NULL;
    if (!plan)
        return NULL;
    invocation_set_plan(invocation, plan, NULL);
    return g_steal_pointer(&engine);
}

bool plan_declared_job(const Context *context, RunOptions *options, Api *api, Invocation *invocation, GError **error)
{
    options->dry_run = true;
    if (!options_resolve(options, context->settings, error))
        return false;
    g_autoptr(Checkout) checkout = checkout_open(context, options, api, error);
    Plan *plan = checkout ? planning_make_plan(context, options, checkout, checkout->sources, error) : NULL;
    if (!plan)
        return false;
    invocation_set_plan(invocation, plan, NULL);
    return true;
}
