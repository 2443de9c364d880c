#include "base/user.h"

void user_tell(User *user, Tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (user->tell)
        user->tell(user, tone, text);
}

void user_status(User *user, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (user->status)
        user->status(user, text);
}

void user_clear_status(User *user)
{
    if (user->status)
        user->status(user, NULL);
}

bool user_confirms(User *user, const char *question, bool by_default)
{
    if (!user->ask)
        return by_default;
    g_autofree char *prompt = g_strconcat(question, by_default ? " [Y/n] " : " [y/N] ", NULL);
    g_autofree char *reply = user->ask(user, prompt);
    if (!reply)
        return false;
    if (!*reply)
        return by_default;
    return g_ascii_tolower(*reply) == 'y';
}
