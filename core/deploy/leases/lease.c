// Where writes are slow a lease has to be longer. It says so at the end of its name, for the others to wait longer.
// The clocks of two machines are never compared.
#include "deploy/leases/lease.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/object_request.h"

#include <string.h>

#define LENGTH_MARK "-for-"
#define USUAL_LENGTH (12 * SECOND)
#define LONGEST_LENGTH (8 * MINUTE)
// A renewal leaves on time even if those before it have no answer yet.
#define RENEWALS_PER_LEASE 4
// A lease has to outlast two writes, the first and its renewal. One of fewer than this is replaced by a longer.
#define LEAST_WRITES_PER_LEASE 3
#define WRITES_PER_LONGER_LEASE 4
// How long withdrawing waits for a renewal that has left, and then for the deletion.
#define LAST_RENEWAL_WAIT SECOND
#define DELETION_WAIT (4 * SECOND)

typedef enum { PHASE_OVER, PHASE_STARTING, PHASE_HELD } LeasePhase;

// The wall clock is there because the monotonic one stands still while a laptop sleeps.
typedef struct {
    Millis monotonic, wall;
} LeaseTime;

typedef struct {
    ObjectRequest request;
    LeaseTime sent;
    gint64 number;
} LeaseRequest;

struct Lease {
    Api *api;
    char *folder, *prefix, *name;
    char *(*text)(void *data);
    void *data;
    LeasePhase phase;
    bool was_held; // under this name
    GError *failure;
    Millis length, write_time;

    GPtrArray *writes, *deletions; // LeaseRequest: those without an answer, oldest first
    Millis sent_at;                // when the latest write began
    LeaseTime confirmed;           // when the latest began that is known to have arrived
    // Writes are numbered: the latest that began, the latest that has arrived, and the latest of lease_rewrite().
    gint64 last_sent, last_confirmed, last_rewrite;
};

static void lease_request_free(LeaseRequest *request)
{
    object_request_clear(&request->request);
    g_free(request);
}

bool lease_held(Lease *lease)
{
    if (lease->phase != PHASE_HELD)
        return false;
    LeaseTime end = {lease->confirmed.monotonic + lease->length, lease->confirmed.wall + lease->length};
    if (!loop_due(lease->api->loop, end.monotonic) && clock_epoch() < end.wall)
        return true;
    // Someone may delete the file now, and a late renewal must not bring it back.
    FOR_EACH (const LeaseRequest, write, lease->writes)
        call_stop_retrying(write->request.call);
    lease->phase = PHASE_OVER;
    return false;
}

static bool start_write(Lease *lease, GError **error)
{
    g_autofree char *path = workspace_path(lease->folder, lease->name);
    g_autofree char *text = lease->text(lease->data);
    lease->sent_at = clock_now();
    LeaseRequest write = {.sent = {lease->sent_at, clock_epoch()}, .number = ++lease->last_sent};
    if (!object_upload_text(&write.request, lease->api, path, text, lease->length, error))
        return false;
    g_ptr_array_add(lease->writes, g_memdup2(&write, sizeof write));
    loop_wake_at(lease->api->loop, 0); // the request leaves in the next turn, which must not be slept through
    return true;
}

static void confirm(Lease *lease, const LeaseRequest *write)
{
    lease->confirmed = write->sent;
    lease->last_confirmed = write->number;
    lease->write_time = clock_now() - write->sent.monotonic;
}

// A new name keeps a late request about the earlier file from doing harm.
static void choose_name(Lease *lease)
{
    GString *name = g_string_new(lease->prefix);
    g_string_append_printf(name, "-%08x", g_random_int());
    if (lease->length != USUAL_LENGTH)
        g_string_append_printf(name, LENGTH_MARK "%" G_GINT64_FORMAT "ms", lease->length);
    g_free(lease->name);
    lease->name = g_string_free(name, false);
    lease->was_held = false;
}

static void fail_to_start(Lease *lease, GError *cause)
{
    g_clear_error(&lease->failure);
    lease->failure = cause;
    lease->phase = PHASE_OVER;
}

void lease_start(Lease *lease)
{
    g_ptr_array_set_size(lease->writes, 0);
    if (!lease->name || lease->was_held)
        choose_name(lease);
    lease->phase = PHASE_STARTING;
    GError *cause = NULL;
    if (!start_write(lease, &cause))
        fail_to_start(lease, cause);
}

static void lengthen(Lease *lease)
{
    lease_discard(lease, lease->name);
    g_clear_pointer(&lease->name, g_free);
    if (lease->length == LONGEST_LENGTH) {
        fail_to_start(lease, g_error_new(ERROR_DOMAIN, ERROR_UNREACHABLE,
                                         "the workspace took %d seconds over one small file. Try again later.",
                                         (int)(lease->write_time / SECOND)));
        return;
    }
    lease->length = MIN(lease->write_time * WRITES_PER_LONGER_LEASE, LONGEST_LENGTH);
    lease_start(lease);
}

static void advance_start(Lease *lease)
{
    const LeaseRequest *write = lease->writes->pdata[0];
    if (!call_done(write->request.call))
        return;
    GError *cause = NULL;
    if (call_wait(write->request.call, &cause))
        confirm(lease, write);
    g_ptr_array_set_size(lease->writes, 0);
    if (cause) {
        fail_to_start(lease, cause);
    } else if (lease->write_time * LEAST_WRITES_PER_LEASE > lease->length) {
        lengthen(lease);
    } else {
        g_clear_error(&lease->failure);
        lease->phase = PHASE_HELD;
        lease->was_held = true;
    }
}

// A write that has failed is simply followed by the next. One that has arrived makes those before it needless, but they
// are still waited for at the end, so they are only kept from being sent again.
static void collect_writes(Lease *lease)
{
    for (guint i = lease->writes->len; i-- > 0;) {
        const LeaseRequest *write = lease->writes->pdata[i];
        Call *call = write->request.call;
        if (write->number < MAX(lease->last_confirmed, lease->last_rewrite))
            call_stop_retrying(call);
        if (write->number > lease->last_confirmed && call_done(call) && call_wait(call, NULL))
            confirm(lease, write);
        if (call_done(call) || clock_now() - write->sent.monotonic >= lease->length)
            g_ptr_array_remove_index(lease->writes, i);
    }
}

static void advance(void *self)
{
    Lease *lease = self;
    for (guint i = lease->deletions->len; i-- > 0;)
        if (call_done(((const LeaseRequest *)lease->deletions->pdata[i])->request.call))
            g_ptr_array_remove_index(lease->deletions, i);
    if (lease->phase == PHASE_STARTING)
        advance_start(lease);
    if (!lease_held(lease))
        return;
    collect_writes(lease);
    if (loop_due(lease->api->loop, lease->sent_at + lease->length / RENEWALS_PER_LEASE))
        start_write(lease, NULL);
}

Lease *lease_new(Api *api, const char *folder, const char *prefix, char *(*text)(void *data), void *data)
{
    Lease *lease = g_new(Lease, 1);
    *lease = (Lease){api, g_strdup(folder), g_strdup(prefix), .text = text, .data = data, .length = USUAL_LENGTH};
    lease->writes = g_ptr_array_new_with_free_func((GDestroyNotify)lease_request_free);
    lease->deletions = g_ptr_array_new_with_free_func((GDestroyNotify)lease_request_free);
    loop_add_pump(api->loop, advance, lease);
    return lease;
}

void lease_free(Lease *lease)
{
    loop_remove_pump(lease->api->loop, lease);
    g_ptr_array_unref(lease->writes);
    g_ptr_array_unref(lease->deletions);
    g_clear_error(&lease->failure);
    g_free(lease->folder);
    g_free(lease->prefix);
    g_free(lease->name);
    g_free(lease);
}

bool lease_take(Lease *lease, bool makes_folder, GError **error)
{
    lease_start(lease);
    while (lease->phase == PHASE_STARTING) {
        if (loop_interrupted(lease->api->loop, error))
            return false;
        loop_turn(lease->api->loop);
    }
    if (!lease->failure)
        return true;
    if (!makes_folder || !error_is(lease->failure, ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_error_copy(lease->failure));
        return false;
    }
    g_auto(ObjectRequest) request = {0};
    object_make_folder(&request, lease->api, lease->folder);
    return call_wait(request.call, error) && lease_take(lease, false, error);
}

bool lease_is_starting(const Lease *lease)
{
    return lease->phase == PHASE_STARTING;
}

const GError *lease_failure(const Lease *lease)
{
    return lease->failure;
}

const char *lease_name(const Lease *lease)
{
    return lease->name;
}

bool lease_owns(const Lease *lease, const char *name)
{
    return g_str_has_prefix(name, lease->prefix);
}

Millis lease_write_time(const Lease *lease)
{
    return lease->write_time;
}

void lease_rewrite(Lease *lease)
{
    lease->last_rewrite = lease->last_sent + 1;
    if (lease_held(lease))
        start_write(lease, NULL);
}

// An earlier write that arrived afterwards would put the old text back.
static bool has_write_before_rewrite(const Lease *lease)
{
    return lease->writes->len > 0 && ((const LeaseRequest *)lease->writes->pdata[0])->number < lease->last_rewrite;
}

bool lease_wait_for_rewrite(Lease *lease, GError **error)
{
    bool was_overtaken = false;
    while (lease_is_starting(lease) || lease_held(lease)) {
        bool has_arrived = lease->last_confirmed >= lease->last_rewrite;
        if (has_arrived && has_write_before_rewrite(lease)) {
            was_overtaken = true;
        } else if (has_arrived && was_overtaken) {
            was_overtaken = false;
            lease_rewrite(lease);
        } else if (has_arrived) {
            return true;
        }
        if (loop_interrupted(lease->api->loop, error))
            return false;
        loop_turn(lease->api->loop);
    }
    return fail(error, ERROR_CONFLICT, "the lease in %s could not be renewed in time", lease->folder);
}

void lease_discard(Lease *lease, const char *name)
{
    g_autofree char *path = workspace_path(lease->folder, name);
    LeaseRequest *deletion = g_new0(LeaseRequest, 1);
    object_delete(&deletion->request, lease->api, path);
    g_ptr_array_add(lease->deletions, deletion);
    loop_wake_at(lease->api->loop, 0);
}

// Takes the requests (LeaseRequest) out of their array, where the pump would free them, and waits for their answers.
static bool finish_requests(GPtrArray **requests, Millis limit)
{
    g_autoptr(GPtrArray) taken = *requests;
    *requests = g_ptr_array_new_with_free_func((GDestroyNotify)lease_request_free);
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    FOR_EACH (const LeaseRequest, request, taken)
        g_ptr_array_add(calls, request->request.call);
    return calls_wait_at_most((Call **)calls->pdata, calls->len, limit);
}

// A renewal must not arrive after what we send last.
static void stop_renewing(Lease *lease)
{
    lease->phase = PHASE_OVER;
    FOR_EACH (const LeaseRequest, write, lease->writes)
        call_stop_retrying(write->request.call);
    finish_requests(&lease->writes, LAST_RENEWAL_WAIT + clock_to_wall(lease->write_time));
}

bool lease_withdraw(Lease *lease)
{
    stop_renewing(lease);
    bool was_refused = !lease->was_held && lease->failure && !error_is(lease->failure, ERROR_UNREACHABLE);
    if (lease->name && !was_refused)
        lease_discard(lease, lease->name);
    g_clear_pointer(&lease->name, g_free);
    return finish_requests(&lease->deletions, DELETION_WAIT);
}

void lease_leave(Lease *lease)
{
    bool is_held = lease_held(lease);
    stop_renewing(lease);
    if (is_held && start_write(lease, NULL))
        finish_requests(&lease->writes, DELETION_WAIT + clock_to_wall(lease->write_time));
}

typedef struct {
    gint64 id, modified_at;
    Millis unchanged_since;
    bool has_changed;
} SeenLease;

struct LeaseWatch {
    Api *api;
    GHashTable *seen; // SeenLease, by the file's name
};

LeaseWatch *lease_watch_new(Api *api)
{
    LeaseWatch *watch = g_new(LeaseWatch, 1);
    *watch = (LeaseWatch){api, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return watch;
}

void lease_watch_free(LeaseWatch *watch)
{
    g_hash_table_unref(watch->seen);
    g_free(watch);
}

// The margin over the lease's length lets its holder's last requests arrive.
Millis lease_expires_after(const char *name)
{
    const char *mark = strstr(name, LENGTH_MARK);
    Millis stated = mark ? g_ascii_strtoll(mark + strlen(LENGTH_MARK), NULL, 10) : 0;
    Millis length = CLAMP(stated, USUAL_LENGTH, LONGEST_LENGTH);
    return length + length / RENEWALS_PER_LEASE;
}

// For how long the file had been unchanged at least, at the time `asked`, by the workspace's own clock. That may give
// a file's time in whole seconds.
static Millis least_age(const LeaseWatch *watch, const Object *file, Millis asked)
{
    Millis now = http_server_time(watch->api->http);
    if (!now || file->modified_at <= 0)
        return 0;
    return clock_from_wall(now - file->modified_at - SECOND) - (clock_now() - asked);
}

LeaseSign lease_watch_judge(LeaseWatch *watch, const Object *file, Millis asked)
{
    SeenLease *seen = g_hash_table_lookup(watch->seen, file->name);
    if (!seen || seen->id != file->id || seen->modified_at != file->modified_at) {
        SeenLease now = {file->id, file->modified_at, clock_now(), .has_changed = seen != NULL};
        seen = g_memdup2(&now, sizeof now);
        g_hash_table_replace(watch->seen, g_strdup(file->name), seen);
    }
    if (MAX(asked - seen->unchanged_since, least_age(watch, file, asked)) >= lease_expires_after(file->name))
        return LEASE_EXPIRED;
    return seen->has_changed ? LEASE_RENEWED : LEASE_UNPROVEN;
}
