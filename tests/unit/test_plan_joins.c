// Joins keep the graph small, and change neither the order nor what waits for what.
#include "planning.h"

#include "plan/graph/sort.h"

#define RANDOM_GRAPHS 3000
#define LAYER_SIZE 200

// The same needs twice: with joins, and with an edge for each pair.
typedef struct {
    GRand *random;
    Graph *joined, *pairwise;
    guint32 members[64]; // by node of `joined`: the candidates that it stands for, as bits
} GraphPair;

static guint roll(GraphPair *pair, guint sides)
{
    return (guint)g_rand_int_range(pair->random, 0, (gint32)sides);
}

// Its members may be earlier joins.
static void add_random_join(GraphPair *pair)
{
    guint join = graph_add_join(pair->joined);
    for (guint count = 1 + roll(pair, 4); count > 0; count--) {
        guint member = roll(pair, join);
        graph_add_edge(pair->joined, member, join, REASON_JOIN);
        pair->members[join] |= pair->members[member];
    }
}

static void add_random_need(GraphPair *pair)
{
    guint before = roll(pair, pair->joined->nodes), after = roll(pair, pair->joined->candidates);
    EdgeReason reason = roll(pair, REASON_JOIN);
    graph_add_edge(pair->joined, before, after, reason);
    for (guint candidate = 0; candidate < pair->joined->candidates; candidate++)
        if (pair->members[before] >> candidate & 1)
            graph_add_edge(pair->pairwise, candidate, after, reason);
}

static GraphPair random_pair(guint seed)
{
    GraphPair pair = {g_rand_new_with_seed(seed)};
    guint candidates = 2 + roll(&pair, 14);
    pair.joined = graph_new(candidates);
    pair.pairwise = graph_new(candidates);
    for (guint candidate = 0; candidate < candidates; candidate++)
        pair.members[candidate] = 1U << candidate;
    for (guint count = 1 + roll(&pair, 5); count > 0; count--)
        add_random_join(&pair);
    for (guint count = roll(&pair, 2 * candidates); count > 0; count--)
        add_random_need(&pair);
    graph_index(pair.joined);
    graph_index(pair.pairwise);
    return pair;
}

// It takes both arrays, which may be NULL.
static void assert_same_nodes(GArray *found, GArray *expected)
{
    g_assert_cmpint(found != NULL, ==, expected != NULL);
    if (!found || !expected)
        return;
    g_assert_cmpmem(found->data, found->len * sizeof(guint), expected->data, expected->len * sizeof(guint));
    g_array_unref(found);
    g_array_unref(expected);
}

static void break_cycles(Graph **graph, EdgeReason reason)
{
    g_autoptr(Graph) before = *graph;
    *graph = sort_break_cycles(before, reason);
}

static void test_sorting_is_the_same_as_with_an_edge_for_each_pair(void)
{
    for (guint seed = 0; seed < RANDOM_GRAPHS; seed++) {
        GraphPair pair = random_pair(seed);
        for (EdgeReason reason = REASON_BARRIER; reason <= REASON_DECLARED; reason++) {
            assert_same_nodes(sort_find_cycle(pair.joined), sort_find_cycle(pair.pairwise));
            break_cycles(&pair.joined, reason);
            break_cycles(&pair.pairwise, reason);
            assert_same_nodes(sort_needs_first(pair.joined), sort_needs_first(pair.pairwise));
        }
        g_assert_null(sort_find_cycle(pair.joined));
        graph_free(pair.joined);
        graph_free(pair.pairwise);
        g_rand_free(pair.random);
    }
}

// Adds LAYER/t0, LAYER/t1 and so on. In the code, "@" stands for the number.
static void put_layer(Project *project, const char *layer, const char *code)
{
    for (guint i = 0; i < LAYER_SIZE; i++) {
        g_autofree char *number = g_strdup_printf("%u", i);
        g_autofree char *name = g_strconcat(layer, "/t", number, NULL);
        g_autoptr(GString) text = g_string_new(code);
        g_string_replace(text, "@", number, 0);
        project_put(project, name, "#", text->str);
    }
}

static Project *project_with_three_layers(void)
{
    Project *project = project_new();
    put_layer(project, "bronze", "");
    put_layer(project, "silver", "");
    put_layer(project, "gold", "");
    return project;
}

static void assert_few_edges(const Plan *plan)
{
    guint edges = 0;
    FOR_EACH (const Step, node, plan->graph) {
        edges += node->needs->len;
        FOR_EACH (const Step, need, node->needs)
            g_assert_cmpuint(need->position, <, node->position);
    }
    g_assert_cmpuint(edges, <=, 3 * (guint64)plan->graph->len);
}

// The steps are those of the layers, in order, and each waits for exactly the steps of the layer before its own.
static void assert_layer_by_layer(const Plan *plan, const char *layer_names)
{
    g_auto(GStrv) layers = g_strsplit(layer_names, " ", -1);
    g_assert_cmpuint(plan->steps->len, ==, (guint64)g_strv_length(layers) * LAYER_SIZE);
    FOR_EACH (const Step, step, plan->steps) {
        guint layer = step->index / LAYER_SIZE;
        g_autofree char *id = g_strdup_printf("%s/t%u", layers[layer], step->index % LAYER_SIZE);
        g_assert_cmpstr(step->id, ==, id);
        g_autoptr(GPtrArray) needs = step_selected_needs(step);
        g_assert_cmpuint(needs->len, ==, layer > 0 ? LAYER_SIZE : 0);
        FOR_EACH (const Step, need, needs)
            g_assert_cmpuint(need->index / LAYER_SIZE, ==, layer - 1);
    }
    assert_few_edges(plan);
}

static void check_layers(Project *project, const char *settings, const char *command, const char *layers)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = project_plan(project, settings, command, &error);
    g_assert_no_error(error);
    assert_layer_by_layer(plan, layers);
}

static void test_a_layer_that_is_declared_to_need_another(void)
{
    g_autoptr(Project) project = project_with_three_layers();
    const char *forwards = "depends_on: {'silver/*': ['bronze/*'], 'gold/*': ['silver/*']}";
    check_layers(project, forwards, "", "bronze silver gold");
    check_layers(project, forwards, "exclude=silver", "bronze gold");
    check_layers(project, forwards, "layer=bronze layer=gold", "bronze gold");
    check_layers(project, "depends_on: {'bronze/*': ['silver/*'], 'silver/*': ['gold/*']}", "", "gold silver bronze");
}

static void test_entries_that_need_the_same_layer_share_a_join(void)
{
    g_autoptr(Project) project = project_with_three_layers();
    g_autoptr(GString) settings = g_string_new("skip: [gold], depends_on: {");
    for (guint i = 0; i < LAYER_SIZE; i++)
        g_string_append_printf(settings, "silver/t%u: ['bronze/*'],", i);
    g_string_append(settings, "}");
    check_layers(project, settings->str, "", "bronze silver");
}

static void test_the_readers_of_a_folder_wait_for_its_writers_and_not_for_each_other(void)
{
    g_autoptr(Project) project = project_new();
    put_layer(project, "bronze", SAVE("/raw/@"));
    put_layer(project, "silver", LOAD("/raw"));
    check_layers(project, "", "", "bronze silver");
}

static void test_selectors_follow_joins(void)
{
    g_autoptr(Project) project = project_with_three_layers();
    const char *settings = "depends_on: {'silver/*': ['bronze/*']}";
    g_autoptr(Plan) upstream = project_plan(project, settings, "select=+silver/t7", NULL);
    g_assert_cmpuint(upstream->steps->len, ==, LAYER_SIZE + 1);
    g_autoptr(Plan) downstream = project_plan(project, settings, "select=bronze/t7+", NULL);
    g_assert_cmpuint(downstream->steps->len, ==, 1 + LAYER_SIZE);
}

static void assert_cycle(Project *project, const char *settings, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(project_plan(project, settings, "", &error));
    g_assert_nonnull(strstr(error->message, path));
}

static void test_a_cycle_through_joins_is_shown_by_its_notebooks(void)
{
    g_autoptr(Project) project = project_with_three_layers();
    assert_cycle(project, "depends_on: {'bronze/*': ['gold/*'], 'gold/*': ['bronze/*']}",
                 ": bronze/t0 -> gold/t0 -> bronze/t0\n");
    assert_cycle(project, "depends_on: {'gold/*': ['gold/*']}", ": gold/t0 -> gold/t1 -> gold/t0\n");
}

// Each gold step needs all of bronze by way of the excluded chain, but the gold step before it sees to nearly all.
static void test_an_excluded_layer_does_not_make_the_selected_needs_quadratic(void)
{
    g_autoptr(Project) project = project_new();
    put_layer(project, "bronze", WRITE("bronze.t@"));
    put_layer(project, "silver", READ("bronze.t@") WRITE("silver.t@") WRITE("silver.log"));
    put_layer(project, "gold", READ("silver.t@") WRITE("gold.log"));
    g_autoptr(Plan) plan = project_plan(project, "", "exclude=silver", NULL);
    const Step *last = plan->steps->pdata[plan->steps->len - 1];
    g_autoptr(GPtrArray) needs = step_selected_needs(last);
    g_assert_cmpuint(needs->len, ==, 2);
    g_assert_cmpuint(((Step *)needs->pdata[0])->index, ==, LAYER_SIZE - 1);
    g_assert_cmpuint(((Step *)needs->pdata[1])->index, ==, last->index - 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/joins/sorting", test_sorting_is_the_same_as_with_an_edge_for_each_pair);
    g_test_add_func("/joins/declared", test_a_layer_that_is_declared_to_need_another);
    g_test_add_func("/joins/shared", test_entries_that_need_the_same_layer_share_a_join);
    g_test_add_func("/joins/inferred", test_the_readers_of_a_folder_wait_for_its_writers_and_not_for_each_other);
    g_test_add_func("/joins/selectors", test_selectors_follow_joins);
    g_test_add_func("/joins/cycle", test_a_cycle_through_joins_is_shown_by_its_notebooks);
    g_test_add_func("/joins/excluded", test_an_excluded_layer_does_not_make_the_selected_needs_quadratic);
    return g_test_run();
}
