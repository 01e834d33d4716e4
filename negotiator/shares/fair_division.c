#include "negotiator/shares/fair_division.h"

#include <math.h>

#include "base/vec.h"

double share_at(const struct share *share, double level)
{
    double size = level * share->proportion;

    if (size < share->low)
        return share->low;
    return size < share->high ? size : share->high;
}

static double total_at(const struct share *shares, size_t count, double level)
{
    double total = 0;

    for (size_t i = 0; i < count; i++)
        total += share_at(&shares[i], level);
    return total;
}

static int compare_levels(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* The total size rises in straight lines between the levels at which a share starts or ends. */
double division_level(const struct share *shares, size_t count, double total, struct arena *scratch)
{
    double *bends = arena_alloc(scratch, 2 * count + 1, sizeof(*bends));
    size_t below = 0;
    size_t above = 0;

    for (size_t i = 0; i < count; i++) {
        if (shares[i].proportion > 0) {
            bends[++above] = shares[i].low / shares[i].proportion;
            bends[++above] = fmax(0, fmin(shares[i].high, total)) / shares[i].proportion;
        }
    }
    qsort(bends, above + 1, sizeof(*bends), compare_levels);
    while (above - below > 1) {
        size_t middle = (below + above) / 2;

        if (total_at(shares, count, bends[middle]) <= total)
            below = middle;
        else
            above = middle;
    }

    double least = total_at(shares, count, bends[below]);
    double most = total_at(shares, count, bends[above]);

    if (most <= total)
        return bends[above];
    if (least >= total)
        return bends[below];
    return bends[below] + (bends[above] - bends[below]) * (total - least) / (most - least);
}
