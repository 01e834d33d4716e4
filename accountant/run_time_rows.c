#include "accountant/run_time_rows.h"

#include <string.h>

#include "base/buf.h"

#define POOL_NAME ""
#define WEIGHT_MOST 1e6F

enum {
    COLUMN_SUBMITTER,
    COLUMN_PLACE,
    COLUMN_SERIAL,
    COLUMN_CORES,
    COLUMN_MEMORY_CLASS,
    COLUMN_STATED_CLASS,
    COLUMN_WEIGHTS,
};

static bool read_weights(const char *text, float weights[RUN_TIME_BINS])
{
    for (size_t i = 0; i < RUN_TIME_BINS; i++) {
        char *end;

        weights[i] = strtof(text, &end);
        if (end == text || !(weights[i] >= 0 && weights[i] <= WEIGHT_MOST))
            return false;
        text = end;
    }
    return true;
}

static int load_row(void *context, struct row *row, struct allot_err *err)
{
    struct run_time_table *table = context;
    const char *submitter = row_text(row, COLUMN_SUBMITTER);
    int64_t place = row_int(row, COLUMN_PLACE);
    struct run_time_histogram histogram = {
        .kind = { (int32_t)row_int(row, COLUMN_CORES), (int32_t)row_int(row, COLUMN_MEMORY_CLASS),
                  (int32_t)row_int(row, COLUMN_STATED_CLASS) },
        .serial = row_int(row, COLUMN_SERIAL),
    };
    run_time_histogramvec *histograms;

    (void)err;
    if (place < 0 || place > RUN_TIME_KINDS_MAX || histogram.serial > INT64_MAX / 2 ||
        !read_weights(row_text(row, COLUMN_WEIGHTS), histogram.weights))
        return 0;
    if (histogram.serial > table->serial)
        table->serial = histogram.serial;
    if (strcmp(submitter, POOL_NAME) == 0) {
        table->pool = histogram;
        return 0;
    }
    histograms = run_times_of(table, submitter);
    while (histograms->count <= (size_t)place)
        vec_push(histograms, (struct run_time_histogram){ 0 });
    histograms->items[place] = histogram;
    return 0;
}

int run_time_rows_load(struct store *store, struct run_time_table *table, struct allot_err *err)
{
    return store_query(store,
                       "SELECT submitter, place, serial, cores, memory_class, stated_class, weights"
                       " FROM run_time ORDER BY submitter, place",
                       NULL, load_row, table, err);
}

static void save_row(struct batch *batch, const char *submitter, size_t place,
                     const struct run_time_histogram *histogram)
{
    struct buf weights = { 0 };

    for (size_t i = 0; i < RUN_TIME_BINS; i++)
        buf_printf(&weights, "%.4g ", histogram->weights[i]);
    batch_add(batch, "REPLACE INTO run_time VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
              SQL_ARGS(sql_text(submitter), sql_int((int64_t)place), sql_int(histogram->serial),
                       sql_int(histogram->kind.cores), sql_int(histogram->kind.memory_class),
                       sql_int(histogram->kind.stated_class), sql_text(buf_text(&weights))));
    buf_free(&weights);
}

void run_time_rows_save(struct batch *batch, const struct run_time_table *table, int64_t saved)
{
    int64_t stalest = INT64_MAX;

    if (table->serial == saved)
        return;
    save_row(batch, POOL_NAME, 0, &table->pool);
    map_foreach (submitter, &table->submitters) {
        const run_time_histogramvec *histograms = submitter->value;
        int64_t serial = histograms->items->serial;

        if (serial < stalest)
            stalest = serial;
        for (size_t place = 0; serial > saved && place < histograms->count; place++) {
            if (histograms->items[place].serial > saved)
                save_row(batch, submitter->key, place, &histograms->items[place]);
        }
    }
    if (map_count(&table->submitters) == RUN_TIME_SUBMITTERS_MAX)
        batch_add(batch,
                  "DELETE FROM run_time WHERE submitter IN"
                  " (SELECT submitter FROM run_time WHERE place = 0 AND serial < ?)",
                  SQL_ARGS(sql_int(stalest)));
}
