// The planner's rules, as a table of small projects.
#include "planning.h"

// The steps in order, each with its needs if asked for: "a b c(a,b)".
static char *describe(const GPtrArray *steps, bool with_needs)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (const Step, step, steps) {
        g_string_append_printf(text, "%s%s", text->len ? " " : "", step->id);
        g_autoptr(GPtrArray) needs = step_selected_needs(step);
        for (guint i = 0; with_needs && i < needs->len; i++)
            g_string_append_printf(text, "%c%s%s", i ? ',' : '(', ((Step *)needs->pdata[i])->id,
                                   i + 1 == needs->len ? ")" : "");
    }
    return g_string_free(text, false);
}

// Each is in running order; "!" marks what is left out.
static const char *const orders[] = {
    "setup/a raw/a bronze/a Silver/a gold/a marts/a",
    "set-up/a raw/a data-ingestion/a transformation/a presentation/a analysis/a",
    "1_zebra/a 2_gold/a 10_apple/a",
    "01_bronze/a 1_silver/a 01_gold/a",
    "00_setup 00_tables 01_orders 01_gold",
    "setup/a 01_bronze/a 02_silver/a gold/a",
    "00_prepare/a bronze/a gold/a",
    "01_bronze 02_silver 03_gold gold/dates",
    "bronze silver gold",
    "generate_orders bronze gold",
    "1_bronze 2_generate_report",
    "raw_to_bronze bronze_to_silver silver_to_gold",
    "LoadBronze CleanSilver BuildGold",
    "step2_gold step10_bronze",
    "1.2_b 1.10_a 2a_x 2b_a",
    "customers orders sales_report",
    "setup customers orders",
    "setup/z etl/a etl/b",
    "sales/bronze sales/silver sales/gold",
    "etl/1_gold etl/2_silver",
    "gold/gold_a gold/silver_summary",
    "00_setup 00b_seed 01_load",
    "raw/a processed/a curated/a",
    "raw/a trusted/a refined/a",
    "setup/a ddl/a ingest/a transform/a aggregate/a publish/a",
    "create_schemas 01_create_tables bronze/a gold/a",
    "src/setup/a src/raw/a src/bronze/a src/silver/a src/analytics/a",
    "ingestion/analytics/a ingestion/raw/a",
    "bronze/a bronze/shared/b gold/ab_tests/c !shared/d !99_utils/e !bronze_old/f !gold/tests/g",
};

static void test_order(const void *data)
{
    g_autoptr(Project) project = project_new();
    g_auto(GStrv) names = g_strsplit(data, " ", -1);
    for (guint i = g_strv_length(names); i-- > 0;)
        project_put(project, names[i] + (*names[i] == '!'), "#", "");
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = project_plan(project, "", "", &error);
    g_assert_no_error(error);
    g_autofree char *order = describe(plan->steps, false);
    g_autofree char *expected = g_strchomp(g_strndup(data, strcspn(data, "!")));
    g_assert_cmpstr(order, ==, expected);
    g_assert_cmpuint(plan->steps->len + plan->left_out->len, ==, g_strv_length(names));
}

#define WITH_FALLBACK(table) \
    "catalog, schema = 'shop', 'silver'\ntry:\n    spark.sql('CREATE CATALOG IF NOT EXISTS shop')\n" \
    "    spark.sql(f'CREATE SCHEMA IF NOT EXISTS {catalog}.{schema}')\n" \
    "except Exception:\n    catalog, schema = 'old', 'old_silver'\n" \
    "    spark.sql(f'CREATE SCHEMA IF NOT EXISTS {schema}')\n" \
    "spark.range(1).write.saveAsTable(f'{catalog}.{schema}." table "')"

typedef struct {
    const char *title;
    const char *notebooks[6]; // "name:code"
    const char *expected;     // as describe() gives it, or "!" and a part of the error
    const char *settings, *command;
} Case;

static const Case cases[] = {
    {"unknown-order/among-words", {"bronze/a:", "misc/b:"}, "!misc"},
    {"unknown-order/a-generated-report", {"bronze:", "gold:", "generate_report:"}, "!pipeline: generate_report\n"},
    {"unknown-order/among-numbers", {"01_a:", "notes:"}, "!notes"},
    {"unknown-order/between-wordless-numbers", {"01_a/x:", "02_b/x:", "silver/x:"}, "!silver"},
    {"unknown-order/a-number-among-words", {"bronze/a:", "silver/a:", "99_cleanup:"}, "!pipeline: 99_cleanup\n"},
    {"unknown-order/gold-is-still-after-silver", {"1_a:", "2_b:", "gold/a:", "silver/a:"}, "!pipeline: silver, gold"},
    {"unknown-order/until-the-master-is-out", {"etl/a:", "main:dbutils.notebook.run('etl/a', 0)"}, "etl/a"},
    {"unknown-order/excluded", {"bronze/a:", "misc/b:"}, "bronze/a", "", "exclude=misc"},
    {"unknown-order/not-selected", {"bronze/a:", "misc/b:"}, "bronze/a", "", "select=bronze"},
    {"unknown-order/but-might-follow", {"bronze/a:", "misc/b:"}, "!misc", "", "select=bronze+"},
    {"layers/interleaved-by-pipeline-order",
     {"x/a:", "x/b:", "x/c:", "y/d:"},
     "x/b y/d x/a x/c",
     "pipeline_order: [x/b, y/d, x/a]",
     "layer=y layer=x"},
    {"layers/flat-with-a-folder", {"2_silver:", "3_gold:", "gold/a:"}, "3_gold gold/a", "", "layer=gold"},
    {"layers/only-the-folder-among-folders", {"silver/a:", "gold/b:", "gold_notes:"}, "gold/b", "", "layer=gold"},
    {"layers/skipped-by-their-word", {"01_bronze/a:", "02_silver/b:"}, "01_bronze/a", "skip: [silver]"},
    {"layers/nameless-stay-as-typed", {"x/a:", "y/b:"}, "y/b x/a", "", "layer=y layer=x"},

    {"checks/hold-back-later-writers",
     {"1:" WRITE("a"), "2:" READ("a") "assert False", "3:" READ("x"), "4:" WRITE("b"), "5:" SQL("DROP TABLE c")},
     "1 2(1) 3 4(2,3) 5(2,3)"},
    {"checks/may-make-sure-of-a-schema",
     {"1:" SQL("CREATE SCHEMA IF NOT EXISTS s") READ("x.a"), "2:" WRITE("x.b")},
     "1 2(1)"},
    {"checks/may-look-at-a-delta-table",
     {"1:assert DeltaTable.forName(spark, 'a').history(1).count()", "2:" WRITE("b")},
     "1 2(1)"},
    {"checks/a-merge-is-none",
     {"1:DeltaTable.forName(spark, 'a').merge(spark.range(1), 'true').whenMatchedDelete().execute()", "2:" WRITE("b")},
     "1 2"},
    {"checks/give-way-to-depends-on", {"1:" READ("a"), "2:" WRITE("b")}, "1 2", "depends_on: {'2': []}"},
    {"conflicts/a-schema-with-a-fallback", {"1:" WITH_FALLBACK("a"), "2:" WITH_FALLBACK("b")}, "1 2"},
    {"roles/destroys-out-of-sight", {"1_load:" WRITE("a"), "2_destroy_all:" OPAQUE}, "!looks like a teardown"},
    {"refusals/producers-first",
     {"apps/a:" READ("t"), "loads/b:" WRITE("t")},
     "!pipeline_order:\n    - \"loads\"\n    - \"apps\""},
    {"refusals/a-producer-passes-a-layer-word",
     {"gold:" READ("t"), "other:" WRITE("t")},
     "!pipeline_order:\n    - \"other\"\n    - \"gold\""},
    {"refusals/split-folders-that-need-each-other",
     {"x/a:" WRITE("a"), "x/c:" READ("b"), "y/b:" READ("a") WRITE("b")},
     "!pipeline_order:\n    - \"x/a\"\n    - \"y\"\n    - \"x/c\""},
    {"roles/pipeline-source", {"1:" WRITE("a"), "2:import dlt\ndlt.create_streaming_table('b')"}, "1"},
    {"roles/pipeline-source-that-writes", {"1:import dlt\ndlt.view()\n" WRITE("a")}, "!also writes data"},
    {"conflicts/three-kinds",
     {"1:" WRITE("t"), "2:" READ("t"), "3:" READ("t"), "4:" WRITE("t")},
     "1 2(1) 3(1) 4(1,2,3)"},
    {"conflicts/spellings",
     {"1:" WRITE("c.s.t"), "2:" READ("S.T"), "3:" READ("t"), "4:" READ("c.other.t"), "5:" READ("other.s.t")},
     "1 2(1) 3(1) 4 5"},
    {"conflicts/an-unqualified-writer-hides-no-one",
     {"1:" WRITE("a.t"), "2:" WRITE("b.t"), "3:" WRITE("t"), "4:" READ("c.t")},
     "1 2 3(1,2) 4(3)"},
    {"conflicts/path-prefixes",
     {"1:" SAVE("/d/a/x"), "2:" SAVE("/d/ab"), "3:" LOAD("dbfs:/d/a"), "4:" LOAD("/d/ab/y"), "5:" LOAD("/d")},
     "1 2 3(1) 4(2) 5(1,2)"},
    {"conflicts/url-schemes", {"1:" SAVE("s3://b/x"), "2:" LOAD("s3a://b/x/")}, "1 2(1)"},
    {"conflicts/mount-and-its-url",
     {"1:" SAVE("/mnt/raw/t"), "2:" LOAD("s3://raw/t"), "3:" LOAD("s3://raw/u"), "4:" LOAD("/mnt/other/t")},
     "1 2(1) 3 4"},
    {"conflicts/table-and-its-folder",
     {"1:" WRITE("s.t"), "2:" LOAD("/mnt/s/T"), "3:" LOAD("/mnt/s/t/day=1"), "4:" LOAD("/mnt/s/u")},
     "1 2(1) 3(1) 4"},
    {"conflicts/views",
     {"1:" SQL("CREATE VIEW v AS SELECT * FROM t"), "2:" SQL("CREATE VIEW w AS SELECT * FROM v"), "3:" WRITE("t"),
      "4:" READ("w")},
     "1 2(1) 3(1,2) 4(1,2,3)"},
    {"conflicts/location",
     {"1:" SQL("CREATE TABLE t USING csv LOCATION '/raw/files'"), "2:" SAVE("/raw/files/a"), "3:" READ("t")},
     "1 2(1) 3(1,2)"},
    {"conflicts/schemas",
     {"1:" SQL("CREATE SCHEMA IF NOT EXISTS s"), "2:" SQL("CREATE SCHEMA IF NOT EXISTS s") WRITE("s.a"),
      "3:" WRITE("s.b"), "4:" WRITE("other.c")},
     "1 2 3(1,2) 4"},
    {"conflicts/a-schema-with-a-location",
     {"1:" SQL("CREATE SCHEMA IF NOT EXISTS s LOCATION '/s'"), "2:" SQL("CREATE SCHEMA IF NOT EXISTS s")},
     "1 2(1)"},
    {"conflicts/catalogs",
     {"1:" SQL("CREATE CATALOG IF NOT EXISTS c"), "2:" SQL("CREATE SCHEMA IF NOT EXISTS c.s"), "3:" WRITE("d.s.t")},
     "1 2(1) 3"},
    {"conflicts/folders",
     {"1:"
      "dbutils.fs.rm('/out', True)",
      "2:"
      "dbutils.fs.mkdirs('/out')",
      "3:"
      "dbutils.fs.mkdirs('/out')\n" SAVE("/out/a"),
      "4:" SAVE("/out/b")},
     "1 2(1) 3(1) 4(1,2,3)"},

    {"producers/take-their-own-needs-along",
     {"a:" READ("z"), "b:" WRITE("b"), "c:", "z:" READ("b") WRITE("z")},
     "b z(b) a(z) c"},
    {"producers/despite-a-shared-log",
     {"a:" READ("z") WRITE("log"), "b:" WRITE("log"), "z:" WRITE("z") WRITE("log")},
     "z a(z) b(a)"},
    {"producers/keep-two-writers-in-order",
     {"a:" READ("z"), "b:" WRITE("t"), "z:" WRITE("z") WRITE("t")},
     "b z(b) a(z)"},
    {"producers/without-a-schema",
     {"a:" READ("c.s.t"), "b:" READ("u"), "y:" WRITE("t"), "z:" WRITE("s.u")},
     "y a(y) z(a) b(z)"},
    {"producers/of-a-file-in-the-folder", {"a:" LOAD("/d"), "z:" SAVE("/d/x")}, "z a(z)"},
    {"producers/not-of-another-schema", {"a:" READ("s.t"), "z:" WRITE("other.t")}, "a z(a)"},
    {"producers/after-a-drop", {"a:" SQL("DROP TABLE t"), "b:" READ("t"), "c:" WRITE("t")}, "a c(a) b(c)"},
    {"producers/of-what-was-created-empty",
     {"dw_init:" SQL("CREATE TABLE t (i int)"), "silver/a:" READ("t"), "silver/b:" SQL("INSERT INTO t SELECT 1")},
     "dw_init silver/b(dw_init) silver/a(silver/b)"},
    {"producers/not-against-numbers", {"x/1_a:" READ("t"), "x/2_b:" WRITE("t")}, "x/1_a x/2_b(x/1_a)"},
    {"producers/of-a-schema", {"x/a:" WRITE("s.t"), "x/b:" SQL("CREATE DATABASE IF NOT EXISTS s")}, "x/b x/a(x/b)"},
    {"producers/not-in-a-cycle", {"a:" READ("b") WRITE("a"), "b:" READ("a") WRITE("b")}, "a b(a)"},
    {"producers/not-across-layers", {"silver/a:" READ("t"), "gold/b:" WRITE("t")}, "silver/a gold/b(silver/a)"},
    {"producers/not-on-a-guess", {"a:" LOAD("/mnt/t"), "b:" WRITE("t")}, "a b(a)"},
    {"producers/not-on-an-unknown-schema",
     {"a:spark.table(f\"{dbutils.widgets.get('s')}.t\")", "b:" WRITE("t")},
     "a b(a)"},
    {"producers/not-if-written-earlier", {"a:" WRITE("t"), "b:" READ("t"), "c:" WRITE("t")}, "a b(a) c(a,b)"},
    {"producers/a-cleanup-is-none", {"a:" READ("t"), "z:" SQL("DROP TABLE t") WRITE("log")}, "a z(a)"},
    {"producers/not-against-the-command-line", {"a:" READ("t"), "b:" WRITE("t")}, "a b(a)", "", "a b"},

    {"roles/a-step-may-be-two-helpers-and-a-call", {"a:" RUN("./f") RUN("./g") "print(X)", "f:X = 1", "g:Y = 2"}, "a"},
    {"roles/steps-may-share-helpers-that-act",
     {"a:" RUN("./f") RUN("./g") "X = 1", "b:" RUN("./f") RUN("./g") "X = 2", "f:" SQL("CREATE SCHEMA IF NOT EXISTS s"),
      "g:" SQL("CREATE SCHEMA IF NOT EXISTS t")},
     "a b"},
    {"roles/a-master-may-share-a-helper-that-acts",
     {"a:" RUN("./f"), "m:" RUN("./f") LAUNCH("a"), "f:" SQL("CREATE SCHEMA IF NOT EXISTS s")},
     "a"},
    {"roles/a-master-orders-what-cannot-be-analysed",
     {"a:", "b:" OPAQUE, "c:" OPAQUE, "m:" LAUNCH("b") LAUNCH("c") LAUNCH("a")},
     "b c(b) a(c)"},
    {"roles/a-master-orders-nothing-else", {"a:", "b:", "m:" LAUNCH("b") LAUNCH("a")}, "a b"},
    {"roles/numbers-and-layers-win-over-a-master",
     {"bronze/a:", "gold/1:" OPAQUE, "gold/2:", "silver/a:" OPAQUE,
      "m:" LAUNCH("gold/2") LAUNCH("gold/1") LAUNCH("silver/a") LAUNCH("bronze/a")},
     "bronze/a silver/a(bronze/a) gold/1(silver/a) gold/2(gold/1)"},
    {"roles/a-step-may-call-into-opaque-helpers",
     {"main:" RUN("./config") RUN("./utils") "load('a')", "config:" OPAQUE, "utils:from ours import *"},
     "main"},
    {"roles/a-master-may-print", {"main:" RUN("./a") RUN("./b") "print('done')", "a:" OPAQUE, "b:" OPAQUE}, "a b(a)"},
    {"roles/a-reset-of-earlier-files",
     {"1:" SAVE("/d/t"), "9_reset:dbutils.fs.rm('/d', True)"},
     "!9_reset looks like a teardown"},
    {"roles/a-helper-by-way-of-another-folder",
     {"x/a:" RUN("../utils/u"), "x/h:X = 1", "utils/u:" RUN("../x/h")},
     "x/a"},
    {"roles/a-reset-is-no-teardown", {"a:" SQL("DROP SCHEMA s CASCADE") SQL("CREATE SCHEMA s"), "b:"}, "a b(a)"},
    {"roles/a-reset-of-earlier-work",
     {"1:" WRITE("t"), "9_reset:" SQL("DROP TABLE t")},
     "!9_reset looks like a teardown"},
    {"roles/a-reset-before-the-work", {"0_reset:" SQL("DROP TABLE t"), "1:" WRITE("t")}, "0_reset 1(0_reset)"},
    {"roles/a-launcher-of-others-is-a-step", {"a:dbutils.notebook.run('/Shared/x', 0)", "b:"}, "a b(a)"},
    {"roles/launches-from-a-pool",
     {"a:", "x:import concurrent.futures as f\nf.ThreadPoolExecutor().submit(dbutils.notebook.run, './a', 0)"},
     "!x looks like a master"},
    {"roles/a-write-to-an-unknown-table",
     {"a:", "m:" LAUNCH("a") "spark.range(1).write.saveAsTable(dbutils.widgets.get('t'))"},
     "!also writes data"},
    {"roles/computed-launches",
     {"load:", "x:dbutils.notebook.run(dbutils.widgets.get('folder') + '/load', 0)"},
     "!x looks like a master"},
    {"roles/computed-launches-under-a-telling-name",
     {"a:", "run_all:dbutils.notebook.run(dbutils.widgets.get('next'), 0)"},
     "!run_all looks like a master"},

    {"declared/hides-no-earlier-writer",
     {"1:" WRITE("t"), "2:" WRITE("t"), "3:" READ("t")},
     "1 2 3(1,2)",
     "depends_on: {'2': []}"},
    {"declared/adds-up", {"a:", "b:", "c:"}, "a b(a) c(a,b)", "depends_on: {'*': [a], c: [b]}"},
    {"declared/on-itself", {"a:"}, "!a -> a", "depends_on: {a: [a]}"},
    {"declared/pulls-inferred-needs-along",
     {"1:", "2:" WRITE("t"), "3:" READ("t")},
     "2 3(2) 1(3)",
     "depends_on: {'1': ['3']}"},
    {"declared/on-a-master",
     {"bronze/a:", "bronze/m:" LAUNCH("a"), "silver/b:"},
     "bronze/a silver/b(bronze/a)",
     "depends_on: {silver: [bronze/m]}"},
    {"declared/through-an-unnamed-layer",
     {"bronze/a:", "silver/b:", "gold/c:"},
     "bronze/a gold/c(bronze/a)",
     "depends_on: {gold: [silver]}",
     "bronze/a gold/c"},
    {"select/what-is-left-out", {"a:", "utils/b:"}, "!helper folder", "", "select=utils/b"},
};

static void test_case(const void *data)
{
    const Case *test = data;
    g_autoptr(Project) project = project_new();
    for (const char *const *notebook = test->notebooks; *notebook; notebook++) {
        g_auto(GStrv) parts = g_strsplit(*notebook, ":", 2);
        project_put(project, parts[0], "#", parts[1]);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan =
        project_plan(project, test->settings ? test->settings : "", test->command ? test->command : "", &error);
    if (*test->expected == '!') {
        g_assert_error(error, ERROR_DOMAIN, ERROR_USAGE);
        g_assert_nonnull(strstr(error->message, test->expected + 1));
        return;
    }
    g_assert_no_error(error);
    g_autofree char *described = describe(plan->steps, true);
    g_assert_cmpstr(described, ==, test->expected);
}

static Project *project_with_helpers(void)
{
    Project *project = project_new();
    project_put(project, "bronze/a", "#", RUN("../utils/u") WRITE("a"));
    project_put(project, "bronze/b", "#", RUN("../utils/u") WRITE("b"));
    project_put(project, "silver/c", "#", READ("a") READ("z"));
    project_put(project, "utils/u", "#", RUN("./v"));
    project_put(project, "utils/v", "#", "X = 1");
    return project;
}

static void test_reads_one_batch_for_each_level_of_run(void)
{
    g_autoptr(Project) project = project_with_helpers();
    plan_free(project_plan(project, "", "", NULL));
    g_assert_cmpuint(project->batches, ==, 3);
}

static void test_digest_covers_run_targets(void)
{
    g_autoptr(Project) project = project_with_helpers();
    g_autoptr(Plan) before = project_plan(project, "", "bronze/a silver/c", NULL);
    project_put(project, "utils/v", "#", "X = 2");
    g_autoptr(Plan) after = project_plan(project, "", "bronze/a silver/c", NULL);
    g_assert_cmpstr(((Step *)before->steps->pdata[0])->source_digest, !=,
                    ((Step *)after->steps->pdata[0])->source_digest);
    g_assert_cmpstr(((Step *)before->steps->pdata[1])->source_digest, ==,
                    ((Step *)after->steps->pdata[1])->source_digest);
}

static void test_an_unread_target_leaves_no_digest_and_an_interruption_is_an_error(void)
{
    g_autoptr(Project) project = project_with_helpers();
    project->fails = "utils/v";
    project->failure = ERROR_DENIED;
    g_autoptr(Plan) plan = project_plan(project, "", "bronze/a", NULL);
    g_assert_null(((Step *)plan->steps->pdata[0])->source_digest);
    g_assert_nonnull(((Step *)plan->steps->pdata[0])->barrier);
    project->failure = ERROR_INTERRUPTED;
    g_autoptr(GError) error = NULL;
    g_assert_null(project_plan(project, "", "bronze/a", &error));
    g_assert_error(error, ERROR_DOMAIN, ERROR_INTERRUPTED);
}

static void assert_upstream(Project *project, const char *settings, const char *expected)
{
    g_autoptr(Plan) plan = project_plan(project, settings, "silver/c upstream", NULL);
    g_assert_cmpuint(plan->steps->len, ==, 1);
    const Step *step = plan->steps->pdata[0];
    g_autofree char *direct = describe(step->needs, false);
    g_assert_cmpstr(direct, ==, expected);
    g_autoptr(GPtrArray) selected = step_selected_needs(step);
    g_assert_cmpuint(selected->len, ==, 0);
}

static void test_upstream_is_found_even_if_the_rest_cannot_be_planned(void)
{
    g_autoptr(Project) project = project_with_helpers();
    assert_upstream(project, "", "bronze/a");
    assert_upstream(project, "pipeline_order: [missing]", "bronze/a");
    project_put(project, "unplaced/z", "#", WRITE("z"));
    assert_upstream(project, "", "unplaced/z bronze/a");
    project->fails = "bronze/b";
    project->failure = ERROR_DENIED;
    assert_upstream(project, "", "bronze/b");
    project_put(project, "gold/later", "#", "");
    project->fails = "gold/later";
    assert_upstream(project, "", "unplaced/z bronze/a");
}

static const Step *step_at(const Plan *plan, guint index)
{
    return plan->steps->pdata[index];
}

static void test_the_source_digest_keeps_the_value_that_journals_hold(void)
{
    g_autoptr(Project) project = project_new();
    project_put(project, "a", "#", RUN("./helper") RUN("./missing") LAUNCH("child"));
    project_put(project, "helper", "#", "X = 1");
    project_put(project, "child", "#", "X = 2");
    g_autoptr(Plan) plan = project_plan(project, "", "a", NULL);
    g_assert_cmpstr(step_at(plan, 0)->source_digest, ==,
                    "ac8301357edeb97ecb00768b71a271ba6b6a6cc037c5660fe58225486ce3c2d6");
}

// The needs must be few, and still lead from every step from `late` on to every one before `early`.
static void assert_sparse(const Plan *plan, guint early, guint late)
{
    guint edges = 0;
    FOR_EACH (const Step, node, plan->graph)
        edges += node->needs->len;
    g_assert_cmpuint(edges / plan->steps->len, <, 4);
    for (guint from = late; from < plan->steps->len; from += 7) {
        guint start = ((Step *)plan->steps->pdata[from])->position;
        g_autofree bool *reached = g_new0(bool, start + 1);
        reached[start] = true;
        for (guint i = start; i > 0; i--)
            FOR_EACH (const Step, need, ((Step *)plan->graph->pdata[i])->needs)
                reached[need->position] |= reached[i];
        for (guint i = 0; i < early; i++)
            g_assert_true(reached[((Step *)plan->steps->pdata[i])->position]);
    }
}

// Writers in one folder, as many readers of it, barriers and a shared log: each could make the edges quadratic.
static void test_the_graph_stays_sparse(void)
{
    g_autoptr(Project) project = project_new();
    for (guint i = 0; i < 1500; i++) {
        g_autofree char *name = g_strdup_printf("%u", i);
        g_autofree char *save = g_strdup_printf(SAVE("/raw/%u"), i);
        project_put(project, name, "#", i < 500 ? save : i < 1000 ? LOAD("/raw") : i % 50 ? WRITE("log") : OPAQUE);
    }
    g_autoptr(Plan) whole = project_plan(project, "", "", NULL);
    assert_sparse(whole, 500, 500);
    g_autoptr(Plan) part = project_plan(project, "", "exclude=1?[05]0", NULL); // the barriers
    assert_sparse(part, 1000, 1000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        g_autofree char *path = g_strdup_printf("/plan/order/%zu", i + 1);
        g_test_add_data_func(path, orders[i], test_order);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/plan/", cases[i].title, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/plan/reading/batches", test_reads_one_batch_for_each_level_of_run);
    g_test_add_func("/plan/reading/digest", test_digest_covers_run_targets);
    g_test_add_func("/plan/reading/stored-digest", test_the_source_digest_keeps_the_value_that_journals_hold);
    g_test_add_func("/plan/reading/failure", test_an_unread_target_leaves_no_digest_and_an_interruption_is_an_error);
    g_test_add_func("/plan/upstream", test_upstream_is_found_even_if_the_rest_cannot_be_planned);
    g_test_add_func("/plan/sparse", test_the_graph_stays_sparse);
    return g_test_run();
}
