// Any .databrickscfg gives credentials or an error, and no credential could break out of a header.
#include "base/each.h"
#include "settings/logins.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) profiles = profiles_parse("file", text, &error);
    g_assert_true(!profiles != !error);
    if (!profiles)
        return 0;
    profiles_default(profiles);
    FOR_EACH (const Profile, profile, profiles) {
        g_autoptr(Credentials) offer = login_from_profile("file", profile, NULL);
        if (offer && login_is_offered(offer, offer->host) && login_decide(offer, NULL) && offer->login == LOGIN_TOKEN)
            g_assert_true(token_is_well_formed(offer->token));
    }
    return 0;
}
