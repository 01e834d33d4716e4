#include "pool/private.h"

#include <strings.h>

#include "pool/attr_names.h"

bool attr_is_private(const struct ad_name *name)
{
    const char *text = name->spelling;

    switch (ascii_lower(text[0])) { /* every attribute of every update comes through here */
    case '_':
        return text_starts_folded(text, "_condor_priv");
    case 'c':
        return strcasecmp(text, "Capability") == 0 || strcasecmp(text, ATTR_CLAIM_ID) == 0 ||
               strcasecmp(text, ATTR_CLAIM_IDS) == 0 || strcasecmp(text, ATTR_CLAIM_ID_LIST) == 0 ||
               strcasecmp(text, ATTR_CHILD_CLAIM_IDS) == 0;
    case 't':
        return strcasecmp(text, ATTR_TRANSFER_KEY) == 0;
    default:
        return false;
    }
}
