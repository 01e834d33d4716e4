#include "pool/origin.h"

#include "pool/attr_names.h"

bool ad_is_allots(const struct ad *ad, enum ad_origin origin)
{
    return origin == ORIGIN_FILE ? ad_has(ad, ATTR_ALLOT_VERSION) : origin != ORIGIN_HTCONDOR;
}
