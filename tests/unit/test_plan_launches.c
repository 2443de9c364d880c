// What a step knows about the notebooks that it starts with dbutils.notebook.run.
#include "planning.h"

typedef enum { LAUNCHES_NONE, LAUNCHES_KNOWN, LAUNCHES_UNKNOWN } Expectation;

typedef struct {
    const char *title;
    const char *code; // of the step "main", beside which lies an empty notebook "child"
    Expectation expected;
    const char *other; // the code of a notebook "other"
} LaunchCase;

#define DEFINES_GO "def go(name):\n    return dbutils.notebook.run(name, 0)\n"
#define LAUNCHES_WIDGET "dbutils.widgets.text('next', 'child')\ndbutils.notebook.run(dbutils.widgets.get('next'), 0)\n"

static const LaunchCase cases[] = {
    {"none/plain", WRITE("t"), LAUNCHES_NONE},
    {"none/a-barrier", OPAQUE, LAUNCHES_NONE},
    {"none/other-uses-of-dbutils",
     OPAQUE "dbutils.notebook.entry_point.getDbutils().notebook().getContext()\ndbutils.notebook.exit(my_notebook.run)",
     LAUNCHES_NONE},
    {"none/a-comment", OPAQUE "# " LAUNCH("child") NEXT_CELL "# MAGIC %md " LAUNCH("child"), LAUNCHES_NONE},
    {"none/a-helper-that-is-not-called", RUN("./other") WRITE("t"), LAUNCHES_NONE, DEFINES_GO},

    {"known/a-literal", LAUNCH("child"), LAUNCHES_KNOWN},
    {"known/beside-a-barrier", OPAQUE LAUNCH("child"), LAUNCHES_KNOWN},
    {"known/over-several-lines", "x = str(\n  dbutils.notebook\n    .run(\n'child',\n 0))", LAUNCHES_KNOWN},
    {"known/a-loop", "for name in ['child', 'other']:\n    dbutils.notebook.run(name, 0)", LAUNCHES_KNOWN, ""},
    {"known/through-a-helper", RUN("./other") "go('child')", LAUNCHES_KNOWN, DEFINES_GO},
    {"known/the-default-of-its-own-widget", LAUNCHES_WIDGET, LAUNCHES_KNOWN},
    {"known/a-grandchild", "dbutils.notebook.run('other', 0, {'day': '1'})", LAUNCHES_KNOWN, LAUNCH("child")},
    {"known/a-cycle", LAUNCH("other"), LAUNCHES_KNOWN, LAUNCH("main") LAUNCH("other") LAUNCH("child")},

    {"unknown/a-computed-name", "dbutils.notebook.run(spark.table('t').first()[0], 0)", LAUNCHES_UNKNOWN},
    {"unknown/a-name-from-arguments", "dbutils.notebook.run('other', 0, {'next': 'x'})", LAUNCHES_UNKNOWN,
     LAUNCHES_WIDGET},
    {"unknown/an-alias", "run = dbutils.notebook.run\nrun('child', 0)", LAUNCHES_UNKNOWN},
    {"unknown/getattr", "getattr(dbutils.notebook, 'run')('child', 0)", LAUNCHES_UNKNOWN},
    {"unknown/a-thread-pool",
     "import concurrent.futures as f\nf.ThreadPoolExecutor().submit(dbutils.notebook.run, 'child', 0)",
     LAUNCHES_UNKNOWN},
    {"unknown/a-function-in-a-thread-pool",
     DEFINES_GO "import concurrent.futures as f\nf.ThreadPoolExecutor().map(go, ['child'])", LAUNCHES_UNKNOWN},
    {"unknown/scala", LAUNCH("child") NEXT_CELL "# MAGIC %scala dbutils.notebook.run(\"x\", 0)", LAUNCHES_UNKNOWN},
    {"unknown/a-scala-import", "# MAGIC %scala import dbutils.notebook._; run(\"x\", 0)", LAUNCHES_UNKNOWN},
    {"unknown/r-in-a-helper", RUN("./other"), LAUNCHES_UNKNOWN, "# MAGIC %r dbutils.notebook.run('x', 0)"},
    {"unknown/scala-in-a-child", LAUNCH("other"), LAUNCHES_UNKNOWN, "# MAGIC %scala dbutils.notebook.run(\"x\", 0)"},
    {"unknown/after-a-syntax-error", "x = = 1\n" LAUNCH("child"), LAUNCHES_UNKNOWN},
    {"unknown/a-call-after-a-syntax-error", DEFINES_GO "go('child')\nx = = 1\ngo('x')", LAUNCHES_UNKNOWN},
    {"unknown/a-missing-child", LAUNCH("child") LAUNCH("missing"), LAUNCHES_UNKNOWN},
};

static char *launched_digest(Project *project, const char *notebook)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = project_plan(project, "", notebook, &error);
    g_assert_no_error(error);
    const Step *step = plan->steps->pdata[0];
    return g_strdup(step->launched_digest);
}

static void test_case(const void *data)
{
    const LaunchCase *test = data;
    g_autoptr(Project) project = project_new();
    project_put(project, "main", "#", test->code);
    project_put(project, "child", "#", "");
    if (test->other)
        project_put(project, "other", "#", test->other);
    g_autoptr(Plan) plan = project_plan(project, "", "main", NULL);
    const Step *step = plan->steps->pdata[0];
    const char *before = step->launched_digest;
    g_assert_cmpint(step->has_unseen_code, ==, test->expected == LAUNCHES_UNKNOWN);
    if (test->expected == LAUNCHES_NONE)
        g_assert_cmpstr(before, ==, "");
    if (test->expected != LAUNCHES_KNOWN)
        return;
    g_autofree char *again = launched_digest(project, "main");
    project_put(project, "child", "#", "X = 1");
    g_autofree char *after = launched_digest(project, "main");
    g_assert_nonnull(before);
    g_assert_nonnull(after);
    g_assert_cmpstr(before, ==, again);
    g_assert_cmpstr(before, !=, after);
}

// a launches one notebook outside the root, and b another. Both of those launch the same third.
static Project *project_with_grandchild(void)
{
    Project *project = project_new();
    project_put(project, "a", "#", RUN("./helper") LAUNCH("/Workspace/Other/first"));
    project_put(project, "b", "#", LAUNCH("/Other/second"));
    project_put(project, "helper", "#", "");
    project_put(project, "/Other/first", "#", LAUNCH("./third"));
    project_put(project, "/Other/second", "#", LAUNCH("./third"));
    project_put(project, "/Other/third", "#", RUN("./settings") RUN("/Shared/shop/helper"));
    project_put(project, "/Other/settings", "#", "X = 1");
    return project;
}

static void test_the_code_lists_each_notebook_once_and_is_read_level_by_level(void)
{
    g_autoptr(Project) project = project_with_grandchild();
    g_autoptr(Plan) plan = project_plan(project, "", "a b", NULL);
    const Step *step = plan->steps->pdata[0];
    g_autofree char *code = text_join(step->code, " ", G_MAXUINT);
    g_assert_cmpstr(code, ==, "a helper /Other/first /Other/third /Other/settings");
    g_assert_cmpuint(project->batches, ==, 5);
}

static void test_the_digest_covers_what_a_grandchild_includes(void)
{
    g_autoptr(Project) project = project_with_grandchild();
    g_autofree char *before = launched_digest(project, "a");
    project_put(project, "/Other/second", "#", "X = 2");
    g_autofree char *after_unrelated_edit = launched_digest(project, "a");
    project_put(project, "/Other/settings", "#", "X = 2");
    g_autofree char *after = launched_digest(project, "a");
    g_assert_cmpstr(before, ==, after_unrelated_edit);
    g_assert_cmpstr(before, !=, after);
}

static void test_an_unreadable_child_affects_only_its_parent(void)
{
    g_autoptr(Project) project = project_with_grandchild();
    project->fails = "/Other/first";
    project->failure = ERROR_DENIED;
    g_autoptr(Plan) plan = project_plan(project, "", "a b", NULL);
    const Step *a = plan->steps->pdata[0], *b = plan->steps->pdata[1];
    g_assert_true(a->has_unseen_code);
    g_assert_nonnull(a->source_digest);
    g_assert_false(b->has_unseen_code);
}

static void test_an_interruption_is_an_error(void)
{
    g_autoptr(Project) project = project_with_grandchild();
    project->fails = "/Other/third";
    project->failure = ERROR_INTERRUPTED;
    g_autoptr(GError) error = NULL;
    g_assert_null(project_plan(project, "", "a", &error));
    g_assert_error(error, ERROR_DOMAIN, ERROR_INTERRUPTED);
}

static void test_nothing_is_known_or_read_without_analysis(void)
{
    g_autoptr(Project) project = project_with_grandchild();
    g_autoptr(Plan) plan = project_plan(project, "analyze: false", "a", NULL);
    const Step *step = plan->steps->pdata[0];
    g_assert_null(step->launched_digest);
    g_assert_cmpuint(step->code->len, ==, 1);
    g_assert_cmpuint(project->batches, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/launches/", cases[i].title, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/launches/code", test_the_code_lists_each_notebook_once_and_is_read_level_by_level);
    g_test_add_func("/launches/digest", test_the_digest_covers_what_a_grandchild_includes);
    g_test_add_func("/launches/unreadable", test_an_unreadable_child_affects_only_its_parent);
    g_test_add_func("/launches/interrupted", test_an_interruption_is_an_error);
    g_test_add_func("/launches/without-analysis", test_nothing_is_known_or_read_without_analysis);
    return g_test_run();
}
