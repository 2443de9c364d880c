#include "net/reply.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

// The reason in an HTML page, or the text itself.
static char *page_reason(const Reply *reply)
{
    gsize size;
    const char *data = g_bytes_get_data(reply->body, &size);
    g_autofree char *text = g_strstrip(g_strndup(size ? data : "", MIN(size, 8192)));
    if (*text != '<')
        return g_steal_pointer(&text);
    const char *tag = strstr(text, "<pre>");
    tag = tag ? tag : strstr(text, "<title>");
    const char *reason = tag ? strchr(tag, '>') + 1 : "";
    return g_strndup(reason, strcspn(reason, "<"));
}

static char *reason_of(const Reply *reply)
{
    static const char *const keys[] = {"message", "error_description", "errorSummary", "detail", "error"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (json_text_or(reply->json, keys[i], NULL))
            return g_strdup(json_text(reply->json, keys[i]));
    const char *phrase = g_hash_table_lookup(reply->headers, "x-databricks-reason-phrase");
    return phrase ? g_strdup(phrase) : page_reason(reply);
}

// Passing conditions that Databricks reports with a 4xx status.
static bool is_passing(const char *code, const char *reason)
{
    return text_in(code, "REQUEST_LIMIT_EXCEEDED COULD_NOT_ACQUIRE_LOCK TEMPORARILY_UNAVAILABLE") ||
           strstr(reason, "worker environment") || strstr(reason, "UnknownWorkerEnvironmentException") ||
           strstr(reason, "ClusterNotReadyException") || strstr(reason, "RPC token bucket limit");
}

static ErrorCode classify(long status, const char *code, const char *reason)
{
    if (status == 408 || status == 429 || (status >= 500 && status != 501) || is_passing(code, reason))
        return ERROR_UNREACHABLE;
    if (status == 401 || status == 403)
        return ERROR_DENIED;
    if (status == 404 || strstr(reason, "does not exist") || strstr(reason, "doesn't exist"))
        return ERROR_NOT_FOUND;
    if (status == 409 || text_in(code, "INVALID_STATE RESOURCE_ALREADY_EXISTS") || strstr(reason, "already exists"))
        return ERROR_CONFLICT;
    return ERROR_REFUSED;
}

bool reply_judge(Reply *reply, bool raw, GError **error)
{
    bool success = reply->status / 100 == 2;
    if (success && raw)
        return true;
    reply->json = g_bytes_get_size(reply->body) ? json_parse_bytes(reply->body) : cJSON_CreateObject();
    if (success)
        return reply->json ||
               fail(error, ERROR_UNREACHABLE,
                    "the reply (HTTP %ld) is not JSON: it was cut off, or is a login or proxy page", reply->status);
    if (reply->status / 100 == 3)
        return fail(
            error, ERROR_DENIED,
            "HTTP %ld: redirected, usually to a login page. Check the host, and that this network may reach it.",
            reply->status);
    g_autofree char *reason = reason_of(reply);
    const char *code = json_text_or(reply->json, "error_code", "");
    return fail(error, classify(reply->status, code, reason), "%s (HTTP %ld%s%s)", *reason ? reason : "no reason given",
                reply->status, *code ? " " : "", code);
}

void reply_clear(Reply *reply)
{
    g_clear_pointer(&reply->headers, g_hash_table_unref);
    g_clear_pointer(&reply->body, g_bytes_unref);
    g_clear_pointer(&reply->json, cJSON_Delete);
    reply->status = 0;
}
