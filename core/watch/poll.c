#include "watch/poll.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

// Of reading one listing in one poll.
#define MOST_PASSES 3

typedef struct {
    RunSnapshot snapshot;
    cJSON *run;
} SeenRun;

// What has been read so far. The cursor is told only when all of it has been.
typedef struct {
    const WatchSource *source;
    Cursor *cursor;
    GHashTable *seen;      // SeenRun, by id
    GPtrArray *unreadable; // ids of awaited runs
} Poll;

static void seen_free(SeenRun *seen)
{
    cJSON_Delete(seen->run);
    g_free(seen);
}

static Poll poll_new(const WatchSource *source, Cursor *cursor)
{
    GHashTable *seen = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)seen_free);
    return (Poll){source, cursor, seen, g_ptr_array_new()};
}

static void poll_clear(Poll *poll)
{
    g_hash_table_unref(poll->seen);
    g_ptr_array_unref(poll->unreadable);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Poll, poll_clear)

// Adds a run to what has been seen, and takes it over. It is false for NULL, so it can be given a request's result.
static bool see(Poll *poll, cJSON *run)
{
    if (!run)
        return false;
    SeenRun *seen = g_new(SeenRun, 1);
    *seen = (SeenRun){.run = run};
    if (poll->source->type->take_snapshot(poll->source, run, &seen->snapshot))
        g_hash_table_replace(poll->seen, (char *)seen->snapshot.id, seen);
    else
        seen_free(seen);
    return true;
}

static bool see_all(Poll *poll, cJSON *runs)
{
    g_autoptr(cJSON) emptied = runs;
    while (emptied && emptied->child)
        see(poll, cJSON_DetachItemViaPointer(emptied, emptied->child));
    return emptied != NULL;
}

static GPtrArray *all_seen(const Poll *poll)
{
    GPtrArray *all = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, poll->seen);
    for (void *seen; g_hash_table_iter_next(&each, NULL, &seen);)
        g_ptr_array_add(all, seen);
    return all;
}

// Places a new cursor, given the first page. Its floor stays above the older history, which is never read.
static void begin(Poll *poll, ServerTime time)
{
    Millis oldest = NEVER, latest = 0;
    g_autoptr(GPtrArray) all = all_seen(poll);
    FOR_EACH (const SeenRun, seen, all) {
        oldest = MIN(oldest, seen->snapshot.start);
        latest = MAX(latest, seen->snapshot.latest_at);
    }
    Cursor *cursor = poll->cursor;
    // A rough time can be up to a second early, and what the page shows within that second is history too.
    cursor->since = time.rough ? CLAMP(latest + 1, time.now, time.now + SECOND) : time.now;
    // A page that is not full holds the whole history.
    Millis fully_seen_from = all->len < SOURCE_PAGE ? 0 : oldest + 1;
    cursor->floor = CLAMP(fully_seen_from, cursor->since - LATEST_LISTING, cursor->since);
    cursor->from = cursor->floor;
}

static GPtrArray *awaited_but_unseen(const Poll *poll)
{
    GPtrArray *ids = cursor_awaited(poll->cursor);
    for (guint i = ids->len; i-- > 0;)
        if (g_hash_table_contains(poll->seen, ids->pdata[i]))
            g_ptr_array_remove_index_fast(ids, i);
    return ids;
}

static bool needs_sweep(const Poll *poll, Millis now)
{
    // Reading a page of runs costs the same as fetching one of them.
    g_autoptr(GPtrArray) to_fetch = awaited_but_unseen(poll);
    const Cursor *cursor = poll->cursor;
    return cursor->from == cursor->floor || ABS(now - cursor->swept) >= SWEEP_EVERY || to_fetch->len > SOURCE_PAGE;
}

static guint count_news(const Poll *poll)
{
    guint count = 0;
    g_autoptr(GPtrArray) all = all_seen(poll);
    FOR_EACH (const SeenRun, seen, all) {
        News news = cursor_news(poll->cursor, &seen->snapshot);
        count += news.start + news.end;
    }
    return count;
}

// Pages shift while they are read, which can hide a run. So a listing is read again until it brings no more news.
static bool read_from(Poll *poll, Millis from, GError **error)
{
    for (guint pass = 0, known = 0; pass < MOST_PASSES; pass++) {
        if (!see_all(poll, poll->source->type->list_from(poll->source, from, error)))
            return false;
        guint news = count_news(poll);
        if (news == known)
            break;
        known = news;
    }
    return true;
}

// Fetches a run. It is no failure if the run is gone, but *found says so.
static bool fetch(Poll *poll, const char *id, bool *found, GError **error)
{
    const WatchSource *source = poll->source;
    g_autoptr(GError) cause = NULL;
    *found = see(poll, source->type->get(source, id, &cause));
    if (*found || error_is(cause, ERROR_NOT_FOUND))
        return true;
    if (!error_is(cause, ERROR_DENIED))
        return fail_with(error, &cause);
    // The run of a deleted job is denied, but so is everything once the credential has gone bad.
    g_autoptr(cJSON) others = source->type->list_recent(source, &(ServerTime){0}, error);
    return others != NULL;
}

// Fetches the awaited runs that the listings have left out.
static bool fetch_awaited(Poll *poll, GError **error)
{
    g_autoptr(GPtrArray) ids = awaited_but_unseen(poll);
    FOR_EACH (char, id, ids) {
        bool found;
        if (!fetch(poll, id, &found, error))
            return false;
        if (!found)
            g_ptr_array_add(poll->unreadable, id);
    }
    return true;
}

// A listing does not show whether an old run is new to us or has been repaired, so each such run is fetched.
static bool fetch_old_unknown_runs(Poll *poll, GError **error)
{
    g_autoptr(GPtrArray) all = all_seen(poll);
    FOR_EACH (const SeenRun, seen, all) {
        const RunSnapshot *snapshot = &seen->snapshot;
        bool matters = snapshot->latest == EVENT_STARTED || cursor_news(poll->cursor, snapshot).end;
        if (!matters || !cursor_may_have_forgotten(poll->cursor, snapshot))
            continue;
        g_autofree char *id = g_strdup(snapshot->id); // fetching replaces the snapshot
        bool found;
        if (!fetch(poll, id, &found, error))
            return false;
    }
    return true;
}

static void event_free(WatchEvent *event)
{
    cJSON_Delete(event->document);
    g_free(event);
}

static void add_event(GPtrArray *events, const WatchSource *source, const SeenRun *seen, EventKind kind)
{
    if (!source->wanted[kind])
        return;
    WatchEvent *event = g_new(WatchEvent, 1);
    *event = (WatchEvent){kind, seen->snapshot, seen->run, cJSON_CreateObject()};
    json_set_text(event->document, "event", source->type->event_names[kind]);
    g_ptr_array_add(events, event);
}

static Millis time_of(const WatchEvent *event)
{
    return event->kind == EVENT_STARTED ? event->snapshot.start : event->snapshot.latest_at;
}

static int oldest_first(const void *a, const void *b)
{
    const WatchEvent *first = *(WatchEvent *const *)a, *second = *(WatchEvent *const *)b;
    if (time_of(first) != time_of(second))
        return time_of(first) < time_of(second) ? -1 : 1;
    int by_id = text_compare_naturally(first->snapshot.id, second->snapshot.id);
    return by_id ? by_id : (int)first->kind - (int)second->kind;
}

// Turns what was seen into events, and tells the cursor.
static GPtrArray *conclude(Poll *poll, GError **error)
{
    const WatchSource *source = poll->source;
    g_autoptr(GPtrArray) all = all_seen(poll);
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
    FOR_EACH (const SeenRun, seen, all) {
        News news = cursor_news(poll->cursor, &seen->snapshot);
        if (news.start)
            add_event(events, source, seen, EVENT_STARTED);
        if (news.end)
            add_event(events, source, seen, seen->snapshot.latest);
    }
    g_ptr_array_sort(events, oldest_first);
    if (events->len && !source->type->describe(source, events, error))
        return NULL;

    FOR_EACH (const SeenRun, seen, all)
        cursor_note(poll->cursor, &seen->snapshot);
    FOR_EACH (const char, id, poll->unreadable) {
        user_tell(source->api->user, TONE_WARNING, "%s was deleted or hidden before its end could be seen", id);
        cursor_give_up(poll->cursor, id);
    }
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const WatchEvent, event, events)
        g_ptr_array_add(lines, json_print(event->document));
    return lines;
}

GPtrArray *poll_source(const WatchSource *source, Cursor *cursor, GError **error)
{
    g_auto(Poll) poll = poll_new(source, cursor);
    ServerTime time;
    if (!see_all(&poll, source->type->list_recent(source, &time, error)))
        return NULL;
    if (!cursor->since)
        begin(&poll, time);
    if (source->type->list_active && !see_all(&poll, source->type->list_active(source, error)))
        return NULL;
    bool sweep = needs_sweep(&poll, time.now);
    if (!read_from(&poll, sweep ? cursor->floor : cursor->from, error))
        return NULL;
    if (!fetch_awaited(&poll, error))
        return NULL;
    if (!fetch_old_unknown_runs(&poll, error))
        return NULL;
    GPtrArray *lines = conclude(&poll, error);
    if (lines)
        cursor_advance(cursor, time.now, sweep, poll.seen);
    return lines;
}

GPtrArray *poll_run(const WatchSource *source, Cursor *cursor, const char *id, bool *going, GError **error)
{
    g_auto(Poll) poll = poll_new(source, cursor);
    if (!see(&poll, source->type->get(source, id, error)))
        return NULL;
    const SeenRun *seen = g_hash_table_lookup(poll.seen, id);
    *going = seen && seen->snapshot.latest == EVENT_STARTED;
    if (seen && seen->snapshot.is_task)
        g_hash_table_remove(poll.seen, id);
    return conclude(&poll, error);
}

GPtrArray *poll_sample(const WatchSource *source, GError **error)
{
    g_autoptr(Cursor) blank = cursor_new();
    g_auto(Poll) poll = poll_new(source, blank);
    if (!see_all(&poll, source->type->list_recent(source, &(ServerTime){0}, error)))
        return NULL;
    return conclude(&poll, error);
}
