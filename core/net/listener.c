#include "net/listener.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "net/reply.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <microhttpd.h>
#include <netdb.h>
#include <string.h>

#define BODY_LIMIT ((gsize)64 * 1024)
#define MOST_CONNECTIONS 128U
// A connection serves one request, in this time. A limit on silence alone would let a trickle stay for ever.
#define CONNECTION_LIFETIME (10 * SECOND)

typedef struct addrinfo AddressInfo;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressInfo, freeaddrinfo)

typedef struct {
    Millis deadline;
    int socket;
    GString *body; // NULL until the headers have been accepted
} Client;

struct Listener {
    Loop *loop;
    struct MHD_Daemon *daemon;
    GHashTable *clients; // Client, by connection
    char *url, *login_digest;
    Receiver receiver;
    void *data;
};

static void client_free(Client *client)
{
    if (client->body)
        g_string_free(client->body, true);
    g_free(client);
}

static void on_connection(void *self, struct MHD_Connection *connection, void **context G_GNUC_UNUSED,
                          enum MHD_ConnectionNotificationCode code)
{
    Listener *listener = self;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        g_hash_table_remove(listener->clients, connection);
        return;
    }
    Client *client = g_new0(Client, 1);
    client->deadline = clock_now() + CONNECTION_LIFETIME;
    client->socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    g_hash_table_insert(listener->clients, connection, client);
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

// It compares digests, and always to their end, so the time that it takes says nothing about the password.
static bool is_authenticated(const Listener *listener, struct MHD_Connection *connection)
{
    const char *authorization = header(connection, "Authorization");
    if (g_ascii_strncasecmp(authorization, "Basic ", strlen("Basic ")) != 0)
        return false;
    g_autofree char *digest = text_digest(authorization + strlen("Basic "));
    int difference = 0;
    for (size_t i = 0; digest[i]; i++)
        difference |= digest[i] ^ listener->login_digest[i];
    return difference == 0;
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status)
{
    struct MHD_Response *response = MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
    MHD_add_response_header(response, "Connection", "close");
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate", "Basic realm=\"databricks-run\"");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, "Allow", "POST");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

// Called for the headers, then for each part of the body, and then once more.
static enum MHD_Result on_request(void *self, struct MHD_Connection *connection, const char *path G_GNUC_UNUSED,
                                  const char *method, const char *version G_GNUC_UNUSED, const char *part,
                                  size_t *part_size, void **context G_GNUC_UNUSED)
{
    Listener *listener = self;
    Client *client = g_hash_table_lookup(listener->clients, connection);
    if (!client->body) {
        if (!is_authenticated(listener, connection))
            return respond(connection, MHD_HTTP_UNAUTHORIZED);
        if (!streq(method, "POST"))
            return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
        if (g_ascii_strtoull(header(connection, "Content-Length"), NULL, 10) > BODY_LIMIT)
            return respond(connection, HTTP_CONTENT_TOO_LARGE);
        client->body = g_string_new(NULL);
        return MHD_YES;
    }
    if (*part_size == 0) {
        loop_wake_at(listener->loop, 0);
        return respond(connection, listener->receiver(client->body, listener->data));
    }
    // In the middle of a chunked body no reply can be sent, so one that is too long is hung up on.
    if (client->body->len + *part_size > BODY_LIMIT)
        return MHD_NO;
    g_string_append_len(client->body, part, (gssize)*part_size);
    *part_size = 0;
    return MHD_YES;
}

static void hang_up_on_slow_clients(Listener *listener)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, listener->clients);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        const Client *client = value;
        if (loop_due(listener->loop, client->deadline))
            shutdown(client->socket, SHUT_RDWR);
    }
}

static void pump(void *self)
{
    Listener *listener = self;
    MHD_run(listener->daemon);
    hang_up_on_slow_clients(listener);
    fd_set reading, writing, failing;
    FD_ZERO(&reading);
    FD_ZERO(&writing);
    FD_ZERO(&failing);
    MHD_socket highest = -1;
    MHD_get_fdset(listener->daemon, &reading, &writing, &failing, &highest);
    for (int fd = 0; fd <= highest; fd++) {
        if (FD_ISSET(fd, &reading))
            loop_wake_on(listener->loop, fd);
        if (FD_ISSET(fd, &writing)) // our replies are so short that they can always be written
            loop_wake_at(listener->loop, 0);
    }
    MHD_UNSIGNED_LONG_LONG timeout;
    if (MHD_get_timeout(listener->daemon, &timeout) == MHD_YES)
        loop_wake_at(listener->loop, clock_now() + (Millis)timeout);
}

static AddressInfo *resolve(const char *address, GError **error)
{
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    g_autofree char *host = colon ? g_strndup(address, (gsize)(colon - address)) : g_strdup("");
    g_strstrip(g_strdelimit(host, "[]", ' '));
    if (!g_ascii_string_to_unsigned(port, 10, 0, G_MAXUINT16, NULL, NULL))
        return fail_null(error, ERROR_USAGE, "'%s' is not an address to listen on: use PORT or HOST:PORT", address);
    AddressInfo *found = NULL;
    int code = getaddrinfo(*host ? host : "127.0.0.1", port, &(AddressInfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code != 0)
        return fail_null(error, ERROR_USAGE, "cannot listen on %s: %s", address, gai_strerror(code));
    return found;
}

// Sets errno if it fails.
static bool listen_on(Fd fd, const AddressInfo *info)
{
    if (fcntl(fd, F_SETFD, FD_CLOEXEC) != 0 || !g_unix_set_fd_nonblocking(fd, true, NULL))
        return false;
    int on = 1;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0)
        return false;
    if (bind(fd, info->ai_addr, info->ai_addrlen) != 0)
        return false;
    return listen(fd, SOMAXCONN) == 0;
}

static bool open_socket(const char *address, Fd *fd, GError **error)
{
    g_autoptr(AddressInfo) info = resolve(address, error);
    if (!info)
        return false;
    *fd = socket(info->ai_family, SOCK_STREAM, 0);
    if (*fd < 0 || !listen_on(*fd, info))
        return file_fail(error, "listen on", address);
    return true;
}

static char *url_of(Fd fd)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[128] = "", port[8] = "";
    getsockname(fd, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

Listener *listener_new(Loop *loop, const ListenerOptions *options, Receiver receiver, void *data, GError **error)
{
    g_auto(Fd) fd = -1;
    if (!open_socket(options->address, &fd, error))
        return NULL;
    g_autofree Listener *listener = g_new(Listener, 1);
    *listener = (Listener){.loop = loop, .receiver = receiver, .data = data};
    listener->daemon = MHD_start_daemon(MHD_NO_FLAG, 0, NULL, NULL, on_request, listener,      //
                                        MHD_OPTION_LISTEN_SOCKET, fd,                          //
                                        MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,         //
                                        MHD_OPTION_NOTIFY_CONNECTION, on_connection, listener, //
                                        MHD_OPTION_END);
    if (!listener->daemon)
        return fail_null(error, ERROR_SYSTEM, "cannot serve HTTP on %s", options->address);
    listener->url = url_of(fd);
    fd = -1; // the daemon closes it
    g_autofree char *login = g_strconcat(options->user, ":", options->password, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)login, strlen(login));
    listener->login_digest = text_digest(encoded);
    listener->clients = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)client_free);
    loop_add_pump(loop, pump, listener);
    return g_steal_pointer(&listener);
}

void listener_free(Listener *listener)
{
    loop_remove_pump(listener->loop, listener);
    MHD_stop_daemon(listener->daemon);
    g_hash_table_unref(listener->clients);
    g_free(listener->login_digest);
    g_free(listener->url);
    g_free(listener);
}

const char *listener_url(const Listener *listener)
{
    return listener->url;
}
