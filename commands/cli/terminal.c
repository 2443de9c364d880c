#include "cli/terminal.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/signals.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define REDRAW_EVERY 100
#define HEARTBEAT_EVERY MINUTE

static struct {
    bool verbose, printed;
    int write_errno;
    int status_lines; // on the screen now
    Millis next_draw, next_heartbeat;
} terminal;

static bool is_screen(FILE *stream)
{
    return isatty(fileno(stream)) && !streq(g_getenv("TERM"), "dumb");
}

static void erase_status(void)
{
    if (terminal.status_lines)
        fprintf(stderr, "\033[%dA\r\033[J", terminal.status_lines);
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
        line_is_blank = *at == '\n' || (line_is_blank && g_unichar_isspace(g_utf8_get_char(at)));
    }
}

static void write_styled(FILE *stream, Style style, const char *text)
{
    static const char *const codes[] = {NULL, "32", "31", "33", "2", "1"};
    const char *no_color = g_getenv("NO_COLOR");
    g_autofree char *printable = text_printable(text);
    g_autoptr(GString) safe = g_string_new(printable);
    defuse(safe, false);
    erase_status();
    if (codes[style] && is_screen(stream) && !(no_color && *no_color))
        fprintf(stream, "\033[%sm%s\033[0m", codes[style], safe->str);
    else
        fputs(safe->str, stream);
    terminal.printed |= stream == stdout;
    if (stream == stdout)
        terminal_flush(NULL);
}

static void write_message(Style style, const char *prefix, const char *text)
{
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    write_styled(stderr, style, prefix);
    write_styled(stderr, STYLE_PLAIN, line);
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

// Lines are clipped, since one that wrapped or scrolled away could not be erased.
static void draw_status(const char *text)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int columns = size.ws_col ? size.ws_col : 80, rows = MAX(size.ws_row ? size.ws_row - 1 : 23, 1);
    g_autofree char *printable = g_strdelimit(text_printable(text), "\t", ' ');
    g_auto(GStrv) lines = g_strsplit(printable, "\n", -1);
    g_autoptr(GString) screen = g_string_new(NULL);
    int count = 0;
    for (; lines[count] && count < rows; count++) {
        const char *end = lines[count];
        for (int width = 0; *end && (width += width_of_character(end)) < columns;)
            end = g_utf8_next_char(end);
        g_string_append_printf(screen, "%.*s\n", (int)(end - lines[count]), lines[count]);
    }
    erase_status();
    fputs(screen->str, stderr);
    terminal.status_lines = count;
    terminal.next_draw = clock_now() + REDRAW_EVERY;
}

static void show_status(User *user G_GNUC_UNUSED, const char *text)
{
    if (!text) {
        erase_status();
    } else if (is_screen(stderr)) {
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
    write_styled(stderr, STYLE_PLAIN, question);
    // A read() would sit through a signal.
    while (!signals_first() && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 100) <= 0)
        continue;
    char line[1024];
    ssize_t length = signals_first() ? 0 : read(STDIN_FILENO, line, sizeof line);
    if (length > 0)
        return g_strstrip(g_strndup(line, (gsize)length));
    fputc('\n', stderr);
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
    return is_screen(stderr);
}

void terminal_error(const char *message)
{
    write_message(STYLE_BAD, "error: ", message);
}

void terminal_ci_command(const char *line)
{
    erase_status();
    fputs(line, stderr);
}

void print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_styled(stdout, STYLE_PLAIN, text);
}

void print_styled(Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_styled(stdout, style, text);
}

void print_json(const cJSON *value)
{
    g_autofree char *text = json_print_pretty(value);
    g_autoptr(GString) safe = g_string_new(text);
    defuse(safe, true);
    print_data(safe->str, safe->len);
    print("\n");
}

bool print_data(const char *data, gsize length)
{
    static int on_screen = -1;
    if (on_screen < 0)
        on_screen = isatty(STDOUT_FILENO);
    terminal.printed = true;
    if (on_screen) {
        g_autofree char *text = g_strndup(data, length);
        write_styled(stdout, STYLE_PLAIN, text);
    } else if (fwrite(data, 1, length, stdout) != length && !terminal.write_errno) {
        terminal.write_errno = errno;
    }
    return !terminal.write_errno;
}

bool terminal_has_printed(void)
{
    return terminal.printed;
}

bool terminal_flush(GError **error)
{
    if ((fflush(stdout) != 0 || ferror(stdout)) && !terminal.write_errno)
        terminal.write_errno = errno;
    return !terminal.write_errno ||
           fail(error, ERROR_FAILED, "cannot write to standard output: %s", g_strerror(terminal.write_errno));
}
