#include "deploy/object_request.h"

#include "api/workspace.h"
#include "base/error.h"

#include <string.h>

// How long the workspace may rightly take over an upload after receiving it.
#define IMPORT_TIME_PER_MEGABYTE SECOND

void object_request_clear(ObjectRequest *request)
{
    call_free(request->call);
    if (request->file)
        fclose(request->file);
    *request = (ObjectRequest){0};
}

GArray *object_requests_new(guint count)
{
    GArray *requests = g_array_new(false, true, sizeof(ObjectRequest));
    g_array_set_clear_func(requests, (GDestroyNotify)object_request_clear);
    return g_array_set_size(requests, count);
}

void object_get_status(ObjectRequest *request, Api *api, const char *path)
{
    object_request_clear(request);
    *request = (ObjectRequest){REQUEST_STATUS, workspace_start_status(api, path)};
}

static void post_path(ObjectRequest *request, Api *api, const char *url, const char *path)
{
    object_request_clear(request);
    g_autoptr(cJSON) body = cJSON_CreateObject();
    json_set_text(body, "path", path);
    *request =
        (ObjectRequest){REQUEST_WRITE, api_start(api, &(Request){"POST", url, .json = body, .resend_safe = true})};
}

void object_make_folder(ObjectRequest *request, Api *api, const char *path)
{
    post_path(request, api, "/api/2.0/workspace/mkdirs", path);
}

void object_delete(ObjectRequest *request, Api *api, const char *path)
{
    post_path(request, api, "/api/2.0/workspace/delete", path);
}

bool object_download(ObjectRequest *request, Api *api, const char *path, Format format, GError **error)
{
    static const char *const formats[] = {[FORMAT_SOURCE] = "SOURCE", [FORMAT_JUPYTER] = "JUPYTER"};
    object_request_clear(request);
    FILE *file = file_temporary(error);
    if (!file)
        return false;
    g_autofree char *url = workspace_export_path(path, formats[format], true);
    *request =
        (ObjectRequest){REQUEST_DOWNLOAD, api_start(api, &(Request){.url = url, .download = file}), file, format};
    return true;
}

// Whether a download gave a login or proxy page. If that were taken for the content, it would pass for a damaged
// manifest, or be saved as the copy of someone's work.
static bool is_stray_page(const ObjectRequest *request, const char *path)
{
    if (!reply_is_unexpected_html(call_reply(request->call), path))
        return false;
    char first = 0;
    fseeko(request->file, 0, SEEK_SET);
    return fscanf(request->file, " %c", &first) == 1 && first == '<';
}

static bool wait_and_check(const ObjectRequest *request, const char *path, GError **error)
{
    if (!call_wait(request->call, error))
        return false;
    if (request->kind == REQUEST_DOWNLOAD && is_stray_page(request, path))
        return fail(error, ERROR_UNREACHABLE, "a web page came instead, such as a login or proxy page");
    return true;
}

bool object_request_finish(const ObjectRequest *request, const char *verb, const char *path, GError **error)
{
    if (wait_and_check(request, path, error))
        return true;
    g_prefix_error(error, "cannot %s %s: ", verb, path);
    return false;
}

bool download_is_impossible(const ObjectRequest *request)
{
    long status = call_reply(request->call)->status;
    return request->kind == REQUEST_DOWNLOAD && (status == HTTP_BAD_REQUEST || status == HTTP_CONTENT_TOO_LARGE);
}

bool download_was_refused(const ObjectRequest *request)
{
    bool is_denied = request->kind == REQUEST_DOWNLOAD && call_reply(request->call)->status == HTTP_FORBIDDEN;
    return is_denied || download_is_impossible(request);
}

GBytes *object_finish_download(const ObjectRequest *request, const char *name, gsize limit, GError **error)
{
    if (!object_request_finish(request, "read", name, error))
        return NULL;
    if (fseeko(request->file, 0, SEEK_END) != 0 || (gsize)ftello(request->file) > limit)
        return fail_null(error, ERROR_REFUSED, "%s is larger than %zu MB. Delete it.", name, limit / MEGABYTE);
    GString *text = g_string_new(NULL);
    file_stream(request->file, sink_to_string, text);
    return g_string_free_to_bytes(text);
}

static const char *import_format(const Upload *upload)
{
    if (upload->format == FORMAT_SOURCE)
        return "SOURCE";
    // AUTO takes an .ipynb for a notebook and drops the extension, but it would also unpack an archive.
    g_autofree char *lower = g_ascii_strdown(upload->path, -1);
    bool is_archive = g_str_has_suffix(lower, ".zip") || g_str_has_suffix(lower, ".dbc");
    return upload->format == FORMAT_FILE && is_archive ? "RAW" : "AUTO";
}

static GStrv import_form(const Upload *upload)
{
    bool loses_extension = upload->format == FORMAT_JUPYTER && !g_str_has_suffix(upload->path, DESIGNER_ENDING);
    g_autofree char *path = g_strconcat(upload->path, loses_extension ? ".ipynb" : "", NULL);
    g_autoptr(GStrvBuilder) form = g_strv_builder_new();
    g_strv_builder_add_many(form, "path", path, "format", import_format(upload), NULL);
    if (upload->format == FORMAT_SOURCE)
        g_strv_builder_add_many(form, "language", language_name(upload->language), NULL);
    g_strv_builder_add_many(form, "overwrite", upload->overwrite ? "true" : "false", NULL);
    return g_strv_builder_end(form);
}

bool object_upload(ObjectRequest *request, Api *api, const Upload *upload, GError **error)
{
    g_autoptr(FILE) content = file_temporary(error);
    if (!content)
        return false;
    if (!upload->produce(upload->source, sink_to_file, content, error))
        return false;
    if (fflush(content) != 0 || ferror(content))
        return file_fail(error, "write a temporary file in", g_get_tmp_dir());
    // Only now, since the content may have come from the request before.
    object_request_clear(request);

    gint64 size = ftello(content);
    g_auto(GStrv) form = import_form(upload);
    Request import = {
        .method = "POST",
        .url = "/api/2.0/workspace/import",
        .upload = content,
        .form = (const char *const *)form,
        .resend_safe = true,
        .slow = clock_to_wall(upload->slow) + size / (gint64)MEGABYTE * IMPORT_TIME_PER_MEGABYTE,
    };
    *request = (ObjectRequest){REQUEST_WRITE, api_start(api, &import), g_steal_pointer(&content), .size = size};
    return true;
}

static bool produce_text(const void *text, Sink sink, void *data, GError **error G_GNUC_UNUSED)
{
    sink(data, text, strlen(text));
    return true;
}

bool object_upload_text(ObjectRequest *request, Api *api, const char *path, const char *text, Millis slow,
                        GError **error)
{
    Upload upload = {path, .overwrite = true, .slow = slow, .produce = produce_text, .source = text};
    return object_upload(request, api, &upload, error);
}
