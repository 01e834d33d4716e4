#include "cli/status/totals.h"

#include <math.h>

#include "base/map.h"
#include "classad/eval.h"
#include "cli/status/compact.h"
#include "pool/attr_names.h"
#include "report/escape.h"

enum {
    FIGURES_MAX = 10,
    KEY_WIDTH = 14,
};

#define ARCH_AND_OPSYS "strcat(Arch, \"/\", OpSys)"

/* Each kind of summary keeps its figures in the order of its columns. */
struct figures {
    double of[FIGURES_MAX];
};

struct totals_kind {
    const char *key;         /* an expression that names an ad's row; NULL for no rows */
    const char *compact_key; /* under -compact, where it gives a string */
    const char *reads;
    const char *heading;
    /* One of these two. Each returns false for an ad that lacks something. */
    bool (*add_state)(struct figures *figures, char state);
    bool (*add_ad)(struct figures *figures, const struct ad *ad);
    void (*write)(struct buf *out, const double *figure);
    bool always_wide;
};

/* In place of a state's letter: a slot for backfill jobs that has none. */
#define IDLE_BACKFILL 'f'

/* `columns` has the states' letters, in the order of the figures after the first. */
static bool count_state(struct figures *figures, const char *columns, char state)
{
    const char *column = strchr(columns, state);

    if (column != NULL)
        figures->of[1 + (column - columns)]++;
    return column != NULL;
}

static bool add_state_by_platform(struct figures *figures, char state)
{
    bool is_known = count_state(figures, "OCUMPDFf", state);

    figures->of[0] += is_known && state != IDLE_BACKFILL;
    return is_known;
}

static void write_states_by_platform(struct buf *out, const double *figure)
{
    buf_printf(out, "%6.0f %5.0f %7.0f %9.0f %7.0f %10.0f %6.0f %8.0f %6.0f\n", figure[0],
               figure[1], figure[2], figure[3], figure[4], figure[5], figure[6], figure[7],
               figure[8]);
}

const struct totals_kind totals_by_platform = {
    .key = ARCH_AND_OPSYS,
    .compact_key = PLATFORM_EXPRESSION,
    .reads = "Arch OpSys State",
    .heading = " Total Owner Claimed Unclaimed Matched Preempting  Drain Backfill BkIdle",
    .add_state = add_state_by_platform,
    .write = write_states_by_platform,
};

/* HTCondor leaves this summary's Total column at 0. */
static bool add_state_by_activity(struct figures *figures, char state)
{
    return count_state(figures, "OUCPMDFf", state);
}

static void write_states_by_activity(struct buf *out, const double *figure)
{
    buf_printf(out, "%6.0f %5.0f %9.0f %7.0f %10.0f %7.0f %6.0f %8.0f %6.0f\n", figure[0],
               figure[1], figure[2], figure[3], figure[4], figure[5], figure[6], figure[7],
               figure[8]);
}

const struct totals_kind totals_by_activity = {
    .key = ATTR_ACTIVITY,
    .reads = "Activity State",
    .heading = " Total Owner Unclaimed Claimed Preempting Matched  Drain Backfill BkIdle",
    .add_state = add_state_by_activity,
    .write = write_states_by_activity,
};

/* Adds the whole part of each attribute in a list to a figure of its own, from `figure` on. */
static bool add_attributes(double *figure, const struct ad *ad, const char *const *names)
{
    bool has_all = true;

    for (; *names != NULL; names++, figure++) {
        double amount = trunc(ad_real(ad, *names, NAN));

        has_all = has_all && !isnan(amount);
        *figure += isnan(amount) ? 0 : amount;
    }
    return has_all;
}

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static bool add_capacity(struct figures *figures, const struct ad *slot)
{
    const char *state = ad_string(slot, ATTR_STATE);

    if (state == NULL)
        return false;
    figures->of[0]++;
    figures->of[1] += strchr("CU", state_letter(state)) != NULL;
    return add_attributes(&figures->of[2], slot,
                          NAMES(ATTR_MEMORY, ATTR_DISK, ATTR_MIPS, ATTR_KFLOPS));
}

static void write_capacity(struct buf *out, const double *figure)
{
    buf_printf(out, "%9.0f %5.0f %11.0f %11.0f %11.0f %11.0f\n", figure[0], figure[1], figure[2],
               figure[3], figure[4], figure[5]);
}

const struct totals_kind totals_of_capacity = {
    .key = ARCH_AND_OPSYS,
    .compact_key = PLATFORM_EXPRESSION,
    .reads = "Arch OpSys State Memory Disk Mips KFlops",
    .heading = " Machines Avail  Memory        Disk        MIPS      KFLOPS",
    .add_ad = add_capacity,
    .write = write_capacity,
};

static bool add_load(struct figures *figures, const struct ad *slot)
{
    double load = ad_real(slot, ATTR_LOAD_AVG, NAN);

    figures->of[0]++;
    figures->of[3] += isnan(load) ? 0 : load;
    return add_attributes(&figures->of[1], slot, NAMES(ATTR_MIPS, ATTR_KFLOPS)) && !isnan(load);
}

static void write_load(struct buf *out, const double *figure)
{
    buf_printf(out, "%9.0f  %11.0f  %11.0f   %.3f\n", figure[0], figure[1], figure[2],
               figure[0] > 0 ? figure[3] / figure[0] : 0);
}

const struct totals_kind totals_of_load = {
    .key = ARCH_AND_OPSYS,
    .compact_key = PLATFORM_EXPRESSION,
    .reads = "Arch OpSys Mips KFlops LoadAvg",
    .heading = " Machines         MIPS       KFLOPS   AvgLoadAvg",
    .add_ad = add_load,
    .write = write_load,
};

static bool add_held_room(struct figures *figures, const struct ad *hold)
{
    figures->of[0]++;
    return add_attributes(&figures->of[1], hold, NAMES(ATTR_NEEDED_CPUS, ATTR_IDLE_CPUS));
}

static void write_held_room(struct buf *out, const double *figure)
{
    buf_printf(out, "%6.0f %10.0f %8.0f\n", figure[0], figure[1], figure[2]);
}

const struct totals_kind totals_of_held_room = {
    .key = ATTR_ACCOUNTING_GROUP,
    .reads = "AccountingGroup NeededCpus IdleCpus",
    .heading = " Slots NeededCpus IdleCpus",
    .add_ad = add_held_room,
    .write = write_held_room,
    .always_wide = true,
};

static bool add_node(struct figures *figures, const struct ad *node)
{
    double memory = ad_real(node, ATTR_TOTAL_MEMORY, 0);
    bool is_whole = memory > 0;

    figures->of[0]++;
    is_whole &= add_attributes(
        &figures->of[1], node,
        NAMES(ad_has(node, ATTR_TOTAL_SLOTS) ? ATTR_TOTAL_SLOTS : ATTR_NUM_DYNAMIC_SLOTS,
              ATTR_TOTAL_CPUS));
    add_attributes(&figures->of[3], node,
                   NAMES(ATTR_TOTAL_IN_USE_CPUS, ATTR_TOTAL_BACKFILL_IN_USE_CPUS));
    is_whole &= add_attributes(&figures->of[5], node, NAMES(ATTR_TOTAL_GPUS));
    add_attributes(&figures->of[6], node,
                   NAMES(ATTR_TOTAL_IN_USE_GPUS, ATTR_TOTAL_BACKFILL_IN_USE_GPUS));
    if (memory > 0) {
        figures->of[8] += ad_real(node, ATTR_TOTAL_IN_USE_MEMORY, 0) / memory;
        figures->of[9] += ad_real(node, ATTR_TOTAL_BACKFILL_IN_USE_MEMORY, 0) / memory;
    }
    return is_whole;
}

static void write_nodes(struct buf *out, const double *figure)
{
    double nodes = fmax(figure[0], 1);

    for (size_t i = 0; i < 8; i++)
        buf_printf(out, "%8.0f ", figure[i]);
    buf_printf(out, "%7.2f%% %7.2f%%\n", 100 * figure[8] / nodes, 100 * figure[9] / nodes);
}

const struct totals_kind totals_of_nodes = {
    .key = PLATFORM_EXPRESSION,
    .reads = "Arch OpSys OpSysShortName OpSysAndVer TotalSlots NumDynamicSlots TotalCpus TotalGPUs "
             "TotalMemory TotalInUseCpus TotalInUseGPUs TotalInUseMemory TotalBackfillInUseCpus "
             "TotalBackfillInUseGPUs TotalBackfillInUseMemory",
    .heading = "Machines    Slots     Cpus BusyCpus   BkCpus     GPUs BusyGPUs   BkGPUs  Memory% "
               "  BkMem%",
    .add_ad = add_node,
    .write = write_nodes,
};

static bool add_schedd(struct figures *figures, const struct ad *schedd)
{
    return add_attributes(
        figures->of, schedd,
        NAMES(ATTR_TOTAL_RUNNING_JOBS, ATTR_TOTAL_IDLE_JOBS, ATTR_TOTAL_HELD_JOBS));
}

static void write_schedds(struct buf *out, const double *figure)
{
    buf_printf(out, "%18.0f %18.0f %18.0f\n", figure[0], figure[1], figure[2]);
}

const struct totals_kind totals_of_schedds = {
    .reads = "TotalRunningJobs TotalIdleJobs TotalHeldJobs",
    .heading = "  TotalRunningJobs      TotalIdleJobs      TotalHeldJobs",
    .add_ad = add_schedd,
    .write = write_schedds,
};

static bool add_submitter(struct figures *figures, const struct ad *submitter)
{
    return add_attributes(figures->of, submitter,
                          NAMES(ATTR_RUNNING_JOBS, ATTR_IDLE_JOBS, ATTR_HELD_JOBS));
}

static void write_submitters(struct buf *out, const double *figure)
{
    buf_printf(out, "%11.0f %10.0f %10.0f\n", figure[0], figure[1], figure[2]);
}

const struct totals_kind totals_by_submitter = {
    .key = ATTR_NAME,
    .reads = "Name RunningJobs IdleJobs HeldJobs",
    .heading = "RunningJobs   IdleJobs   HeldJobs",
    .add_ad = add_submitter,
    .write = write_submitters,
    .always_wide = true,
};

void totals_reads(const struct totals_kind *kind, struct buf *names)
{
    buf_printf(names, " %s BackfillSlot DynamicSlot", kind->reads);
}

struct totals {
    const struct totals_kind *kind;
    struct totals_options options;
    struct evaluator *ev;
    const struct expr *key;
    const struct expr *compact_key;
    struct map rows; /* to struct figures */
    struct figures all;
    size_t malformed;
    size_t key_width;
};

/* NULL if the ad names no row. */
static struct figures *row_of(struct totals *totals, const struct ad *ad)
{
    struct value key = totals->key == NULL ? value_string("") : value_undefined();
    struct map_entry *row;

    if (totals->compact_key != NULL)
        key = eval_expr(totals->ev, totals->compact_key, ad, NULL);
    if (key.type != VALUE_STRING)
        key = eval_expr(totals->ev, totals->key, ad, NULL);
    else if (key.len > totals->key_width)
        totals->key_width = key.len;
    if (key.type != VALUE_STRING)
        return NULL;
    if (totals->options.wide && key.len > totals->key_width)
        totals->key_width = key.len;
    row = map_entry(&totals->rows, key.string);
    if (row->value == NULL)
        row->value = xcalloc(1, sizeof(struct figures));
    return row->value;
}

static bool add_state(struct totals *totals, struct figures *row, const char *name,
                      bool is_backfill)
{
    char state = state_letter(name);

    if (is_backfill && (state == 'U' || state == 'C'))
        state = state == 'U' ? IDLE_BACKFILL : 'F';
    totals->kind->add_state(&totals->all, state);
    return totals->kind->add_state(row, state);
}

/* Under -compact, a partitionable slot stands for its children, and for itself if it has room. */
static void add_children(struct totals *totals, struct figures *row, const struct ad *slot,
                         bool is_backfill)
{
    struct value children = eval_attr(totals->ev, ATTR_CHILD_STATE, slot, NULL);

    for (size_t i = 0; children.type == VALUE_LIST && i < list_count(children.list); i++) {
        struct value state = eval_list_item(totals->ev, children.list, i);

        if (state.type == VALUE_STRING)
            add_state(totals, row, state.string, is_backfill);
    }
}

static void add_whole(struct totals *totals, struct figures *row, const struct ad *ad,
                      bool is_backfill)
{
    if (totals->kind->add_ad == NULL) {
        totals->malformed += !add_state(totals, row, ad_string(ad, ATTR_STATE), is_backfill);
    } else {
        totals->kind->add_ad(&totals->all, ad);
        totals->malformed += !totals->kind->add_ad(row, ad);
    }
}

static void add(struct totals *totals, const struct ad *ad)
{
    struct figures *row = row_of(totals, ad);
    bool is_backfill = totals->options.compact && ad_bool(ad, ATTR_BACKFILL_SLOT, false);

    if (row == NULL) {
        totals->malformed++;
        return;
    }
    if (totals->options.compact && ad_bool(ad, ATTR_PARTITIONABLE_SLOT, false)) {
        if (totals->kind->add_ad == NULL)
            add_children(totals, row, ad, is_backfill);
        else
            add_whole(totals, row, ad, is_backfill);
        if (is_backfill || slot_is_used_up(ad))
            return;
    }
    add_whole(totals, row, ad, is_backfill);
}

static int compare_rows(const void *a, const void *b)
{
    return strcmp((*(struct map_entry *const *)a)->key, (*(struct map_entry *const *)b)->key);
}

static void write_key(const struct totals *totals, const char *key, struct buf *out)
{
    char *cell = xasprintf("%*.*s", (int)totals->key_width, (int)totals->key_width, key);

    if (totals->options.for_terminal)
        escape_terminal(out, cell);
    else
        buf_puts(out, cell);
    free(cell);
}

static void write_rows(const struct totals *totals, struct buf *out)
{
    VEC(struct map_entry *) rows = { 0 };

    map_foreach (row, &totals->rows)
        vec_push(&rows, row);
    vec_sort(&rows, compare_rows);
    vec_foreach (row, &rows) {
        const struct figures *figures = (*row)->value;

        write_key(totals, (*row)->key, out);
        if (totals->key != NULL)
            totals->kind->write(out, figures->of);
    }
    if (rows.count > 0)
        buf_putc(out, '\n');
    vec_free(&rows);
}

static void write_summary(const struct totals *totals, struct buf *out)
{
    int indent = (int)totals->key_width;

    buf_printf(out, "\n%*s%s\n\n", indent, "", totals->kind->heading);
    write_rows(totals, out);
    write_key(totals, "Total", out);
    totals->kind->write(out, totals->all.of);
    if (totals->malformed > 0)
        buf_printf(out, "\n%*s(Omitted %zu malformed ads in computed attribute totals)\n\n", indent,
                   "", totals->malformed);
}

static const struct expr *parse_key(struct ad_store *store, const char *key)
{
    return key != NULL ? expr_parse(store, span_of(key), SYNTAX_OLD, NULL) : NULL;
}

void totals_write(const struct totals_kind *kind, const advec *ads, struct totals_options options,
                  struct buf *out)
{
    struct ad_store *store = ad_store_of(ads->items[0]);
    struct totals totals = {
        .kind = kind,
        .options = options,
        .ev = evaluator_create(),
        .key = parse_key(store, kind->key),
        .compact_key = parse_key(store, options.compact ? kind->compact_key : NULL),
    };

    totals.options.wide |= kind->always_wide;
    totals.key_width = totals.options.wide ? strlen("Total") : KEY_WIDTH;
    for (size_t i = 0; i < ads->count; i++) {
        ads_prefetch(ads->items, ads->count, i);
        add(&totals, ads->items[i]);
    }
    write_summary(&totals, out);
    map_free(&totals.rows, free);
    expr_release(totals.key);
    expr_release(totals.compact_key);
    evaluator_destroy(totals.ev);
}
