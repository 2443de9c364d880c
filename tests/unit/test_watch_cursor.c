// The watcher's polls against simulated histories: whatever the workspace does, each event is reported once.
#include "base/each.h"
#include "base/error.h"
#include "watch/poll.h"

#include <string.h>

#define SEEDS 60
#define DAY (24 * HOUR)
#define BEGINNING (1000 * DAY)

typedef struct {
    char id[12];
    Millis start, end, listed;
    Millis repair_start, repair_end; // NEVER if it is not repaired
    Millis position;                 // in the listing that is being read
    int starts_told, ends_told;
} FakeRun;

typedef enum { BY_START, BY_END, ARBITRARY, ORDERS } Order;

typedef struct {
    WatchSource source;
    GRand *random;
    GPtrArray *runs; // FakeRun; the id is the index
    Order order;
    Millis now;
    bool calm; // no request fails, and none takes time
    int requests;
} FakeServer;

static Millis up_to(const FakeServer *world, Millis most)
{
    return (Millis)g_rand_double_range(world->random, 0, (double)most);
}

static bool one_in(const FakeServer *world, int count)
{
    return g_rand_int_range(world->random, 0, count) == 0;
}

// 0 while it is going.
static Millis end_of(const FakeServer *world, const FakeRun *run)
{
    Millis end = world->now >= run->repair_start ? run->repair_end : run->end;
    return end <= world->now ? end : 0;
}

static cJSON *document_of(const FakeServer *world, const FakeRun *run)
{
    cJSON *document = cJSON_CreateObject();
    json_set_text(document, "id", run->id);
    json_set_int(document, "start", run->start);
    json_set_int(document, "end", end_of(world, run));
    return document;
}

static bool request(FakeServer *world, GError **error)
{
    world->requests++;
    world->now += world->calm ? 0 : up_to(world, SECOND);
    return world->calm || !one_in(world, 200) || fail(error, ERROR_UNREACHABLE, "an outage");
}

static int by_position(const void *a, const void *b)
{
    const FakeRun *first = *(FakeRun *const *)a, *second = *(FakeRun *const *)b;
    return (first->position < second->position) - (first->position > second->position);
}

static GPtrArray *matching(const FakeServer *world, Millis from, bool active_only)
{
    GPtrArray *runs = g_ptr_array_new();
    FOR_EACH (FakeRun, run, world->runs) {
        Millis end = end_of(world, run);
        if (run->listed > world->now || run->start < from || (active_only && end))
            continue;
        run->position = world->order == BY_END && end ? end : run->start;
        if (world->order == ARBITRARY)
            run->position %= 1009;
        g_ptr_array_add(runs, run);
    }
    g_ptr_array_sort(runs, by_position);
    return runs;
}

// Pages are cut by offset from a list that goes on changing.
static cJSON *list(FakeServer *world, Millis from, bool active_only, guint most, GError **error)
{
    g_autoptr(cJSON) listed = cJSON_CreateArray();
    for (guint at = 0; request(world, error);) {
        g_autoptr(GPtrArray) runs = matching(world, from, active_only);
        for (guint end = MIN(at + SOURCE_PAGE, runs->len); at < end; at++)
            cJSON_AddItemToArray(listed, document_of(world, runs->pdata[at]));
        if (at >= MIN(most, runs->len))
            return g_steal_pointer(&listed);
    }
    return NULL;
}

static cJSON *list_recent(const WatchSource *source, ServerTime *time, GError **error)
{
    *time = (ServerTime){((FakeServer *)source)->now};
    return list((FakeServer *)source, 0, false, SOURCE_PAGE, error);
}

static cJSON *list_active(const WatchSource *source, GError **error)
{
    return list((FakeServer *)source, 0, true, G_MAXUINT, error);
}

static cJSON *list_from(const WatchSource *source, Millis from, GError **error)
{
    return list((FakeServer *)source, from, false, G_MAXUINT, error);
}

static FakeRun *find(const FakeServer *world, const char *id)
{
    return world->runs->pdata[g_ascii_strtoll(id, NULL, 10)];
}

static cJSON *get(const WatchSource *source, const char *id, GError **error)
{
    FakeServer *world = (FakeServer *)source;
    if (!request(world, error))
        return NULL;
    cJSON *document = document_of(world, find(world, id));
    cJSON_AddBoolToObject(document, "repaired", find(world, id)->repair_start <= world->now);
    return document;
}

static bool take_snapshot(const WatchSource *source G_GNUC_UNUSED, const cJSON *run, RunSnapshot *snapshot)
{
    Millis start = json_int(run, "start"), end = json_int(run, "end");
    *snapshot = (RunSnapshot){json_text(run, "id"), end ? EVENT_SUCCEEDED : EVENT_STARTED, start, MAX(start, end),
                              json_true(run, "repaired")};
    return true;
}

static bool describe(const WatchSource *source, GPtrArray *events, GError **error)
{
    FOR_EACH (WatchEvent, event, events)
        json_set_text(event->document, "id", event->snapshot.id);
    return request((FakeServer *)source, error);
}

static const WatchSourceType simulated = {{"start", "end", "end"}, list_recent, list_active, list_from, get,
                                          take_snapshot,           describe};

static FakeServer world_new(guint32 seed)
{
    return (FakeServer){.source = {&simulated, .wanted = {true, true, true}},
                        .random = g_rand_new_with_seed(seed),
                        .runs = g_ptr_array_new_with_free_func(g_free),
                        .order = seed % ORDERS,
                        .now = BEGINNING,
                        .calm = true};
}

static void world_clear(FakeServer *world)
{
    g_rand_free(world->random);
    g_ptr_array_unref(world->runs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FakeServer, world_clear)

static FakeRun *add_run(FakeServer *world, Millis start, Millis duration)
{
    FakeRun *run = g_new(FakeRun, 1);
    *run = (FakeRun){"", start, start + duration, start, NEVER, NEVER};
    g_snprintf(run->id, sizeof run->id, "%u", world->runs->len);
    g_ptr_array_add(world->runs, run);
    return run;
}

static void add_random_run(FakeServer *world, Millis start)
{
    FakeRun *run = add_run(world, start, up_to(world, one_in(world, 15) ? 3 * DAY : MINUTE));
    if (start > BEGINNING && one_in(world, 5))
        run->listed += up_to(world, LATEST_LISTING - 10 * MINUTE);
    if (run->end > BEGINNING + MINUTE && one_in(world, 8)) {
        run->repair_start = run->end + up_to(world, DAY);
        run->repair_end = run->repair_start + up_to(world, 2 * HOUR);
    }
}

// Takes the lines, which are NULL after a failure.
static void count(const FakeServer *world, GPtrArray *lines)
{
    if (!lines)
        return;
    FOR_EACH (const char, line, lines) {
        g_autoptr(cJSON) event = json_parse(line, strlen(line));
        FakeRun *run = find(world, json_text(event, "id"));
        if (json_is(event, "event", "start"))
            g_assert_cmpint(run->starts_told++ + run->ends_told, ==, 0);
        else
            g_assert_cmpint(run->ends_told++, ==, 0);
    }
    g_ptr_array_unref(lines);
}

static void restart(Cursor **cursor)
{
    g_autoptr(cJSON) saved = cursor_to_json(*cursor);
    cursor_free(*cursor);
    *cursor = cursor_from_json(saved);
    g_assert_nonnull(*cursor);
}

static void live_through_a_history(guint32 seed)
{
    g_auto(FakeServer) world = world_new(seed);
    for (int i = 0; i < 100; i++)
        add_random_run(&world, BEGINNING - up_to(&world, i % 2 ? 2 * DAY : 10 * MINUTE));
    Millis burst = BEGINNING + up_to(&world, 3 * HOUR);
    for (int i = 0; i < 300; i++)
        add_random_run(&world, i % 2 ? burst + up_to(&world, 2 * MINUTE) : BEGINNING + up_to(&world, 6 * HOUR));

    g_autoptr(Cursor) cursor = cursor_new();
    count(&world, poll_source(&world.source, cursor, NULL));
    for (world.calm = false; world.now < BEGINNING + 5 * DAY;) {
        bool near_burst = world.now > burst - 20 * MINUTE && world.now < burst + 10 * MINUTE;
        world.now += up_to(&world, near_burst ? 2 * MINUTE : world.now < BEGINNING + 7 * HOUR ? 30 * MINUTE : 8 * HOUR);
        count(&world, poll_source(&world.source, cursor, NULL));
        for (int webhooks = 0; webhooks < 5; webhooks++) {
            const FakeRun *named = world.runs->pdata[up_to(&world, world.runs->len)];
            if (named->start <= world.now)
                count(&world, poll_run(&world.source, cursor, named->id, &(bool){false}, NULL));
        }
        if (one_in(&world, 5))
            restart(&cursor);
    }
    world.calm = true;
    count(&world, poll_source(&world.source, cursor, NULL));

    FOR_EACH (const FakeRun, run, world.runs) {
        g_assert_cmpint(run->starts_told, ==, run->start >= BEGINNING);
        g_assert_cmpint(run->ends_told, ==, run->end >= BEGINNING);
    }
    g_assert_cmpuint(g_hash_table_size(cursor->known), <, world.runs->len / 4);
}

static void test_each_event_is_reported_once(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_test_message("seed %u", seed);
        live_through_a_history(seed);
    }
}

static int requests_of_a_poll(FakeServer *world, Cursor *cursor, Millis later)
{
    world->now += later;
    world->requests = 0;
    count(world, poll_source(&world->source, cursor, NULL));
    return world->requests;
}

static void test_an_idle_poll_is_cheap(void)
{
    g_auto(FakeServer) world = world_new(BY_END);
    add_run(&world, BEGINNING - 30 * DAY, 60 * DAY);
    for (int i = 0; i < 3000; i++)
        add_run(&world, BEGINNING - 2 * SECOND - i * SECOND, SECOND);
    for (int i = 0; i < 1100; i++)
        add_run(&world, BEGINNING + SECOND + i, 1);
    g_autoptr(Cursor) cursor = cursor_new();
    g_assert_cmpint(requests_of_a_poll(&world, cursor, 0), ==, 3);
    g_assert_cmpint(requests_of_a_poll(&world, cursor, MINUTE), >, 1100 / SOURCE_PAGE);
    g_assert_cmpint(requests_of_a_poll(&world, cursor, MINUTE), ==, 3);

    // Once it is too late for any run to be listed, a last sweep lets the burst be forgotten.
    requests_of_a_poll(&world, cursor, LATEST_LISTING);
    g_assert_cmpint(requests_of_a_poll(&world, cursor, DAY), ==, 3);
    g_assert_cmpuint(g_hash_table_size(cursor->known), <=, 50);
}

static void test_a_sweep_finds_a_run_listed_behind_many(void)
{
    g_auto(FakeServer) world = world_new(BY_START);
    FakeRun *late = add_run(&world, BEGINNING + SECOND, SECOND);
    late->listed = BEGINNING + 2 * MINUTE;
    for (int i = 0; i < 200; i++)
        add_run(&world, BEGINNING + 2 * SECOND + i, SECOND);
    g_autoptr(Cursor) cursor = cursor_new();
    requests_of_a_poll(&world, cursor, 0);
    requests_of_a_poll(&world, cursor, MINUTE);
    g_assert_cmpint(late->ends_told, ==, 0);
    requests_of_a_poll(&world, cursor, SWEEP_EVERY);
    g_assert_cmpint(late->ends_told, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/watch/each-event-is-reported-once", test_each_event_is_reported_once);
    g_test_add_func("/watch/an-idle-poll-is-cheap", test_an_idle_poll_is_cheap);
    g_test_add_func("/watch/a-sweep-finds-a-run-listed-behind-many", test_a_sweep_finds_a_run_listed_behind_many);
    return g_test_run();
}
