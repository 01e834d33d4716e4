#include "pool/private.h"

#include <strings.h>

bool attr_is_private(const struct ad_name *name)
{
    const char *text = name->spelling;

    switch (ascii_lower(text[0])) { /* every attribute of every update comes through here */
    case '_':
        return text_starts_folded(text, "_condor_priv");
    case 'c':
        return strcasecmp(text, "Capability") == 0 || strcasecmp(text, "ClaimId") == 0 ||
               strcasecmp(text, "ClaimIds") == 0 || strcasecmp(text, "ClaimIdList") == 0 ||
               strcasecmp(text, "ChildClaimIds") == 0;
    case 't':
        return strcasecmp(text, "TransferKey") == 0;
    default:
        return false;
    }
}
