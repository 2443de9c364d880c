// A workspace has no compare-and-swap, so contenders never share a file. Each takes a lease of its own and then lists
// the folder: whoever finds no other that is live holds the lock, and of two that find each other the later steps back.
#include "deploy/leases/lock.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/leases/lease.h"
#include "deploy/object_request.h"

#include <string.h>

#define LOOK_EVERY (SECOND / 2)
#define DELETION_WAIT (4 * SECOND)

struct Lock {
    Api *api;
    char *folder, *purpose;
    Lease *lease; // its name sorts by when we began to contend
    LeaseWatch *rivals;
    bool leave; // the lease is not to be withdrawn at the end
};

bool lock_held(Lock *lock)
{
    return lease_held(lock->lease);
}

void lock_leave_to_expire(Lock *lock)
{
    lock->leave = true;
}

Millis lock_write_time(const Lock *lock)
{
    return lease_write_time(lock->lease);
}

static char *describe(void *self)
{
    const Lock *lock = self;
    g_autofree char *now = format_time(clock_epoch(), true);
    return g_strdup_printf("A %s of %s@%s held this at %s\n", lock->purpose, g_get_user_name(), g_get_host_name(), now);
}

static bool take_lease(Lock *lock, bool folder_exists, GError **error)
{
    g_auto(ObjectRequest) request = {0};
    if (!folder_exists)
        object_make_folder(&request, lock->api, lock->folder);
    if (request.call && !call_wait(request.call, error))
        return false;
    return lease_take(lock->lease, folder_exists, error);
}

// One that stays behind only costs the next holder a wait, so this neither fails nor takes long.
static void delete_expired(Lock *lock, const char *name)
{
    g_autofree char *path = workspace_path(lock->folder, name);
    g_auto(ObjectRequest) request = {0};
    object_delete(&request, lock->api, path);
    calls_wait_at_most(&request.call, 1, DELETION_WAIT);
}

// Sets *first to the name of the earliest live lease other than ours, or to NULL.
static bool find_rival(Lock *lock, char **first, GError **error)
{
    Millis asked = clock_now();
    g_autoptr(Call) call = workspace_start_listing(lock->api, lock->folder, "");
    g_autoptr(GPtrArray) objects = workspace_finish_listing(call, lock->folder, "", error);
    if (!objects)
        return false;
    FOR_EACH (const Object, file, objects) {
        if (!g_str_has_prefix(file->name, LOCK_PREFIX) || streq(file->name, lease_name(lock->lease)))
            continue;
        if (lease_owns(lock->lease, file->name) || lease_watch_judge(lock->rivals, file, asked) == LEASE_EXPIRED)
            delete_expired(lock, file->name);
        else if (!*first || strcmp(file->name, *first) < 0)
            text_assign(first, file->name);
    }
    return true;
}

static bool must_step_back(Lock *lock, const char *rival)
{
    if (!lock_held(lock))
        return true;
    return rival && strcmp(rival, lease_name(lock->lease)) < 0;
}

static bool give_up(const Lock *lock, const char *rival, GError **error)
{
    if (!rival)
        return fail(error, ERROR_UNREACHABLE, "it could not be renewed in time. Try again later.");
    return fail(error, ERROR_REFUSED, "another %s has held it for %d minutes. Try again when that is done.",
                lock->purpose, (int)(LONGEST_LOCK_WAIT / MINUTE));
}

static bool contend(Lock *lock, bool folder_exists, GError **error)
{
    Millis began = clock_now();
    if (!take_lease(lock, folder_exists, error))
        return false;
    for (bool told = false;; told = true) {
        g_autofree char *rival = NULL;
        if (!find_rival(lock, &rival, error))
            return false;
        if (lease_name(lock->lease) && must_step_back(lock, rival))
            lease_withdraw(lock->lease);
        if (!rival && lease_name(lock->lease))
            return true;
        if (clock_now() - began > LONGEST_LOCK_WAIT)
            return give_up(lock, rival, error);
        if (rival && !told)
            user_tell(lock->api->user, TONE_NOTE,
                      "Waiting for the lock of another %s. If that one was killed, this takes %d seconds.",
                      lock->purpose, (int)(lease_expires_after(rival) / SECOND));
        if (rival && !loop_sleep(lock->api->loop, LOOK_EVERY, error))
            return false;
        if (!rival && !take_lease(lock, true, error))
            return false;
    }
}

Lock *lock_take(Api *api, const char *folder, bool exists, const char *purpose, GError **error)
{
    g_autoptr(Lock) lock = g_new(Lock, 1);
    *lock = (Lock){api, g_strdup(folder), g_strdup(purpose), .rivals = lease_watch_new(api)};
    g_autofree char *prefix = g_strdup_printf(LOCK_PREFIX "%" G_GINT64_FORMAT "-%08x", clock_epoch(), g_random_int());
    lock->lease = lease_new(api, folder, prefix, describe, lock);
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
        lease_withdraw(lock->lease);
    lease_free(lock->lease);
    lease_watch_free(lock->rivals);
    g_free(lock->purpose);
    g_free(lock->folder);
    g_free(lock);
}
