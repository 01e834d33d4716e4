/* usage_report.h - usage history for people and for spreadsheets. */
#ifndef ALLOT_ACCOUNTANT_USAGE_REPORT_H
#define ALLOT_ACCOUNTANT_USAGE_REPORT_H

#include "accountant/usage_history.h"
#include "report/table.h"

/* Every line and every figure, for CSV and JSON. The caller destroys these tables. */
struct table *history_data(const struct history *history);
/* The groups or the submitters, without the columns that would tell nothing. */
struct table *history_table(const struct history *history, bool of_groups);

/* "2026-03-01 00:00 to 2026-04-01 00:00 UTC". The caller frees it. */
char *history_period(const struct history *history);
/* Appends to a page the chart of cores over time, for the topmost groups that the history has. */
void history_chart(const struct history *history, struct buf *page);
/* A whole page. */
void history_page(const struct history *history, struct buf *out);

#endif
