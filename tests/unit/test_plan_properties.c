// Generates projects whose true conflicts are known, in varied spellings, and checks that the plan keeps every one.
#include "planning.h"

#define PROJECTS 300
#define MOST_NOTEBOOKS 24
#define TABLES 8 // four names in each of two schemas; then as many folders
#define OBJECTS (2 * TABLES)

// What a notebook really does. The objects are bits.
typedef struct {
    char name[32];
    guint reads, writes;
    bool opaque, declared;
} Truth;

typedef struct {
    GRand *random;
    Project *project;
    Truth truths[MOST_NOTEBOOKS];
    guint count;
    GString *settings;
} World;

static guint roll(World *world, guint sides)
{
    return (guint)g_rand_int_range(world->random, 0, (gint32)sides);
}

#define PICK(world, choices) ((choices)[roll((world), G_N_ELEMENTS(choices))])

// In these, @ is the object, <S> its schema or parent folder, and <N> its name.
static const char *const table_spellings[] = {"shop.<S>.<N>", "<S>.<N>", "<N>", "SHOP.<S>.<N>", "`shop`.`<S>`.`<N>`"};
static const char *const folder_spellings[] = {"/mnt/<S>/d<N>", "dbfs:/mnt/<S>/d<N>/", "/mnt/<S>/d<N>/part=1"};
static const char *const sql_reads[] = {
    "SELECT * FROM @",
    "WITH x AS (SELECT * FROM @) SELECT count(*) FROM x",
    "CREATE OR REPLACE TEMP VIEW v AS SELECT 1 FROM (SELECT 1) a JOIN @ b",
    "SELECT * FROM IDENTIFIER('@')",
};
static const char *const sql_writes[] = {
    "INSERT INTO @ VALUES (1)",
    "CREATE OR REPLACE TABLE @ AS SELECT 1",
    "MERGE INTO @ t USING (SELECT 1 id) s ON t.id = s.id WHEN MATCHED THEN DELETE",
    "update @ set id = 2",
};
static const char *const python_reads[] = {
    "spark.table('@')",
    "name = '@'\nspark.read.table(f'{name}')",
    "for name in ['@']:\n    spark.sql('SELECT * FROM ' + name)",
    "fetch('@')",
    "spark.sql('SELECT * FROM {}'.format('@'))",
};
static const char *const python_writes[] = {
    "spark.range(1).write.mode('append').saveAsTable('@')",
    "spark.range(1).writeTo('@').append()",
    "store(spark.range(1), table='@')",
    "from delta.tables import DeltaTable\nDeltaTable.forName(spark, '@').delete()",
};
static const char *const folder_reads[] = {"spark.read.format('delta').load('@')", "dbutils.fs.ls('@')"};
static const char *const folder_writes[] = {"spark.range(1).write.parquet('@')", "dbutils.fs.put('@', '')"};
static const char helpers[] = "def fetch(table):\n    return spark.table(table)\n"
                              "def store(df, table):\n    df.write.saveAsTable(table)";

static const char *pick_statement(World *world, bool folder, bool writes, bool sql)
{
    if (sql && folder)
        return writes ? "INSERT INTO delta.`@` VALUES (1)" : "SELECT * FROM parquet.`@`";
    if (sql)
        return writes ? PICK(world, sql_writes) : PICK(world, sql_reads);
    if (folder)
        return writes ? PICK(world, folder_writes) : PICK(world, folder_reads);
    return writes ? PICK(world, python_writes) : PICK(world, python_reads);
}

static void add_access(World *world, Truth *truth, GString *code, bool sql_notebook)
{
    guint object = roll(world, OBJECTS);
    bool folder = object >= TABLES, writes = roll(world, 3) == 0, sql = sql_notebook || roll(world, 3) == 0;
    *(writes ? &truth->writes : &truth->reads) |= 1U << object;
    g_autoptr(GString) statement = g_string_new(pick_statement(world, folder, writes, sql));
    g_string_replace(statement, "@", folder ? PICK(world, folder_spellings) : PICK(world, table_spellings), 0);
    g_string_replace(statement, "<S>", object % 2 ? "left_s" : "right_s", 0);
    g_string_replace(statement, "<N>", (char[]){roll(world, 2) && !folder ? 'T' : 't', (char)('0' + object / 2), 0}, 0);
    g_string_append_printf(code, "%s%s\n\n%s COMMAND ----------\n\n", sql && !sql_notebook ? "# MAGIC %sql " : "",
                           statement->str, sql_notebook ? "--" : "#");
}

static void add_notebook(World *world, guint index, bool numbered)
{
    static const char *const layers[] = {"bronze", "silver", "gold"};
    Truth *truth = &world->truths[index];
    g_snprintf(truth->name, sizeof truth->name, "%s/%s%u", layers[3 * index / world->count], numbered ? "" : "n",
               index);
    bool sql = roll(world, 4) == 0;
    g_autoptr(GString) code = g_string_new(sql ? "" : "# MAGIC %run ../utils/io\n\n# COMMAND ----------\n\n");
    for (guint accesses = 1 + roll(world, 3); accesses > 0; accesses--)
        add_access(world, truth, code, sql);
    truth->opaque = !sql && roll(world, 15) == 0;
    g_string_append(code, truth->opaque ? "import ours\nours.do_anything()" : "");
    project_put(world->project, truth->name, sql ? "--" : "#", code->str);
    truth->declared = roll(world, 12) == 0;
    if (truth->declared)
        g_string_append_printf(world->settings, "%s: [], ", truth->name);
}

static World *world_new(guint seed)
{
    World *world = g_new0(World, 1);
    *world = (World){g_rand_new_with_seed(seed), project_new(), .settings = g_string_new("depends_on: {")};
    world->count = 3 + roll(world, MOST_NOTEBOOKS - 2);
    project_put(world->project, "utils/io", "#", helpers);
    bool numbered = roll(world, 2);
    for (guint i = 0; i < world->count; i++)
        add_notebook(world, i, numbered);
    g_string_append(world->settings, "}");
    return world;
}

static void world_free(World *world)
{
    g_rand_free(world->random);
    project_free(world->project);
    g_string_free(world->settings, true);
    g_free(world);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(World, world_free)

static guint truth_index(const Step *step)
{
    return (guint)g_ascii_strtoull(strpbrk(step->id, "0123456789"), NULL, 10);
}

static Plan *plan_world(World *world, const char *command)
{
    g_autoptr(GError) error = NULL;
    Plan *plan = project_plan(world->project, world->settings->str, command, &error);
    g_assert_no_error(error);
    return plan;
}

// Sets, for each step, the notebooks (as bits) that it waits for, and returns the steps.
static guint find_waits(const Plan *plan, guint *waits)
{
    guint seen = 0;
    FOR_EACH (const Step, step, plan->steps) {
        guint own = 0;
        g_autoptr(GPtrArray) needs = step_selected_needs(step);
        FOR_EACH (const Step, need, needs) {
            g_assert_cmpuint(need->index, <, step->index);
            own |= waits[truth_index(need)] | 1U << truth_index(need);
        }
        waits[truth_index(step)] = own;
        seen |= 1U << truth_index(step);
    }
    return seen;
}

static bool conflict(const Truth *a, const Truth *b)
{
    return a->opaque || b->opaque || a->writes & (b->reads | b->writes) || a->reads & b->writes;
}

static void test_every_true_edge_is_kept(void)
{
    guint pairs = 0, free_pairs = 0;
    for (guint seed = 0; seed < PROJECTS; seed++) {
        g_autoptr(World) world = world_new(seed);
        g_autoptr(Plan) plan = plan_world(world, "");
        guint waits[MOST_NOTEBOOKS] = {0};
        g_assert_cmphex(find_waits(plan, waits), ==, (1U << world->count) - 1);
        FOR_EACH (const Step, step, plan->steps) {
            const Truth *truth = &world->truths[truth_index(step)];
            g_assert_cmpint(step->barrier != NULL, ==, truth->opaque && !truth->declared);
            for (guint i = 0; i < step->index && !truth->declared; i++, pairs++) {
                guint earlier = truth_index(plan->steps->pdata[i]);
                bool waited = waits[truth_index(step)] >> earlier & 1;
                if (!waited && conflict(truth, &world->truths[earlier]))
                    g_error("seed %u: %s does not wait for %s", seed, truth->name, world->truths[earlier].name);
                free_pairs += !waited;
            }
        }
    }
    g_assert_cmpuint(free_pairs, >, pairs / 3); // a chain would keep every edge too
}

// A part of the pipeline must be exactly `expected`, and wait just as it does in the whole.
static void check_part(World *world, const guint *whole, const char *command, guint expected)
{
    g_autoptr(Plan) plan = plan_world(world, command);
    guint waits[MOST_NOTEBOOKS] = {0};
    g_assert_cmphex(find_waits(plan, waits), ==, expected);
    FOR_EACH (const Step, step, plan->steps)
        g_assert_cmphex(waits[truth_index(step)], ==, whole[truth_index(step)] & expected);
}

static void test_a_selection_keeps_the_edges_through_what_it_omits(void)
{
    for (guint seed = 0; seed < PROJECTS / 3; seed++) {
        g_autoptr(World) world = world_new(seed);
        g_autoptr(Plan) plan = plan_world(world, "");
        guint whole[MOST_NOTEBOOKS] = {0};
        guint kept = find_waits(plan, whole), pivot = roll(world, world->count), related = whole[pivot] | 1U << pivot;
        g_autoptr(GString) exclusions = g_string_new(NULL);
        for (guint i = 0; i < world->count; i++) {
            related |= (whole[i] >> pivot & 1) << i;
            if (i != pivot && roll(world, 2)) {
                g_string_append_printf(exclusions, "exclude=%s ", world->truths[i].name);
                kept &= ~(1U << i);
            }
        }
        g_autofree char *select = g_strdup_printf("%sselect=+%s+", exclusions->str, world->truths[pivot].name);
        check_part(world, whole, g_strchomp(exclusions->str), kept);
        check_part(world, whole, select, kept & related);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/plan/every-true-edge-is-kept", test_every_true_edge_is_kept);
    g_test_add_func("/plan/selection-keeps-edges", test_a_selection_keeps_the_edges_through_what_it_omits);
    return g_test_run();
}
