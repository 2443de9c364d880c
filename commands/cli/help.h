// --help, from the command table.
#pragma once

#include "cli/command.h"

// "runs get RUN [options]". `group` is NULL unless the command is a verb.
char *help_usage(const Command *group, const Command *command);
// "-e, --env ENV".
char *help_option_label(const Option *option);
// The heading of a topic, and those of the options (const Option) that stand under it.
const char *help_topic_title(Topic topic);
GPtrArray *help_topic_options(const GPtrArray *options, Topic topic);
void help_print(const Command *group, const Command *command);
