#include "settings/blocks.h"

const YamlNode *settings_node(const struct Settings *settings, const char *key)
{
    const YamlNode *node = node_get(settings->workspace, key);
    for (int i = 0; i < BLOCK_COUNT && !node; i++)
        node = node_get(settings->blocks[i], key);
    return node;
}
