#include "deploy/manifest.h"

#include "api/workspace.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "deploy/origin.h"

#include <string.h>

#define MANIFEST_VERSION 1
#define LONGEST_WAIT_FOR_ORIGIN clock_from_wall(2 * SECOND)

static const char *const format_names[] = {
    [FORMAT_FILE] = "file", [FORMAT_SOURCE] = "source", [FORMAT_JUPYTER] = "jupyter"};

Manifest *manifest_new(const char *project, const char *environment, const char *writer)
{
    Manifest *manifest = g_new(Manifest, 1);
    *manifest = (Manifest){g_strdup(project), g_strdup(environment), g_strdup(writer),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return manifest;
}

void manifest_free(Manifest *manifest)
{
    g_free(manifest->project);
    g_free(manifest->environment);
    g_free(manifest->writer);
    cJSON_Delete(manifest->origin);
    g_hash_table_unref(manifest->records);
    g_free(manifest);
}

void manifest_add(Manifest *manifest, const char *name, const Record *record)
{
    if (version_exists(&record->deployed) || version_exists(&record->pending))
        g_hash_table_replace(manifest->records, g_strdup(name), g_memdup2(record, sizeof *record));
}

static Version parse_version(const cJSON *json)
{
    Version version = {0};
    for (Format format = FORMAT_FILE; format <= FORMAT_JUPYTER; format++) {
        if (!json_is(json, "format", format_names[format]) || !json_text_or(json, "fingerprint", NULL))
            continue;
        version.format = format;
        version.holds_secret = json_true(json, "holds_secret");
        g_strlcpy(version.digest.hex, json_text_or(json, "digest", ""), sizeof version.digest.hex);
        Fingerprint *fingerprint = &version.fingerprint;
        g_strlcpy(fingerprint->content.hex, json_text(json, "fingerprint"), sizeof fingerprint->content.hex);
        g_strlcpy(fingerprint->environment.hex, json_text_or(json, "notebook_environment", ""),
                  sizeof fingerprint->environment.hex);
        g_strlcpy(fingerprint->environment_version, json_text_or(json, "environment_version", ""),
                  sizeof fingerprint->environment_version);
    }
    return version;
}

// No name that a deploy records can lead out of the workspace folder, or into the deploy's own.
static bool is_deployable(const char *name, bool may_be_hidden)
{
    g_autofree char *enclosed = g_strconcat("/", name, "/", NULL);
    if (!g_utf8_validate(name, -1, NULL) || strstr(enclosed, "//"))
        return false;
    if (!may_be_hidden)
        return !strstr(enclosed, "/.");
    return !strstr(enclosed, "/./") && !strstr(enclosed, "/../") && !g_str_has_prefix(enclosed, "/" STATE_FOLDER "/");
}

Manifest *manifest_parse(GBytes *content, bool has_hidden_files, GError **error)
{
    g_autoptr(cJSON) json = json_parse_bytes(content);
    gint64 version = json_int(json, "version");
    if (version > MANIFEST_VERSION)
        return fail_null(error, ERROR_REFUSED,
                         "it has format version %" G_GINT64_FORMAT ", which is newer than this program's (%d). "
                         "Upgrade databricks-run.",
                         version, MANIFEST_VERSION);
    const char *project = json_text(json, "project"), *environment = json_text(json, "environment");
    const cJSON *objects = json_get(json, "objects"), *object;
    if (version != MANIFEST_VERSION || !project || !environment || !cJSON_IsObject(objects))
        return fail_null(error, ERROR_NOT_FOUND, "it is damaged");
    Manifest *manifest = manifest_new(project, environment, json_text(json, "writer"));
    manifest->origin = origin_parse(json_get(json, "deployed"));
    cJSON_ArrayForEach (object, objects) {
        Record record = {parse_version(object), .pending = parse_version(json_get(object, "pending"))};
        g_strlcpy(record.stamp.text, json_text_or(object, "stamp", ""), sizeof record.stamp.text);
        if (is_deployable(object->string, has_hidden_files))
            manifest_add(manifest, object->string, &record);
    }
    return manifest;
}

static cJSON *print_version(const Version *version)
{
    cJSON *json = cJSON_CreateObject();
    if (version_exists(version)) {
        json_set_text(json, "format", format_names[version->format]);
        json_set_text(json, "digest", version->digest.hex);
        json_set_text(json, "fingerprint", version->fingerprint.content.hex);
        json_set_text(json, "notebook_environment", version->fingerprint.environment.hex);
        json_set_text(json, "environment_version", version->fingerprint.environment_version);
        if (version->holds_secret)
            json_set_bool(json, "holds_secret", true);
    }
    return json;
}

char *manifest_print(const Manifest *manifest)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    json_set_int(json, "version", MANIFEST_VERSION);
    json_set_text(json, "project", manifest->project);
    json_set_text(json, "environment", manifest->environment);
    json_set_text(json, "writer", manifest->writer);
    json_set_copy(json, "deployed", manifest->origin);
    cJSON *objects = json_set(json, "objects", cJSON_CreateObject());
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(manifest->records), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        const Record *record = g_hash_table_lookup(manifest->records, name->data);
        cJSON *object = print_version(&record->deployed);
        json_set_text(object, "stamp", record->stamp.text);
        json_set(object, "pending", print_version(&record->pending));
        json_drop_empty(object);
        cJSON_AddItemToObject(objects, name->data, object);
    }
    return json_print(json);
}

bool manifest_equal(const Manifest *a, const Manifest *b)
{
    Manifest b_by_same_writer = {b->project, b->environment, a->writer, b->records, a->origin};
    g_autofree char *first = manifest_print(a);
    g_autofree char *second = manifest_print(&b_by_same_writer);
    return streq(first, second) && origin_is_same_code(a->origin, b->origin);
}

Call *manifest_start_origin(Api *api, const char *folder)
{
    g_autofree char *path = workspace_path(folder, MANIFEST_NAME);
    g_autofree char *url = workspace_export_path(path, "AUTO", true);
    return api_start(api,
                     &(Request){.url = url, .retry = RETRY_NEVER, .deadline = clock_now() + LONGEST_WAIT_FOR_ORIGIN});
}

cJSON *manifest_finish_origin(Call *call, char **environment)
{
    g_autoptr(cJSON) manifest = call_json(call, NULL);
    *environment = g_strdup(json_text(manifest, "environment"));
    return origin_parse(json_get(manifest, "deployed"));
}
