#include "net/reply.h"

#include "base/error.h"
#include "base/text.h"

#include <curl/curl.h>
#include <string.h>

// This much of an error page is searched for its reason.
#define PAGE_START 8192

// The reason in an HTML page, or the text itself.
static char *page_reason(const Reply *reply)
{
    gsize size;
    const char *data = g_bytes_get_data(reply->body, &size);
    g_autofree char *text = g_strstrip(g_strndup(size ? data : "", MIN(size, PAGE_START)));
    if (*text != '<')
        return g_steal_pointer(&text);
    const char *tag = strstr(text, "<pre>");
    if (!tag)
        tag = strstr(text, "<title>");
    const char *reason = tag ? strchr(tag, '>') + 1 : "";
    return g_strndup(reason, strcspn(reason, "<"));
}

static char *reason_of(const Reply *reply)
{
    static const char *const keys[] = {"message", "error_description", "errorSummary", "detail", "error"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (json_text_or(reply->json, keys[i], NULL))
            return g_strdup(json_text(reply->json, keys[i]));
    const char *phrase = reply_header(reply, "x-databricks-reason-phrase");
    return phrase ? g_strdup(phrase) : page_reason(reply);
}

// Passing conditions that Databricks reports with a 4xx status.
static bool is_passing(const char *code, const char *reason)
{
    return text_in(code, "REQUEST_LIMIT_EXCEEDED COULD_NOT_ACQUIRE_LOCK TEMPORARILY_UNAVAILABLE") ||
           strstr(reason, "worker environment") || strstr(reason, "UnknownWorkerEnvironmentException") ||
           strstr(reason, "ClusterNotReadyException") || strstr(reason, "RPC token bucket limit");
}

// "Not implemented" is a refusal, though it has the number of a server's error.
static bool server_has_failed(long status)
{
    return status >= HTTP_FIRST_SERVER_ERROR && status != HTTP_NOT_IMPLEMENTED;
}

static ErrorCode classify(const Reply *reply, const char *code, const char *reason)
{
    long status = reply->status;
    bool says_try_later = status == HTTP_REQUEST_TIMEOUT || status == HTTP_TOO_MANY_REQUESTS;
    if (server_has_failed(status) || says_try_later || is_passing(code, reason))
        return ERROR_UNREACHABLE;
    if (reply->is_blocked)
        return ERROR_REFUSED;
    if (reply_is_denial(reply))
        return ERROR_DENIED;
    if (status == HTTP_NOT_FOUND || strstr(reason, "does not exist") || strstr(reason, "doesn't exist"))
        return ERROR_NOT_FOUND;
    if (status == HTTP_CONFLICT || text_in(code, "INVALID_STATE RESOURCE_ALREADY_EXISTS") ||
        strstr(reason, "already exists"))
        return ERROR_CONFLICT;
    return ERROR_REFUSED;
}

bool http_is_success(long status)
{
    return status >= HTTP_OK && status < HTTP_FIRST_REDIRECT;
}

bool reason_is_network_block(const char *reason)
{
    return g_regex_match_simple("\\bIP (ACL|access list|address.* is blocked)|unauthorized network access|"
                                "public access is not allowed|private.link",
                                reason, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

bool reply_judge(Reply *reply, bool raw, gsize most_values, GError **error)
{
    bool success = http_is_success(reply->status);
    if (success && raw)
        return true;
    most_values = MAX(most_values, MOST_REPLY_VALUES);
    if (json_has_more_values(reply->body, most_values))
        return fail(error, ERROR_REFUSED, "the reply holds more than the limit of %zu values", most_values);
    reply->json = g_bytes_get_size(reply->body) ? json_parse_bytes(reply->body) : cJSON_CreateObject();
    if (success && reply->json)
        return true;
    if (success)
        return fail(error, ERROR_UNREACHABLE,
                    "the reply (HTTP %ld) is not JSON: it was cut off, or is a login or proxy page", reply->status);
    if (reply->status >= HTTP_FIRST_REDIRECT && reply->status < HTTP_BAD_REQUEST)
        return fail(
            error, ERROR_DENIED,
            "HTTP %ld: redirected, usually to a login page. Check the host, and that this network may reach it.",
            reply->status);
    g_autofree char *reason = reason_of(reply);
    reply->is_blocked = reply->status == HTTP_FORBIDDEN && reason_is_network_block(reason);
    const char *code = json_text_or(reply->json, "error_code", "");
    return fail(error, classify(reply, code, reason), "%s (HTTP %ld%s%s)", *reason ? reason : "no reason given",
                reply->status, *code ? " " : "", code);
}

void reply_clear(Reply *reply)
{
    g_clear_pointer(&reply->headers, g_hash_table_unref);
    g_clear_pointer(&reply->body, g_bytes_unref);
    g_clear_pointer(&reply->json, cJSON_Delete);
    reply->status = 0;
    reply->is_blocked = false;
}

const char *reply_header(const Reply *reply, const char *name)
{
    return reply->headers ? g_hash_table_lookup(reply->headers, name) : NULL;
}

Millis reply_date(const Reply *reply)
{
    const char *header = reply_header(reply, "date");
    if (!header)
        return 0;
    Millis seconds = curl_getdate(header, NULL); // -1 if it is no date
    if (seconds < 0 || seconds > LAST_MOMENT / SECOND)
        return 0;
    return seconds * SECOND;
}

bool reply_is_refusal(const Reply *reply)
{
    return reply->status >= HTTP_FIRST_REDIRECT && !server_has_failed(reply->status);
}

bool reply_is_denial(const Reply *reply)
{
    if (reply->is_blocked)
        return false;
    return reply->status == HTTP_UNAUTHORIZED || reply->status == HTTP_FORBIDDEN;
}

bool reply_is_unexpected_html(const Reply *reply, const char *path)
{
    const char *type = reply_header(reply, "content-type");
    if (!type || !g_str_has_prefix(type, "text/html"))
        return false;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return !strstr(lower, ".htm");
}
