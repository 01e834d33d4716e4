#include "t/match/random_pool.h"

#include "base/buf.h"
#include "classad/builder.h"
#include "t/lib/unit.h"

/* Each # in these becomes a random digit. */

static const char *const start_clauses[] = {
    "true",
    "Healthy",
    "(MY.Cpus >= 4 || PartitionableSlot =!= true)",
    "time() < Retire",
    "ifThenElse(TARGET.Kind =?= \"long\", Retire - CurrentTime > 300, true)",
    "(Sites =?= undefined || stringListMember(Site, Sites))",
    "eval(strcat(\"TARGET.\", Wanted, \" > 2\"))",
    "TARGET[Wanted] =!= 3",
    "TARGET.RequestMemory <= #000",
    "(TARGET.ProcId + SlotID) % 3 != 0",
    "random(10) > 1",
    "size(TARGET) % 4 != 0",
    "TARGET.Owner != \"u1\"",
    "(SubmitterUserResourcesInUse ?: 0) < 1#",
    "(ResourcesInUseByUser(TARGET.User) ?: 0) < 1#",
    "Extra",
    "(TARGET.RequestGpus ?: 0) > 0 == ((Gpus ?: 0) > 0)",
    "TARGET.Flexible",
    "countMatches(Capability > 3, AvailableGpus) != 1",
};

static const char *const job_clauses[] = {
    "true",
    "TARGET.Memory >= RequestMemory",
    "Cpus >= RequestCpus",
    "TARGET.Cpus >= Alpha / 2",
    "TARGET.Cpus >= time() / 100 % 3",
    "TARGET.Memory >= 2 * RequestMemory",
    "TARGET.Speed > #",
    "Speed >= Alpha",
    "TARGET.Machine =!= \"m#\"",
    "TARGET.Retire - time() > #00",
    "TARGET.Friendly",
    "eval(\"Site\") != \"s0\"",
    "TARGET[Prefers] > 2",
    "Picky",
    "random(10) > 0",
    "TARGET.SlotWeight < 1#",
    "size(TARGET.AvailableGpus ?: {}) != 2",
};

static const char *const slot_ranks[] = {
    "0",
    "0.0",
    "1 + 1",
    "TARGET.Alpha",
    "TARGET.Owner == \"u0\" ? 5 : 0",
    "TARGET.Nothing",
    "(time() / 100) % 3",
};

static const char *const job_ranks[] = {
    "0",
    "TARGET.Speed",
    "-Speed",
    "-(TARGET.Memory - RequestMemory) / 1000",
    "Speed * (Alpha - 4) + Beta * Cpus",
    "TARGET[Prefers]",
    "Site",
    "random(3)",
    "(Speed + ProcId + 10 * ClusterId) % 7",
    "TARGET.RemoteUserPrio",
    "sum(TARGET.AvailableGpus.Capability)",
};

static const char *const consumptions[] = {
    "",
    "ConsumptionCpus = TARGET.RequestCpus\nConsumptionMemory = quantize(RequestMemory, {512})\n",
    "ConsumptionCpus = TARGET.Kind =?= \"long\" ? MY.Cpus : TARGET.RequestCpus\n",
    "ConsumptionCpus = TARGET.Alpha > 6 ? 0 : TARGET.RequestCpus\n",
    "ConsumptionMemory = TARGET.RequestMemory + Speed * 100\n",
    "ConsumptionMemory = TARGET.RequestMemory + (Rare ?: 0)\n",
    "ConsumptionMemory = TARGET.RequestMemory * (1 + time() / 100 % 2)\n",
};

static const char *const weights[] = {
    "SlotWeight = Cpus\n",
    "SlotWeight = Cpus\n",
    "",
    "SlotWeight = Cpus + Memory / 4096.0\n",
    "SlotWeight = 1\n",
    "SlotWeight = Cpus * (1 + time() / 300 % 2)\n",
};

static const char *const requests[] = {
    "RequestCpus = 1\nRequestMemory = 1#00\n",
    "RequestCpus = 1\nRequestMemory = 1000\nRequestGpus = 1\n",
    "RequestCpus = 2\nRequestMemory = #000\nRequestDisk = #0\n",
    "RequestCpus = 4\nRequestMemory = ifThenElse(Rare =!= undefined, Rare, 3000)\n",
    "RequestCpus = 8\nRequestMemory = 8000\n",
    "RequestCpus = 1\nRequestMemory = TARGET.Memory / 2\n",
    "RequestCpus = Beta - 2\nRequestMemory = 500\n",
};

static const char *const knobs[] = {
    "NEGOTIATOR_PRE_JOB_RANK = 0",
    "NEGOTIATOR_PRE_JOB_RANK = RequestCpus == 1 ? Speed : -Speed",
    "NEGOTIATOR_PRE_JOB_RANK = (Speed * (ClusterId * 10 + ProcId)) % 5",
    "NEGOTIATOR_PRE_JOB_RANK = Retire - time() > 300",
    "NEGOTIATOR_POST_JOB_RANK = Cpus",
    "NEGOTIATOR_POST_JOB_RANK = random(100)",
    "NEGOTIATOR_POST_JOB_RANK = (SubmitterUserResourcesInUse + Speed) % 3",
    "NEGOTIATOR_RANK_BY_FUTURE_MATCHES = true",
    "NEGOTIATOR_USE_SLOT_WEIGHTS = false",
    "NEGOTIATOR_SLOT_CONSTRAINT = Speed != 5",
    "NEGOTIATOR_SLOT_CONSTRAINT = (Retire + time()) / 200 % 4 > 0",
    "NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT = time() < Retire",
    "NEGOTIATOR_JOB_CONSTRAINT = (Alpha + time() / 100) % 5 > 0",
    "NEGOTIATOR_HOLD_ROOM = true",
    "NEGOTIATOR_CONSIDER_EARLY_PREEMPTION = true",
    "ALLOW_PSLOT_PREEMPTION = true",
    "ALLOW_PSLOT_PREEMPTION = true",
    "PREEMPTION_REQUIREMENTS = true",
    "PREEMPTION_REQUIREMENTS = Speed > 2 && RemoteUserPrio > SubmitterUserPrio",
    "PREEMPTION_REQUIREMENTS = RemoteUserResourcesInUse > SubmitterUserResourcesInUse || Alpha > 7",
    "PREEMPTION_REQUIREMENTS = RemoteUserResourcesInUse + 3 > SubmitterUserResourcesInUse",
    "PREEMPTION_RANK = RemoteUserResourcesInUse - Speed",
    "PREEMPTION_RANK = Speed * TARGET.Beta % 4",
};

#define PICK(pool, texts) pick(pool, texts, ARRAY_SIZE(texts))

static uint64_t below(struct random_pool *pool, uint64_t bound)
{
    return rng_below(&pool->rng, bound);
}

static size_t pick_index(struct random_pool *pool, size_t count)
{
    struct rng themed = { pool->theme + count * 100 + below(pool, 3) };

    return below(pool, 8) == 0 ? below(pool, count) : rng_below(&themed, count);
}

static bool is_unsteady(const char *text)
{
    return strcasestr(text, "time") != NULL || strstr(text, "random") != NULL ||
           strstr(text, "InUse") != NULL || strstr(text, "size(") != NULL;
}

static const char *pick(struct random_pool *pool, const char *const *texts, size_t count)
{
    size_t at = pick_index(pool, count);

    while (pool->is_steady && is_unsteady(texts[at]))
        at = (at + 1) % count;
    return texts[at];
}

static const struct ad *ad_of(struct random_pool *pool, struct buf *text)
{
    struct allot_err err;
    advec ads = { 0 };
    const struct ad *ad;

    for (char *digit = text->data; (digit = strchr(digit, '#')) != NULL;)
        *digit = (char)('1' + below(pool, 9));
    if (ad_text_load(pool->store, span_of(text->data), "ad", FORM_LONG, &ads, &err) < 0)
        fail_msg("%s in\n%s", err.text, text->data);
    ad = ad_keep(ads.items[0]);
    advec_free(&ads);
    buf_free(text);
    return ad;
}

static void describe_machine(struct random_pool *pool, size_t number, struct buf *text)
{
    buf_printf(text, "Machine = \"m%zu\"\nSlotID = 1\nSpeed = #\nSite = \"s%d\"\nRetire = %lld\n",
               number, (int)below(pool, 3), (long long)(pool->now + (int64_t)below(pool, 900)));
    buf_printf(text, "Healthy = %s\nWanted = \"%s\"\n", below(pool, 9) > 0 ? "true" : "false",
               below(pool, 2) > 0 ? "Alpha" : "Beta");
    buf_puts(text, "Friendly = TARGET.Gamma > 2\nExtra = Healthy && TARGET.Beta < 8\n");
    buf_printf(text, "START = (%s) && ", PICK(pool, start_clauses));
    buf_printf(text, "(%s)\n", PICK(pool, start_clauses));
    buf_printf(text, "Rank = %s\n", PICK(pool, slot_ranks));
    buf_puts(text, PICK(pool, weights));
    buf_puts(text,
             below(pool, 20) > 0 ? "Requirements = START && Fits\n" : "Requirements = false\n");
    buf_puts(text, below(pool, 2) > 0 ? "Fits = true\n" : "Fits = TARGET.RequestCpus <= MY.Cpus\n");
    buf_puts(text, below(pool, 3) > 0
                       ? ""
                       : "MachineResources = \"Cpus Memory Disk Swap Gpus\"\nGpus = 2\n");
    buf_puts(text, below(pool, 30) > 0 ? "" : "Rare = #00\n");
    buf_puts(text, below(pool, 30) > 0 ? "" : "NegotiatorRequirements = TARGET.Alpha > 3\n");
    buf_puts(text, below(pool, 5) > 0 ? "" : "AllotVersion = \"1\"\n");
}

static void describe_claim(struct random_pool *pool, struct buf *text)
{
    buf_printf(text, "State = \"Claimed\"\nRemoteOwner = RemoteUser\nRemoteUser = \"u%d@x\"\n",
               (int)below(pool, 4));
    buf_printf(text, "CurrentRank = %d\nTotalJobRunTime = #\n", (int)below(pool, 4) / 2);
    buf_puts(text, below(pool, 20) > 0 ? "" : "SubmitterUserResourcesInUse = -1\n");
    buf_puts(text, below(pool, 9) > 0 ? "" : "RetirementTimeRemaining = 60\n");
    buf_puts(text, below(pool, 9) > 0 ? "" : "PreemptingUser = \"u2@x\"\nPreemptingRank = 3\n");
}

static void add_slot(struct random_pool *pool, struct random_machine *machine, struct buf *text)
{
    const struct ad *ad = ad_of(pool, text);

    vec_push(&machine->slots, slot_table_add(pool->table, ad));
    ad_release(ad);
}

/* As a startd has them: the slot owns the GPUs from `first` to `end`, and has those from `free`. */
static void describe_gpus(const int *capabilities, int first, int free, int end, struct buf *text)
{
    buf_printf(text, "MachineResources = \"Cpus Memory Disk Swap Gpus\"\nGpus = %d\n", end - free);
    for (int i = first; i < end; i++)
        buf_printf(text, "Gpus_G_%c = [ Capability = %d ]\n", 'a' + i, capabilities[i]);
    buf_puts(text, "AssignedGpus = \"");
    for (int i = first; i < end; i++)
        buf_printf(text, "%sG-%c", i > first ? "," : "", 'a' + i);
    buf_puts(text, "\"\nAvailableGpus = {");
    for (int i = free; i < end; i++)
        buf_printf(text, "%sGpus_G_%c", i > free ? "," : "", 'a' + i);
    buf_puts(text, "}\n");
}

static void build_machine(struct random_pool *pool, size_t number)
{
    struct random_machine *machine = &pool->machines.items[number];
    bool is_partitionable = below(pool, 3) > 0;
    struct buf common = { 0 }, text = { 0 };
    bool has_gpus = pool->theme % 3 == 0 && below(pool, 4) > 0;
    int capabilities[6], gpus_taken = 0;

    for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++)
        capabilities[i] = 2 + 3 * (int)below(pool, 3);
    describe_machine(pool, number, &common);
    for (uint64_t i = below(pool, 5); i > 0; i--) {
        buf_printf(&text, "%sName = \"slot1_%d@m%zu\"\n", common.data, (int)i, number);
        buf_printf(&text, "Cpus = %d\nMemory = #000\nDisk = 50\n", 1 << below(pool, 3));
        if (is_partitionable)
            buf_printf(&text, "DynamicSlot = true\nPslotRollupInformation = %d\n",
                       (int)(number % 2));
        if (has_gpus) {
            int first = gpus_taken;

            gpus_taken += (int)below(pool, 2);
            describe_gpus(capabilities, first, first, gpus_taken, &text);
        }
        if (is_partitionable || below(pool, 2) == 0)
            describe_claim(pool, &text);
        add_slot(pool, machine, &text);
    }
    if (is_partitionable) {
        buf_printf(&text, "%sName = \"slot1@m%zu\"\nPartitionableSlot = true\n", common.data,
                   number);
        buf_printf(&text, "Cpus = %d\nMemory = %d\nDisk = #00\n",
                   (int)below(pool, pool->is_steady ? 3 : 17), 2000 * (int)below(pool, 17));
        buf_puts(&text, PICK(pool, consumptions));
        if (has_gpus)
            describe_gpus(capabilities, 0, gpus_taken, gpus_taken + (int)below(pool, 3), &text);
        add_slot(pool, machine, &text);
    }
    buf_free(&common);
}

static void build_cluster(struct random_pool *pool)
{
    int64_t cluster = pool->jobs.count > 0 ? ad_int(vec_last(&pool->jobs), "ClusterId", 0) + 1 : 1;
    int user = (int)below(pool, 4);
    bool wants_gpus = pool->theme % 3 == 0 && below(pool, 2) > 0;
    struct buf common = { 0 };

    buf_printf(&common, "ClusterId = %d\nOwner = \"u%d\"\nUser = \"u%d@x\"\nJobStatus = 1\n",
               (int)cluster, user, user);
    buf_printf(&common, "Alpha = %d\nBeta = %d\n", 1 + 3 * (int)below(pool, 3),
               3 * (int)below(pool, 4));
    buf_puts(&common, below(pool, 2) > 0 ? "Gamma = #\n" : "Gamma = 5\n");
    buf_printf(&common, "Prefers = \"%s\"\n", below(pool, 2) > 0 ? "Speed" : "Cpus");
    buf_puts(&common, below(pool, 2) > 0 ? "Kind = \"long\"\n" : "");
    buf_puts(&common, below(pool, 2) > 0 ? "Sites = \"s0,s1\"\n" : "");
    buf_puts(&common, below(pool, 2) > 0 ? "Picky = Speed > 3 && Healthy\n" : "Picky = true\n");
    buf_puts(&common, "Flexible = TARGET.Speed != Alpha\n");
    buf_puts(&common, PICK(pool, requests));
    buf_printf(&common, "Rank = %s\n", PICK(pool, job_ranks));
    if (wants_gpus)
        buf_printf(&common, "RequestGpus = %d\nRequireGpus = Capability >= %s\n",
                   1 + (int)below(pool, 3) / 2, below(pool, 2) > 0 ? "Alpha" : "TARGET.Gamma");
    buf_printf(&common, "Requirements = (%s) && ",
               wants_gpus && below(pool, 5) > 0
                   ? "countMatches(MY.RequireGpus, TARGET.AvailableGpus) >= RequestGpus"
                   : PICK(pool, job_clauses));
    buf_printf(&common, "(%s)\n", PICK(pool, job_clauses));
    for (int proc = 0, count = 1 + (int)below(pool, 4); proc < count; proc++) {
        struct buf text = { 0 };
        const struct ad *job;

        buf_printf(&text, "%sProcId = %d\n", common.data, proc);
        job = ad_of(pool, &text);
        vec_push(&pool->jobs, job);
    }
    buf_free(&common);
}

static void configure(struct random_pool *pool)
{
    struct buf text = { 0 };
    struct allot_err err;

    buf_puts(&text, "STANDARD_JOB_CPUS = 4\nSTANDARD_JOB_MEMORY = 6000\nSTANDARD_JOB_DISK = 20\n");
    for (size_t i = 0; i < ARRAY_SIZE(knobs); i++) {
        if (below(pool, 5) == 0)
            buf_printf(&text, "%s\n", knobs[i]);
    }
    pool->config = config_create(NULL);
    if (config_read_text(pool->config, text.data, "knobs", &err) < 0)
        fail_msg("%s", err.text);
    buf_free(&text);
}

void random_pool_init(struct random_pool *pool, uint64_t seed, bool is_steady)
{
    *pool = (struct random_pool){ { seed },
                                  ad_store_create(),
                                  .table = slot_table_create(),
                                  .now = 1000,
                                  .is_steady = is_steady };
    pool->theme = rng_next(&pool->rng);
    configure(pool);
    for (size_t i = 0, count = 2 + below(pool, 25); i < count; i++) {
        vec_push(&pool->machines, (struct random_machine){ 0 });
        build_machine(pool, i);
    }
    for (uint64_t i = 2 + below(pool, below(pool, 6) == 0 ? 80 : 16); i > 0; i--)
        build_cluster(pool);
}

void random_pool_stir(struct random_pool *pool)
{
    size_t leaving = below(pool, pool->jobs.count / 2);

    pool->now += (int64_t)below(pool, 200);
    for (uint64_t i = below(pool, 5); i > 0; i--) {
        size_t number = below(pool, pool->machines.count);
        struct random_machine *machine = &pool->machines.items[number];

        while (machine->slots.count > 0)
            slot_table_remove(pool->table, vec_pop(&machine->slots));
        if (below(pool, 5) > 0)
            build_machine(pool, number);
    }
    for (size_t i = 0; i < leaving; i++)
        ad_release(pool->jobs.items[i]);
    pool->jobs.count -= leaving;
    memmove(pool->jobs.items, pool->jobs.items + leaving,
            pool->jobs.count * sizeof(*pool->jobs.items));
    for (size_t i = 0; i <= leaving / 2; i++)
        build_cluster(pool);
}

void random_pool_nudge(struct random_pool *pool)
{
    static const char *const attributes[] = { "Speed", "Healthy", "Rare", "Gpus", "TotalSlotCpus" };
    const struct random_machine *machine = &pool->machines.items[below(pool, pool->machines.count)];
    struct ad_builder *builder;
    const struct ad *ad;

    pool->now += (int64_t)below(pool, 100);
    if (machine->slots.count == 0)
        return;
    builder = ad_begin_copy(slot_table_get(pool->table, vec_last(&machine->slots)));
    ad_set_int(builder, "Cpus", (int64_t)below(pool, 5));
    ad_set_int(builder, "Memory", 1000 * (int64_t)below(pool, 6));
    if (below(pool, 3) == 0)
        ad_set_int(builder, attributes[below(pool, ARRAY_SIZE(attributes))],
                   (int64_t)below(pool, 10));
    ad = ad_finish(builder);
    slot_table_replace(pool->table, vec_last(&machine->slots), ad);
    ad_release(ad);
}

void random_pool_free(struct random_pool *pool)
{
    vec_foreach (machine, &pool->machines)
        vec_free(&machine->slots);
    vec_free(&pool->machines);
    advec_free(&pool->jobs);
    slot_table_destroy(pool->table);
    config_destroy(pool->config);
    ad_store_destroy(pool->store);
}

struct match_tuning random_tuning(struct rng *rng)
{
    return (struct match_tuning){
        .threads = 1 + rng_below(rng, 4),
        .slots_per_thread = 2 + rng_below(rng, 8),
        .refusals_until_filter = rng_below(rng, 30),
        .filter_classes_min = 1 + rng_below(rng, 3),
        .rankings_max = rng_below(rng, 2) == 0 ? 64 : rng_below(rng, 4),
        .slots_ranked_at_once = rng_below(rng, 2) == 0 ? 20000 : rng_below(rng, 40),
        .ties_until_shortlist = rng_below(rng, 4),
    };
}
