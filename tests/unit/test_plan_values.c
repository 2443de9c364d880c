// Which steps a step reads task values from.
#include "planning.h"

#define SETS "dbutils.jobs.taskValues.set('rows', 1)\n"
#define GETS(key) "dbutils.jobs.taskValues.get(" key ", 'rows')\n"

// Those of the last step, when its notebook has this code.
static void check_sources(const char *code, const char *command, const char *expected)
{
    g_autoptr(Project) project = project_new();
    project_put(project, "bronze/a", "#", SETS);
    project_put(project, "bronze/b", "#", SETS);
    project_put(project, "bronze/c", "#", WRITE("c"));
    project_put(project, "silver/reader", "#", code);
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = project_plan(project, "", command, &error);
    g_assert_no_error(error);
    const Step *reader = plan->steps->pdata[plan->steps->len - 1];
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    FOR_EACH (const Step, source, reader->value_sources)
        g_ptr_array_add(ids, source->id);
    g_autofree char *found = text_join(ids, " ", ids->len + 1);
    g_assert_cmpstr(found, ==, expected);
}

static void test_sources(void)
{
    check_sources(READ("c"), "", "");
    check_sources(GETS("'b'") GETS("'a'") GETS("'b'"), "", "bronze/a bronze/b");
    check_sources(SETS GETS("'reader'"), "", "");
    check_sources(GETS("str(spark.version)") GETS("'b'"), "", "bronze/a bronze/b");
    check_sources(GETS("str(spark.version)"), "exclude=bronze/a", "bronze/b");
    check_sources("try:\n  " GETS("'a'") "except:\n  pass", "exclude=bronze/a", "");
}

static void test_settings_of_shared_runs(void)
{
    g_autoptr(Settings) settings = settings_of("separate_runs: true, saved_job: {job_clusters: []}");
    bool separate;
    g_assert_true(settings_separate_runs(settings, &separate, NULL));
    g_assert_true(separate);
    g_autoptr(cJSON) job = NULL;
    g_autoptr(GError) error = NULL;
    g_assert_false(settings_object(settings, "saved_job", &job, &error));
    g_assert_nonnull(strstr(error->message, "job_clusters: this can't be passed through `saved_job`"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/plan/values/sources", test_sources);
    g_test_add_func("/plan/values/settings-of-shared-runs", test_settings_of_shared_runs);
    return g_test_run();
}
