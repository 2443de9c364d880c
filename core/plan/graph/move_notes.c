// Tells the user which notebooks were moved, and which could not be.
#include "base/each.h"
#include "plan/graph/moves.h"
#include "plan/select/words.h"

#include <string.h>

#define MOST_REPORTED 20

static char *describe_access(const Access *access)
{
    if (access->is_path || !access->schema)
        return g_strdup(access->name);
    if (!access->catalog)
        return g_strjoin(".", access->schema, access->name, NULL);
    return g_strjoin(".", access->catalog, access->schema, access->name, NULL);
}

static char *describe_move_for_data(const Move *move, bool made)
{
    const char *consumer = move->consumer->id, *producer = move->producer->id;
    g_autofree char *data = describe_access(move->access);
    if (move->guess)
        return g_strdup_printf("%s reads %s (line %d), but runs before %s, which may write it: a part of the name is "
                               "unknown, so give it as a parameter or declare the order with depends_on",
                               consumer, data, move->access->line, producer);
    if (made)
        return g_strdup_printf("%s runs after %s, which writes the %s that it reads", consumer, producer, data);
    const char *obstacle = move->allowed ? "each needs the other, so declare the order with depends_on"
                                         : "their order is given by numbers, pipeline_order or the command line";
    return g_strdup_printf("%s reads %s (line %d), but runs before %s, which writes it: %s", consumer, data,
                           move->access->line, producer, obstacle);
}

static char *describe_move(const Move *move, bool made)
{
    const char *consumer = move->consumer->id, *producer = move->producer->id;
    const char *when = made ? "after" : "before";
    switch (move->cause) {
    case MOVE_FOR_MASTER:
        return g_strdup_printf("%s runs %s %s, %s in %s", consumer, when, producer, made ? "as" : "unlike",
                               move->master->id);
    case MOVE_FOR_SCHEMA:
        return g_strdup_printf("%s runs %s %s, which creates the schema %s", consumer, when, producer,
                               move->access->schema);
    case MOVE_FOR_VALUE:
        return g_strdup_printf("%s runs after %s, whose task values it reads", consumer, producer);
    case MOVE_FOR_DEPENDS_ON:
        return g_strdup_printf("%s runs after %s, as depends_on says", consumer, producer);
    default:
        return describe_move_for_data(move, made);
    }
}

static bool reads_from_later_layer(const Move *move)
{
    const char *consumer = move->consumer->notebook, *producer = move->producer->notebook;
    bool both_at_top = !strchr(consumer, '/') && !strchr(producer, '/');
    bool same_top_folder = strncmp(consumer, producer, strcspn(consumer, "/") + 1) == 0;
    if (both_at_top || same_top_folder)
        return false;
    return path_stage(consumer) <= path_stage(producer);
}

static bool is_worth_reporting(const Move *move, bool made)
{
    if (!move->consumer->selected || !move->producer->selected)
        return false;
    if (move->cause == MOVE_FOR_VALUE) // a value that comes too late has a message of its own
        return made;
    if (move->allowed)
        return true;
    // Reading what a later layer writes is nearly always meant, or else a false match.
    return !made && !reads_from_later_layer(move);
}

// Adds a line for each consumer whose move was, or was not, `made`. Gives how many more there was no room for.
static guint add_lines(GPtrArray *lines, const GArray *moves, bool made)
{
    g_autoptr(GHashTable) consumers = g_hash_table_new(NULL, NULL);
    guint omitted = 0;
    for (guint i = 0; i < moves->len; i++) {
        const Move *move = &g_array_index(moves, Move, i);
        bool was_made = move->producer->position < move->consumer->position;
        if (was_made != made || !is_worth_reporting(move, made))
            continue;
        if (!g_hash_table_add(consumers, (Candidate *)move->consumer))
            continue;
        if (g_hash_table_size(consumers) <= MOST_REPORTED)
            g_ptr_array_add(lines, describe_move(move, made));
        else
            omitted++;
    }
    return omitted;
}

void moves_report(const GArray *moves, Plan *plan)
{
    guint more_made = add_lines(plan->notes, moves, true);
    if (more_made > 0)
        g_ptr_array_add(plan->notes, g_strdup_printf("%u more run after the notebooks that they need", more_made));
    guint more_unmade = add_lines(plan->warnings, moves, false);
    if (more_unmade > 0)
        g_ptr_array_add(plan->warnings,
                        g_strdup_printf("%u more run before the notebooks that they read from", more_unmade));
}
