// A workspace has no compare-and-swap, so contenders never share a file. Each writes a claim of its own and then lists
// the folder: whoever finds no other live claim holds the lock, and of two that find each other the later steps back.
// A claim is live while it keeps changing. Clocks are never compared between machines.
//
// Where writes are slow a claim needs a longer lease. It says so at the end of its name, for the others to wait longer.
#include "deploy/lock.h"

#include "api/workspace.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/object_request.h"

#include <string.h>

#define CLAIM_PREFIX "lock-"
#define LEASE_MARK "-for-"
// The holder may write for the length of its lease after sending a claim that has arrived.
#define USUAL_LEASE (12 * SECOND)
#define LONGEST_LEASE (8 * MINUTE)
// A renewal leaves on time even if those before it have no answer yet.
#define RENEWALS_PER_LEASE 4
// A lease has to outlast two writes, the claim and its first renewal. One of fewer than this is replaced by a longer.
#define LEAST_WRITES_PER_LEASE 3
#define WRITES_PER_LONGER_LEASE 4
#define LOOK_EVERY (SECOND / 2)
#define LONGEST_WAIT (15 * MINUTE)
// How long giving up a claim waits for a renewal that has left, and then for the deletion.
#define LAST_RENEWAL_WAIT SECOND
#define DELETION_WAIT (4 * SECOND)

// The wall clock is there because the monotonic one stands still while a laptop sleeps.
typedef struct {
    Millis monotonic, wall;
} LockTime;

typedef struct {
    gint64 id, modified_at;
    Millis unchanged_since;
} RivalClaim;

typedef struct {
    ObjectRequest request;
    LockTime sent;
} ClaimWrite;

struct Lock {
    Api *api;
    char *folder, *purpose;
    Millis rank; // when we began to contend; the earlier contender goes first
    char *claim; // our file's name, or NULL while we have none
    Millis lease;
    Millis write_time;  // how long the latest write of the claim took
    GPtrArray *writes;  // ClaimWrite: those without an answer, oldest first
    Millis sent_at;     // when the latest began
    LockTime confirmed; // when the latest began that is known to have arrived
    bool renewing;
    bool lapsed;        // the lease has run out
    bool leave;         // the claim is not to be deleted at the end
    GHashTable *rivals; // RivalClaim, by the name of its claim
};

bool lock_held(Lock *lock)
{
    LockTime end = {lock->confirmed.monotonic + lock->lease, lock->confirmed.wall + lock->lease};
    if (loop_due(lock->api->loop, end.monotonic) || clock_epoch() >= end.wall)
        lock->lapsed = true;
    return !lock->lapsed;
}

void lock_leave_to_expire(Lock *lock)
{
    lock->leave = true;
}

Millis lock_write_time(const Lock *lock)
{
    return lock->write_time;
}

static void claim_write_free(ClaimWrite *write)
{
    object_request_clear(&write->request);
    g_free(write);
}

// The lock owns the result.
static ClaimWrite *start_writing_claim(Lock *lock, GError **error)
{
    g_autofree char *path = workspace_path(lock->folder, lock->claim);
    g_autofree char *now = format_time(clock_epoch(), true);
    g_autofree char *text =
        g_strdup_printf("A %s of %s@%s held this at %s\n", lock->purpose, g_get_user_name(), g_get_host_name(), now);
    lock->sent_at = clock_now();
    ClaimWrite write = {.sent = {lock->sent_at, clock_epoch()}};
    if (!object_upload_text(&write.request, lock->api, path, text, lock->lease, error))
        return NULL;
    g_ptr_array_add(lock->writes, g_memdup2(&write, sizeof write));
    return lock->writes->pdata[lock->writes->len - 1];
}

// A write that has failed is simply followed by the next. One that has arrived makes those before it needless, but they
// are still waited for at the end, so they are only kept from being sent again.
static void collect_writes(Lock *lock)
{
    for (guint i = lock->writes->len; i-- > 0;) {
        const ClaimWrite *write = lock->writes->pdata[i];
        Call *call = write->request.call;
        bool is_needless = write->sent.monotonic < lock->confirmed.monotonic;
        if (is_needless)
            call_stop_retrying(call);
        if (!is_needless && call_done(call) && call_wait(call, NULL)) {
            lock->confirmed = write->sent;
            lock->write_time = clock_now() - write->sent.monotonic;
        }
        if (call_done(call) || clock_now() - write->sent.monotonic >= lock->lease)
            g_ptr_array_remove_index(lock->writes, i);
    }
}

static void renew(void *self)
{
    Lock *lock = self;
    if (!lock->renewing || !lock_held(lock))
        return;
    collect_writes(lock);
    if (!loop_due(lock->api->loop, lock->sent_at + lock->lease / RENEWALS_PER_LEASE))
        return;
    // The request leaves in the next turn, which must not be slept through.
    if (start_writing_claim(lock, NULL))
        loop_wake_at(lock->api->loop, 0);
}

static bool make_lock_folder(Lock *lock, GError **error)
{
    g_auto(ObjectRequest) request = {0};
    object_make_folder(&request, lock->api, lock->folder);
    return call_wait(request.call, error);
}

// Each claim has a new name, so that a late request about an earlier one does no harm.
static void name_claim(Lock *lock)
{
    g_autofree char *id = g_uuid_string_random();
    GString *name = g_string_new(NULL);
    g_string_printf(name, CLAIM_PREFIX "%" G_GINT64_FORMAT "-%.8s", lock->rank, id);
    if (lock->lease != USUAL_LEASE)
        g_string_append_printf(name, LEASE_MARK "%" G_GINT64_FORMAT "ms", lock->lease);
    g_free(lock->claim);
    lock->claim = g_string_free(name, false);
}

// Others delete a claim that is unchanged for this long. The margin over the lease lets the holder's last writes
// arrive.
static Millis dead_after(const char *claim)
{
    const char *mark = strstr(claim, LEASE_MARK);
    Millis stated = mark ? g_ascii_strtoll(mark + strlen(LEASE_MARK), NULL, 10) : 0;
    Millis lease = CLAMP(stated, USUAL_LEASE, LONGEST_LEASE);
    return lease + lease / RENEWALS_PER_LEASE;
}

static bool write_new_claim(Lock *lock, bool folder_exists, GError **error)
{
    if (!folder_exists && !make_lock_folder(lock, error))
        return false;
    name_claim(lock);
    g_autoptr(GError) cause = NULL;
    const ClaimWrite *write = start_writing_claim(lock, &cause);
    if (write && call_wait(write->request.call, &cause)) {
        collect_writes(lock);
        return true;
    }
    if (!folder_exists || !error_is(cause, ERROR_NOT_FOUND))
        return fail_with(error, &cause);
    g_ptr_array_set_size(lock->writes, 0);
    return write_new_claim(lock, false, error);
}

// A claim that stays behind only costs the next holder a wait, so this neither fails nor takes long.
static void delete_claim(Lock *lock, const char *claim)
{
    g_autofree char *path = workspace_path(lock->folder, claim);
    g_auto(ObjectRequest) request = {0};
    object_delete(&request, lock->api, path);
    calls_wait_at_most(&request.call, 1, DELETION_WAIT);
}

static void withdraw_claim(Lock *lock)
{
    lock->renewing = false;
    // A renewal that arrived after the deletion would bring the claim back.
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    FOR_EACH (const ClaimWrite, write, lock->writes) {
        call_stop_retrying(write->request.call);
        g_ptr_array_add(calls, write->request.call);
    }
    calls_wait_at_most((Call **)calls->pdata, calls->len, LAST_RENEWAL_WAIT + clock_to_wall(lock->write_time));
    g_ptr_array_set_size(lock->writes, 0);
    if (lock->claim)
        delete_claim(lock, lock->claim);
    g_clear_pointer(&lock->claim, g_free);
}

static bool place_claim(Lock *lock, bool folder_exists, GError **error)
{
    if (!write_new_claim(lock, folder_exists, error))
        return false;
    if (lock->write_time * LEAST_WRITES_PER_LEASE <= lock->lease) {
        lock->renewing = true;
        lock->lapsed = false;
        return true;
    }
    withdraw_claim(lock);
    if (lock->lease == LONGEST_LEASE)
        return fail(error, ERROR_UNREACHABLE, "the workspace took %d seconds over one small file. Try again later.",
                    (int)(lock->write_time / SECOND));
    lock->lease = MIN(lock->write_time * WRITES_PER_LONGER_LEASE, LONGEST_LEASE);
    return place_claim(lock, true, error);
}

static bool is_dead(Lock *lock, const Object *claim, Millis asked)
{
    const RivalClaim *rival = g_hash_table_lookup(lock->rivals, claim->name);
    if (rival && rival->id == claim->id && rival->modified_at == claim->modified_at)
        return asked - rival->unchanged_since >= dead_after(claim->name);
    RivalClaim seen = {claim->id, claim->modified_at, clock_now()};
    g_hash_table_replace(lock->rivals, g_strdup(claim->name), g_memdup2(&seen, sizeof seen));
    return false;
}

// Sets *first to the earliest live claim other than ours, or to NULL.
static bool find_rival(Lock *lock, char **first, GError **error)
{
    Millis asked = clock_now();
    g_autoptr(Call) call = workspace_start_listing(lock->api, lock->folder, "");
    g_autoptr(GPtrArray) objects = workspace_finish_listing(call, lock->folder, "", error);
    if (!objects)
        return false;
    FOR_EACH (const Object, claim, objects) {
        if (!g_str_has_prefix(claim->name, CLAIM_PREFIX) || streq(claim->name, lock->claim))
            continue;
        if (is_dead(lock, claim, asked))
            delete_claim(lock, claim->name);
        else if (!*first || strcmp(claim->name, *first) < 0)
            text_assign(first, claim->name);
    }
    return true;
}

// Whether our claim has lapsed, or comes after the rival's. The names sort by rank.
static bool must_step_back(Lock *lock, const char *rival)
{
    if (!lock_held(lock))
        return true;
    return rival && strcmp(rival, lock->claim) < 0;
}

static bool give_up(const Lock *lock, const char *rival, GError **error)
{
    if (!rival)
        return fail(error, ERROR_UNREACHABLE, "it could not be renewed in time. Try again later.");
    return fail(error, ERROR_REFUSED, "another %s has held it for %d minutes. Try again when that is done.",
                lock->purpose, (int)(LONGEST_WAIT / MINUTE));
}

static bool contend(Lock *lock, bool folder_exists, GError **error)
{
    Millis began = clock_now();
    if (!place_claim(lock, folder_exists, error))
        return false;
    for (bool told = false;; told = true) {
        g_autofree char *rival = NULL;
        if (!find_rival(lock, &rival, error))
            return false;
        if (lock->claim && must_step_back(lock, rival))
            withdraw_claim(lock);
        if (!rival && lock->claim)
            return true;
        if (clock_now() - began > LONGEST_WAIT)
            return give_up(lock, rival, error);
        if (rival && !told)
            user_tell(lock->api->user, TONE_NOTE,
                      "Waiting for the lock of another %s. If that one was killed, this takes %d seconds.",
                      lock->purpose, (int)(dead_after(rival) / SECOND));
        if (rival && !loop_sleep(lock->api->loop, LOOK_EVERY, error))
            return false;
        if (!rival && !place_claim(lock, true, error))
            return false;
    }
}

Lock *lock_take(Api *api, const char *folder, bool exists, const char *purpose, GError **error)
{
    g_autoptr(Lock) lock = g_new(Lock, 1);
    *lock = (Lock){api, g_strdup(folder), g_strdup(purpose), .rank = clock_epoch(), .lease = USUAL_LEASE};
    lock->writes = g_ptr_array_new_with_free_func((GDestroyNotify)claim_write_free);
    lock->rivals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    loop_add_pump(api->loop, renew, lock);
    g_autoptr(GError) cause = NULL;
    if (contend(lock, exists, &cause))
        return g_steal_pointer(&lock);
    if (error_is(cause, ERROR_INTERRUPTED))
        loop_acknowledge(api->loop);
    else
        g_prefix_error(&cause, "cannot take the lock in %s: ", folder);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

void lock_free(Lock *lock)
{
    if (!lock->leave)
        withdraw_claim(lock);
    loop_remove_pump(lock->api->loop, lock);
    g_ptr_array_unref(lock->writes);
    g_hash_table_unref(lock->rivals);
    g_free(lock->claim);
    g_free(lock->purpose);
    g_free(lock->folder);
    g_free(lock);
}
