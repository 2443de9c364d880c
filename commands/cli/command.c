#include "cli/command.h"

#include "base/text.h"

CommonArgs common_args;

const Option common_options[] = {
    {"env", 'e', "ENV", "the environment, from config/project.yaml", .text = &common_args.env},
    {"project", 'p', "DIR", "the project (default: the nearest folder upwards with config/project.yaml)",
     .text = &common_args.project, .topic = TOPIC_GENERAL},
    {"profile", 0, "NAME", "log in with this ~/.databrickscfg profile", .text = &common_args.profile,
     .topic = TOPIC_GENERAL},
    {"json", 0, NULL, "print the result as JSON", .flag = &common_args.json, .topic = TOPIC_REPORTS},
    {"verbose", 'v', NULL, "trace requests, without their secrets", .flag = &common_args.verbose,
     .topic = TOPIC_GENERAL},
    {"help", 'h', NULL, "show this help", .flag = &common_args.help, .topic = TOPIC_GENERAL},
    {"version", 0, NULL, "show the version", .flag = &common_args.version, .topic = TOPIC_GENERAL},
    {0},
};

const Option role_option = {"role",
                            0,
                            "NAME",
                            "who to name in ops.log (default: $DATABRICKS_RUN_ROLE, else cli)",
                            .text = &common_args.role,
                            .topic = TOPIC_REPORTS};

const Option local_option = {"local", 0, NULL, "use this machine and its own data, in place of the workspace",
                             .flag = &common_args.local};

const Command *command_find(const char *name)
{
    for (const Command *const *command = commands; *command; command++)
        if (streq((*command)->name, name))
            return *command;
    return NULL;
}

const Command *command_find_verb(const Command *command, const char *name)
{
    for (const Command *verb = command->verbs; verb && verb->name; verb++)
        if (streq(verb->name, name))
            return verb;
    return NULL;
}

bool command_is_hidden(const Command *command)
{
    return command->name[0] == '_';
}

GPtrArray *command_own_options(const Command *command)
{
    GPtrArray *options = g_ptr_array_new();
    for (size_t group = 0; group < G_N_ELEMENTS(command->options); group++)
        if (command->options[group])
            options_collect(options, command->options[group]);
    return options;
}

GPtrArray *command_options(const Command *command)
{
    GPtrArray *options = command_own_options(command);
    options_collect(options, common_options);
    return options;
}
