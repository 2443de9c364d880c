#include "watch/cursor.h"

// The newest runs are read again at every poll, however old they are. These fit one page of a listing.
#define ALWAYS_REREAD 20
// Up to this many runs above the floor, which fit three pages, every poll is a sweep.
#define CHEAP_TO_REREAD 70

typedef enum { STAGE_AWAITED, STAGE_GIVEN_UP, STAGE_ENDED, STAGES } RunStage;
static const char *const stage_names[STAGES] = {"awaited", "given_up", "ended"};

typedef struct {
    RunStage stage;
    Millis latest_at;
} KnownRun;

Cursor *cursor_new(void)
{
    Cursor *cursor = g_new0(Cursor, 1);
    cursor->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return cursor;
}

void cursor_free(Cursor *cursor)
{
    g_hash_table_unref(cursor->known);
    g_free(cursor);
}

static bool has_ended(const RunSnapshot *snapshot)
{
    return snapshot->latest != EVENT_STARTED;
}

bool cursor_may_have_forgotten(const Cursor *cursor, const RunSnapshot *snapshot)
{
    return cursor->swept && snapshot->start < cursor->floor && !g_hash_table_contains(cursor->known, snapshot->id);
}

// Whether an unknown run was dealt with long ago.
static bool is_forgotten(const Cursor *cursor, const RunSnapshot *snapshot)
{
    if (has_ended(snapshot) && snapshot->latest_at < cursor->floor)
        return true;
    return snapshot->repaired && cursor_may_have_forgotten(cursor, snapshot);
}

News cursor_news(const Cursor *cursor, const RunSnapshot *snapshot)
{
    const KnownRun *known = g_hash_table_lookup(cursor->known, snapshot->id);
    if (known)
        return (News){.end = has_ended(snapshot) && known->stage != STAGE_ENDED};
    if (is_forgotten(cursor, snapshot))
        return (News){0};
    return (News){.start = snapshot->start >= cursor->since,
                  .end = has_ended(snapshot) && snapshot->latest_at >= cursor->since};
}

GPtrArray *cursor_awaited(const Cursor *cursor)
{
    GPtrArray *ids = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, cursor->known);
    for (void *id, *known; g_hash_table_iter_next(&each, &id, &known);)
        if (((KnownRun *)known)->stage == STAGE_AWAITED)
            g_ptr_array_add(ids, id);
    return ids;
}

static KnownRun *remember(Cursor *cursor, const char *id, KnownRun known)
{
    KnownRun *copy = g_memdup2(&known, sizeof known);
    g_hash_table_insert(cursor->known, g_strdup(id), copy);
    return copy;
}

void cursor_note(Cursor *cursor, const RunSnapshot *snapshot)
{
    KnownRun *known = g_hash_table_lookup(cursor->known, snapshot->id);
    if (!known) {
        RunStage stage = is_forgotten(cursor, snapshot) ? STAGE_ENDED : STAGE_AWAITED;
        known = remember(cursor, snapshot->id, (KnownRun){stage});
    }
    // A run that is being repaired is going again, but its end has been reported.
    if (known->stage != STAGE_ENDED)
        known->stage = has_ended(snapshot) ? STAGE_ENDED : STAGE_AWAITED;
    known->latest_at = MAX(known->latest_at, snapshot->latest_at);
}

void cursor_give_up(Cursor *cursor, const char *id)
{
    KnownRun *known = g_hash_table_lookup(cursor->known, id);
    known->stage = STAGE_GIVEN_UP;
}

static int newest_first(const void *a, const void *b)
{
    Millis first = *(const Millis *)a, second = *(const Millis *)b;
    return (first < second) - (first > second);
}

// Newest first.
static GArray *latest_times(const Cursor *cursor)
{
    GArray *times = g_array_new(false, false, sizeof(Millis));
    GHashTableIter each;
    g_hash_table_iter_init(&each, cursor->known);
    for (void *known; g_hash_table_iter_next(&each, NULL, &known);)
        g_array_append_val(times, ((KnownRun *)known)->latest_at);
    g_array_sort(times, newest_first);
    return times;
}

// The earliest time from which a listing holds no more than `count` of the known runs.
static Millis time_of_newest(const GArray *times, guint count)
{
    return times->len > count ? g_array_index(times, Millis, count) + 1 : 0;
}

static void forget_below_floor(Cursor *cursor, GHashTable *seen)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, cursor->known);
    for (void *id, *value; g_hash_table_iter_next(&each, &id, &value);) {
        const KnownRun *known = value;
        if (known->stage != STAGE_AWAITED && known->latest_at < cursor->floor && !g_hash_table_contains(seen, id))
            g_hash_table_iter_remove(&each);
    }
}

void cursor_advance(Cursor *cursor, Millis now, bool was_sweep, GHashTable *seen)
{
    g_autoptr(GArray) times = latest_times(cursor);
    Millis newest = MIN(time_of_newest(times, ALWAYS_REREAD), now);
    if (was_sweep) {
        cursor->swept = now;
        cursor->floor = MAX(cursor->floor, MIN(now - LATEST_LISTING, newest));
        forget_below_floor(cursor, seen);
    }
    bool sweep_is_cheap = time_of_newest(times, CHEAP_TO_REREAD) <= cursor->floor;
    cursor->from = sweep_is_cheap ? cursor->floor : MAX(newest, cursor->floor);
}

cJSON *cursor_to_json(const Cursor *cursor)
{
    cJSON *json = cJSON_CreateObject();
    json_set_int(json, "since", cursor->since);
    json_set_int(json, "floor", cursor->floor);
    json_set_int(json, "from", cursor->from);
    json_set_int(json, "swept", cursor->swept);
    cJSON *entries = json_set(json, "known", cJSON_CreateArray());
    GHashTableIter each;
    g_hash_table_iter_init(&each, cursor->known);
    for (void *id, *value; g_hash_table_iter_next(&each, &id, &value);) {
        const KnownRun *known = value;
        cJSON *entry = json_append_object(entries);
        json_set_text(entry, "id", id);
        json_set_text(entry, "stage", stage_names[known->stage]);
        json_set_int(entry, "latest", known->latest_at);
    }
    return json;
}

static bool read_time(const cJSON *object, const char *key, Millis *time)
{
    return g_ascii_string_to_signed(json_text_or(object, key, ""), 10, 0, NEVER - 1, time, NULL);
}

static bool read_known(Cursor *cursor, const cJSON *entry)
{
    KnownRun known = {0};
    while (known.stage < STAGES && !json_is(entry, "stage", stage_names[known.stage]))
        known.stage++;
    const char *id = json_text(entry, "id");
    if (!id || known.stage == STAGES || !read_time(entry, "latest", &known.latest_at))
        return false;
    remember(cursor, id, known);
    return true;
}

Cursor *cursor_from_json(const cJSON *json)
{
    g_autoptr(Cursor) cursor = cursor_new();
    const cJSON *entries = json_get(json, "known"), *entry;
    if (!read_time(json, "since", &cursor->since) || !read_time(json, "floor", &cursor->floor) ||
        !read_time(json, "from", &cursor->from) || !read_time(json, "swept", &cursor->swept) || !cJSON_IsArray(entries))
        return NULL;
    cJSON_ArrayForEach (entry, entries)
        if (!read_known(cursor, entry))
            return NULL;
    return g_steal_pointer(&cursor);
}
