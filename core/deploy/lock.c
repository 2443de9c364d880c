// A workspace has no compare-and-swap, so contenders never share a file. Each writes a claim of its own and then lists
// the folder: whoever finds no other live claim holds the lock, and of two that find each other the later steps back.
// A claim is live while it keeps changing. Clocks are never compared between machines.
#include "deploy/lock.h"

#include "api/workspace.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/object_request.h"

#include <string.h>

#define CLAIM_PREFIX "lock-"
#define RENEW_EVERY (3 * SECOND)
// A renewal without an answer is replaced after this long.
#define RENEWAL_HANGS_AFTER (5 * SECOND)
// The holder may write for this long after sending a claim that has arrived.
#define LEASE (12 * SECOND)
// Others delete a claim that is unchanged for this long. The margin over the lease lets the holder's last writes
// arrive.
#define DEAD_AFTER (15 * SECOND)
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
    gint64 modified_at;
    Millis unchanged_since;
} RivalClaim;

struct Lock {
    Api *api;
    char *folder, *purpose;
    Millis rank;              // when we began to contend; the earlier contender goes first
    char *claim;              // our file's name, or NULL while we have none
    ObjectRequest write;      // of the claim
    LockTime sent, confirmed; // when the latest write of the claim began, and the latest that is known to have arrived
    bool renewing;
    bool lapsed;        // the lease has run out
    bool leave;         // the claim is not to be deleted at the end
    GHashTable *rivals; // RivalClaim, by the name of its claim
};

bool lock_held(Lock *lock)
{
    if (loop_due(lock->api->loop, lock->confirmed.monotonic + LEASE) || clock_epoch() >= lock->confirmed.wall + LEASE)
        lock->lapsed = true;
    return !lock->lapsed;
}

void lock_leave_to_expire(Lock *lock)
{
    lock->leave = true;
}

static bool start_writing_claim(Lock *lock, GError **error)
{
    g_autofree char *path = workspace_path(lock->folder, lock->claim);
    g_autofree char *now = format_time(clock_epoch(), true);
    g_autofree char *text =
        g_strdup_printf("A %s of %s@%s held this at %s\n", lock->purpose, g_get_user_name(), g_get_host_name(), now);
    lock->sent = (LockTime){clock_now(), clock_epoch()};
    return object_upload_text(&lock->write, lock->api, path, text, error);
}

// A renewal that fails or hangs is simply followed by the next.
static void renew(void *self)
{
    Lock *lock = self;
    if (!lock->renewing || !lock_held(lock))
        return;
    if (lock->write.call && call_done(lock->write.call)) {
        if (call_wait(lock->write.call, NULL))
            lock->confirmed = lock->sent;
        object_request_clear(&lock->write);
    }
    Millis next = lock->sent.monotonic + (lock->write.call ? RENEWAL_HANGS_AFTER : RENEW_EVERY);
    if (!loop_due(lock->api->loop, next))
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
static bool place_claim(Lock *lock, bool folder_exists, GError **error)
{
    if (!folder_exists && !make_lock_folder(lock, error))
        return false;
    g_autofree char *id = g_uuid_string_random();
    g_free(lock->claim);
    lock->claim = g_strdup_printf(CLAIM_PREFIX "%" G_GINT64_FORMAT "-%.8s", lock->rank, id);
    g_autoptr(GError) cause = NULL;
    if (!start_writing_claim(lock, &cause) || !call_wait(lock->write.call, &cause)) {
        if (folder_exists && error_is(cause, ERROR_NOT_FOUND))
            return place_claim(lock, false, error);
        return fail_with(error, &cause);
    }
    lock->confirmed = lock->sent;
    lock->renewing = true;
    lock->lapsed = false;
    return true;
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
    if (lock->write.call) {
        call_stop_retrying(lock->write.call);
        calls_wait_at_most(&lock->write.call, 1, LAST_RENEWAL_WAIT);
    }
    object_request_clear(&lock->write);
    if (lock->claim)
        delete_claim(lock, lock->claim);
    g_clear_pointer(&lock->claim, g_free);
}

static bool is_dead(Lock *lock, const char *claim, gint64 modified_at, Millis asked)
{
    RivalClaim *rival = g_hash_table_lookup(lock->rivals, claim);
    if (rival && rival->modified_at == modified_at)
        return asked - rival->unchanged_since >= DEAD_AFTER;
    g_hash_table_replace(lock->rivals, g_strdup(claim),
                         g_memdup2(&(RivalClaim){modified_at, clock_now()}, sizeof(RivalClaim)));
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
        if (is_dead(lock, claim->name, claim->modified_at, asked))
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
            return fail(error, ERROR_REFUSED, "another %s has held it for %d minutes. Try again when that is done.",
                        lock->purpose, (int)(LONGEST_WAIT / MINUTE));
        if (rival && !told)
            user_tell(lock->api->user, TONE_NOTE,
                      "Waiting for the lock of another %s. If that one was killed, this takes %d seconds.",
                      lock->purpose, (int)(DEAD_AFTER / SECOND));
        if (rival && !loop_sleep(lock->api->loop, LOOK_EVERY, error))
            return false;
        if (!rival && !place_claim(lock, true, error))
            return false;
    }
}

Lock *lock_take(Api *api, const char *folder, bool exists, const char *purpose, GError **error)
{
    g_autoptr(Lock) lock = g_new(Lock, 1);
    *lock = (Lock){api, g_strdup(folder), g_strdup(purpose), .rank = clock_epoch()};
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
    object_request_clear(&lock->write);
    g_hash_table_unref(lock->rivals);
    g_free(lock->claim);
    g_free(lock->purpose);
    g_free(lock->folder);
    g_free(lock);
}
