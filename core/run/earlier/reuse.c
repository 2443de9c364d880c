#include "run/earlier/reuse.h"

#include "base/each.h"
#include "base/text.h"
#include "history/salted.h"

// An attempt of some step, or one that is about to be made.
typedef struct {
    Activity activity;
    const Step *step;
} StepActivity;

// The latest work among all that a node needs, at any depth. A success falls if that work ended after it was submitted.
// Work in the success's own submission is an exception, because the engine ran those steps in the right order. So if
// `latest` turns out to be in that submission, the latest work in any other submission is what counts.
typedef struct {
    StepActivity latest;
    StepActivity latest_elsewhere; // the latest work that was not submitted together with `latest`
    Millis last_start;             // of the node itself too, by the workspace's clock
} Upstream;

static bool is_same_submission(const char *token, const char *other)
{
    return token && streq(token, other);
}

static void upstream_add(Upstream *upstream, StepActivity work)
{
    bool is_elsewhere = !is_same_submission(work.activity.token, upstream->latest.activity.token);
    if (work.activity.until > upstream->latest.activity.until) {
        if (is_elsewhere)
            upstream->latest_elsewhere = upstream->latest;
        upstream->latest = work;
    } else if (is_elsewhere && work.activity.until > upstream->latest_elsewhere.activity.until) {
        upstream->latest_elsewhere = work;
    }
}

static StepActivity upstream_outside(const Upstream *upstream, const char *token)
{
    return is_same_submission(token, upstream->latest.activity.token) ? upstream->latest_elsewhere : upstream->latest;
}

typedef enum { DIGEST_SAME, DIGEST_DIFFERENT, DIGEST_UNKNOWN } DigestComparison;

static DigestComparison compare_digests(const char *then, const char *now)
{
    if (then && now)
        return digest_matches(then, now) ? DIGEST_SAME : DIGEST_DIFFERENT;
    // A journal of format 1 has no digest of the settings or the launched notebooks, which is no loss if there are
    // none.
    return streq(now, "") ? DIGEST_SAME : DIGEST_UNKNOWN;
}

static DigestComparison compare_files(const Inputs *then, const Inputs *now, Millis started_at, const Sources *sources)
{
    DigestComparison comparison = compare_digests(then->files, now->files);
    if (comparison == DIGEST_SAME && sources->files_saved_at == NEVER)
        return DIGEST_UNKNOWN;
    bool were_listed = then->files && !then->files_are_inherited;
    if (comparison == DIGEST_SAME || were_listed || !now->files)
        return comparison;
    // It was run by name, so the files may have changed before it just as well as after it. Their times tell which,
    // though not for a file that was deleted.
    return sources->files_saved_at > started_at ? DIGEST_DIFFERENT : DIGEST_UNKNOWN;
}

// What is gathered on the way through the plan.
typedef struct {
    const ReuseQuestion *question;
    GHashTable *own_attempts;      // by step id: the Attempt of the invocation that is being resumed
    GHashTable *unfinished_rounds; // a set of numbers
    GHashTable *about_to_run;      // a set of identities
    Millis others_saved_at;        // when a notebook of the folder that is not in the plan was last saved
    const Judgement *judgements;   // by step: those so far
} Judge;

static Millis saved_at(const Sources *sources, const char *name)
{
    return sources->saved_at ? sources->saved_at(sources, name) : 0;
}

// When one of the notebooks in Step.code was last saved, from the position `first` up to but without `end`.
static Millis code_saved_at(const Sources *sources, const Step *step, guint first, guint end)
{
    Millis latest = 0;
    for (guint i = first; i < end; i++) {
        Millis time = saved_at(sources, step->code->pdata[i]);
        latest = MAX(latest, time);
    }
    return latest;
}

static bool is_after_start(Millis time, const Outcome *outcome)
{
    return outcome->started_at && time > outcome->started_at;
}

// Where a digest is lacking, a notebook that was saved after the attempt had started counts as changed.
static DigestComparison compare_source(const Judge *judge, const Step *step, const Inputs *then, const Outcome *outcome)
{
    DigestComparison comparison = compare_digests(then->source, step->source_digest);
    if (comparison != DIGEST_UNKNOWN)
        return comparison;
    Millis time = code_saved_at(judge->question->sources, step, 0, step->first_launched);
    return is_after_start(time, outcome) ? DIGEST_DIFFERENT : DIGEST_UNKNOWN;
}

// The same for the notebooks that it launches. One whose name is computed may be any of the folder's that is no step.
static DigestComparison compare_launched(const Judge *judge, const Step *step, const Inputs *then,
                                         const Outcome *outcome)
{
    if (step->may_launch_others && is_after_start(judge->others_saved_at, outcome))
        return DIGEST_DIFFERENT;
    DigestComparison comparison = compare_digests(then->launched, step->launched_digest);
    if (comparison != DIGEST_UNKNOWN)
        return comparison;
    Millis time = code_saved_at(judge->question->sources, step, step->first_launched, step->code->len);
    return is_after_start(time, outcome) ? DIGEST_DIFFERENT : DIGEST_UNKNOWN;
}

// The files that it uses count alone if they were known both times. One that was saved after the attempt had started
// may have been changed and changed back, so that we can't tell what ran.
static DigestComparison compare_used_files(const Judge *judge, const Step *step, const Inputs *then, const Inputs *now,
                                           const Outcome *outcome)
{
    if (!then->used_files || !now->used_files)
        return compare_files(then, now, outcome->started_at, judge->question->sources);
    bool is_same = streq(then->used_files, now->used_files) && !is_after_start(step->files_saved_at, outcome);
    return is_same ? DIGEST_SAME : DIGEST_DIFFERENT;
}

static ReuseReason compare_inputs(const Judge *judge, const Step *step, const Inputs *then, const Outcome *outcome)
{
    const ReuseQuestion *question = judge->question;
    g_auto(Inputs) now = inputs_of(step, question->sources);
    // An edit while the step ran may have been undone since, and then only the stamps show it.
    bool stamps_matter = outcome->status == STATUS_SUCCEEDED && !outcome->code_verified && then->stamps;
    const struct {
        DigestComparison comparison;
        ReuseReason reason;
    } parts[] = {
        {compare_source(judge, step, then, outcome), REUSE_SOURCE_CHANGED},
        {compare_launched(judge, step, then, outcome), REUSE_LAUNCHED_CHANGED},
        {compare_digests(then->settings, now.settings), REUSE_SETTINGS_CHANGED},
        {compare_used_files(judge, step, then, &now, outcome), REUSE_FILES_CHANGED},
        {stamps_matter ? compare_digests(then->stamps, now.stamps) : DIGEST_SAME, REUSE_SAVED_MEANWHILE},
    };
    bool all_is_known = !step->has_unseen_code && !digest_leaves_secret_open(then->parameters, now.parameters) &&
                        !digest_leaves_secret_open(then->settings, now.settings);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].comparison == DIGEST_DIFFERENT)
            return parts[i].reason;
        all_is_known &= parts[i].comparison == DIGEST_SAME;
    }
    bool is_resume = invocation_has_plan(question->invocation);
    return all_is_known || is_resume ? REUSE_STANDS : REUSE_CODE_UNSEEN;
}

static Judgement judge_under_way(const Judge *judge, const Step *step, const Attempt *own, const Upstream *upstream)
{
    ReuseReason reason = compare_inputs(judge, step, &own->inputs, &own->outcome);
    StepActivity before = upstream_outside(upstream, own->submission->token);
    if (reason == REUSE_STANDS && before.activity.until == NEVER)
        return (Judgement){REUSE_NEED_WILL_RUN, before.step};
    return (Judgement){reason, .is_own = true};
}

static Judgement judge_latest(const Judge *judge, const Step *step, const PastAttempt *latest, const Upstream *upstream)
{
    if (latest->submitted && !digest_matches(latest->inputs.parameters, step->parameters_digest))
        return (Judgement){REUSE_OTHER_PARAMETERS};
    if (!status_is_success(latest->run.outcome.status))
        return (Judgement){REUSE_NO_SUCCESS};
    if (g_hash_table_contains(judge->about_to_run, step_identity(step)))
        return (Judgement){REUSE_EARLIER_VALUE};

    ReuseReason reason = compare_inputs(judge, step, &latest->inputs, &latest->run.outcome);
    if (reason != REUSE_STANDS)
        return (Judgement){reason};

    StepActivity before = upstream_outside(upstream, latest->token);
    if (before.activity.until > latest->submitted)
        return (Judgement){before.activity.until == NEVER ? REUSE_NEED_WILL_RUN : REUSE_NEED_HAS_RUN, before.step};
    // The numbers of a machine whose clock was once ahead stay ahead for a while, so the workspace has the last word.
    const Outcome *outcome = &latest->run.outcome;
    if (outcome->task.id && upstream->last_start > outcome->started_at + outcome->duration)
        return (Judgement){REUSE_OVERTAKEN};
    return (Judgement){REUSE_STANDS, .is_excluded = outcome->status == STATUS_EXCLUDED};
}

// Sent without its needs, such a task would run, though in the whole job it would not.
static bool is_ruled_out(const Judge *judge, const Step *step, const Upstream *upstream)
{
    if (!step->declaration || step->needs->len == 0)
        return false;
    if (step->declaration->follows_failure)
        return upstream->latest.activity.until != NEVER;
    FOR_EACH (const Step, need, step->needs)
        if (need->index == NOT_SELECTED || !judge->judgements[need->index].is_excluded)
            return false;
    return true;
}

static Judgement judge_step(const Judge *judge, const Step *step, const Upstream *upstream)
{
    const ReuseQuestion *question = judge->question;
    const Invocation *invocation = question->invocation;
    if (question->must_run && g_hash_table_contains(question->must_run, step))
        return (Judgement){REUSE_VALUES_GONE};

    const Attempt *own = g_hash_table_lookup(judge->own_attempts, step->id);
    bool own_succeeded = own && status_is_success(own->outcome.status);
    bool is_under_way = own && attempt_is_under_way(own);
    bool value_is_finished =
        question->plan->is_backfill && !g_hash_table_contains(judge->unfinished_rounds, GUINT_TO_POINTER(step->round));
    bool is_kept = question->keep_own_successes && (own_succeeded || is_under_way);
    if (own && (value_is_finished || is_kept))
        return (Judgement){REUSE_STANDS, .is_own = true, .is_excluded = own->outcome.status == STATUS_EXCLUDED};
    if (is_under_way)
        return judge_under_way(judge, step, own, upstream);

    if (is_ruled_out(judge, step, upstream))
        return (Judgement){REUSE_STANDS, .is_excluded = true};

    g_auto(PastAttempt) latest = index_latest_attempt(question->index, invocation, step);
    if (invocation_has_plan(invocation) && !own_succeeded && latest.submitted <= invocation->began)
        return (Judgement){REUSE_PREDATES_INVOCATION};
    return judge_latest(judge, step, &latest, upstream);
}

// What a step means to those that need it. `judgement` is NULL if it is not selected.
static Activity activity_of(const Judge *judge, const Step *step, const Judgement *judgement)
{
    const Attempt *own = judgement ? g_hash_table_lookup(judge->own_attempts, step->id) : NULL;
    if (own && status_is_open(own->outcome.status))
        return (Activity){NEVER, own->submission->token};
    if (judgement && judgement->reason != REUSE_STANDS)
        return (Activity){NEVER, NULL};
    return index_last_activity(judge->question->index, judge->question->invocation, step);
}

static GHashTable *find_unfinished_rounds(const Plan *plan, GHashTable *own_attempts)
{
    GHashTable *rounds = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Step, step, plan->steps) {
        const Attempt *own = g_hash_table_lookup(own_attempts, step->id);
        if (!own || !status_is_success(own->outcome.status))
            g_hash_table_add(rounds, GUINT_TO_POINTER(step->round));
    }
    return rounds;
}

static Millis find_others_saved_at(const Plan *plan, const Sources *sources)
{
    g_autoptr(GHashTable) planned = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_wanted = false;
    FOR_EACH (const Step, step, plan->graph) {
        if (step->notebook)
            g_hash_table_add(planned, step->notebook);
        is_wanted |= step->may_launch_others;
    }
    if (!is_wanted)
        return 0;
    Millis latest = 0;
    FOR_EACH (const char, name, sources->names) {
        Millis time = g_hash_table_contains(planned, name) ? 0 : saved_at(sources, name);
        latest = MAX(latest, time);
    }
    return latest;
}

Judgement *reuse_judge(const ReuseQuestion *question)
{
    const Plan *plan = question->plan;
    g_autoptr(GHashTable) own_attempts = invocation_attempts_by_id(question->invocation);
    g_autoptr(GHashTable) unfinished_rounds = find_unfinished_rounds(plan, own_attempts);
    g_autoptr(GHashTable) about_to_run = g_hash_table_new(g_str_hash, g_str_equal);
    Judge judge = {question, own_attempts, unfinished_rounds, about_to_run,
                   find_others_saved_at(plan, question->sources)};

    Judgement *judgements = g_new0(Judgement, plan->steps->len);
    judge.judgements = judgements;
    g_autofree Upstream *upstreams = g_new0(Upstream, plan->graph->len); // each with the node's own work, once judged
    FOR_EACH (const Step, step, plan->graph) {
        Upstream *upstream = &upstreams[step->position];
        FOR_EACH (const Step, need, step->needs) {
            upstream_add(upstream, upstreams[need->position].latest);
            upstream_add(upstream, upstreams[need->position].latest_elsewhere);
            upstream->last_start = MAX(upstream->last_start, upstreams[need->position].last_start);
        }
        if (!step->id) // a join
            continue;
        Millis last_start = index_last_start(question->index, question->invocation, step);
        upstream->last_start = MAX(upstream->last_start, last_start);
        Judgement *judgement = step->index == NOT_SELECTED ? NULL : &judgements[step->index];
        if (judgement)
            *judgement = judge_step(&judge, step, upstream);
        if (judgement && judgement->reason != REUSE_STANDS)
            g_hash_table_add(about_to_run, (char *)step_identity(step));
        upstream_add(upstream, (StepActivity){activity_of(&judge, step, judgement), step});
    }
    return judgements;
}
