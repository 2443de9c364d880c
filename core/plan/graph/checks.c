#include "plan/graph/checks.h"

#include "base/each.h"
#include "plan/graph/access_log.h"
#include "plan/select/words.h"

static bool speaks_of_checking(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (char **part = parts; *part; part++)
        if (name_speaks_of_checking(*part))
            return true;
    return false;
}

// A check that keeps a log can be told from any other writer only by a name: its own, or that of all that it writes.
static bool is_check_with_log(const Candidate *candidate)
{
    bool reads = false, writes = false, only_logs = true;
    FOR_EACH (const Access, access, candidate->scan->accesses) {
        reads |= !access->writes && *access->name;
        writes |= access->writes;
        if (access->writes && only_logs)
            only_logs = g_str_has_suffix(access->name, "_log") || speaks_of_checking(access->name);
    }
    return reads && writes && (only_logs || speaks_of_checking(candidate->notebook));
}

// A check may make sure that a schema or a folder exists, or %run a helper that creates an empty table.
// It may also open a DeltaTable, to look at its history. Only a merge shows that this is not all that it does.
static bool is_check(const Scan *scan)
{
    bool reads_data = false, opens_table = false;
    FOR_EACH (const Access, access, scan->accesses) {
        if (access->only_opens && !scan->merges)
            opens_table = true;
        else if (access->writes && !access->empty)
            return false;
        reads_data |= !access->writes && *access->name;
    }
    bool only_prepares = scan->acts || scan->folders->len > 0;
    return reads_data ? opens_table || !scan->writes_data : !only_prepares;
}

// Making sure that a schema or a folder exists does no harm.
static bool writes_anything(const Scan *scan)
{
    FOR_EACH (const Access, access, scan->accesses)
        if (access->writes)
            return true;
    FOR_EACH (const SchemaChange, change, scan->schemas)
        if (change->verb != SCHEMA_CREATE_IF_MISSING)
            return true;
    return false;
}

void checks_add_edges(Graph *graph, const GPtrArray *candidates)
{
    g_autoptr(AccessLog) log = access_log_new(graph);
    g_auto(OverlapKeys) passed = keys_across("checks", "checks", "");
    g_auto(OverlapKeys) logged = keys_across("logs", "logs", "");
    FOR_EACH (const Candidate, candidate, candidates) {
        if (!candidate->scan || candidate->barrier) // it keeps its place anyway
            continue;
        if (writes_anything(candidate->scan))
            access_log_wait(log, candidate, &passed, ACCESS_READ, REASON_BARRIER);
        if (is_check(candidate->scan))
            access_log_record(log, candidate, &passed, ACCESS_WRITE);
        // Such checks need not wait for each other.
        if (is_check_with_log(candidate))
            access_log_record(log, candidate, &logged, ACCESS_WRITE);
        else if (writes_anything(candidate->scan))
            access_log_wait(log, candidate, &logged, ACCESS_READ, REASON_BARRIER);
    }
}
