// Seeded projects whose notebooks import modules. The plan must be that of a model which runs each notebook afresh.
#include "planning.h"

#define MODULES 8
#define NOTEBOOKS 8
#define TABLES 6
#define SEEDS 150

typedef struct {
    guint imports;  // a bit for each module, of lower numbers
    int table;      // the one that its functions use, until a notebook chooses another
    bool is_shared; // it only defines things
} Module;

typedef struct {
    int module, table;
    bool writes;
} User;

typedef struct {
    Module modules[MODULES];
    User users[NOTEBOOKS];
    Project *project;
} World;

static void put_module(const World *world, int number, const char *comment)
{
    const Module *module = &world->modules[number];
    g_autoptr(GString) code = g_string_new(module->is_shared ? "" : "dbutils.widgets.text('w', '')\n");
    for (int other = 0; other < number; other++)
        if (module->imports & 1U << other)
            g_string_append_printf(code, other % 2 ? "from . import m%d\n" : "import lib.m%d\n", other);
    g_string_append_printf(code,
                           "TABLE = 't%d'\n"
                           "def choose(name):\n    global TABLE\n    TABLE = name\n"
                           "def read():\n    spark.table(TABLE)\n"
                           "def write():\n    spark.range(1).write.saveAsTable(TABLE)\n%s",
                           module->table, comment);
    g_autofree char *name = g_strdup_printf("lib/m%d.py", number);
    project_put_file(world->project, name, code->str);
}

static void put_user(World *world, int number, GRand *random)
{
    User *user = &world->users[number];
    *user = (User){g_rand_int_range(random, 0, MODULES), .writes = g_rand_int_range(random, 0, 4) > 0};
    user->table = world->modules[user->module].table;
    g_autoptr(GString) code = g_string_new(NULL);
    g_string_printf(code, "from lib import m%d as module\n", user->module);
    if (g_rand_int_range(random, 0, 3) == 0) { // which the other notebooks must not get to see
        user->table = g_rand_int_range(random, 0, TABLES);
        g_string_append_printf(code, g_rand_boolean(random) ? "module.choose('t%d')\n" : "module.TABLE = 't%d'\n",
                               user->table);
    }
    g_string_append(code, user->writes ? "module.write()" : "module.read()");
    g_autofree char *name = g_strdup_printf("%d_step", number);
    project_put(world->project, name, "#", code->str);
}

static World world_new(GRand *random)
{
    World world = {.project = project_new()};
    for (int i = 0; i < MODULES; i++) {
        guint some = g_rand_int(random), others = g_rand_int(random);
        world.modules[i] = (Module){some & others & ((1U << i) - 1), g_rand_int_range(random, 0, TABLES)};
        world.modules[i].is_shared = g_rand_int_range(random, 0, 6) > 0;
        put_module(&world, i, "");
    }
    for (int i = 0; i < NOTEBOOKS; i++)
        put_user(&world, i, random);
    return world;
}

static bool reaches(const World *world, int module, int wanted)
{
    for (int other = 0; other < module; other++)
        if (world->modules[module].imports & 1U << other && reaches(world, other, wanted))
            return true;
    return module == wanted;
}

// A writer waits for an earlier one of its table and for every earlier reader, since that is a check.
static bool must_wait(const User *earlier, const User *later)
{
    return earlier->writes ? earlier->table == later->table : later->writes;
}

static void check_graph(const World *world, const Plan *plan)
{
    guint expected[NOTEBOOKS] = {0}, found[NOTEBOOKS] = {0}; // all that each waits for, as bits
    g_assert_cmpuint(plan->steps->len, ==, NOTEBOOKS);
    FOR_EACH (const Step, step, plan->steps) {
        g_assert_null(step->barrier);
        for (guint i = 0; i < step->index; i++)
            if (must_wait(&world->users[i], &world->users[step->index]))
                expected[step->index] |= 1U << i | expected[i];
        g_autoptr(GPtrArray) needs = step_selected_needs(step);
        FOR_EACH (const Step, need, needs)
            found[step->index] |= 1U << need->index | found[need->index];
        g_assert_cmphex(found[step->index], ==, expected[step->index]);
    }
}

static void test_plans(void)
{
    for (guint seed = 0; seed < SEEDS; seed++) {
        g_test_message("seed %u", seed);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        World world = world_new(random);
        g_autoptr(Project) project = world.project;
        g_autoptr(Plan) before = project_plan(project, "", "", NULL);
        check_graph(&world, before);
        g_assert_cmpuint(project->files_read, ==, MODULES);

        int edited = g_rand_int_range(random, 0, MODULES);
        put_module(&world, edited, "# edited\n");
        g_autoptr(Plan) after = project_plan(project, "", "", NULL);
        FOR_EACH (const Step, step, after->steps) {
            const Step *old = before->steps->pdata[step->index];
            g_assert_nonnull(step->files_digest);
            bool has_changed = !streq(step->files_digest, old->files_digest);
            g_assert_cmpint(has_changed, ==, reaches(&world, world.users[step->index].module, edited));
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/plan-modules/graph-and-digests", test_plans);
    return g_test_run();
}
