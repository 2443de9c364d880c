#include "history/index.h"

#include "api/workspace.h"
#include "base/each.h"
#include "base/file.h"

#include <stdlib.h>
#include <string.h>

#define INDEX_VERSION 1
#define DURATIONS_KEPT 5

// The file is one flat object, whose keys are "version", "latest", "selection DIGEST" and "notebook PLACE PATH".
struct Index {
    cJSON *document;
    GHashTable *entries; // its members, since cJSON looks them up one by one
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
    g_autoptr(GBytes) content = file_read(path, 256 * MEGABYTE, NULL);
    g_autoptr(cJSON) document = content ? json_parse_bytes(content) : NULL;
    return json_int(document, "version") == INDEX_VERSION ? wrap(g_steal_pointer(&document)) : NULL;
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

static cJSON *entry_for(Index *index, const char *key)
{
    cJSON *entry = g_hash_table_lookup(index->entries, key);
    if (!entry) {
        entry = cJSON_AddObjectToObject(index->document, key);
        g_hash_table_insert(index->entries, entry->string, entry);
    }
    return entry;
}

static char *notebook_key(const char *place, const char *path)
{
    return g_strjoin(" ", "notebook", place, workspace_plain_path(path), NULL);
}

static void add_task(Index *index, const Invocation *invocation, const Task *task)
{
    g_autofree char *key = notebook_key(invocation->place, task->path);
    cJSON *entry = entry_for(index, key);
    if (task->submitted_at < json_int(entry, "attempt.submitted_at"))
        return;
    // A named run doesn't list the plain files. If they are later as they were before it, so they were during it.
    g_autofree char *files = g_strdup(task->ran_files ? task->ran_files : json_text(entry, "attempt.ran_files"));
    cJSON *attempt = json_set(entry, "attempt", task_write_attempt(task));
    json_set_text(attempt, "ran_files", files);
    json_set_text(attempt, "parameters", task->parameters_digest);
    json_set_text(attempt, "invocation", invocation->id);
    const char *bulky[] = {"result", "error", "trace", "hint"};
    for (size_t i = 0; i < G_N_ELEMENTS(bulky); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(attempt, bulky[i]);

    if (!status_is_success(task->status) || json_int(entry, "timed") == task->submitted_at)
        return;
    json_set_int(entry, "timed", task->submitted_at);
    cJSON *durations = json_get(entry, "durations");
    durations = cJSON_IsArray(durations) ? durations : json_set(entry, "durations", cJSON_CreateArray());
    cJSON_AddItemToArray(durations, json_new_int(task->duration));
    if (cJSON_GetArraySize(durations) > DURATIONS_KEPT)
        cJSON_DeleteItemFromArray(durations, 0);
}

void index_add(Index *index, const Invocation *invocation, bool live)
{
    bool planned = invocation->tasks->len > 0;
    if (!planned && (live || invocation->defers))
        return;
    g_autofree char *key = g_strconcat("selection ", invocation->selection, NULL);
    cJSON *selection = entry_for(index, key), *latest = entry_for(index, "latest");
    if (g_strcmp0(invocation->id, json_text(selection, "id")) >= 0) {
        json_set_text(selection, "id", invocation->id);
        json_set(selection, "open", cJSON_CreateBool(live || invocation_count(invocation, status_is_open)));
    }
    if (planned && invocation->planned_at >= json_int(latest, "planned_at")) {
        json_set_text(latest, "id", invocation->id);
        json_set_int(latest, "planned_at", invocation->planned_at);
    }
    Millis moment = MAX(invocation->started_at + invocation->lead, invocation->planned_at);
    FOR_EACH (const Task, task, invocation->tasks) {
        moment = MAX(moment, MAX(task->submitted_at, task->finished_at));
        if (task->submitted_at)
            add_task(index, invocation, task);
    }
    json_set_int(latest, "moment", MAX(moment, index_moment(index)));
}

Millis index_moment(const Index *index)
{
    return CLAMP(json_int(g_hash_table_lookup(index->entries, "latest"), "moment"), 0, LAST_MOMENT);
}

const char *index_latest(const Index *index)
{
    return json_text(g_hash_table_lookup(index->entries, "latest"), "id");
}

const char *index_latest_of(const Index *index, const char *selection, bool *open)
{
    g_autofree char *key = g_strconcat("selection ", selection, NULL);
    const cJSON *entry = g_hash_table_lookup(index->entries, key);
    *open = json_true(entry, "open");
    return json_text(entry, "id");
}

static const cJSON *notebook_entry(const Index *index, const char *place, const char *path)
{
    g_autofree char *key = notebook_key(place, path);
    return g_hash_table_lookup(index->entries, key);
}

const cJSON *index_attempt(const Index *index, const char *place, const char *path)
{
    return json_get(notebook_entry(index, place, path), "attempt");
}

static int compare_millis(const void *a, const void *b)
{
    return (*(const Millis *)a > *(const Millis *)b) - (*(const Millis *)a < *(const Millis *)b);
}

Millis index_usual(const Index *index, const char *place, const char *path)
{
    Millis durations[DURATIONS_KEPT] = {0};
    size_t count = 0;
    const cJSON *duration;
    cJSON_ArrayForEach (duration, json_get(notebook_entry(index, place, path), "durations"))
        if (count < DURATIONS_KEPT)
            durations[count++] = CLAMP(json_int(duration, NULL), 0, 1000 * HOUR);
    qsort(durations, count, sizeof *durations, compare_millis);
    return count ? (durations[(count - 1) / 2] + durations[count / 2]) / 2 : 0;
}
