#include "api/sql.h"

#include "api/launch.h"
#include "api/resolve.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define STATEMENTS "/api/2.0/sql/statements"
#define WAREHOUSE_ID_LENGTH 16
// The API's documentation warns that a statement's status can take this long.
#define SLOWEST_STATUS (5 * SECOND)

static char *the_only_warehouse(Api *api, GError **error)
{
    g_autoptr(cJSON) all = kind_list_all(api, KIND_WAREHOUSE, error);
    if (!all)
        return NULL;
    if (cJSON_GetArraySize(all) == 1)
        return g_strdup(json_text_or(all->child, "id", ""));
    if (!all->child)
        return fail_null(error, ERROR_REFUSED, "there is no SQL warehouse that you may use. Ask for CAN USE on one.");
    g_autofree char *choices = kind_describe(KIND_WAREHOUSE, all);
    return fail_null(error, ERROR_USAGE, "choose a warehouse with --warehouse, or with the warehouse_id setting:%s",
                     choices);
}

char *sql_choose_warehouse(Api *api, const Settings *settings, const char *wanted, GError **error)
{
    g_autofree char *setting = NULL;
    if (!wanted && !settings_text(settings, "warehouse_id", &setting, error))
        return NULL;
    if (!wanted)
        wanted = setting ? setting : g_getenv("DATABRICKS_WAREHOUSE_ID");
    if (!wanted || !*wanted)
        return the_only_warehouse(api, error);
    if (strlen(wanted) == WAREHOUSE_ID_LENGTH && strspn(wanted, "0123456789abcdef") == WAREHOUSE_ID_LENGTH)
        return g_strdup(wanted);
    g_autoptr(cJSON) warehouse = resolve(api, KIND_WAREHOUSE, wanted, error);
    return warehouse ? g_strdup(json_text_or(warehouse, "id", wanted)) : NULL;
}

static cJSON *bind_parameters(const cJSON *parameters)
{
    cJSON *bound = cJSON_CreateArray();
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, parameters) {
        // The name may be written as its marker is, with a colon before it.
        g_auto(GStrv) name_and_type = g_strsplit(parameter->string + (*parameter->string == ':'), ":", 2);
        cJSON *entry = json_append_object(bound);
        json_set_text(entry, "name", name_and_type[0]);
        json_set_text(entry, "type", name_and_type[0] ? name_and_type[1] : NULL);
        json_set_text(entry, "value", parameter->valuestring);
    }
    return bound;
}

static cJSON *submit(Api *api, const SqlStatement *statement, bool small, GError **error)
{
    g_autoptr(cJSON) body = cJSON_CreateObject();
    json_set_text(body, "warehouse_id", statement->warehouse_id);
    json_set_text(body, "statement", statement->text);
    json_set_text(body, "catalog", statement->catalog);
    json_set_text(body, "schema", statement->schema);
    if (cJSON_GetArraySize(statement->parameters) > 0)
        json_set(body, "parameters", bind_parameters(statement->parameters));
    if (statement->row_limit)
        json_set_int(body, "row_limit", statement->row_limit);
    if (statement->byte_limit)
        json_set_int(body, "byte_limit", statement->byte_limit);
    // An inline result that proves too large is lost, and could be had only by running the statement again.
    json_set_text(body, "disposition", small ? "INLINE" : "EXTERNAL_LINKS");
    json_set_text(body, "format", "JSON_ARRAY");
    // While the server holds its reply there is no id, and so no way to cancel.
    json_set_text(body, "wait_timeout", "0s");
    return launch(api, &(Request){"POST", STATEMENTS, .json = body}, "statement_id",
                  "The statement may be running, or have run: see the warehouse's query history.", error);
}

cJSON *sql_start(Api *api, const SqlStatement *statement, GError **error)
{
    g_autoptr(GError) cause = NULL;
    cJSON *status = submit(api, statement, statement->small, &cause);
    if (status)
        return status;
    // A workspace can have links turned off. A statement that it has refused has not run.
    bool refused = error_is(cause, ERROR_REFUSED) || error_is(cause, ERROR_DENIED);
    if (refused && !statement->small && strstr(cause->message, "EXTERNAL_LINKS"))
        return submit(api, statement, true, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

char *sql_path(const char *id, const char *rest)
{
    g_autofree char *escaped = g_uri_escape_string(id, NULL, false);
    return g_strconcat(STATEMENTS "/", escaped, rest, NULL);
}

const char *sql_state(const cJSON *status)
{
    return json_text_or(status, "status.state", "UNKNOWN");
}

bool sql_has_ended(const cJSON *status)
{
    return text_in(sql_state(status), "SUCCEEDED FAILED CANCELED CLOSED");
}

bool sql_wait(Api *api, cJSON **status, bool cancels, Millis timeout, GError **error)
{
    if (sql_has_ended(*status))
        return true;
    const char *id = json_text_or(*status, "statement_id", "");
    g_autofree char *path = sql_path(id, ""), *cancel = cancels ? sql_path(id, "/cancel") : NULL;
    g_autofree char *what = g_strconcat("statement ", id, NULL);
    Work work = {path, .cancel_path = cancel, .ended = sql_has_ended, .brief = true};
    return launch_follow(api, &work, what, sql_state, timeout, status, error);
}

bool sql_check(const cJSON *status, GError **error)
{
    const char *state = sql_state(status);
    const char *fallback = streq(state, "CLOSED") ? "it ran, but its result is no longer kept" : NULL;
    const char *message = json_text_or(status, "status.error.message", fallback);
    if (streq(state, "SUCCEEDED"))
        return true;
    return fail(error, ERROR_FAILED, "statement %s is %s%s%s", json_text_or(status, "statement_id", "?"), state,
                message ? ": " : "", message ? message : "");
}

cJSON *sql_run(Api *api, const SqlStatement *statement, GError **error)
{
    g_autoptr(cJSON) status = sql_start(api, statement, error);
    if (!status)
        return NULL;
    if (!sql_wait(api, &status, true, 0, error))
        return NULL;
    if (!sql_check(status, error))
        return NULL;
    return g_steal_pointer(&status);
}

cJSON *sql_get(Api *api, const char *id, GError **error)
{
    g_autofree char *path = sql_path(id, "");
    return api_send(api, &(Request){.url = path, .slow = SLOWEST_STATUS}, error);
}

bool sql_cancel(Api *api, const char *id, GError **error)
{
    g_autofree char *path = sql_path(id, "/cancel");
    return launch_stop(api, path, NULL, error);
}
