#include "net/transfer.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static long status_of(const Transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t on_body(char *data, size_t size G_GNUC_UNUSED, size_t length, void *self)
{
    Transfer *transfer = self;
    if (transfer->download && status_of(transfer) / 100 == 2) {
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
    return g_hash_table_size(transfer->headers) <= 200 ? length : 0;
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

// When a reused connection dies, libcurl quietly sends the request again. That is ours to decide, and to know of.
static int on_sending(void *self, char *server G_GNUC_UNUSED, char *local G_GNUC_UNUSED, int server_port G_GNUC_UNUSED,
                      int local_port G_GNUC_UNUSED)
{
    Transfer *transfer = self;
    bool again = transfer->sent;
    transfer->sent = true;
    return again ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static void set_route(CURL *easy, const char *url)
{
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    if (g_str_has_prefix(url, "http:")) {
        curl_easy_setopt(easy, CURLOPT_PROXY, ""); // a proxy would see the credential in the clear
        return;
    }
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, 1L);
    const char *bundle = g_getenv("SSL_CERT_FILE"), *folder = g_getenv("SSL_CERT_DIR");
    if (bundle && *bundle)
        curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
    // With a CA folder, even the built-in one, libcurl parses the bundle again for every connection.
    if (folder && *folder)
        curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
    else if ((bundle && *bundle) || curl_version_info(CURLVERSION_NOW)->cainfo)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
}

static void set_body(CURL *easy, const Request *request)
{
    if (request->upload) {
        struct stat file = {0};
        fstat(fileno(request->upload), &file);
        fseeko(request->upload, 0, SEEK_SET);
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(easy, CURLOPT_READDATA, request->upload);
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)file.st_size);
    } else if (request->body || text_in(request->method, "POST PUT PATCH")) {
        gsize size = 0;
        const char *data = request->body ? g_bytes_get_data(request->body, &size) : NULL;
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, data ? data : "");
    }
    curl_easy_setopt(easy, CURLOPT_NOBODY, (long)streq(request->method, "HEAD"));
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
}

static void add_headers(Transfer *transfer, const char *const *lines)
{
    for (; lines && *lines; lines++)
        transfer->header_lines = curl_slist_append(transfer->header_lines, *lines);
}

Transfer *transfer_start(Loop *loop, const Request *request, const char *const *more_headers)
{
    Transfer *transfer = g_new0(Transfer, 1);
    transfer->loop = loop;
    transfer->download = request->download;
    transfer->received = g_string_new(NULL);
    transfer->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    transfer->began = transfer->last_activity = clock_now();
    add_headers(transfer, request->headers);
    add_headers(transfer, more_headers);
    add_headers(transfer, (const char *[]){"Expect:", NULL}); // it costs a round trip
    if (request->download &&
        (fseeko(request->download, 0, SEEK_SET) != 0 || ftruncate(fileno(request->download), 0) != 0))
        transfer->write_errno = errno;

    CURL *easy = transfer->easy = curl_easy_init();
    set_route(easy, request->url);
    set_body(easy, request);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->header_lines);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "databricks-run/" VERSION);
    // An idle connection may be dead, and the outcome of what can't be sent again would then be unknown.
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)!request->resend_safe);
    if (!request->download)
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 5L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 100L); // a reply that only trickles
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)(60 + request->slow / SECOND));
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); // don't wait for a name lookup that hangs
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
    case CURLE_UNSUPPORTED_PROTOCOL:
        return fail(error, ERROR_USAGE, "%s", detail);
    default:
        return fail(error, ERROR_UNREACHABLE, "%s", detail);
    }
}
