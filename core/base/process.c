#include "base/process.h"

#include <glib.h>
#include <unistd.h>

void leave_session(void *unused G_GNUC_UNUSED)
{
    setsid();
}
