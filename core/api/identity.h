// Who the credential belongs to.
#pragma once

// The reply's `userName` is an email address, or a service principal's id. Entitlements are slow to work out.
#define WHO_AM_I "/api/2.0/preview/scim/v2/Me?excludedAttributes=entitlements"
