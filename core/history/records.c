#include "history/records.h"

#include "base/each.h"
#include "base/text.h"

gint64 record_read_moment(const cJSON *json, const char *key)
{
    return CLAMP(json_int(json, key), 0, LAST_MOMENT);
}

// The element of an array that a JSON number stands for, or NULL.
static void *element_at(const GPtrArray *array, const cJSON *number)
{
    gint64 position = cJSON_IsRaw(number) ? json_int(number, NULL) : -1;
    return position >= 0 && position < array->len ? array->pdata[position] : NULL;
}

Attempt *record_find_attempt(const Invocation *invocation, const cJSON *number)
{
    return element_at(invocation->attempts, number);
}

cJSON *record_of_begin(const Invocation *invocation)
{
    cJSON *record = cJSON_CreateObject();
    json_set_int(record, "version", JOURNAL_VERSION);
    cJSON *begin = json_set(record, "begin", cJSON_CreateObject());
    json_set_text(begin, "id", invocation->id);
    json_set_text(begin, "env", invocation->env);
    json_set_text(begin, "profile", invocation->profile);
    json_set_text(begin, "host", invocation->host);
    json_set_text(begin, "selection", invocation->selection);
    json_set_text(begin, "scope", invocation->scope);
    json_set_copy(begin, "parameters", invocation->parameters);
    json_set_text(begin, "configured", invocation->configured);
    json_set_copy(begin, "command", invocation->command);
    json_set_bool(begin, "deploy_is_due", invocation->deploy_is_due);
    json_set_int(begin, "sequence", invocation->began);
    json_set_int(begin, "started_at", invocation->started_at);
    return record;
}

bool record_read_begin(const cJSON *begin, Invocation *invocation)
{
    text_assign(&invocation->id, json_text(begin, "id"));
    text_assign(&invocation->env, json_text(begin, "env"));
    text_assign(&invocation->profile, json_text(begin, "profile"));
    text_assign(&invocation->selection, json_text(begin, "selection"));
    text_assign(&invocation->scope, json_text(begin, "scope"));
    json_assign(&invocation->parameters, json_get(begin, "parameters"));
    invocation->started_at = record_read_moment(begin, "started_at");
    return invocation->id && invocation->selection && invocation->scope && cJSON_IsObject(invocation->parameters);
}

static bool apply_begin(const cJSON *begin, Invocation *invocation)
{
    text_assign(&invocation->host, json_text(begin, "host"));
    text_assign(&invocation->configured, json_text(begin, "configured"));
    json_assign(&invocation->command, json_get(begin, "command"));
    invocation->deploy_is_due = json_true(begin, "deploy_is_due");
    invocation->began = record_read_moment(begin, "sequence");
    return record_read_begin(begin, invocation) && invocation->host;
}

static void write_node(const Invocation *invocation, const Step *step, cJSON *entry)
{
    cJSON *needs = json_set(entry, "needs", cJSON_CreateArray());
    FOR_EACH (const Step, need, step->needs)
        cJSON_AddItemToArray(needs, json_new_int(need->position));
    if (step->index == NOT_SELECTED)
        return;
    json_set_text(entry, "id", step->id);
    json_set_text(entry, "path", step->path);
    json_set_text(entry, "identity", step->identity);
    if (step->round)
        json_set_int(entry, "round", step->round);
    json_set_text(entry, "task_key", step->task_key);
    json_set_text(entry, "parameters", step->parameters_digest);
    const Attempt *attempt = invocation->attempts->pdata[step->index];
    if (!attempt->submission && status_is_success(attempt->outcome.status))
        json_set(entry, "reused", attempt_to_json(attempt));
}

cJSON *record_of_plan(const Invocation *invocation)
{
    cJSON *record = cJSON_CreateObject();
    cJSON *plan = json_set(record, "plan", cJSON_CreateObject());
    json_set_int(plan, "sequence", invocation->planned);
    json_set_copy(plan, "command", invocation->command);
    json_set_bool(plan, "deploy_is_due", invocation->deploy_is_due);
    json_set_copy(plan, "deployed", invocation->deployed);
    json_set_text(plan, "job_label", invocation->job_label);
    json_set_text(plan, "shared_folder", invocation->shared_folder);
    json_set_copy(plan, "compute", invocation->compute);
    cJSON *left_out = json_set(plan, "left_out", cJSON_CreateArray());
    FOR_EACH (const LeftOut, item, invocation->plan->left_out) {
        cJSON *entry = json_append_object(left_out);
        json_set_text(entry, "name", item->name);
        json_set_text(entry, "reason", item->reason);
    }
    cJSON *graph = json_set(plan, "graph", cJSON_CreateArray());
    FOR_EACH (const Step, step, invocation->plan->graph)
        write_node(invocation, step, json_append_object(graph));
    return record;
}

bool record_read_needs(const cJSON *entry, const Plan *plan, Step *step)
{
    const cJSON *number;
    cJSON_ArrayForEach (number, json_get(entry, "needs")) {
        Step *need = element_at(plan->graph, number);
        if (!need || need == step)
            return false;
        g_ptr_array_add(step->needs, need);
    }
    return true;
}

void record_read_left_out(const cJSON *list, Plan *plan)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list)
        plan_leave_out(plan, json_text_or(entry, "name", ""), json_text_or(entry, "reason", ""));
}

// Appends to `reused` the Success of a selected step, or NULL.
static bool read_node(const cJSON *entry, Plan *plan, GPtrArray *reused)
{
    const char *id = json_text(entry, "id");
    Step *step = plan_add(plan, id, id != NULL);
    if (!record_read_needs(entry, plan, step))
        return false;
    if (!id)
        return true;
    step->path = g_strdup(json_text(entry, "path"));
    step->identity = g_strdup(json_text(entry, "identity"));
    step->round = (guint)CLAMP(json_int(entry, "round"), 0, G_MAXINT);
    step->task_key = g_strdup(json_text(entry, "task_key"));
    step->parameters_digest = g_strdup(json_text(entry, "parameters"));
    Success success = success_from_json(json_get(entry, "reused"));
    g_ptr_array_add(reused, json_get(entry, "reused") ? g_memdup2(&success, sizeof success) : NULL);
    return step->path && step->task_key && step->parameters_digest;
}

static bool apply_plan(const cJSON *json, Invocation *invocation)
{
    g_autoptr(Plan) plan = plan_new();
    g_autoptr(GPtrArray) reused = g_ptr_array_new_with_free_func(g_free);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(json, "graph"))
        if (!read_node(entry, plan, reused))
            return false;
    record_read_left_out(json_get(json, "left_out"), plan);
    invocation_set_plan(invocation, g_steal_pointer(&plan), (const Success *const *)reused->pdata);
    invocation->planned = record_read_moment(json, "sequence");
    invocation->deploy_is_due = json_true(json, "deploy_is_due");
    json_assign(&invocation->command, json_get(json, "command"));
    json_assign(&invocation->deployed, json_get(json, "deployed"));
    text_assign(&invocation->job_label, json_text(json, "job_label"));
    text_assign(&invocation->shared_folder, json_text(json, "shared_folder"));
    json_assign(&invocation->compute, json_get(json, "compute"));
    return invocation_has_plan(invocation);
}

cJSON *record_of_deploy(const Invocation *invocation)
{
    cJSON *record = cJSON_CreateObject();
    json_set_bool(record, "deploy.is_due", invocation->deploy_is_due);
    json_set_copy(record, "deploy.deployed", invocation->deployed);
    return record;
}

static bool apply_deploy(const cJSON *json, Invocation *invocation)
{
    invocation->deploy_is_due = json_true(json, "is_due");
    json_assign(&invocation->deployed, json_get(json, "deployed"));
    return true;
}

static const char *const kind_names[] = {
    [SUBMISSION_ONE_TIME] = "one_time",
    [SUBMISSION_JOB_RUN] = "job_run",
    [SUBMISSION_REPAIR] = "repair",
};

static bool read_kind(const cJSON *json, Submission *submission)
{
    submission->repair = cJSON_Duplicate(json_get(json, "repair"), true);
    submission->jobs = (guint)CLAMP(json_int(json, "jobs"), 0, G_MAXINT16);
    for (size_t i = 0; i < G_N_ELEMENTS(kind_names); i++) {
        if (json_is(json, "kind", kind_names[i])) {
            submission->kind = (SubmissionKind)i;
            return (submission->kind == SUBMISSION_REPAIR) == (submission->repair != NULL);
        }
    }
    return false;
}

cJSON *record_of_submission(const Submission *submission)
{
    cJSON *record = cJSON_CreateObject();
    cJSON *json = json_set(record, "submission", cJSON_CreateObject());
    json_set_text(json, "token", submission->token);
    json_set_text(json, "kind", kind_names[submission->kind]);
    json_set_copy(json, "repair", submission->repair);
    json_set_int(json, "jobs", submission->jobs);
    json_set_int(json, "sequence", submission->sequence);
    json_set_int(json, "submitted_at", submission->submitted_at);
    cJSON *attempts = json_set(json, "attempts", cJSON_CreateArray());
    FOR_EACH (const Attempt, attempt, submission->attempts) {
        cJSON *entry = json_append_object(attempts);
        json_set_int(entry, "step", attempt->step->index);
        if (attempt->engine_retries)
            json_set_int(entry, "engine_retries", attempt->engine_retries);
        json_set(entry, "inputs", inputs_to_json(&attempt->inputs));
    }
    return record;
}

static bool apply_submission(const cJSON *json, Invocation *invocation)
{
    const char *token = json_text(json, "token");
    if (!token)
        return false;
    Submission *submission =
        submission_new(token, record_read_moment(json, "sequence"), record_read_moment(json, "submitted_at"));
    invocation_add_submission(invocation, submission);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(json, "attempts")) {
        const Attempt *latest = record_find_attempt(invocation, json_get(entry, "step"));
        if (!latest)
            return false;
        Inputs inputs = inputs_from_json(json_get(entry, "inputs"));
        Attempt *attempt = invocation_submit(invocation, submission, latest->step, inputs);
        attempt->engine_retries = (int)CLAMP(json_int(entry, "engine_retries"), 0, G_MAXINT);
    }
    return read_kind(json, submission) && submission->attempts->len > 0;
}

cJSON *record_of_news(const Invocation *invocation, const Submission *submission, const GPtrArray *attempts)
{
    cJSON *record = cJSON_CreateObject();
    cJSON *news = json_set(record, "news", cJSON_CreateObject());
    json_set_text(news, "token", submission->token);
    if (submission->run_id)
        json_set_int(news, "run_id", submission->run_id);
    json_set_text(news, "url", submission->url);
    if (submission->is_missing)
        json_set_bool(news, "is_missing", true);
    if (submission->was_not_allowed)
        json_set_bool(news, "was_not_allowed", true);
    json_set_text(news, "run_error", invocation->run_error);
    cJSON *list = json_set(news, "attempts", cJSON_CreateArray());
    FOR_EACH (const Attempt, attempt, attempts) {
        cJSON *entry = attempt_to_json(attempt);
        cJSON_DeleteItemFromObjectCaseSensitive(entry, "run_id");
        cJSON_DeleteItemFromObjectCaseSensitive(entry, "url");
        json_set_int(entry, "attempt", attempt->position);
        cJSON_AddItemToArray(list, entry);
    }
    return record;
}

// A token can be sent more than once, and news are about the latest time.
static Submission *find_submission(const Invocation *invocation, const char *token)
{
    for (guint i = invocation->submissions->len; i-- > 0;) {
        Submission *submission = invocation->submissions->pdata[i];
        if (streq(submission->token, token))
            return submission;
    }
    return NULL;
}

static bool apply_news(const cJSON *news, Invocation *invocation)
{
    Submission *submission = find_submission(invocation, json_text(news, "token"));
    if (!submission)
        return false;
    if (submission->run_id != json_int(news, "run_id") || !streq(submission->url, json_text(news, "url")))
        submission_set_run(submission, json_int(news, "run_id"), json_text(news, "url"));
    submission->is_missing = json_true(news, "is_missing");
    submission->was_not_allowed = json_true(news, "was_not_allowed");
    text_assign(&invocation->run_error, json_text(news, "run_error"));
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(news, "attempts")) {
        Attempt *attempt = element_at(submission->attempts, json_get(entry, "attempt"));
        Outcome outcome;
        if (!attempt || !outcome_from_json(entry, &outcome))
            return false;
        if (attempt->outcome.status == STATUS_UNKNOWN)
            output_clear(&attempt->output); // it only said why nothing was known
        if (!attempt_update(attempt, &outcome, record_read_moment(entry, "ended")))
            return false;
    }
    return true;
}

cJSON *record_of_output(const Attempt *attempt)
{
    const Output *output = &attempt->output;
    if (!output->result && !output->error && !output->trace && !output->hint)
        return NULL;
    cJSON *record = cJSON_CreateObject();
    cJSON *json = json_set(record, "output", cJSON_CreateObject());
    json_set_text(json, "token", attempt->submission->token);
    json_set_int(json, "attempt", attempt->position);
    json_set_text(json, "result", output->result);
    json_set_text(json, "error", output->error);
    json_set_text(json, "trace", output->trace);
    json_set_text(json, "hint", output->hint);
    return record;
}

void record_read_output(const cJSON *json, Output *output)
{
    text_assign(&output->result, json_text(json, "result"));
    text_assign(&output->error, json_text(json, "error"));
    text_assign(&output->trace, json_text(json, "trace"));
    text_assign(&output->hint, json_text(json, "hint"));
}

static bool apply_output(const cJSON *json, Invocation *invocation)
{
    const Submission *submission = find_submission(invocation, json_text(json, "token"));
    Attempt *attempt = submission ? element_at(submission->attempts, json_get(json, "attempt")) : NULL;
    if (attempt)
        record_read_output(json, &attempt->output);
    return attempt != NULL;
}

cJSON *record_of_end(const Invocation *invocation)
{
    cJSON *record = cJSON_CreateObject();
    json_set_text(record, "end.status", status_name(invocation->status));
    json_set_text(record, "end.error", invocation->error);
    json_set_int(record, "end.duration", invocation->duration);
    if (invocation->was_duplicate)
        json_set_bool(record, "end.was_duplicate", true);
    return record;
}

bool record_read_end(const cJSON *end, Invocation *invocation)
{
    Status status;
    if (!status_from_name(json_text(end, "status"), &status))
        return false;
    invocation_end(invocation, status, json_text(end, "error"));
    invocation->duration = record_read_moment(end, "duration");
    invocation->was_duplicate |= json_true(end, "was_duplicate");
    return true;
}

cJSON *record_of_fetch(Millis recorded_at)
{
    cJSON *record = cJSON_CreateObject();
    json_set_int(record, "fetched.recorded_at", recorded_at);
    return record;
}

static bool apply_fetch(const cJSON *json, Invocation *invocation)
{
    invocation->recorded_at = record_read_moment(json, "recorded_at");
    return true;
}

bool record_apply(const cJSON *record, Invocation *invocation)
{
    static const struct {
        const char *key;
        bool (*apply)(const cJSON *json, Invocation *invocation);
    } kinds[] = {
        {"news", apply_news},     {"submission", apply_submission}, {"output", apply_output}, {"plan", apply_plan},
        {"deploy", apply_deploy}, {"end", record_read_end},         {"fetched", apply_fetch},
    };
    if (!invocation->id)
        return apply_begin(json_get(record, "begin"), invocation);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (json_get(record, kinds[i].key))
            return kinds[i].apply(json_get(record, kinds[i].key), invocation);
    // A line with only the version marks where a journal in format 1 goes on in this format.
    return json_get(record, "version") != NULL;
}
