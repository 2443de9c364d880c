#include "deploy/object_request.h"

#include "base/error.h"

#include <string.h>

void object_request_clear(ObjectRequest *request)
{
    call_free(request->call);
    if (request->file)
        fclose(request->file);
    *request = (ObjectRequest){0};
}

void object_get_status(ObjectRequest *request, Api *api, const char *path)
{
    object_request_clear(request);
    *request = (ObjectRequest){REQUEST_STATUS, api_start_get(api, "/api/2.0/workspace/get-status", "path", path)};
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
    g_autoptr(GString) url = g_string_new("/api/2.0/workspace/export");
    url_add(url, "path", path);
    url_add(url, "format", formats[format]);
    url_add(url, "direct_download", "true");
    *request =
        (ObjectRequest){REQUEST_DOWNLOAD, api_start(api, &(Request){.url = url->str, .download = file}), file, format};
    return true;
}

// Taken for the content, a page would pass for a damaged manifest, or be saved as the copy of someone's work.
static bool is_stray_page(const ObjectRequest *request, const char *path)
{
    if (!reply_is_unexpected_html(call_reply(request->call), path))
        return false;
    char first = 0;
    fseeko(request->file, 0, SEEK_SET);
    return fscanf(request->file, " %c", &first) == 1 && first == '<';
}

bool object_request_finish(const ObjectRequest *request, const char *verb, const char *path, GError **error)
{
    bool ok = call_wait(request->call, error) &&
              (request->kind != REQUEST_DOWNLOAD || !is_stray_page(request, path) ||
               fail(error, ERROR_UNREACHABLE, "a web page came instead, such as a login or proxy page"));
    if (!ok)
        g_prefix_error(error, "cannot %s %s: ", verb, path);
    return ok;
}

void download_stream(FILE *file, Sink sink, void *data)
{
    char block[65536];
    fseeko(file, 0, SEEK_SET);
    for (gsize length = sizeof block; length == sizeof block;) {
        length = fread(block, 1, sizeof block, file);
        sink(data, block, length);
    }
}

static void write_field(FILE *form, const char *boundary, const char *name, const char *value)
{
    fprintf(form, "--%s\r\nContent-Disposition: form-data; name=\"%s\"\r\n\r\n%s\r\n", boundary, name, value);
}

// AUTO takes an .ipynb for a notebook and drops the extension, but it would also unpack an archive.
static bool write_form(FILE *form, const char *boundary, const Upload *upload, GError **error)
{
    g_autofree char *path = g_strconcat(upload->path, upload->format == FORMAT_JUPYTER ? ".ipynb" : "", NULL);
    g_autofree char *lower = g_ascii_strdown(path, -1);
    bool archive = g_str_has_suffix(lower, ".zip") || g_str_has_suffix(lower, ".dbc");
    write_field(form, boundary, "path", path);
    write_field(form, boundary, "format", upload->format == FORMAT_SOURCE ? "SOURCE" : archive ? "RAW" : "AUTO");
    if (upload->format == FORMAT_SOURCE)
        write_field(form, boundary, "language", language_name(upload->language));
    write_field(form, boundary, "overwrite", upload->overwrite ? "true" : "false");
    fprintf(form,
            "--%s\r\nContent-Disposition: form-data; name=\"content\"; filename=\"content\"\r\n"
            "Content-Type: application/octet-stream\r\n\r\n",
            boundary);
    if (!upload->produce(upload->source, sink_to_file, form, error))
        return false;
    fprintf(form, "\r\n--%s--\r\n", boundary);
    return (fflush(form) == 0 && !ferror(form)) || file_fail(error, "write a temporary file in", g_get_tmp_dir());
}

bool object_upload(ObjectRequest *request, Api *api, const Upload *upload, GError **error)
{
    // The content may come from the request before, which therefore lasts until the form is written.
    g_autofree char *boundary = g_uuid_string_random();
    g_autoptr(FILE) form = file_temporary(error);
    if (!form || !write_form(form, boundary, upload, error))
        return false;
    object_request_clear(request);
    gint64 size = ftello(form);
    g_autofree char *type = g_strconcat("Content-Type: multipart/form-data; boundary=", boundary, NULL);
    Request import = {"POST",         "/api/2.0/workspace/import", (const char *[]){type, NULL},
                      .upload = form, .resend_safe = true,         .slow = size / (gint64)MEGABYTE * SECOND};
    *request = (ObjectRequest){REQUEST_WRITE, api_start(api, &import), g_steal_pointer(&form), .size = size};
    return true;
}

static bool produce_text(const void *text, Sink sink, void *data, GError **error G_GNUC_UNUSED)
{
    sink(data, text, strlen(text));
    return true;
}

bool object_upload_text(ObjectRequest *request, Api *api, const char *path, const char *text, GError **error)
{
    return object_upload(request, api, &(Upload){path, .overwrite = true, .produce = produce_text, .source = text},
                         error);
}
