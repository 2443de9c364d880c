// The file is one JSON object. Beside "version" and "last", it has a member "step HOST ENV IDENTITY" for each step:
//
//   latest      the attempt that was submitted last, among those that are not in `open`
//   open        the attempts that may still be running, at most one for each set of parameters
//   active      {until, token}: the end of the attempt that ended last
//   started     the latest start of any attempt, by the workspace's clock
//   unrecorded  by invocation: the time of a record after which its command, on another machine, may have started it
//   durations   of the latest successes; `timed` is when the last of those was submitted
#include "history/index.h"

#include "base/each.h"
#include "base/file.h"
#include "base/text.h"
#include "history/records.h"

#include <stdlib.h>
#include <string.h>

#define INDEX_VERSION 2
#define LARGEST_INDEX (256 * MEGABYTE)
#define DURATIONS_KEPT 5
// A workspace forgets a run after this long, so asking about it would be no use.
#define RUNS_ARE_KEPT (60 * (24 * HOUR))

struct Index {
    cJSON *document;
    GHashTable *entries; // its members by key, since cJSON looks them up one by one
};

static Index *wrap(cJSON *document)
{
    Index *index = g_new(Index, 1);
    *index = (Index){document, g_hash_table_new(g_str_hash, g_str_equal)};
    for (cJSON *entry = document->child; entry; entry = entry->next)
        if (cJSON_IsObject(entry))
            g_hash_table_insert(index->entries, entry->string, entry);
    return index;
}

Index *index_new(void)
{
    cJSON *document = cJSON_CreateObject();
    json_set_int(document, "version", INDEX_VERSION);
    return wrap(document);
}

Index *index_load(const char *path)
{
    g_autoptr(GBytes) content = file_read(path, LARGEST_INDEX, NULL);
    g_autoptr(cJSON) document = content ? json_parse_bytes(content) : NULL;
    if (json_int(document, "version") != INDEX_VERSION)
        return NULL;
    return wrap(g_steal_pointer(&document));
}

bool index_save(const Index *index, const char *path, GError **error)
{
    g_autofree char *text = json_print(index->document);
    return file_replace(path, text, strlen(text), 0600, error);
}

void index_free(Index *index)
{
    g_hash_table_unref(index->entries);
    cJSON_Delete(index->document);
    g_free(index);
}

static cJSON *find_or_add_entry(Index *index, const char *key)
{
    cJSON *entry = g_hash_table_lookup(index->entries, key);
    if (!entry) {
        entry = cJSON_AddObjectToObject(index->document, key);
        g_hash_table_insert(index->entries, entry->string, entry);
    }
    return entry;
}

static char *key_of(const Invocation *invocation, const char *identity)
{
    return g_strjoin(" ", "step", invocation->host, invocation->env ? invocation->env : "", identity, NULL);
}

static char *step_key(const Invocation *invocation, const Step *step)
{
    return key_of(invocation, step_identity(step));
}

static const cJSON *find_step(const Index *index, const Invocation *invocation, const Step *step)
{
    g_autofree char *key = step_key(invocation, step);
    return g_hash_table_lookup(index->entries, key);
}

// In a backfill, one submission has a step once for each value, in their order.
static bool is_later(const cJSON *attempt, const cJSON *other)
{
    if (json_int(attempt, "submitted") != json_int(other, "submitted"))
        return json_int(attempt, "submitted") > json_int(other, "submitted");
    return json_int(attempt, "position") > json_int(other, "position");
}

// The attempt that was submitted last, or NULL.
static const cJSON *find_latest(const cJSON *entry)
{
    const cJSON *latest = json_get(entry, "latest"), *open;
    cJSON_ArrayForEach (open, json_get(entry, "open"))
        if (is_later(open, latest))
            latest = open;
    return latest;
}

// Takes an attempt that is not to be kept among the open ones.
static void file_as_past(cJSON *entry, cJSON *attempt)
{
    Sequence until = MAX(json_int(attempt, "ended"), json_int(attempt, "submitted"));
    if (until > json_int(entry, "active.until")) {
        json_set_int(entry, "active.until", until);
        json_set_text(entry, "active.token", json_text(attempt, "token"));
    }
    if (!is_later(json_get(entry, "latest"), attempt))
        json_set(entry, "latest", attempt);
    else
        cJSON_Delete(attempt);
}

// Whether there is no more reason to ask if an open attempt is running. A later attempt with the same parameters only
// started after it had been asked about.
static bool is_outdated_by(const cJSON *open, const Attempt *attempt)
{
    if (json_int(open, "submitted") >= attempt->submission->sequence)
        return false;
    return json_is(open, "inputs.parameters", attempt->inputs.parameters) ||
           attempt->submission->submitted_at - record_read_moment(open, "submitted_at") > RUNS_ARE_KEPT;
}

// Removes from the open attempts this one, which may have ended by now, and those that it outdates.
static void tidy_open_attempts(cJSON *entry, const Attempt *attempt)
{
    cJSON *list = json_get(entry, "open");
    for (cJSON *open = list ? list->child : NULL, *next; open; open = next) {
        next = open->next;
        if (json_is(open, "token", attempt->submission->token) &&
            json_is(open, "inputs.parameters", attempt->inputs.parameters))
            cJSON_Delete(cJSON_DetachItemViaPointer(list, open));
        else if (attempt_may_have_run(attempt) && is_outdated_by(open, attempt))
            file_as_past(entry, cJSON_DetachItemViaPointer(list, open));
    }
}

static cJSON *describe_attempt(const cJSON *entry, const Invocation *invocation, const Attempt *attempt)
{
    cJSON *json = attempt_to_json(attempt);
    json_set_text(json, "invocation", invocation->id);
    json_set_text(json, "token", attempt->submission->token);
    json_set_int(json, "submitted", attempt->submission->sequence);
    json_set_int(json, "position", attempt->position);
    json_set_int(json, "submitted_at", attempt->submission->submitted_at);
    json_set(json, "inputs", inputs_to_json(&attempt->inputs));
    // If the plain files are later as they were before a run by name, then so they were during it.
    const cJSON *previous = json_get(entry, "latest");
    if (!attempt->inputs.files && json_int(previous, "submitted") <= attempt->submission->sequence) {
        json_set_text(json, "inputs.files", json_text(previous, "inputs.files"));
        json_set_bool(json, "inputs.files_are_inherited", true);
    }
    return json;
}

static void add_duration(cJSON *entry, const Attempt *attempt)
{
    if (attempt->submission->sequence <= json_int(entry, "timed"))
        return;
    json_set_int(entry, "timed", attempt->submission->sequence);
    cJSON *durations = json_array_at(entry, "durations");
    cJSON_AddItemToArray(durations, json_new_int(attempt->outcome.duration));
    if (cJSON_GetArraySize(durations) > DURATIONS_KEPT)
        cJSON_DeleteItemFromArray(durations, 0);
}

static void add_attempt(Index *index, const Invocation *invocation, const Attempt *attempt, bool live)
{
    g_autofree char *key = step_key(invocation, attempt->step);
    cJSON *entry = find_or_add_entry(index, key);
    tidy_open_attempts(entry, attempt);
    if (!attempt_may_have_run(attempt))
        return;
    if (attempt->outcome.task.id && attempt->outcome.started_at > json_int(entry, "started"))
        json_set_int(entry, "started", attempt->outcome.started_at);
    cJSON *json = describe_attempt(entry, invocation, attempt);
    if (status_is_open(attempt->outcome.status)) {
        json_set_bool(json, "live", live);
        cJSON_AddItemToArray(json_array_at(entry, "open"), json);
    } else {
        file_as_past(entry, json);
    }
    if (attempt->outcome.status == STATUS_SUCCEEDED)
        add_duration(entry, attempt);
}

// A record is a few seconds behind, and stays so if its command is killed.
static void note_unrecorded_start(Index *index, const Invocation *invocation, const Attempt *attempt)
{
    g_autofree char *key = step_key(invocation, attempt->step);
    cJSON *unrecorded = json_get(g_hash_table_lookup(index->entries, key), "unrecorded");
    cJSON_DeleteItemFromObjectCaseSensitive(unrecorded, invocation->id);
    if (invocation_may_lack_runs(invocation) && !attempt->submission && !status_is_success(attempt->outcome.status)) {
        g_autofree char *path = g_strconcat("unrecorded.", invocation->id, NULL);
        json_set_int(find_or_add_entry(index, key), path, invocation->recorded_at);
    }
}

void index_add(Index *index, const Invocation *invocation, bool live)
{
    Sequence highest = MAX(invocation->began, invocation->planned);
    FOR_EACH (const Submission, submission, invocation->submissions) {
        highest = MAX(highest, submission->sequence);
        FOR_EACH (const Attempt, attempt, submission->attempts) {
            highest = MAX(highest, attempt->ended);
            add_attempt(index, invocation, attempt, live);
        }
    }
    if (invocation_has_plan(invocation))
        FOR_EACH (const Attempt, attempt, invocation->attempts)
            note_unrecorded_start(index, invocation, attempt);
    cJSON *last = find_or_add_entry(index, "last");
    json_set_int(last, "sequence", MAX(highest, index_last_sequence(index)));
    if (g_strcmp0(invocation->id, index_last_id(index)) > 0)
        json_set_text(last, "id", invocation->id);
    if (invocation_has_plan(invocation) && invocation->planned >= json_int(last, "plan.sequence")) {
        json_set_text(last, "plan.id", invocation->id);
        json_set_int(last, "plan.sequence", invocation->planned);
    }
}

Sequence index_last_sequence(const Index *index)
{
    return record_read_moment(g_hash_table_lookup(index->entries, "last"), "sequence");
}

const char *index_last_id(const Index *index)
{
    return json_text(g_hash_table_lookup(index->entries, "last"), "id");
}

const char *index_last_planned(const Index *index)
{
    return json_text(g_hash_table_lookup(index->entries, "last"), "plan.id");
}

GPtrArray *index_open_invocations(const Index *index, const Invocation *beside)
{
    g_autofree char *prefix = beside ? key_of(beside, "") : g_strdup("");
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *entry, *open;
    cJSON_ArrayForEach (entry, index->document) {
        if (!g_str_has_prefix(entry->string, prefix))
            continue;
        cJSON_ArrayForEach (open, json_get(entry, "open")) {
            char *id = (char *)json_text(open, "invocation");
            if (id && g_hash_table_add(seen, id))
                g_ptr_array_add(ids, g_strdup(id));
        }
    }
    return ids;
}

void past_attempt_clear(PastAttempt *attempt)
{
    inputs_clear(&attempt->inputs);
}

PastAttempt index_latest_attempt(const Index *index, const Invocation *invocation, const Step *step)
{
    const cJSON *latest = find_latest(find_step(index, invocation, step));
    return (PastAttempt){
        .invocation = json_text(latest, "invocation"),
        .token = json_text(latest, "token"),
        .submitted = json_int(latest, "submitted"),
        .run = success_from_json(latest),
        .inputs = inputs_from_json(json_get(latest, "inputs")),
    };
}

Activity index_last_activity(const Index *index, const Invocation *invocation, const Step *step)
{
    const cJSON *entry = find_step(index, invocation, step), *open;
    Activity last = {json_int(entry, "active.until"), json_text(entry, "active.token")};
    cJSON_ArrayForEach (open, json_get(entry, "open")) {
        // Of an attempt that nobody is following, we know only when it began.
        Sequence until = json_true(open, "live") ? NEVER : json_int(open, "submitted");
        if (until > last.until)
            last = (Activity){until, json_text(open, "token")};
    }
    return last;
}

Millis index_last_start(const Index *index, const Invocation *invocation, const Step *step)
{
    const cJSON *entry = find_step(index, invocation, step), *other;
    Millis start = json_int(entry, "started");
    cJSON_ArrayForEach (other, json_get(entry, "unrecorded"))
        if (!streq(other->string, invocation->id)) // a resume has looked for its own runs
            start = MAX(start, json_int(other, NULL));
    return start;
}

const char *index_left_running_by(const Index *index, const Invocation *invocation, const Step *step)
{
    const cJSON *open;
    cJSON_ArrayForEach (open, json_get(find_step(index, invocation, step), "open"))
        if (json_is(open, "inputs.parameters", step->parameters_digest) && !json_is(open, "invocation", invocation->id))
            return json_text(open, "invocation");
    return NULL;
}

static int compare_millis(const void *a, const void *b)
{
    Millis first = *(const Millis *)a, second = *(const Millis *)b;
    return (first > second) - (first < second);
}

Millis index_expected_duration(const Index *index, const Invocation *invocation, const Step *step)
{
    Millis durations[DURATIONS_KEPT] = {0};
    size_t count = 0;
    const cJSON *duration;
    cJSON_ArrayForEach (duration, json_get(find_step(index, invocation, step), "durations"))
        if (count < DURATIONS_KEPT)
            durations[count++] = CLAMP(json_int(duration, NULL), 0, RUNS_ARE_KEPT);
    if (count == 0)
        return 0;
    qsort(durations, count, sizeof *durations, compare_millis);
    return (durations[(count - 1) / 2] + durations[count / 2]) / 2;
}
