// completion: the scripts for each shell. They only pass the line to `_complete` (complete.c), so they never go stale.
#include "cli/cli.h"

static const char bash[] = "_databricks_run() {\n"
                           "    local line=${COMP_LINE:0:COMP_POINT} kind word\n"
                           "    COMPREPLY=()\n"
                           "    {\n"
                           "        read -r kind\n"
                           "        while IFS=$'\\t' read -r word _; do\n"
                           "            [[ $word == --*=* && $2 != --* ]] && word=${word#*=}\n"
                           "            [[ ${line%\"$2\"} == *[\\\"\\'] ]] || printf -v word %q \"$word\"\n"
                           "            COMPREPLY+=(\"$word\")\n"
                           "        done\n"
                           "    } < <(\"${1/#\\~/$HOME}\" _complete -- \"$line\" 2>/dev/null)\n"
                           "    case $kind in\n"
                           "    files) compopt -o default 2>/dev/null ;;\n"
                           "    folders) compopt -o dirnames 2>/dev/null ;;\n"
                           "    esac\n"
                           "}\n"
                           "complete -F _databricks_run databricks-run\n";

static const char zsh[] = "#compdef databricks-run\n"
                          "_databricks-run() {\n"
                          "    local line=\"${words[1,CURRENT-1]} $QIPREFIX$PREFIX\"\n"
                          "    local -a reply=(\"${(@f)$(${~words[1]} _complete -- $line 2>/dev/null)}\")\n"
                          "    local -a choices=(${${reply[2,-1]//:/\\\\:}/$'\\t'/:})\n"
                          "    case $reply[1] in\n"
                          "    files) compset -P '--*='; _files ;;\n"
                          "    folders) compset -P '--*='; _files -/ ;;\n"
                          "    *) _describe databricks-run choices ;;\n"
                          "    esac\n"
                          "}\n"
                          "if [[ $funcstack[1] == _databricks-run ]]; then\n"
                          "    _databricks-run\n"
                          "else\n"
                          "    compdef _databricks-run databricks-run\n"
                          "fi\n";

static const char fish[] = "function __databricks_run\n"
                           "    set -l program (commandline -opc)[1]\n"
                           "    set -l reply ($program _complete -- (commandline -cp | string collect) 2>/dev/null)\n"
                           "    switch \"$reply[1]\"\n"
                           "        case files\n"
                           "            __fish_complete_path (commandline -ct)\n"
                           "        case folders\n"
                           "            __fish_complete_directories (commandline -ct)\n"
                           "        case words\n"
                           "            string join -- \\n $reply[2..]\n"
                           "    end\n"
                           "end\n"
                           "complete -c databricks-run -f -a '(__databricks_run)'\n";

static bool print_script(Cli *cli, GError **error G_GNUC_UNUSED)
{
    print("%s", (const char *)cli->command->data);
    return true;
}

static const Command shells[] = {
    {.name = "bash", .summary = "print the completion script for bash", .run = print_script, .data = bash},
    {.name = "zsh", .summary = "print the completion script for zsh", .run = print_script, .data = zsh},
    {.name = "fish", .summary = "print the completion script for fish", .run = print_script, .data = fish},
    {0},
};

const Command completion_command = {
    .name = "completion",
    .summary = "complete commands, options, environments, layers and notebooks in your shell",
    .examples = "# in ~/.bashrc\n"
                "eval \"$(databricks-run completion bash)\"\n"
                "# in ~/.zshrc, after compinit\n"
                "eval \"$(databricks-run completion zsh)\"\n"
                "# in ~/.config/fish/config.fish\n"
                "databricks-run completion fish | source",
    .verbs = shells,
};
