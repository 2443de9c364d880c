// The rule for reusing a success, on seeded random histories. The model keeps a plain list of all that was executed and
// searches it. The product gets the same history through journal records and the index, with a clock that jumps.
#include "base/text.h"
#include "history/records.h"
#include "random_plans.h"
#include "run/earlier/reuse.h"

#define SEEDS 200
#define EVENTS 25
#define MOST_NOTEBOOKS 6

typedef struct {
    int source, files, settings;
} Versions;

typedef struct {
    int notebook, environment, parameters;
    Versions versions;
    bool succeeded, by_name;
} Executed;

// A command, and all that has become of it.
typedef struct {
    int environment, parameters;
    bool selected[MOST_NOTEBOOKS], succeeded[MOST_NOTEBOOKS];
    guint executed_before; // how much had been executed when it began
    Invocation *invocation;
    GPtrArray *journal; // cJSON
} PastCommand;

typedef struct {
    GRand *chance;
    int count;
    bool needs[MOST_NOTEBOOKS][MOST_NOTEBOOKS];
    int sources[MOST_NOTEBOOKS], files, settings; // the version of each
    Millis server_time, files_saved_at;
    Sequence sequence;
    GArray *executed;    // Executed, in order
    GPtrArray *commands; // PastCommand
    guint reused, refused;
} World;

static Versions versions_now(const World *world, int notebook)
{
    return (Versions){world->sources[notebook], world->files, world->settings};
}

static char *digest_of(int version)
{
    return g_strdup_printf("v%d", version);
}

static Plan *make_plan(const World *world, const PastCommand *command)
{
    Plan *plan = plan_new();
    Step *steps[MOST_NOTEBOOKS];
    for (int i = 0; i < world->count; i++) {
        // Every other step has its needs by way of a join.
        Step *join = i % 2 ? add_node(plan, -1, false) : NULL;
        steps[i] = add_node(plan, i, command->selected[i]);
        if (join)
            g_ptr_array_add(steps[i]->needs, join);
        for (int need = 0; need < i; need++)
            if (world->needs[i][need])
                g_ptr_array_add(join ? join->needs : steps[i]->needs, steps[need]);
        g_free(steps[i]->parameters_digest);
        steps[i]->parameters_digest = digest_of(command->parameters);
        steps[i]->source_digest = digest_of(world->sources[i]);
        steps[i]->settings_digest = digest_of(world->settings);
        steps[i]->launched_digest = g_strdup("");
    }
    return plan;
}

static int notebook_of(const Step *step)
{
    return (int)g_ascii_strtoll(step->id + 1, NULL, 10);
}

// The position in the list of the notebook's latest execution, or -1.
static int latest_execution(const World *world, int environment, int notebook)
{
    for (int i = (int)world->executed->len; i-- > 0;) {
        const Executed *executed = &g_array_index(world->executed, Executed, i);
        if (executed->notebook == notebook && executed->environment == environment)
            return i;
    }
    return -1;
}

typedef enum { MUST_RUN, MAY_RUN, MUST_BE_REUSED } Expectation;

static Expectation expect(const World *world, const PastCommand *command, const Plan *plan, const Step *step,
                          const bool *will_run)
{
    int notebook = notebook_of(step);
    int position = latest_execution(world, command->environment, notebook);
    if (position < 0)
        return MUST_RUN;
    bool is_resume = invocation_has_plan(command->invocation);
    if (is_resume && !command->succeeded[notebook] && position < (int)command->executed_before)
        return MUST_RUN;
    const Executed *latest = &g_array_index(world->executed, Executed, position);
    Versions now = versions_now(world, notebook);
    if (!latest->succeeded || latest->parameters != command->parameters ||
        memcmp(&latest->versions, &now, sizeof now) != 0)
        return MUST_RUN;
    FOR_EACH (const Step, other, plan->graph) {
        if (!other->id || !needs_at_all(step, other))
            continue;
        if (will_run[notebook_of(other)] ||
            latest_execution(world, command->environment, notebook_of(other)) > position)
            return MUST_RUN;
    }
    // A run by name did not see the plain files, and outside a resume that is reason enough.
    return latest->by_name && !is_resume ? MAY_RUN : MUST_BE_REUSED;
}

// The index is rebuilt from the journals, in any order.
static Index *read_journals(const World *world)
{
    Index *index = index_new();
    guint count = world->commands->len, first = (guint)g_rand_int_range(world->chance, 0, (gint32)count);
    for (guint i = 0; i < count; i++) {
        const PastCommand *command = world->commands->pdata[(first + i) % count];
        g_autoptr(Invocation) invocation = invocation_new();
        FOR_EACH (const cJSON, record, command->journal)
            g_assert_true(record_apply(record, invocation));
        index_add(index, invocation, false);
    }
    return index;
}

// Sets which notebooks are to run, and holds each decision against the model.
static void judge(World *world, const PastCommand *command, const Plan *plan, const Sources *sources, bool *will_run)
{
    g_autoptr(Index) index = read_journals(world);
    g_autofree Judgement *judgements = reuse_judge(&(ReuseQuestion){plan, sources, index, command->invocation});
    FOR_EACH (const Step, step, plan->steps) {
        bool stands = judgements[step->index].reason == REUSE_STANDS;
        Expectation expected = expect(world, command, plan, step, will_run);
        g_assert_cmpint(expected, !=, stands ? MUST_RUN : MUST_BE_REUSED);
        will_run[notebook_of(step)] = !stands;
        world->reused += stands;
        world->refused += !stands && command->succeeded[notebook_of(step)];
    }
}

static Submission *submit(World *world, PastCommand *command, const GPtrArray *steps, const Sources *sources)
{
    Millis wrong_clock = g_rand_int_range(world->chance, 1, 1000000);
    Submission *submission = submission_new(NULL, ++world->sequence, wrong_clock);
    invocation_add_submission(command->invocation, submission);
    FOR_EACH (const Step, step, steps)
        invocation_submit(command->invocation, submission, step, inputs_of(step, sources));
    submission_set_run(submission, world->sequence, NULL);
    g_ptr_array_add(command->journal, record_of_submission(submission));
    return submission;
}

// Runs the steps as a chain, and says whether all succeeded.
static bool execute(World *world, PastCommand *command, const GPtrArray *steps, const Sources *sources)
{
    Submission *submission = submit(world, command, steps, sources);
    bool goes_on = true;
    FOR_EACH (Attempt, attempt, submission->attempts) {
        Outcome outcome = {STATUS_SKIPPED};
        if (goes_on) {
            int notebook = notebook_of(attempt->step);
            goes_on = !one_in(world->chance, 6);
            outcome = (Outcome){goes_on ? STATUS_SUCCEEDED : STATUS_FAILED, ++world->server_time};
            Executed executed = {notebook, command->environment, command->parameters, versions_now(world, notebook),
                                 goes_on,  !sources->files};
            g_array_append_val(world->executed, executed);
            command->succeeded[notebook] = goes_on;
        }
        g_assert_true(attempt_update(attempt, &outcome, ++world->sequence));
    }
    g_ptr_array_add(command->journal, record_of_news(command->invocation, submission, submission->attempts));
    return goes_on;
}

static void carry_out(World *world, PastCommand *command, bool reuses)
{
    g_autofree char *files = digest_of(world->files);
    bool by_name = !reuses && one_in(world->chance, 3);
    Sources sources = {.files = by_name ? NULL : files, .files_saved_at = world->files_saved_at};
    Plan *plan = make_plan(world, command);
    bool will_run[MOST_NOTEBOOKS] = {0};
    if (reuses)
        judge(world, command, plan, &sources, will_run);
    else
        memcpy(will_run, command->selected, sizeof will_run);

    const Success *reused[MOST_NOTEBOOKS], success = {0};
    FOR_EACH (const Step, step, plan->steps) {
        command->succeeded[notebook_of(step)] = !will_run[notebook_of(step)];
        reused[step->index] = will_run[notebook_of(step)] ? NULL : &success;
    }
    invocation_set_plan(command->invocation, plan, reused);
    g_ptr_array_add(command->journal, record_of_plan(command->invocation));

    g_autoptr(GPtrArray) together = g_ptr_array_new();
    FOR_EACH (Step, step, plan->steps) {
        if (will_run[notebook_of(step)])
            g_ptr_array_add(together, step);
        bool is_last = step->index == plan->steps->len - 1;
        if (together->len == 0 || (!is_last && g_rand_boolean(world->chance)))
            continue;
        if (!execute(world, command, together, &sources))
            return;
        g_ptr_array_set_size(together, 0);
    }
}

static PastCommand *begin_command(World *world)
{
    PastCommand *command = g_new0(PastCommand, 1);
    command->environment = one_in(world->chance, 5);
    command->parameters = one_in(world->chance, 5);
    command->executed_before = world->executed->len;
    bool selects_all = g_rand_boolean(world->chance);
    for (int i = 0; i < world->count; i++)
        command->selected[i] = selects_all || g_rand_boolean(world->chance);
    command->selected[g_rand_int_range(world->chance, 0, world->count)] = true;

    Invocation *invocation = invocation_new();
    invocation->id = g_strdup_printf("%05u", world->commands->len);
    invocation->env = digest_of(command->environment);
    invocation->host = g_strdup("https://example.com");
    invocation->selection = g_strdup("");
    invocation->scope = g_strdup("");
    invocation->parameters = cJSON_CreateObject();
    invocation->began = ++world->sequence;
    command->invocation = invocation;
    command->journal = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    g_ptr_array_add(command->journal, record_of_begin(invocation));
    g_ptr_array_add(world->commands, command);
    return command;
}

static void command_free(PastCommand *command)
{
    invocation_free(command->invocation);
    g_ptr_array_unref(command->journal);
    g_free(command);
}

static void let_something_happen(World *world)
{
    int luck = g_rand_int_range(world->chance, 0, 20);
    if (luck < 2) {
        // An edit may also bring back an earlier version.
        world->sources[g_rand_int_range(world->chance, 0, world->count)] = g_rand_int_range(world->chance, 0, 3);
    } else if (luck < 3) {
        world->files++;
        world->files_saved_at = ++world->server_time;
    } else if (luck < 4) {
        world->settings = !world->settings;
    } else if (luck < 9 && world->commands->len > 0) {
        guint back = (guint)g_rand_int_range(world->chance, 0, (gint32)MIN(world->commands->len, 3));
        carry_out(world, world->commands->pdata[world->commands->len - 1 - back], true); // a resume
    } else {
        carry_out(world, begin_command(world), luck >= 14); // with or without --changed
    }
}

static void test_it_agrees_with_the_model(void)
{
    guint reused = 0, refused = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        g_autoptr(GArray) executed = g_array_new(false, false, sizeof(Executed));
        g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func((GDestroyNotify)command_free);
        World world = {chance, g_rand_int_range(chance, 1, MOST_NOTEBOOKS + 1), .executed = executed,
                       .commands = commands};
        for (int i = 0; i < world.count; i++)
            for (int need = 0; need < i; need++)
                world.needs[i][need] = one_in(chance, 3);
        for (int event = 0; event < EVENTS; event++)
            let_something_happen(&world);
        reused += world.reused;
        refused += world.refused;
    }
    // The histories are worth something only if both answers are common.
    g_assert_cmpuint(reused, >, SEEDS);
    g_assert_cmpuint(refused, >, SEEDS);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/reuse/agrees-with-the-model", test_it_agrees_with_the_model);
    return g_test_run();
}
