#include "deploy/diff/unified.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define CONTEXT 3
// The search takes memory in the square of this. Past it the diff is still right, but no longer the shortest.
#define MOST_EDITS 2000

typedef struct {
    const char *text;
    gsize length; // with its newline, if it has one
    bool changed;
} DiffLine;

typedef struct {
    DiffLine *lines;
    int count;
} DiffLines;

static GArray *split_lines(const char *text)
{
    GArray *lines = g_array_new(false, false, sizeof(DiffLine));
    while (*text) {
        DiffLine line = {text, strcspn(text, "\n"), true};
        if (text[line.length] == '\n')
            line.length++;
        g_array_append_val(lines, line);
        text += line.length;
    }
    return lines;
}

static bool same(const DiffLine *a, const DiffLine *b)
{
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

// The two are the same line, unchanged.
static void mark_pair(DiffLine *a, DiffLine *b)
{
    a->changed = false;
    b->changed = false;
}

// In Myers's search, a round holds for each diagonal (x - y, in steps of two from -edits) the furthest x that so many
// edits reach. This gives where the edit that extends `previous` to diagonal number `i` ends.
static int after_edit(const int *previous, int edits, int i, bool *inserts)
{
    *inserts = i == 0 || (i < edits && previous[i - 1] < previous[i]);
    if (edits == 0)
        return 0;
    return *inserts ? previous[i] : previous[i - 1] + 1;
}

static void trace_back(const GPtrArray *rounds, int i, DiffLines a, DiffLines b)
{
    for (int edits = (int)rounds->len - 1; edits >= 0; edits--) {
        bool inserts;
        const int *round = rounds->pdata[edits];
        int diagonal = 2 * i - edits;
        const int *previous = edits ? rounds->pdata[edits - 1] : NULL;
        for (int x = after_edit(previous, edits, i, &inserts); x < round[i]; x++)
            mark_pair(&a.lines[x], &b.lines[x - diagonal]);
        if (!inserts)
            i--;
    }
}

static void mark_shortest_edit(DiffLines a, DiffLines b)
{
    g_autoptr(GPtrArray) rounds = g_ptr_array_new_with_free_func(g_free);
    const int *previous = NULL;
    for (int edits = 0; edits <= MOST_EDITS; edits++) {
        int *round = g_new(int, edits + 1);
        g_ptr_array_add(rounds, round);
        for (int i = 0; i <= edits; i++) {
            bool inserts;
            int x = after_edit(previous, edits, i, &inserts);
            int y = x - (2 * i - edits);
            while (x < a.count && y < b.count && same(&a.lines[x], &b.lines[y])) {
                x++;
                y++;
            }
            round[i] = x;
            if (x >= a.count && y >= b.count) {
                trace_back(rounds, i, a, b);
                return;
            }
        }
        previous = round;
    }
}

// The lines that both texts start and end with are set aside first, which leaves little to search.
static void mark_unchanged(DiffLines a, DiffLines b)
{
    while (a.count && b.count && same(a.lines, b.lines)) {
        mark_pair(a.lines, b.lines);
        a = (DiffLines){a.lines + 1, a.count - 1};
        b = (DiffLines){b.lines + 1, b.count - 1};
    }
    while (a.count && b.count && same(&a.lines[a.count - 1], &b.lines[b.count - 1])) {
        a.count--;
        b.count--;
        mark_pair(&a.lines[a.count], &b.lines[b.count]);
    }
    if (a.count && b.count)
        mark_shortest_edit(a, b);
}

// A line of the diff, with the number of lines before it in either text.
typedef struct {
    char sign;
    const DiffLine *line;
    int x, y;
} DiffRow;

// The last row has no line, and only marks the end.
static GArray *merge_rows(DiffLines a, DiffLines b)
{
    GArray *rows = g_array_new(false, false, sizeof(DiffRow));
    DiffRow row = {0};
    while (row.x < a.count || row.y < b.count) {
        if (row.x < a.count && a.lines[row.x].changed)
            row.sign = '-';
        else if (b.lines[row.y].changed)
            row.sign = '+';
        else
            row.sign = ' ';
        row.line = row.sign == '+' ? &b.lines[row.y] : &a.lines[row.x];
        g_array_append_val(rows, row);
        if (row.sign != '+')
            row.x++;
        if (row.sign != '-')
            row.y++;
    }
    return g_array_append_val(rows, row);
}

static void append_hunk(GString *diff, const DiffRow *first, const DiffRow *end)
{
    int removed = end->x - first->x, added = end->y - first->y;
    g_string_append_printf(diff, "@@ -%d,%d +%d,%d @@\n", first->x + (removed > 0), removed, first->y + (added > 0),
                           added);
    for (const DiffRow *row = first; row < end; row++) {
        g_string_append_c(diff, row->sign);
        g_string_append_len(diff, row->line->text, (gssize)row->line->length);
        if (row->line->text[row->line->length - 1] != '\n')
            g_string_append(diff, "\n\\ No newline at end of file\n");
    }
}

char *unified_hunks(const char *before, const char *after)
{
    g_autoptr(GArray) old_lines = split_lines(before);
    g_autoptr(GArray) new_lines = split_lines(after);
    DiffLines a = {(DiffLine *)old_lines->data, (int)old_lines->len},
              b = {(DiffLine *)new_lines->data, (int)new_lines->len};
    mark_unchanged(a, b);
    g_autoptr(GArray) merged = merge_rows(a, b);
    const DiffRow *rows = (DiffRow *)merged->data;
    int count = (int)merged->len - 1;
    GString *diff = g_string_new(NULL);
    for (int first = 0; first < count; first++) {
        if (rows[first].sign == ' ')
            continue;
        // Changes whose contexts would touch share a hunk.
        int last = first;
        for (int next = first; next < count && next - last <= 2 * CONTEXT + 1; next++)
            if (rows[next].sign != ' ')
                last = next;
        append_hunk(diff, &rows[MAX(first - CONTEXT, 0)], &rows[MIN(last + 1 + CONTEXT, count)]);
        first = last;
    }
    return g_string_free(diff, false);
}
