#include "report/markup.h"

#include "base/text.h"

#include <string.h>

void markup_append(GString *markup, const char *format, ...)
{
    // XML has no way to write control characters, or these two.
    static const char *const forbidden[] = {"\xEF\xBF\xBE", "\xEF\xBF\xBF"};
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (!g_str_has_prefix(at, "%s")) {
            g_assert(*at != '%');
            g_string_append_c(markup, *at);
            continue;
        }
        at++;
        const char *argument = va_arg(arguments, const char *);
        g_autofree char *printable = text_printable(argument ? argument : "");
        g_autofree char *escaped = g_markup_escape_text(printable, -1);
        for (const char *c = escaped; *c; c++) {
            if (g_str_has_prefix(c, forbidden[0]) || g_str_has_prefix(c, forbidden[1]))
                c += 2;
            else if (*c == '\n') // a blank line would end an HTML block in Markdown
                g_string_append(markup, "&#10;");
            else
                g_string_append_c(markup, *c);
        }
    }
    va_end(arguments);
}
