#include "t/bench/pool.h"

#include <stdio.h>

#include "base/rng.h"
#include "classad/builder.h"

enum {
    SITES = 60,
    JOBS_PER_CLUSTER = 25,
    /* With those that matter, about 530 attributes and 24 KB. */
    FIXED_ATTRIBUTES = 400,
    COUNTERS = 100,
    DAY = 86400,
    DISK_PER_CORE = 20000000,
};

static const char *const starts[] = {
    [POOL_SITE] = "NODE_IS_HEALTHY =?= true && (MY.Cpus >= 8 || PartitionableSlot =!= true)",
    [POOL_GRID] = "(time() < GLIDEIN_ToRetire) && NODE_IS_HEALTHY =?= true && "
                  "ifThenElse(TARGET.JobDurationCategory =?= \"Long\", "
                  "GLIDEIN_ToDie - time() > 144000, true) && !isUndefined(TARGET.ProjectName) && "
                  "(DESIRED_Sites =?= undefined || stringListMember(GLIDEIN_Site, DESIRED_Sites))",
    [POOL_STATIC] = "NODE_IS_HEALTHY =?= true",
};

struct maker {
    const struct pool_plan *plan;
    struct rng rng;
    ad_receiver *receive;
    void *context;
    size_t made;
    char *counters[COUNTERS];
};

struct size {
    int64_t cpus;
    int64_t memory;
    int64_t disk;
};

static int64_t below(struct maker *maker, uint64_t bound)
{
    return (int64_t)rng_below(&maker->rng, bound);
}

PRINTF_LIKE(2, 3) static void set(struct ad_builder *builder, const char *format, ...)
{
    struct buf line = { 0 };
    va_list args;

    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    if (ad_set_line(builder, span_of(line.data), SYNTAX_OLD, NULL) < 0)
        abort();
    buf_free(&line);
}

static void emit(struct maker *maker, struct ad_builder *builder)
{
    const struct ad *ad = ad_finish(builder);

    maker->receive(maker->context, ad, NULL);
    maker->made++;
    ad_release(ad);
}

static bool preempts(const struct pool_plan *plan)
{
    return plan->twist == TWIST_PREEMPTION || plan->twist == TWIST_MERGES;
}

void pool_config(const struct pool_plan *plan, struct buf *out)
{
    size_t shares = plan->groups * (plan->groups + 1) / 2;

    if (preempts(plan))
        buf_puts(out, "PREEMPTION_REQUIREMENTS = RemoteUserResourcesInUse > 2 * "
                      "SubmitterUserResourcesInUse\n");
    else
        buf_puts(out, "NEGOTIATOR_CONSIDER_PREEMPTION = false\n");
    if (plan->threads > 0)
        buf_printf(out, "NEGOTIATOR_NUM_THREADS = %zu\n", plan->threads);
    if (plan->twist == TWIST_HELD_ROOM)
        buf_puts(out, "NEGOTIATOR_HOLD_ROOM = true\n");
    if (plan->twist == TWIST_MERGES)
        buf_puts(out, "ALLOW_PSLOT_PREEMPTION = true\n");
    if (plan->twist == TWIST_TWO_SIDED_RANKS)
        buf_puts(out, "NEGOTIATOR_PRE_JOB_RANK = TARGET.RequestMemory * MY.Cpus - MY.Memory * "
                      "TARGET.RequestCpus\n");
    if (plan->groups == 0)
        return;
    buf_puts(out, "GROUP_ACCEPT_SURPLUS = true\nGROUP_NAMES =");
    for (size_t i = 0; i < plan->groups; i++)
        buf_printf(out, " vo%zu", i);
    buf_printf(out, "\nVO0_LIMIT = %zu\n", plan->slots / 10);
    for (size_t i = 0; i < plan->groups; i++)
        buf_printf(out, "GROUP_QUOTA_DYNAMIC_vo%zu = %.9f\n", i, (double)(i + 1) / (double)shares);
}

/* What every slot of the pool has. */
static const struct ad *common_ad(struct maker *maker, struct ad_store *store)
{
    const struct pool_plan *plan = maker->plan;
    struct ad_builder *builder = ad_begin(store);

    for (int i = 0; i < FIXED_ATTRIBUTES; i++) {
        if (i % 2 == 0)
            set(builder, "SiteDescription%d = \"/cvmfs/software.example.org/releases/%d/current\"",
                i, i);
        else
            set(builder, "HasInstalledPackage%d = %s", i, i % 3 == 0 ? "false" : "true");
    }
    for (int i = 0; i < COUNTERS; i++) {
        maker->counters[i] = xasprintf("RecentDaemonStatistic%d", i);
        ad_set_int(builder, maker->counters[i], 0);
    }
    set(builder, "START = %s%s", starts[plan->kind],
        plan->twist == TWIST_GLOBAL_JOB_ID ? " && TARGET.GlobalJobId =!= MY.BannedJob" : "");
    set(builder,
        "WithinResourceLimits = MY.Cpus > 0 && TARGET.RequestCpus <= MY.Cpus && MY.Memory > 0 && "
        "TARGET.RequestMemory <= MY.Memory && MY.Disk > 0 && TARGET.RequestDisk <= MY.Disk");
    set(builder, "Requirements = START && WithinResourceLimits");
    set(builder, "SlotWeight = Cpus");
    ad_set_string(builder, "MyType", "Machine");
    ad_set_string(builder, "MachineResources", "Cpus Memory Disk Swap");
    ad_set_string(builder, "Arch", "X86_64");
    ad_set_string(builder, "OpSys", "LINUX");
    ad_set_bool(builder, "HasFileTransfer", true);
    ad_set_real(builder, "Rank", 0);
    ad_set_real(builder, "CurrentRank", 0);
    ad_set_real(builder, "CondorLoadAvg", 0);
    ad_set_int(builder, "EnteredCurrentActivity", POOL_NOW - DAY);
    ad_set_int(builder, "MyCurrentTime", POOL_NOW);
    ad_set_int(builder, "SlotID", 1);
    return ad_finish(builder);
}

static const struct ad *node_ad(struct maker *maker, const struct ad *common, size_t node)
{
    struct ad_builder *builder = ad_begin_copy(common);

    set(builder, "Machine = \"wn%zu.example.org\"", node);
    set(builder, "MyAddress = \"<127.%zu.%zu.%zu:9700>\"", 1 + node / 62500, node / 250 % 250,
        1 + node % 250);
    set(builder, "GLIDEIN_Site = \"T2_Site%d\"", (int)below(maker, SITES));
    ad_set_int(builder, "GLIDEIN_ToRetire", INT32_MAX - 3 * DAY + below(maker, DAY));
    ad_set_int(builder, "GLIDEIN_ToDie", INT32_MAX - 2 * DAY + below(maker, DAY));
    ad_set_int(builder, "KFlops", 1000000 + below(maker, 1000000));
    ad_set_int(builder, "OpSysMajorVer", below(maker, 4) == 0 ? 8 : 9);
    ad_set_bool(builder, "NODE_IS_HEALTHY", below(maker, 50) > 0);
    ad_set_bool(builder, "HasSingularity", below(maker, 10) > 0);
    return ad_finish(builder);
}

static struct ad_builder *begin_slot(struct maker *maker, const struct ad *node, struct size size)
{
    struct ad_builder *builder = ad_begin_copy(node);

    for (size_t i = 0; i < COUNTERS; i++)
        ad_set_int(builder, maker->counters[i], below(maker, 1000000));
    ad_set_int(builder, "Cpus", size.cpus);
    ad_set_int(builder, "Memory", size.memory);
    ad_set_int(builder, "Disk", size.disk);
    ad_set_string(builder, "State", "Unclaimed");
    ad_set_string(builder, "Activity", "Idle");
    return builder;
}

static void claim(struct maker *maker, struct ad_builder *builder, int64_t cpus)
{
    const struct pool_plan *plan = maker->plan;
    size_t user =
        (size_t)below(maker, preempts(plan) ? (plan->submitters + 1) / 2 : plan->submitters);

    ad_set_string(builder, "State", "Claimed");
    ad_set_string(builder, "Activity", "Busy");
    ad_set_int(builder, "TotalJobRunTime", below(maker, DAY));
    set(builder, "RemoteUser = \"user%zu@example.org\"", user);
    set(builder, "RemoteOwner = \"user%zu@example.org\"", user);
    set(builder, "GlobalJobId = \"ap.example.org#%zu.0#%d\"", maker->made, POOL_NOW);
    if (plan->groups > 0) {
        set(builder, "AccountingGroup = \"vo%zu.user%zu@example.org\"", user % plan->groups, user);
        set(builder, "ConcurrencyLimits = \"vo%zu:%d\"", user % plan->groups, (int)cpus);
    }
}

static void make_static_slots(struct maker *maker, const struct ad *node)
{
    struct size size = { 1, 2048 + 512 * below(maker, 4), DISK_PER_CORE };

    for (int i = 1; i <= 32; i++) {
        struct ad_builder *builder = begin_slot(maker, node, size);

        set(builder, "Name = \"slot%d@%s\"", i, ad_string(node, "Machine"));
        ad_set_int(builder, "SlotID", i);
        if (below(maker, 2) == 0)
            claim(maker, builder, 1);
        emit(maker, builder);
    }
}

static void make_partitioned_slots(struct maker *maker, const struct ad *node)
{
    bool is_site = maker->plan->kind == POOL_SITE;
    int64_t cores = is_site ? 192 + 64 * below(maker, 2) : 8 + 8 * below(maker, 2);
    int64_t in_use = cores * ((is_site ? 81 : 54) + below(maker, is_site ? 19 : 13)) / 100;
    struct size left = { cores, cores * (2560 + 768 * below(maker, 3)), cores * DISK_PER_CORE };
    struct ad_builder *builder;

    for (int child = 1; cores - left.cpus < in_use; child++) {
        int64_t cpus = left.cpus >= 8 && below(maker, 4) == 0 ? 8 : 1;
        struct size size = { cpus, 2000 * cpus, DISK_PER_CORE / 2 };

        left = (struct size){ left.cpus - cpus, left.memory - size.memory, left.disk - size.disk };
        builder = begin_slot(maker, node, size);
        set(builder, "Name = \"slot1_%d@%s\"", child, ad_string(node, "Machine"));
        ad_set_bool(builder, "DynamicSlot", true);
        claim(maker, builder, cpus);
        emit(maker, builder);
    }
    builder = begin_slot(maker, node, left);
    set(builder, "Name = \"slot1@%s\"", ad_string(node, "Machine"));
    ad_set_bool(builder, "PartitionableSlot", true);
    ad_set_int(builder, "TotalSlotCpus", cores);
    if (is_site) {
        set(builder, "ConsumptionCpus = quantize(TARGET.RequestCpus, {1})");
        set(builder, "ConsumptionMemory = quantize(TARGET.RequestMemory, {128})");
        set(builder, "ConsumptionDisk = quantize(TARGET.RequestDisk, {1024})");
    }
    emit(maker, builder);
}

void pool_slots(const struct pool_plan *plan, struct ad_store *store, ad_receiver *receive,
                void *context)
{
    struct maker maker = { plan, { 1 }, receive, .context = context };
    const struct ad *common = common_ad(&maker, store);

    for (size_t number = 0; maker.made < plan->slots; number++) {
        const struct ad *node = node_ad(&maker, common, number);

        if (plan->kind == POOL_STATIC)
            make_static_slots(&maker, node);
        else
            make_partitioned_slots(&maker, node);
        ad_release(node);
    }
    ad_release(common);
    for (size_t i = 0; i < COUNTERS; i++)
        free(maker.counters[i]);
}

static void choose_sites(struct maker *maker, struct ad_builder *builder)
{
    static const int counts[] = { 1, 2, 5, 20 };
    struct buf sites = { 0 };

    for (int left = counts[below(maker, ARRAY_SIZE(counts))]; left > 0; left--)
        buf_printf(&sites, "T2_Site%d%s", (int)below(maker, SITES), left > 1 ? "," : "");
    ad_set_string(builder, "DESIRED_Sites", sites.data);
    buf_free(&sites);
}

static const struct ad *cluster_ad(struct maker *maker, struct ad_store *store, size_t cluster)
{
    static const int widths[] = { 1, 1, 1, 2, 4, 8, 8 };
    static const char *const wishes[] = { "", " && TARGET.HasSingularity",
                                          " && TARGET.OpSysMajorVer == 9" };
    const struct pool_plan *plan = maker->plan;
    int cpus = plan->kind == POOL_STATIC ? 1 : widths[below(maker, ARRAY_SIZE(widths))];
    struct ad_builder *builder = ad_begin(store);
    size_t user = cluster % plan->submitters;

    ad_set_int(builder, "ClusterId", (int64_t)cluster);
    ad_set_int(builder, "JobStatus", 1);
    ad_set_int(builder, "JobPrio", 0);
    ad_set_int(builder, "RequestCpus", cpus);
    ad_set_int(builder, "RequestMemory", cpus * (1000 + 50 * below(maker, 40)));
    ad_set_int(builder, "RequestDisk", 1000000 * (1 + below(maker, 19)));
    set(builder, "Owner = \"user%zu\"", user);
    set(builder, "User = \"user%zu@example.org\"", user);
    set(builder, "Rank = %s", below(maker, 3) == 0 ? "TARGET.KFlops" : "0.0");
    set(builder,
        "Requirements = TARGET.Arch == \"X86_64\" && TARGET.OpSys == \"LINUX\" && TARGET.Disk >= "
        "RequestDisk && "
        "TARGET.Memory >= RequestMemory && TARGET.Cpus >= RequestCpus && TARGET.HasFileTransfer%s",
        wishes[below(maker, ARRAY_SIZE(wishes))]);
    if (plan->groups > 0) {
        set(builder, "AccountingGroup = \"vo%zu.user%zu\"", user % plan->groups, user);
        set(builder, "ConcurrencyLimits = \"vo%zu:%d\"", user % plan->groups, cpus);
    }
    if (plan->kind == POOL_GRID) {
        set(builder, "ProjectName = \"project%zu\"", user % 8);
        ad_set_string(builder, "JobDurationCategory", below(maker, 2) == 0 ? "Long" : "Medium");
        choose_sites(maker, builder);
    }
    return ad_finish(builder);
}

void pool_jobs(const struct pool_plan *plan, struct ad_store *store, ad_receiver *receive,
               void *context)
{
    struct maker maker = { plan, { 2 }, receive, .context = context };

    for (size_t number = 1; maker.made < plan->jobs; number++) {
        const struct ad *cluster = cluster_ad(&maker, store, number);

        for (int proc = 0; proc < JOBS_PER_CLUSTER && maker.made < plan->jobs; proc++) {
            struct ad_builder *builder = ad_begin_copy(cluster);

            ad_set_int(builder, "ProcId", proc);
            set(builder, "GlobalJobId = \"ap.example.org#%zu.%d#%d\"", number, proc, POOL_NOW);
            if (plan->twist == TWIST_OWN_AUTOCLUSTERS)
                ad_set_int(builder, "RequestDisk",
                           ad_int(cluster, "RequestDisk", 0) + (int64_t)maker.made);
            emit(&maker, builder);
        }
        ad_release(cluster);
    }
}
