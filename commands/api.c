// `api`: any request, with this tool's credentials, retries and pacing.
#include "api/launch.h"
#include "base/each.h"
#include "base/text.h"
#include "services/service.h"

#include <string.h>
#include <unistd.h>

#define HEADER_NAME G_CSET_a_2_z G_CSET_DIGITS "-_"

static struct {
    const char *data;
    GPtrArray *headers, *query;
} args;

// The path and query. The credentials must reach no other host, so a whole URL has to be the workspace's.
static GString *read_path(Cli *cli, GError **error)
{
    const char *typed = cli_operand(cli, 1), *host = cli->api->credentials->host;
    const char *path = typed + (g_str_has_prefix(typed, host) ? strlen(host) : 0);
    if (path[0] != '/' || path[1] == '/')
        return fail_null(error, ERROR_USAGE,
                         "'%s' is not a path on %s, which is the only host that `api` talks to. Give a path such as "
                         "/api/2.2/jobs/list.",
                         typed, host);
    g_autoptr(GString) url =
        g_string_append_uri_escaped(g_string_new(NULL), path, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "?%", false);
    // Unlike other KEY=VALUE options, a key may repeat: that is how the API takes a list.
    FOR_EACH (const char, pair, args.query) {
        g_auto(GStrv) parts = g_strsplit(pair, "=", 2);
        if (!parts[1] || !*parts[0])
            return fail_null(error, ERROR_USAGE, "--query takes KEY=VALUE, not '%s'", pair);
        url_add(url, parts[0], parts[1]);
    }
    return g_steal_pointer(&url);
}

// A value may be a secret, so no message repeats it.
static GStrv read_headers(GError **error)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    bool has_type = false;
    FOR_EACH (const char, header, args.headers) {
        size_t length = strcspn(header, ":=");
        g_autofree char *name = g_ascii_strdown(header, (gssize)length);
        if (!length || !header[length] || strspn(name, HEADER_NAME) != length || strpbrk(header, "\r\n"))
            return fail_null(error, ERROR_USAGE, "--header takes 'Name: value', on one line");
        if (text_in(name, "authorization host content-length transfer-encoding"))
            return fail_null(error, ERROR_USAGE, "the %s header is set by databricks-run, and cannot be given", name);
        has_type |= streq(name, "content-type");
        const char *value = header + length + 1;
        g_autofree char *line = g_strdup_printf("%.*s: %s", (int)length, header, value + strspn(value, " "));
        g_strv_builder_add(lines, line);
    }
    if (args.data && !has_type)
        g_strv_builder_add(lines, "Content-Type: application/json");
    return g_strv_builder_end(lines);
}

// It is checked, and then sent as it was written.
static GBytes *read_body(const char *data, GError **error)
{
    g_autofree char *text = *data == '@' ? read_input(data + 1, LARGEST_REQUEST, error) : g_strdup(data);
    if (!text)
        return NULL;
    g_autoptr(cJSON) parsed = json_parse(text, strlen(text));
    if (!parsed)
        return fail_null(error, ERROR_USAGE, "%s is not valid JSON", *data == '@' ? data + 1 : "the value of --data");
    return g_bytes_new(text, strlen(text));
}

static bool show_reply(Cli *cli, const Reply *reply, GError **error)
{
    gsize size;
    const char *body = g_bytes_get_data(reply->body, &size);
    const char *type = g_hash_table_lookup(reply->headers, "content-type");
    // A huge reply is passed on as it is, since parsing it would take many times its size.
    bool is_huge = type && strstr(type, "json") && json_has_more_values(reply->body, MOST_REPLY_VALUES);
    g_autoptr(cJSON) json = is_huge ? NULL : json_parse(body, size);
    if (json || is_huge) {
        g_autofree char *text = json && isatty(STDOUT_FILENO) ? json_print_pretty(json) : g_strndup(body, size);
        g_autofree char *redacted = http_redact(cli->api->http, g_strchomp(text));
        g_autofree char *shown =
            is_huge && isatty(STDOUT_FILENO) ? text_printable(redacted) : g_steal_pointer(&redacted);
        print_data(shown, strlen(shown));
        print("\n");
    } else if (size == 0) {
        print("%s", common_args.json ? "{}\n" : "");
    } else if (type && (strstr(type, "json") || strstr(type, "html")) &&
               !g_hash_table_contains(reply->headers, "content-disposition")) {
        return fail(error, ERROR_UNREACHABLE,
                    "the reply (HTTP %ld) is not JSON: it was cut off, or is a login or proxy page", reply->status);
    } else {
        print_data(body, size);
    }
    return true;
}

static bool call_api(Cli *cli, GError **error)
{
    g_autofree char *method = g_ascii_strup(cli_operand(cli, 0), -1);
    bool reads = text_in(method, "GET HEAD");
    if (!reads && !text_in(method, "POST PUT PATCH DELETE"))
        return fail(error, ERROR_USAGE, "the method must be GET, HEAD, POST, PUT, PATCH or DELETE, not '%s'", method);
    g_autoptr(GBytes) body = NULL;
    if (args.data) {
        body = read_body(args.data, error);
        if (!body)
            return false;
    }
    g_auto(GStrv) headers = read_headers(error);
    if (!headers || !cli_api(cli, error))
        return false;
    g_autoptr(GString) url = read_path(cli, error);
    if (!url)
        return false;
    g_autofree char *path = g_strndup(url->str, strcspn(url->str, "?"));
    g_autofree char *question = g_strdup_printf("Send DELETE %s?", url->str);
    if (streq(method, "DELETE") && !confirm(cli, question, error))
        return false;
    Request request = {method, url->str, (const char *const *)headers, .body = body, .raw = true, .slow = MINUTE};
    g_autoptr(Call) call = api_start(cli->api, &request);
    if (reads) {
        if (!call_wait(call, error))
            return false;
        return show_reply(cli, call_reply(call), error);
    }
    bool sent = launch_call(cli->api, call, "Check the workspace before you send it again.", error);
    if (sent && !show_reply(cli, call_reply(call), error))
        fail_after_launch(error);
    return log_outcome(cli, *error, "API", "%s %s", method, path);
}

static const Option options[] = {
    {"data", 'd', "JSON", "the body: JSON, @FILE, or @- for standard input", .text = &args.data},
    {"header", 'H', "HEADER", "a further header, as 'Name: value'", .list = &args.headers},
    {"query", 'q', "KEY=VALUE", "a query parameter, which is escaped for you", .list = &args.query},
    {"yes", 'y', NULL, "do not ask before a DELETE", .flag = &service_args.yes},
    {.shared = &role_option},
    {0},
};

const Command api_command = {
    "api",
    "send any request to the workspace's REST API, and print the reply",
    "METHOD PATH",
    {options},
    "databricks-run api GET /api/2.0/secrets/list --query scope=shop\n"
    "databricks-run api POST /api/2.2/jobs/update --data @change.json\n",
    call_api,
};
