#include "accountant/usage_history.h"

#include "accountant/buckets.h"

/* The columns of the query in read_buckets(). */
enum {
    COLUMN_SPAN,
    COLUMN_START,
    COLUMN_HOLDER,
    COLUMN_IS_GROUP,
    COLUMN_NAME,
    COLUMN_PARENT,
    COLUMN_WEIGHT,
    COLUMN_CORES,
    COLUMN_BENCHMARK,
    COLUMN_PLEDGED,
    COLUMN_OWED,
    COLUMN_DELIVERED,
    COLUMN_GPUS,
};

struct history_reader {
    struct history *history;
    int64_t began;
    int64_t clock;
    struct map lines; /* by holder id, in the history's memory */
};

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Cuts the period down to what the file covers. */
static int find_period(struct store *store, const struct history_query *query,
                       struct history_reader *reader, struct allot_err *err)
{
    struct history *history = reader->history;
    int64_t last;

    if (store_query_int(store, "SELECT now FROM clock", NULL, &reader->clock, err) < 0 ||
        store_query_int(store, "SELECT coalesce(began, now) FROM clock", NULL, &reader->began,
                        err) < 0)
        return -1;
    last = reader->clock;
    /* "Since then" ends now, whatever was charged while the clock was ahead. */
    for (size_t i = 0; (query->since == 0 || query->until > 0) && i < BUCKET_TIERS; i++) {
        int64_t span = bucket_tiers[i].span_s, newest = -1;

        if (store_query_int(store,
                            "SELECT start FROM usage WHERE span = ? ORDER BY start DESC LIMIT 1",
                            SQL_ARGS(sql_int(span)), &newest, err) < 0)
            return -1;
        if (later(newest, reader->began) >= reader->clock &&
            newest >= 0) /* from before the clock was set back */
            last = later(last, newest + span);
    }
    history->until = query->until > 0 ? earlier(query->until, last) : last;
    history->since = earlier(later(query->since, reader->began), history->until);
    return 0;
}

static size_t count_steps(const struct history *history)
{
    return (size_t)((history->until - 1) / history->step_s - history->since / history->step_s + 1);
}

static void choose_step(struct history *history, size_t most)
{
    static const int64_t round_steps[] = { MINUTE_S,   5 * MINUTE_S, 15 * MINUTE_S, HOUR_S,
                                           3 * HOUR_S, 6 * HOUR_S,   DAY_S };

    if (most == 0 || history->since == history->until)
        return;
    most = most < HISTORY_STEPS_MAX ? most : HISTORY_STEPS_MAX;
    for (size_t i = 0; history->steps == 0 || history->steps > most; i++) {
        history->step_s = i < ARRAY_SIZE(round_steps) ? round_steps[i] : 2 * history->step_s;
        history->steps = count_steps(history);
    }
}

static int64_t step_start(const struct history *history, size_t step)
{
    return (history->since / history->step_s + (int64_t)step) * history->step_s;
}

/* The seconds that a step shares with the time from `from` to `to`. */
static double step_overlap(const struct history *history, size_t step, int64_t from, int64_t to)
{
    return (double)(earlier(step_start(history, step + 1), to) -
                    later(step_start(history, step), from));
}

/* `from` and `to` lie within the period. */
static void add_to_steps(const struct history *history, double *means, double cores, int64_t from,
                         int64_t to)
{
    for (size_t step = (size_t)((from - step_start(history, 0)) / history->step_s);
         step_start(history, step) < to; step++)
        means[step] += cores * step_overlap(history, step, from, to) /
                       step_overlap(history, step, history->since, history->until);
}

static struct history_line *line_of(struct history_reader *reader, struct row *row)
{
    struct arena *memory = &reader->history->memory;
    struct map_entry *item = map_entry(&reader->lines, row_text(row, COLUMN_HOLDER));
    struct history_line *line = item->value;

    if (line == NULL) {
        line = item->value = arena_alloc(memory, 1, sizeof(*line));
        line->name = arena_strdup(memory, row_text(row, COLUMN_NAME));
        line->group = arena_strdup(memory, row_text(row, COLUMN_PARENT));
        line->is_group = row_int(row, COLUMN_IS_GROUP) != 0;
        if (line->is_group && reader->history->steps > 0)
            line->cores = arena_alloc(memory, reader->history->steps, sizeof(double));
    }
    return line;
}

static int add_bucket(void *context, struct row *row, struct allot_err *err)
{
    struct history_reader *reader = context;
    const struct history *history = reader->history;
    struct usage sum = { row_real(row, COLUMN_WEIGHT),    row_real(row, COLUMN_CORES),
                         row_real(row, COLUMN_BENCHMARK), row_real(row, COLUMN_PLEDGED),
                         row_real(row, COLUMN_OWED),      row_real(row, COLUMN_DELIVERED),
                         row_real(row, COLUMN_GPUS) };
    int64_t start = row_int(row, COLUMN_START), end = start + row_int(row, COLUMN_SPAN), from, to;
    struct history_line *line;

    (void)err;
    /* The oldest and the newest bucket are not full. */
    start = later(start, reader->began);
    if (start < reader->clock)
        end = earlier(end, reader->clock);
    from = later(start, history->since);
    to = earlier(end, history->until);
    if (from >= to)
        return 0;
    line = line_of(reader, row);
    usage_add(&line->sum, &sum, (double)(to - from) / (double)(end - start));
    if (line->cores != NULL)
        add_to_steps(history, line->cores, sum.cores / (double)(end - start), from, to);
    return 0;
}

#define SELECT_BUCKETS(gpus)                                                                       \
    "SELECT span, start, id, is_group, name, parent, weight, cores, benchmark, pledged, owed,"     \
    " delivered, " gpus " FROM usage CROSS JOIN holder ON id = holder"                             \
    " WHERE span IN (?, ?, ?) AND start > ? AND start < ?"

/* One statement, so that a roll-up between two tiers can neither hide nor repeat a bucket. */
static int read_buckets(struct store *store, struct history_reader *reader, struct allot_err *err)
{
    const struct history *history = reader->history;
    int64_t has_gpus = 0; /* a reader migrates no file, so it may meet an old one */

    if (store_query_int(store,
                        "SELECT count(*) FROM pragma_table_info('usage') WHERE name = 'gpus'", NULL,
                        &has_gpus, err) < 0)
        return -1;
    return store_query(store, has_gpus ? SELECT_BUCKETS("gpus") : SELECT_BUCKETS("0"),
                       SQL_ARGS(sql_int(bucket_tiers[0].span_s), sql_int(bucket_tiers[1].span_s),
                                sql_int(bucket_tiers[2].span_s),
                                sql_int(history->since - bucket_tiers[2].span_s),
                                sql_int(history->until)),
                       add_bucket, reader, err);
}

/* A dot sorts before all else, so that each subtree stays together. */
static int compare_names(const char *a, const char *b)
{
    while (*a != '\0' && *a == *b) {
        a++;
        b++;
    }
    return COMPARE(*a == '.' ? 1 : (unsigned char)*a, *b == '.' ? 1 : (unsigned char)*b);
}

static int compare_lines(const void *left, const void *right)
{
    const struct history_line *a = left, *b = right;
    int order = COMPARE(b->is_group, a->is_group);

    if (order == 0)
        order = COMPARE(a->group[0] != '\0', b->group[0] != '\0');
    if (order == 0)
        order = compare_names(a->name, b->name);
    return order != 0 ? order : compare_names(a->group, b->group);
}

struct history *history_read(struct store *store, const struct history_query *query,
                             struct allot_err *err)
{
    struct history_reader reader = { .history = xcalloc(1, sizeof(struct history)) };
    struct history *history = reader.history;
    int rc = find_period(store, query, &reader, err);

    if (rc == 0) {
        choose_step(history, query->steps);
        rc = read_buckets(store, &reader, err);
    }
    map_foreach (item, &reader.lines)
        vec_push(&history->lines, *(struct history_line *)item->value);
    map_free(&reader.lines, NULL);
    vec_sort(&history->lines, compare_lines);
    if (rc == 0)
        return history;
    history_destroy(history);
    return NULL;
}

void history_destroy(struct history *history)
{
    if (history == NULL)
        return;
    vec_free(&history->lines);
    arena_free(&history->memory);
    free(history);
}
