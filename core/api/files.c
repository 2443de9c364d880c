#include "api/files.h"

#include "api/launch.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

// Of /Volumes/CATALOG/SCHEMA/VOLUME.
#define VOLUME_DEPTH 4
#define LARGEST_UPLOAD ((gint64)5 << 30)
#define CHECK "`databricks-run files list` shows what is there now."

static int depth_of(const char *path)
{
    int slashes = 0;
    for (; *path; path++)
        slashes += *path == '/';
    return slashes;
}

bool files_is_volume(const char *path)
{
    return depth_of(path) == VOLUME_DEPTH;
}

char *files_path(const char *typed, GError **error)
{
    const char *bare = g_str_has_prefix(typed, "dbfs:") ? typed + strlen("dbfs:") : typed;
    g_auto(GStrv) parts = g_strsplit(bare, "/", -1);
    g_autoptr(GString) path = g_string_new(NULL);
    for (char **part = parts; *part; part++) {
        if (text_in(*part, ". .."))
            return fail_null(error, ERROR_USAGE, "a path in a volume cannot contain '%s': %s", *part, typed);
        if (**part)
            g_string_append_printf(path, "/%s", *part);
    }
    if (!g_str_has_prefix(path->str, "/Volumes/") || depth_of(path->str) < VOLUME_DEPTH)
        return fail_null(error, ERROR_USAGE,
                         "'%s' is not in a volume. Such paths start with /Volumes/CATALOG/SCHEMA/VOLUME; "
                         "`databricks-run catalog list CATALOG.SCHEMA` shows the volumes.",
                         typed);
    return g_strdup(path->str);
}

static GString *url_of(const char *service, const char *path)
{
    GString *url = g_string_new("/api/2.0/fs/");
    g_string_append(url, service);
    return g_string_append_uri_escaped(url, path, "/", false);
}

static bool fail_to(GError **error, const char *verb, const char *path, const char *privilege)
{
    g_prefix_error(error, "cannot %s %s: ", verb, path);
    if (error && error_is(*error, ERROR_DENIED))
        error_append(error, "This needs %s on the volume, with USE CATALOG and USE SCHEMA above it.", privilege);
    return false;
}

Pager *files_list(Api *api, const char *folder)
{
    g_autoptr(GString) url = url_of("directories", folder);
    return pager_new(api, url->str, "contents", NULL);
}

bool files_get(Api *api, const char *path, FILE *to, GError **error)
{
    g_autoptr(GString) url = url_of("files", path);
    g_autoptr(Call) call = api_start(api, &(Request){.url = url->str, .download = to});
    if (!call_wait(call, error))
        return fail_to(error, "download", path, "READ VOLUME");
    if (reply_is_unexpected_html(call_reply(call), path))
        return fail(error, ERROR_DENIED, "cannot download %s: a web page came instead, such as a login or proxy page",
                    path);
    return true;
}

static bool upload(Api *api, const char *path, FILE *from, bool overwrite, GError **error)
{
    g_autoptr(GString) url = url_of("files", path);
    url_add(url, "overwrite", overwrite ? "true" : "false");
    const char *headers[] = {"Content-Type: application/octet-stream", NULL};
    Request request = {"PUT", url->str, headers, .upload = from, .resend_safe = overwrite, .slow = MINUTE};
    g_autoptr(Call) call = api_start(api, &request);
    if (!launch_call(api, call, CHECK, error))
        return fail_to(error, "upload", path, "WRITE VOLUME");
    return true;
}

bool files_put(Api *api, const char *path, FILE *from, bool overwrite, GError **error)
{
    struct stat file;
    if (fstat(fileno(from), &file) == 0 && file.st_size > LARGEST_UPLOAD)
        return fail(error, ERROR_USAGE, "cannot upload %s: the limit for one file is 5 GiB", path);
    g_autoptr(GError) cause = NULL;
    if (upload(api, path, from, overwrite, &cause))
        return true;
    // The API does not promise to create the folders above a file.
    g_autofree char *folder = g_path_get_dirname(path);
    if (!error_is(cause, ERROR_NOT_FOUND) || files_is_volume(folder))
        return fail_with(error, &cause);
    g_autoptr(GString) url = url_of("directories", folder);
    g_autoptr(cJSON) created = api_send(api, &(Request){"PUT", url->str, .resend_safe = true}, error);
    if (!created)
        return fail_to(error, "create", folder, "WRITE VOLUME");
    return upload(api, path, from, overwrite, error);
}

static bool remove_from(Api *api, const char *service, const char *path, GError **error)
{
    g_autoptr(GString) url = url_of(service, path);
    Request request = {"DELETE", url->str, .resend_safe = true};
    g_autoptr(Call) call = api_start(api, &request);
    g_autoptr(GError) cause = NULL;
    if (launch_call(api, call, CHECK, &cause))
        return true;
    // If a resend finds nothing, the attempt whose reply was lost has deleted it.
    if (call_in_doubt(call) && call_reply(call)->status == HTTP_NOT_FOUND)
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return fail_to(error, "delete", path, "WRITE VOLUME");
}

bool files_delete(Api *api, const char *path, GError **error)
{
    return remove_from(api, "files", path, error);
}

bool files_delete_folder(Api *api, const char *folder, GError **error)
{
    return remove_from(api, "directories", folder, error);
}
