// Each task stands one column to the right of the last that it depends on.
#include "base/each.h"
#include "base/text.h"
#include "report/html_parts.h"
#include "report/markup.h"
#include "report/texts.h"

// In pixels.
#define BOX_WIDTH 170
#define BOX_HEIGHT 38
#define COLUMN_STEP 220
#define ROW_STEP 50
#define LANES 3 // between two rows
#define LANE_STEP 3
#define MARGIN 4
#define TEXT_INSET 9
#define FIRST_BASELINE 16
#define SECOND_BASELINE 31
#define LONGEST_NAME 21 // characters that fit in a box

typedef struct {
    const Attempt *attempt;
    GPtrArray *needs; // Step
    guint column, row;
} Box;

static guint left_of(const Box *box)
{
    return MARGIN + box->column * COLUMN_STEP;
}

static guint top_of(const Box *box)
{
    return MARGIN + box->row * ROW_STEP;
}

static void *spot(guint column, guint row)
{
    return GUINT_TO_POINTER(1 + column * MOST_STEPS + row);
}

// A box goes to the first free row from that of its highest need, so that a chain is a straight line.
static void place_box(Box *box, const Box *boxes, GHashTable *taken)
{
    box->row = box->needs->len ? G_MAXUINT : 0;
    FOR_EACH (const Step, need, box->needs) {
        box->column = MAX(box->column, boxes[need->index].column + 1);
        box->row = MIN(box->row, boxes[need->index].row);
    }
    while (!g_hash_table_add(taken, spot(box->column, box->row)))
        box->row++;
}

// Where a dependency is on a condition, the outcome that it asks for.
static const char *outcome_needed(const Step *step, const Step *need)
{
    const cJSON *depends_on = step->declaration ? step->declaration->depends_on : NULL, *dependency;
    cJSON_ArrayForEach (dependency, depends_on)
        if (json_is(dependency, "task_key", need->task_key))
            return json_text(dependency, "outcome");
    return NULL;
}

// A line that passes columns runs in the gap below its target's row, where there is no box.
static void append_line(GString *page, const Box *from, const Box *to)
{
    guint gap = COLUMN_STEP - BOX_WIDTH;
    guint x = left_of(from) + BOX_WIDTH, y = top_of(from) + BOX_HEIGHT / 2;
    guint end_x = left_of(to), end_y = top_of(to) + BOX_HEIGHT / 2;
    g_string_append_printf(page, "<path d=\"M%u %u", x, y);
    if (to->column > from->column + 1) {
        guint lane = top_of(to) + BOX_HEIGHT + LANE_STEP * (1 + to->column % LANES);
        g_string_append_printf(page, "C%u %u %u %u %u %uH%u", x + gap / 2, y, x + gap / 2, lane, x + gap, lane,
                               end_x - gap);
        y = lane;
    }
    g_string_append_printf(page, "C%u %u %u %u %u %u\"/>", end_x - gap / 2, y, end_x - gap / 2, end_y, end_x, end_y);
    const char *outcome = outcome_needed(to->attempt->step, from->attempt->step);
    if (!outcome)
        return;
    g_string_append_printf(page, "<text class=\"outcome\" x=\"%u\" y=\"%u\">", end_x - MARGIN, end_y - MARGIN);
    markup_append(page, "%s</text>", outcome);
}

static void append_box(GString *page, const Box *box)
{
    const Attempt *attempt = box->attempt;
    const Outcome *outcome = &attempt->outcome;
    g_autofree char *name = text_one_line(attempt->step->id, LONGEST_NAME);
    g_autofree char *time = attempt->submission && outcome->duration ? format_duration(outcome->duration) : NULL;
    g_string_append(page, "\n<a");
    if (html_has_section(attempt))
        g_string_append_printf(page, " href=\"#output-%u\"", attempt->step->index);
    g_string_append_printf(page, "><g id=\"box-%u\" class=\"%s\" transform=\"translate(%u %u)\">", attempt->step->index,
                           status_name(outcome->status), left_of(box), top_of(box));
    g_string_append_printf(page, "<rect width=\"%d\" height=\"%d\" rx=\"6\"/>", BOX_WIDTH, BOX_HEIGHT);
    g_string_append_printf(page, "<text class=\"key\" x=\"%d\" y=\"%d\">", TEXT_INSET, FIRST_BASELINE);
    markup_append(page, "%s</text>", name);
    g_string_append_printf(page, "<text x=\"%d\" y=\"%d\">", TEXT_INSET, SECOND_BASELINE);
    markup_append(page, "%s %s</text><title>%s</title></g></a>", status_label(outcome->status), time,
                  attempt->step->id);
}

void html_append_graph(GString *page, const Invocation *invocation)
{
    guint count = invocation->attempts->len, width = 0, height = 0;
    g_autofree Box *boxes = g_new0(Box, count);
    g_autoptr(GPtrArray) all_needs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Attempt, attempt, invocation->attempts) {
        Box *box = &boxes[attempt->step->index];
        *box = (Box){attempt, step_selected_needs(attempt->step)};
        g_ptr_array_add(all_needs, box->needs);
        place_box(box, boxes, taken);
        width = MAX(width, left_of(box) + BOX_WIDTH + MARGIN);
        height = MAX(height, top_of(box) + ROW_STEP);
    }
    g_string_append_printf(page, "<h2>Graph</h2>\n<div class=\"graph\"><svg width=\"%u\" height=\"%u\">\n", width,
                           height);
    for (guint i = 0; i < count; i++)
        FOR_EACH (const Step, need, boxes[i].needs)
            append_line(page, &boxes[need->index], &boxes[i]);
    for (guint i = 0; i < count; i++)
        append_box(page, &boxes[i]);
    g_string_append(page, "\n</svg></div>\n");
}
