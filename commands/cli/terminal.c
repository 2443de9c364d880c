#include "cli/terminal.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/signals.h"

#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define REDRAW_EVERY 100
#define HEARTBEAT_EVERY MINUTE
#define SIGNAL_CHECK_EVERY 100
// For a terminal that does not tell its size.
#define DEFAULT_COLUMNS 80
#define DEFAULT_ROWS 24

static struct {
    bool verbose, printed;

    int status_lines; // on the screen now
    Millis next_draw, next_heartbeat;
} terminal;

static bool is_screen(Stream stream)
{
    return isatty(stream == STREAM_OUT ? STDOUT_FILENO : STDERR_FILENO) && !streq(g_getenv("TERM"), "dumb");
}

static void erase_status(void)
{
    if (terminal.status_lines) {
        g_autofree char *up_and_clear = g_strdup_printf("\033[%dA\r\033[J", terminal.status_lines);
        streams_write(STREAM_ERR, up_and_clear);
    }
    terminal.status_lines = 0;
    terminal.next_draw = 0;
    terminal.next_heartbeat = clock_now() + HEARTBEAT_EVERY;
}

// CI runners obey commands that they find in a log. A notebook's text must not be able to give one.
static void defuse(GString *text, bool json)
{
    if (!g_getenv("GITHUB_ACTIONS") && !g_getenv("TF_BUILD"))
        return;
    g_string_replace(text, "##[", json ? "#\\u0023[" : "## [", 0);
    g_string_replace(text, "##vso[", json ? "#\\u0023vso[" : "## vso[", 0);
    bool line_is_blank = true;
    for (const char *at = text->str; *at; at = g_utf8_next_char(at)) {
        if (line_is_blank && g_str_has_prefix(at, "::")) {
            gssize position = at - text->str;
            at = g_string_insert(text, position, "| ")->str + position;
        }
        if (*at == '\n')
            line_is_blank = true;
        else if (!g_unichar_isspace(g_utf8_get_char(at)))
            line_is_blank = false;
    }
}

// The text without control characters, and without commands for a CI runner.
static GString *harmless(const char *text)
{
    g_autofree char *printable = text_printable(text);
    GString *safe = g_string_new(printable);
    defuse(safe, false);
    return safe;
}

static void write_styled(Stream stream, Style style, const char *text)
{
    static const char *const escapes[] = {
        [STYLE_GOOD] = "\033[32m", [STYLE_BAD] = "\033[31m", [STYLE_WARN] = "\033[33m",
        [STYLE_DIM] = "\033[2m",   [STYLE_BOLD] = "\033[1m",
    };
    const char *no_color = g_getenv("NO_COLOR");
    bool wants_color = !no_color || !*no_color;
    g_autoptr(GString) safe = harmless(text);
    if (style != STYLE_PLAIN && wants_color && is_screen(stream)) {
        g_string_prepend(safe, escapes[style]);
        g_string_append(safe, "\033[0m");
    }
    erase_status();
    streams_write(stream, safe->str);
    if (stream == STREAM_OUT)
        terminal.printed = true;
}

static void write_message(Style style, const char *prefix, const char *text)
{
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    write_styled(STREAM_ERR, style, prefix);
    write_styled(STREAM_ERR, STYLE_PLAIN, line);
}

static int width_of_character(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    return g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
}

int terminal_width_of(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += width_of_character(text);
    return width;
}

// How many bytes of the line take up fewer columns than that.
static int fitting_length(const char *line, int columns)
{
    const char *end = line;
    for (int width = 0; *end; end = g_utf8_next_char(end)) {
        width += width_of_character(end);
        if (width >= columns)
            break;
    }
    return (int)(end - line);
}

// Lines are clipped, since one that wrapped or scrolled away could not be erased.
static void draw_status(const char *text)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int columns = size.ws_col ? size.ws_col : DEFAULT_COLUMNS;
    int height = size.ws_row ? size.ws_row : DEFAULT_ROWS;
    int rows = MAX(height - 1, 1); // the cursor takes the last
    g_autofree char *printable = g_strdelimit(text_printable(text), "\t", ' ');
    g_auto(GStrv) lines = g_strsplit(printable, "\n", -1);
    g_autoptr(GString) screen = g_string_new(NULL);
    int count = 0;
    for (; lines[count] && count < rows; count++)
        g_string_append_printf(screen, "%.*s\n", fitting_length(lines[count], columns), lines[count]);
    erase_status();
    streams_write(STREAM_ERR, screen->str);
    terminal.status_lines = count;
    terminal.next_draw = clock_now() + REDRAW_EVERY;
}

static void show_status(User *user G_GNUC_UNUSED, const char *text)
{
    if (!text) {
        erase_status();
        return;
    }
    // It would be out of date by the time that it was read.
    if (streams_are_behind(STREAM_ERR))
        return;
    if (is_screen(STREAM_ERR)) {
        if (clock_now() >= terminal.next_draw)
            draw_status(text);
    } else if (clock_now() >= terminal.next_heartbeat) {
        write_message(STYLE_PLAIN, "", text);
    }
}

static void tell(User *user G_GNUC_UNUSED, Tone tone, const char *text)
{
    if (tone != TONE_TRACE || terminal.verbose)
        write_message(STYLE_WARN, tone == TONE_WARNING ? "warning: " : "", text);
}

static char *ask(User *user G_GNUC_UNUSED, const char *question)
{
    write_styled(STREAM_ERR, STYLE_PLAIN, question);
    // A read() would sit through a signal.
    while (!signals_first() && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, SIGNAL_CHECK_EVERY) <= 0)
        continue;
    char line[1024];
    ssize_t length = signals_first() ? 0 : read(STDIN_FILENO, line, sizeof line);
    if (length > 0)
        return g_strstrip(g_strndup(line, (gsize)length));
    streams_write(STREAM_ERR, "\n");
    return NULL;
}

User *terminal_user(bool verbose)
{
    static User user = {tell, show_status};
    user.ask = isatty(STDIN_FILENO) && isatty(STDERR_FILENO) ? ask : NULL;
    terminal.verbose = verbose;
    erase_status();
    return &user;
}

bool terminal_redraws(void)
{
    return is_screen(STREAM_ERR);
}

void terminal_error(const char *message)
{
    write_message(STYLE_BAD, "error: ", message);
}

void terminal_ci_command(const char *line)
{
    erase_status();
    streams_write(STREAM_ERR, line);
}

void print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_styled(STREAM_OUT, STYLE_PLAIN, text);
}

void print_styled(Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_styled(STREAM_OUT, style, text);
}

void print_json_text(const char *text)
{
    g_autoptr(GString) safe = g_string_new(text);
    defuse(safe, true);
    if (isatty(STDOUT_FILENO)) {
        write_styled(STREAM_OUT, STYLE_PLAIN, safe->str);
        return;
    }
    erase_status();
    terminal.printed = true;
    streams_write_document(safe->str, safe->len);
}

void print_json(const cJSON *value)
{
    g_autofree char *text = json_print_pretty(value);
    print_json_text(text);
    print_json_text("\n");
}

bool print_data(const char *data, gsize length)
{
    static int on_screen = -1;
    if (on_screen < 0)
        on_screen = isatty(STDOUT_FILENO);
    terminal.printed = true;
    if (!on_screen)
        return streams_write_bulk(data, length);
    g_autofree char *text = g_strndup(data, length);
    g_autoptr(GString) safe = harmless(text);
    erase_status();
    bool written = streams_write_bulk(safe->str, safe->len);
    streams_flush();
    return written;
}

bool terminal_has_printed(void)
{
    return terminal.printed;
}

bool terminal_flush(GError **error)
{
    streams_flush();
    return streams_check(error);
}
