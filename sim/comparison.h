/* comparison.h - the results of several policies, side by side. Each function appends to `out`. */
#ifndef ALLOT_SIM_COMPARISON_H
#define ALLOT_SIM_COMPARISON_H

#include "report/table.h"
#include "sim/sim_result.h"

typedef VEC(struct sim_result *) resultvec;

struct comparison_table {
    const char *heading;
    struct table *(*build)(const resultvec *results);
};

/* In the order of a report. The first is the comparison itself. */
extern const struct comparison_table comparison_tables[];
extern const size_t comparison_table_count;

/* Whether any policy left cores unused for this reason, an enum unused_kind. */
bool comparison_has_unused(const resultvec *results, size_t kind);
/* "6400 cores, 12 days measured after a warm-up of 1 day, a cycle on each change" */
void comparison_describe(struct buf *out, const struct sim_result *result);

void comparison_text(struct buf *out, const resultvec *results);
void comparison_json(struct buf *out, const resultvec *results);
/* One page that needs no other file. */
void comparison_html(struct buf *out, const resultvec *results);

#endif
