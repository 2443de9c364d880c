// --help, from the command table.
#pragma once

#include "cli/command.h"

// "runs get RUN [options]". `group` is NULL unless the command is a verb.
char *help_usage(const Command *group, const Command *command);
// "-e, --env ENV".
char *help_option_label(const Option *option);
void help_print(const Command *group, const Command *command);
