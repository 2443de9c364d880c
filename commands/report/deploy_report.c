#include "report/deploy_report.h"

static int print_names(const cJSON *names, Style style, const char *verb)
{
    const cJSON *name;
    cJSON_ArrayForEach (name, names) {
        print_styled(style, "  %-9s", verb);
        print("%s\n", json_text(name, NULL));
    }
    return cJSON_GetArraySize(names);
}

void print_deploy(const cJSON *description, bool dry_run)
{
    print_styled(STYLE_BOLD, "=== Databricks Deploy%s ===\n", dry_run ? " (dry run)" : "");
    print("Folder:    %s\n", json_text(description, "workspace_path"));
    if (dry_run) { // a real deploy tells of these as it goes
        print_names(json_get(description, "saved"), STYLE_WARN, "save as");
        print_names(json_get(description, "left"), STYLE_WARN, "leave");
    }
    int uploads = print_names(json_get(description, "uploaded"), STYLE_GOOD, dry_run ? "upload" : "uploaded");
    int removals = print_names(json_get(description, "removed"), STYLE_BAD, dry_run ? "remove" : "removed");
    print("%d %s, %d %s, %s unchanged\n", uploads, dry_run ? "to upload" : "uploaded", removals,
          dry_run ? "to remove" : "removed", json_text(description, "unchanged"));
}
