#include "export/export.h"

#include "api/files.h"
#include "api/sql.h"
#include "base/error.h"
#include "base/text.h"
#include "export/columns.h"

#include <string.h>

// Removes the backticks around a part, and says whether it is a valid name.
// Unity Catalog allows no dot, space, slash or control character in a name, even in backticks.
static bool unquote(char *part)
{
    size_t length = strlen(g_strstrip(part));
    if (length >= 2 && part[0] == '`' && part[length - 1] == '`') {
        g_autoptr(GString) inner = g_string_new_len(part + 1, (gssize)length - 2);
        g_string_replace(inner, "``", "`", 0);
        g_strlcpy(part, inner->str, length);
    }
    for (const char *at = part; *at; at++)
        if (g_ascii_iscntrl(*at) || strchr(" /.", *at))
            return false;
    return *part != '\0';
}

bool full_name_parse(FullName *full, const char *typed, const char *catalog, const char *schema, const char *option,
                     GError **error)
{
    g_auto(GStrv) parts = g_strsplit(typed, ".", -1);
    guint count = g_strv_length(parts);
    full->name = g_strdup(count >= 1 ? parts[count - 1] : NULL);
    full->schema = g_strdup(count >= 2 ? parts[count - 2] : schema);
    full->catalog = g_strdup(count >= 3 ? parts[count - 3] : catalog);
    if (count > 3 || !full->catalog || !full->schema || !full->name)
        return fail(error, ERROR_USAGE,
                    "%s takes CATALOG.SCHEMA.NAME, not '%s'. The `catalog` and `schema` settings can supply the first "
                    "two.",
                    option, typed);
    if (unquote(full->catalog) && unquote(full->schema) && unquote(full->name))
        return true;
    return fail(error, ERROR_USAGE, "%s '%s': a name cannot be empty, or hold a space, a slash or a dot", option,
                typed);
}

void full_name_clear(FullName *full)
{
    g_free(full->catalog);
    g_free(full->schema);
    g_free(full->name);
}

char *full_name_text(const FullName *full)
{
    return g_strjoin(".", full->catalog, full->schema, full->name, NULL);
}

static char *quoted_schema(const FullName *full)
{
    g_autofree char *catalog = quote_identifier(full->catalog), *schema = quote_identifier(full->schema);
    return g_strjoin(".", catalog, schema, NULL);
}

static char *quoted(const FullName *full)
{
    g_autofree char *schema = quoted_schema(full), *name = quote_identifier(full->name);
    return g_strjoin(".", schema, name, NULL);
}

static bool execute(Api *api, const Export *export, const char *text, GError **error)
{
    g_autoptr(cJSON) status = sql_run(api, &(SqlStatement){export->warehouse_id, text, .small = true}, error);
    return status != NULL;
}

// Creating takes a privilege even where the object exists, so a refusal is only noted, to explain a later failure.
static bool try_to_create(Api *api, const Export *export, const char *kind, const char *name, GString *refusals,
                          GError **error)
{
    g_autofree char *text = g_strdup_printf("CREATE %s IF NOT EXISTS %s", kind, name);
    g_autoptr(GError) cause = NULL;
    if (execute(api, export, text, &cause))
        return true;
    if (!error_is(cause, ERROR_FAILED))
        return fail_with(error, &cause);
    g_string_append_printf(refusals, "\n  %s: %s", text, cause->message);
    return true;
}

static void name_volume_grant(const Export *export, GError **error)
{
    g_autofree char *volume = quoted(export->volume);
    error_append(error,
                 "The rows are staged in a volume. Use --volume to name another, or have its owner run:\n"
                 "  GRANT READ VOLUME, WRITE VOLUME ON VOLUME %s TO `you`",
                 volume);
}

static bool upload(Api *api, const Export *export, const char *path, GError **error)
{
    if (files_put(api, path, export->staging->file, true, error))
        return true;
    if (error_is(*error, ERROR_DENIED))
        name_volume_grant(export, error);
    if (error_is(*error, ERROR_NOT_FOUND))
        error_append(error, "Creating the volume needs CREATE VOLUME on its schema. --volume names an existing one.");
    return false;
}

static bool replace_table(Api *api, const Export *export, const char *path, GError **error)
{
    g_autofree char *table = quoted(export->table);
    // One statement, so one Delta transaction: readers see the old rows or the new ones.
    g_autofree char *query = staging_query(export->staging, path);
    g_autofree char *text = g_strdup_printf("CREATE OR REPLACE TABLE %s USING DELTA AS %s", table, query);
    if (execute(api, export, text, error))
        return true;
    if (strstr((*error)->message, "READ VOLUME") || strstr((*error)->message, "READ_VOLUME"))
        name_volume_grant(export, error);
    return false;
}

static void remove_staged_file(Api *api, const char *path)
{
    loop_acknowledge(api->loop);
    g_autoptr(GError) error = NULL;
    if (!files_delete(api, path, &error) && !error_is(error, ERROR_NOT_FOUND))
        user_tell(api->user, TONE_WARNING, "%s may be left behind: %s", path, error->message);
}

bool export_run(Api *api, const Export *export, GError **error)
{
    g_autofree char *schema = quoted_schema(export->table), *volume = quoted(export->volume);
    g_autoptr(GString) refusals = g_string_new(NULL);
    if (!try_to_create(api, export, "SCHEMA", schema, refusals, error))
        return false;
    if (!try_to_create(api, export, "VOLUME", volume, refusals, error))
        return false;

    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *path = g_strdup_printf("/Volumes/%s/%s/%s/export-%s.jsonl", export->volume->catalog,
                                            export->volume->schema, export->volume->name, unique);
    g_autoptr(GError) cause = NULL;
    bool uploaded = upload(api, export, path, &cause);
    bool loaded = uploaded && replace_table(api, export, path, &cause);
    if (uploaded || error_is(cause, ERROR_UNKNOWN) || error_is(cause, ERROR_INTERRUPTED))
        remove_staged_file(api, path);
    if (loaded)
        return true;
    if (refusals->len)
        error_append(&cause, "Before that, this had failed:%s", refusals->str);
    return fail_with(error, &cause);
}
