// The unified diff: its layout, and that it is a shortest way from one text to the other.
#include "deploy/diff/unified.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define MOST_LINES 40

static void assert_hunks(const char *before, const char *after, const char *expected)
{
    g_autofree char *hunks = unified_hunks(before, after);
    g_assert_cmpstr(hunks, ==, expected);
}

static void test_layout(void)
{
    assert_hunks("", "", "");
    assert_hunks("a\n", "a\n", "");
    assert_hunks("", "a\n", "@@ -0,0 +1,1 @@\n+a\n");
    assert_hunks("a\n", "a", "@@ -1,1 +1,1 @@\n-a\n+a\n\\ No newline at end of file\n");
    assert_hunks("a\n1\n2\n3\n4\n5\n6\nb\n", "1\n2\n3\n4\n5\n6\n", "@@ -1,8 +1,6 @@\n-a\n 1\n 2\n 3\n 4\n 5\n 6\n-b\n");
    assert_hunks("a\n1\n2\n3\n4\n5\n6\n7\nb\n", "1\n2\n3\n4\n5\n6\n7\n",
                 "@@ -1,4 +1,3 @@\n-a\n 1\n 2\n 3\n@@ -6,4 +5,3 @@\n 5\n 6\n 7\n-b\n");
}

// Each line is one letter and a newline.
static char *random_text(GRand *random, int lines, int letters)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < lines; i++)
        g_string_append_printf(text, "%c\n", 'a' + g_rand_int_range(random, 0, letters));
    return g_string_free(text, false);
}

// Applies the hunks as strictly as `patch` would, and gives the number of lines that they add or remove.
static int assert_leads_to(const char *before, const char *after)
{
    g_autofree char *hunks = unified_hunks(before, after);
    g_auto(GStrv) lines = g_strsplit(hunks, "\n", -1);
    g_autoptr(GString) result = g_string_new(NULL);
    const char *rest = before;
    int edits = 0;
    for (char **line = lines; *line && **line; line++) {
        if (**line == '@') {
            char *comma;
            gint64 first = g_ascii_strtoll(*line + strlen("@@ -"), &comma, 10);
            const char *start = before + 2 * (first - !g_str_has_prefix(comma, ",0 "));
            g_assert_true(start >= rest);
            g_string_append_len(result, rest, start - rest);
            rest = start;
            continue;
        }
        if (**line != '+') {
            g_assert_cmpint(*rest, ==, (*line)[1]);
            rest += 2;
        }
        if (**line != '-')
            g_string_append_printf(result, "%s\n", *line + 1);
        edits += **line != ' ';
    }
    g_string_append(result, rest);
    g_assert_cmpstr(result->str, ==, after);
    return edits;
}

static int fewest_edits(const char *before, const char *after)
{
    int edits[MOST_LINES + 1][MOST_LINES + 1];
    gsize n = strlen(before) / 2, m = strlen(after) / 2;
    for (gsize x = 0; x <= n; x++)
        for (gsize y = 0; y <= m; y++)
            edits[x][y] = !x || !y                                ? (int)(x + y)
                          : before[2 * x - 2] == after[2 * y - 2] ? edits[x - 1][y - 1]
                                                                  : 1 + MIN(edits[x - 1][y], edits[x][y - 1]);
    return edits[n][m];
}

static void test_random_texts(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        int letters = g_rand_int_range(random, 1, 6);
        g_autofree char *before = random_text(random, g_rand_int_range(random, 0, MOST_LINES + 1), letters);
        g_autofree char *after = random_text(random, g_rand_int_range(random, 0, MOST_LINES + 1), letters);
        g_assert_cmpint(assert_leads_to(before, after), ==, fewest_edits(before, after));
    }
}

static void test_texts_too_different_to_search(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree char *before = random_text(random, 2000, 26);
    g_autofree char *after = random_text(random, 2000, 26);
    g_assert_cmpint(assert_leads_to(before, after), >, 2000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/unified/layout", test_layout);
    g_test_add_func("/unified/random-texts", test_random_texts);
    g_test_add_func("/unified/too-different", test_texts_too_different_to_search);
    return g_test_run();
}
