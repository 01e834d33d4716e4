#include "negotiator/water.h"

#include <math.h>

#include "base/vec.h"

double vessel_content(const struct vessel *vessel, double level)
{
    double content = level * vessel->width;

    if (content < vessel->low)
        return vessel->low;
    return content < vessel->high ? content : vessel->high;
}

static double total_content(const struct vessel *vessels, size_t count, double level)
{
    double total = 0;

    for (size_t i = 0; i < count; i++)
        total += vessel_content(&vessels[i], level);
    return total;
}

static int compare_levels(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* The total content rises in straight lines between the levels at which a vessel starts or ends. */
double water_level(const struct vessel *vessels, size_t count, double total, struct arena *scratch)
{
    double *bends = arena_alloc(scratch, 2 * count + 1, sizeof(*bends));
    size_t below = 0;
    size_t above = 0;

    for (size_t i = 0; i < count; i++) {
        if (vessels[i].width > 0) {
            bends[++above] = vessels[i].low / vessels[i].width;
            bends[++above] = fmax(0, fmin(vessels[i].high, total)) / vessels[i].width;
        }
    }
    qsort(bends, above + 1, sizeof(*bends), compare_levels);
    while (above - below > 1) {
        size_t middle = (below + above) / 2;

        if (total_content(vessels, count, bends[middle]) <= total)
            below = middle;
        else
            above = middle;
    }

    double least = total_content(vessels, count, bends[below]);
    double most = total_content(vessels, count, bends[above]);

    if (most <= total)
        return bends[above];
    if (least >= total)
        return bends[below];
    return bends[below] + (bends[above] - bends[below]) * (total - least) / (most - least);
}
