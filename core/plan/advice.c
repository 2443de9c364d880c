#include "plan/advice.h"

#include "base/each.h"
#include "base/text.h"
#include "plan/candidate.h"
#include "plan/multimap.h"

#include <string.h>

#define MOST_PACKAGES 5

typedef struct {
    const char *package;
    guint steps; // that are barriers and import it
} ImportCost;

static int compare_costs(const void *a, const void *b)
{
    const ImportCost *first = a, *second = b;
    return first->steps != second->steps ? (int)second->steps - (int)first->steps
                                         : strcmp(first->package, second->package);
}

void advice_add(Plan *plan, const GPtrArray *candidates, const Rules *rules, const char *overlay)
{
    g_autoptr(GHashTable) importers = multimap_new();
    FOR_EACH (Candidate, candidate, candidates)
        if (candidate->selected && candidate->barrier && candidate->scan)
            FOR_EACH (const char, package, candidate->scan->unknown_imports)
                multimap_add(importers, package, candidate);
    if (g_hash_table_size(importers) == 0 || plan->steps->len < 2)
        return;
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof(ImportCost));
    GHashTableIter each;
    void *package, *steps;
    for (g_hash_table_iter_init(&each, importers); g_hash_table_iter_next(&each, &package, &steps);) {
        ImportCost cost = {package, ((const GPtrArray *)steps)->len};
        g_array_append_val(costs, cost);
    }
    g_array_sort(costs, compare_costs);

    g_autoptr(GString) counts = g_string_new(NULL), names = g_string_new(NULL);
    for (guint i = 0; rules->harmless_imports && i < rules->harmless_imports->len; i++)
        g_string_append_printf(names, "%s, ", ((const Value *)rules->harmless_imports->pdata[i])->text);
    for (guint i = 0; i < MIN(costs->len, MOST_PACKAGES); i++) {
        const ImportCost *cost = &g_array_index(costs, ImportCost, i);
        g_string_append_printf(counts, "%s%s (%u notebook%s)", i ? ", " : "", cost->package, cost->steps,
                               plural(cost->steps));
        g_string_append_printf(names, "%s%s", i ? ", " : "", cost->package);
    }
    plan->advice = g_strdup_printf("These imports keep notebooks from running beside others: %s.\n"
                                   "Your own modules are read if they are deployed with the notebooks. Of the others,\n"
                                   "list those that touch no table or file in %s, under `databricks:`\n"
                                   "  harmless_imports: [%s]",
                                   counts->str, overlay, names->str);
}
