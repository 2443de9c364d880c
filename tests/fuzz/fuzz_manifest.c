// Whatever is accepted as a manifest is the same after being written and read again.
#include "deploy/manifest.h"

#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) content = g_bytes_new(data, size);
    g_autoptr(Manifest) manifest = manifest_parse(content, true, NULL);
    if (!manifest)
        return 0;
    g_autofree char *text = manifest_print(manifest);
    g_autoptr(GBytes) written = g_bytes_new(text, strlen(text));
    g_autoptr(Manifest) again = manifest_parse(written, true, NULL);
    g_assert(again && manifest_equal(manifest, again));
    return 0;
}
