#include "net/transfer.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_HEADERS 200
#define CONNECT_SECONDS 5L
// A transfer that moves fewer bytes a second than this, for this long, is given up.
#define TRICKLE_SPEED 100L
#define TRICKLE_SECONDS 60
// CURLOPT_QUICK_EXIT, by number because headers before 7.87 lack it. A library that old ignores it.
#define OPTION_QUICK_EXIT ((CURLoption)(CURLOPTTYPE_LONG + 322))

static long status_of(const Transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t on_body(char *data, size_t size G_GNUC_UNUSED, size_t length, void *self)
{
    Transfer *transfer = self;
    if (transfer->download && http_is_success(status_of(transfer))) {
        if (fwrite(data, 1, length, transfer->download) == length)
            return length;
        transfer->write_errno = errno;
        return 0;
    }
    if (transfer->received->len + length > REPLY_LIMIT)
        return 0;
    g_string_append_len(transfer->received, data, (gssize)length);
    return length;
}

static size_t on_header(char *line, size_t size G_GNUC_UNUSED, size_t length, void *self)
{
    Transfer *transfer = self;
    const char *colon = memchr(line, ':', length);
    if (colon)
        g_hash_table_insert(transfer->headers, g_ascii_strdown(line, colon - line),
                            g_strstrip(g_strndup(colon + 1, length - (size_t)(colon + 1 - line))));
    return g_hash_table_size(transfer->headers) <= MOST_HEADERS ? length : 0;
}

static int on_progress(void *self, curl_off_t down_total G_GNUC_UNUSED, curl_off_t down,
                       curl_off_t up_total G_GNUC_UNUSED, curl_off_t up)
{
    Transfer *transfer = self;
    if (down + up != transfer->moved)
        transfer->last_activity = clock_now();
    transfer->moved = down + up;
    return 0;
}

// Called just before the request is sent. When a reused connection dies, libcurl would quietly send the request again.
// That is refused here, because only the retry rules know whether it is safe.
static int on_sending(void *self, char *server G_GNUC_UNUSED, char *local G_GNUC_UNUSED, int server_port G_GNUC_UNUSED,
                      int local_port G_GNUC_UNUSED)
{
    Transfer *transfer = self;
    bool again = transfer->sent;
    transfer->sent = true;
    return again ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

// Where this system keeps its certificates, or NULL. A libcurl that was built on another, as the wheel's was, can't
// know.
static const char *system_bundle(void)
{
    const char *bundles[] = {
        curl_version_info(CURLVERSION_NOW)->cainfo,
        "/etc/ssl/certs/ca-certificates.crt",                // Debian, Ubuntu
        "/etc/pki/tls/certs/ca-bundle.crt",                  // RHEL 9, Amazon Linux
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", // RHEL 10, Fedora
        "/etc/ssl/ca-bundle.pem",                            // SUSE
    };
    if (!bundles[0])
        return NULL; // this libcurl uses a folder, or the system's own store
    for (size_t i = 0; i < G_N_ELEMENTS(bundles); i++)
        if (access(bundles[i], R_OK) == 0)
            return bundles[i];
    return NULL;
}

static void set_certificates(CURL *easy)
{
    const char *named = g_getenv("SSL_CERT_FILE"), *folder = g_getenv("SSL_CERT_DIR");
    const char *system = system_bundle(), *bundle = named && *named ? named : system;
    if (system)
        curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, system);
    bool has_folder = folder && *folder;
    if (bundle || has_folder)
        curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
    // With a CA folder, even the built-in one, libcurl parses the bundle again for every connection.
    if (has_folder)
        curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
    else if (bundle)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
}

static void set_route(CURL *easy, const char *url)
{
    // libcurl speaks many other protocols, and guesses one for a URL without. Given no URL, it fails as for a bad one.
    const char *scheme = g_uri_peek_scheme(url);
    if (text_in(scheme, "http https"))
        curl_easy_setopt(easy, CURLOPT_URL, url);
    if (streq(scheme, "http")) {
        curl_easy_setopt(easy, CURLOPT_PROXY, ""); // a proxy would see the credential in the clear
        return;
    }
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, 1L);
    set_certificates(easy);
}

// Gives the file's size.
static curl_off_t rewind_upload(FILE *upload)
{
    struct stat file = {0};
    fstat(fileno(upload), &file);
    fseeko(upload, 0, SEEK_SET);
    return file.st_size;
}

static size_t read_upload(char *buffer, size_t size, size_t count, void *upload)
{
    size_t length = fread(buffer, size, count, upload);
    return ferror(upload) ? CURL_READFUNC_ABORT : length;
}

static int seek_upload(void *upload, curl_off_t offset, int origin)
{
    return fseeko(upload, offset, origin) == 0 ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

static curl_mime *make_form(CURL *easy, const Request *request)
{
    curl_mime *form = curl_mime_init(easy);
    for (const char *const *field = request->form; *field; field += 2) {
        curl_mimepart *part = curl_mime_addpart(form);
        curl_mime_name(part, field[0]);
        curl_mime_data(part, field[1], CURL_ZERO_TERMINATED);
    }
    curl_mimepart *file = curl_mime_addpart(form);
    curl_mime_name(file, "content");
    curl_mime_filename(file, "content");
    curl_mime_type(file, "application/octet-stream");
    curl_mime_data_cb(file, rewind_upload(request->upload), read_upload, seek_upload, NULL, request->upload);
    return form;
}

static void set_body(Transfer *transfer, const Request *request)
{
    CURL *easy = transfer->easy;
    if (request->form) {
        transfer->form = make_form(easy, request);
        curl_easy_setopt(easy, CURLOPT_MIMEPOST, transfer->form);
    } else if (request->upload) {
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(easy, CURLOPT_READDATA, request->upload);
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, rewind_upload(request->upload));
    } else if (request->body || text_in(request->method, "POST PUT PATCH")) {
        gsize size = 0;
        const char *data = request->body ? g_bytes_get_data(request->body, &size) : NULL;
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, data ? data : "");
    }
    if (streq(request->method, "HEAD"))
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
}

static void add_headers(Transfer *transfer, const char *const *lines)
{
    for (; lines && *lines; lines++)
        transfer->header_lines = curl_slist_append(transfer->header_lines, *lines);
}

static bool empty_file(FILE *file)
{
    if (fseeko(file, 0, SEEK_SET) != 0)
        return false;
    return ftruncate(fileno(file), 0) == 0;
}

Transfer *transfer_start(Loop *loop, const Request *request, const char *const *more_headers)
{
    Transfer *transfer = g_new0(Transfer, 1);
    transfer->loop = loop;
    transfer->download = request->download;
    transfer->received = g_string_new(NULL);
    transfer->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    transfer->began = clock_now();
    transfer->last_activity = transfer->began;
    add_headers(transfer, request->headers);
    add_headers(transfer, more_headers);
    add_headers(transfer, (const char *[]){"Expect:", NULL}); // waiting for "100 Continue" costs a round trip
    if (request->download && !empty_file(request->download))
        transfer->write_errno = errno;

    CURL *easy = curl_easy_init();
    transfer->easy = easy;
    set_route(easy, request->url);
    set_body(transfer, request);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->header_lines);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "databricks-run/" VERSION);
    // An idle connection may be dead, and the outcome of what can't be sent again would then be unknown.
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)!request->resend_safe);
    if (!request->download)
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, TRICKLE_SPEED);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)(TRICKLE_SECONDS + request->slow / SECOND));
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, OPTION_QUICK_EXIT, 1L); // don't wait for a name lookup that hangs
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    curl_multi_add_handle(loop_multi(loop), easy);
    return transfer;
}

void transfer_free(Transfer *transfer)
{
    curl_multi_remove_handle(loop_multi(transfer->loop), transfer->easy);
    curl_easy_cleanup(transfer->easy);
    curl_mime_free(transfer->form);
    curl_slist_free_all(transfer->header_lines);
    if (transfer->received)
        g_string_free(transfer->received, true);
    g_hash_table_unref(transfer->headers);
    g_free(transfer);
}

void transfer_collect(Loop *loop)
{
    int left;
    for (CURLMsg *message; (message = curl_multi_info_read(loop_multi(loop), &left));) {
        char *self;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &self);
        Transfer *transfer = (Transfer *)self;
        transfer->done = true;
        transfer->result = message->data.result;
    }
}

bool transfer_take_reply(Transfer *transfer, Reply *reply, GError **error)
{
    if (transfer->download && fflush(transfer->download) != 0)
        transfer->write_errno = errno;
    if (transfer->write_errno)
        return fail(error, ERROR_SYSTEM, "cannot save the download: %s", g_strerror(transfer->write_errno));
    if (!transfer->done)
        return fail(error, ERROR_UNREACHABLE, "no answer in time");
    const char *detail = *transfer->detail ? transfer->detail : curl_easy_strerror(transfer->result);
    switch (transfer->result) {
    case CURLE_OK:
        reply->status = status_of(transfer);
        reply->headers = g_hash_table_ref(transfer->headers);
        reply->body = g_string_free_to_bytes(g_steal_pointer(&transfer->received));
        return true;
    case CURLE_ABORTED_BY_CALLBACK:
        return fail(error, ERROR_UNREACHABLE, "the connection closed without a reply");
    case CURLE_WRITE_ERROR:
        return fail(error, ERROR_REFUSED, "the reply is larger than the limit of %zu MB", REPLY_LIMIT / MEGABYTE);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return fail(error, ERROR_REFUSED, "%s. For a private CA, point SSL_CERT_FILE at its certificate.", detail);
    case CURLE_URL_MALFORMAT:
        return fail(error, ERROR_USAGE, "that is not a valid http:// or https:// URL");
    default:
        return fail(error, ERROR_UNREACHABLE, "%s", detail);
    }
}
