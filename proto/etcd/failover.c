#include "proto/etcd/failover.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/worker.h"
#include "proto/etcd/replica.h"

#define TICK_S 0.05
#define ROSTER_GAP_S 0.2
#define FAULT_GAP_S 1.0
#define RECORD_GAP_S 1.0
/* Parts of the lease, for each member that is tried. A renewal has time to try them all. */
#define LEASE_TIMEOUT 0.2
#define DATA_TIMEOUT 0.5
/* Leases for which etcd may renew ours and yet refuse a write, as when it is full. */
#define APPEND_PATIENCE 2.0

/* For the thread that writes one journal. */
struct log_writer {
    struct failover *failover;
    struct journal *journal;
    struct etcd *etcd;
    struct journal_log log;
};

struct failover {
    const struct etcd_settings *settings;
    struct journal *const *journals;
    struct log_writer writers[SHARED_JOURNALS];
    struct worker *lease_thread;
    struct worker *roster_thread;

    pthread_mutex_t lock; /* over what follows */
    struct lead lead;
    struct failover_status status; /* only its texts */
    struct manager_record own;     /* owns `warning` and `negotiator_ad` */
    struct roster *roster;
    bool has_news;
    bool is_stopping;
};

/* Runs one statement under the lock. */
#define LOCKED(failover, ...)                                                                      \
    do {                                                                                           \
        pthread_mutex_lock(&(failover)->lock);                                                     \
        __VA_ARGS__;                                                                               \
        pthread_mutex_unlock(&(failover)->lock);                                                   \
    } while (0)

/* False if the failover is stopping. */
static bool rest(struct failover *failover, double seconds)
{
    double until = clock_steady() + seconds;
    bool is_stopping;

    do {
        usleep((useconds_t)(TICK_S * 1e6));
        LOCKED(failover, is_stopping = failover->is_stopping);
    } while (!is_stopping && clock_steady() < until);
    return !is_stopping;
}

/* A copy, as of now. */
static struct lead lead_of(struct failover *failover)
{
    struct lead lead;

    pthread_mutex_lock(&failover->lock);
    lead_advance(&failover->lead, clock_steady());
    lead = failover->lead;
    pthread_mutex_unlock(&failover->lock);
    return lead;
}

bool failover_holds_lead(struct failover *failover)
{
    return lead_of(failover).state == LEAD_HELD;
}

void failover_give_up(struct failover *failover, const char *why)
{
    pthread_mutex_lock(&failover->lock);
    if (lead_advance(&failover->lead, clock_steady()) == LEAD_HELD)
        err_set(&failover->status.lapse, "%s", why);
    lead_give_up(&failover->lead);
    pthread_mutex_unlock(&failover->lock);
}

void failover_rejoin(struct failover *failover)
{
    LOCKED(failover, lead_rejoin(&failover->lead, clock_steady()));
}

/* The lease's thread. */

/* A member that has lost its quorum renews leases for a while yet, but it answers no read. */
static int64_t renew(struct failover *failover, struct etcd *etcd, int64_t lease)
{
    int64_t seconds = etcd_lease_renew(etcd, lease, NULL);

    return seconds > 0 && failover_holds_lead(failover) &&
                   etcd_count(etcd, LEAD_KEY, NULL, NULL) < 0
               ? -1
               : seconds;
}

static int do_chore(struct failover *failover, struct etcd *etcd, enum lease_chore chore)
{
    int64_t lease = lead_of(failover).lease;
    double asked_at = clock_steady();
    int64_t seconds;

    if (chore == CHORE_GRANT)
        seconds = etcd_lease_grant(etcd, failover->settings->lease_s, &lease, NULL);
    else if (chore == CHORE_RENEW)
        seconds = renew(failover, etcd, lease);
    else
        seconds = etcd_lease_revoke(etcd, lease, NULL);
    if (seconds < 0)
        return -1;
    LOCKED(failover,
           lead_note_lease(&failover->lead, lease, (double)seconds, asked_at, clock_steady()));
    return 0;
}

static void keep_lease(void *context)
{
    struct failover *failover = context;
    struct etcd *etcd =
        etcd_create(failover->settings, LEASE_TIMEOUT * (double)failover->settings->lease_s);
    enum lease_chore chore;
    int rc;

    do {
        LOCKED(failover, chore = lead_next_chore(&failover->lead, clock_steady()));
        rc = chore != CHORE_NONE ? do_chore(failover, etcd, chore) : 0;
    } while (rest(failover, rc < 0 ? ROSTER_GAP_S : 0));
    if (lead_of(failover).lease != 0)
        do_chore(failover, etcd, CHORE_REVOKE);
    etcd_destroy(etcd);
}

/* The roster's thread. */

struct roster_reader {
    struct failover *failover;
    struct replica replica;
    int64_t batches;
    struct allot_err obstacle;
    struct allot_err complaint; /* the last that was logged */
    double recorded_at;
};

static void complain(struct roster_reader *reader, const char *doing, const struct allot_err *err)
{
    if (strcmp(reader->complaint.text, err->text) != 0)
        log_warning("%s: %s", doing, err->text);
    reader->complaint = *err;
}

/* Figures change all the time. What the other manager is waiting for goes at once. */
static bool is_urgent(const struct manager_record *own, const struct manager_record *known)
{
    return known == NULL || own->seed_id != known->seed_id ||
           (own->negotiator_ad[0] == '\0') != (known->negotiator_ad[0] == '\0');
}

static void put_record(struct roster_reader *reader, const struct roster *roster, int64_t lease)
{
    struct failover *failover = reader->failover;
    const struct manager_record *known = roster_find(roster, lease);
    char *known_text = known != NULL ? roster_print_record(known) : xstrdup("");
    struct manager_record own;
    bool is_due;
    char *text;

    pthread_mutex_lock(&failover->lock);
    own = failover->own;
    own.batches = reader->batches;
    own.obstacle = reader->obstacle.text;
    own.seed_id = reader->replica.receiving.id;
    own.seed_journal = reader->replica.received_journal;
    is_due = is_urgent(&own, known) || clock_steady() >= reader->recorded_at + RECORD_GAP_S;
    text = roster_print_record(&own);
    pthread_mutex_unlock(&failover->lock);
    if (lease != 0 && is_due && strcmp(text, known_text) != 0) {
        roster_put_record(reader->replica.etcd, lease, text, NULL);
        reader->recorded_at = clock_steady();
    }
    free(known_text);
    free(text);
}

/* The files with most in them begin the log. After that, a manager that has the ads goes first. */
static bool should_claim(const struct roster_reader *reader, const struct roster *roster,
                         const struct lead *lead)
{
    bool is_founding = roster->heads[0].version == 0;
    bool is_warm, defers = is_founding;

    LOCKED(reader->failover, is_warm = reader->failover->own.is_warm);
    vec_foreach (other, &roster->managers) {
        if (is_founding && other->batches > reader->batches)
            return false;
        defers |= !is_warm && other->lease != lead->lease && roster_is_ready(roster, other);
    }
    return lead_may_claim(lead, defers, clock_steady());
}

/* Returns how long to wait before the next roster, as does the next. */
static double act_as_standby(struct roster_reader *reader, const struct roster *roster,
                             const struct lead *lead)
{
    struct journal *const *journals = reader->failover->journals;
    int64_t seeded_bytes = reader->replica.receiving.done;
    int rc = replica_follow(&reader->replica, roster, lead->lease, &reader->obstacle);

    reader->batches = 0;
    for (size_t i = 0; i < SHARED_JOURNALS; i++)
        reader->batches += journal_position(journals[i]).number;
    if (rc < 0) {
        complain(reader, "this manager cannot take over for now", &reader->obstacle);
        return reader->replica.receiving.done != seeded_bytes ? 0 : ROSTER_GAP_S;
    }
    if (reader->obstacle.text[0] != '\0' || reader->complaint.text[0] != '\0')
        log_info("this manager's files are up to date");
    reader->obstacle.text[0] = reader->complaint.text[0] = '\0';
    if (!should_claim(reader, roster, lead))
        return ROSTER_GAP_S;
    if (roster_claim(reader->replica.etcd, roster, journals, lead->lease, &reader->obstacle) == 0)
        return 0;
    complain(reader, "cannot take the lead", &reader->obstacle);
    return FAULT_GAP_S;
}

static double act_as_leader(struct roster_reader *reader, const struct roster *roster)
{
    struct allot_err err;

    reader->batches = roster_batches(roster);
    reader->obstacle.text[0] = '\0';
    if (replica_serve(&reader->replica, roster, clock_steady(), &err) == 0)
        return reader->replica.sending.id != 0 ? 0 : ROSTER_GAP_S;
    complain(reader, "cannot trim the journal or seed the standby", &err);
    return FAULT_GAP_S;
}

/* Under the lock. */
static void note_holder(struct failover *failover, const struct roster *roster)
{
    bool was_standby = failover->lead.state == LEAD_STANDBY;

    lead_note_holder(&failover->lead, roster->lead_lease, roster->last_epoch, clock_steady());
    if (!was_standby || failover->lead.state == LEAD_STANDBY)
        return;
    err_set(&failover->status.lapse, "its lease in etcd was not renewed in time");
    for (size_t i = 0; i < SHARED_JOURNALS; i++)
        failover->writers[i].log.epoch = roster->last_epoch;
}

/*
 * A roster that was asked for before the journals came back to us may be older than they are, so
 * the state must be STANDBY on both sides of the reading.
 */
static double take_turn(struct roster_reader *reader)
{
    struct failover *failover = reader->failover;
    bool was_standby = lead_of(failover).state == LEAD_STANDBY;
    struct allot_err fault = { "" };
    struct roster *roster = roster_read(reader->replica.etcd, failover->journals, &fault);
    double gap_s = ROSTER_GAP_S;
    struct lead lead;

    if (roster != NULL) {
        fault.text[0] = '\0';
        LOCKED(failover, note_holder(failover, roster));
        lead = lead_of(failover);
        if (lead.state == LEAD_STANDBY && was_standby)
            gap_s = act_as_standby(reader, roster, &lead);
        else if (lead.state == LEAD_HELD && !was_standby)
            gap_s = act_as_leader(reader, roster);
        put_record(reader, roster, lead.lease);
    }
    pthread_mutex_lock(&failover->lock);
    roster_destroy(failover->roster);
    failover->roster = roster;
    failover->has_news = true;
    failover->status.etcd_fault = fault;
    failover->status.obstacle = reader->obstacle;
    pthread_mutex_unlock(&failover->lock);
    return gap_s;
}

static void read_rosters(void *context)
{
    struct failover *failover = context;
    const struct etcd_settings *settings = failover->settings;
    struct roster_reader reader = {
        .failover = failover,
        .replica = { etcd_create(settings, DATA_TIMEOUT * (double)settings->lease_s),
                     failover->journals, .kept_bytes = settings->journal_bytes },
    };

    while (rest(failover, take_turn(&reader)))
        continue;
    replica_free(&reader.replica);
    etcd_destroy(reader.replica.etcd);
}

/* As a journal's log, on the thread that writes it. */

static int check(void *self, struct allot_err *err)
{
    struct failover *failover = ((struct log_writer *)self)->failover;

    if (failover_holds_lead(failover))
        return 0;
    LOCKED(failover,
           err_set(err, "this manager has lost the lead: %s", failover->status.lapse.text));
    return -1;
}

static int append(void *self, const struct journal_position *from,
                  const struct journal_position *to, struct span entry, struct allot_err *err)
{
    struct log_writer *writer = self;
    double patience_s = APPEND_PATIENCE * (double)writer->failover->settings->lease_s;
    double progressed_at = clock_steady();

    for (size_t done = 0; done < entry.len;) {
        int rc;

        if (check(writer, err) < 0)
            return -1;
        rc = etcd_log_append(writer->etcd, writer->journal, from, to, entry, &done, err);
        if (rc == 0)
            progressed_at = clock_steady();
        else if (rc == LOG_IS_FENCED || clock_steady() > progressed_at + patience_s)
            return -1;
        else
            rest(writer->failover, 0);
    }
    return 0;
}

static void abandon(void *self, const char *why)
{
    failover_give_up(((struct log_writer *)self)->failover, why);
}

/* For the event loop. */

void failover_poll(struct failover *failover, struct failover_status *status,
                   struct roster **roster)
{
    pthread_mutex_lock(&failover->lock);
    lead_note_alive(&failover->lead, clock_steady());
    *status = failover->status;
    status->state = failover->lead.state;
    status->lease = failover->lead.lease;
    status->epoch = failover->lead.epoch;
    if (failover->has_news) {
        roster_destroy(*roster);
        *roster = failover->roster;
        failover->roster = NULL;
        failover->has_news = false;
    }
    pthread_mutex_unlock(&failover->lock);
}

static void free_texts(const struct manager_record *own)
{
    free((char *)own->warning);
    free((char *)own->negotiator_ad);
}

void failover_describe(struct failover *failover, const struct manager_record *own)
{
    pthread_mutex_lock(&failover->lock);
    free_texts(&failover->own);
    failover->own.is_warm = own->is_warm;
    failover->own.senders = own->senders;
    failover->own.warning = xstrdup(own->warning);
    failover->own.negotiator_ad = xstrdup(own->negotiator_ad);
    pthread_mutex_unlock(&failover->lock);
}

struct failover *failover_create(const struct etcd_settings *settings, const char *name,
                                 struct journal *const journals[SHARED_JOURNALS])
{
    struct failover *failover = xmalloc(sizeof(*failover));

    *failover = (struct failover){
        .settings = settings,
        .journals = journals,
        .lease_thread = worker_create(NULL),
        .roster_thread = worker_create(NULL),
        .own = { .name = name, .warning = xstrdup(""), .negotiator_ad = xstrdup("") },
    };
    pthread_mutex_init(&failover->lock, NULL);
    for (size_t i = 0; i < SHARED_JOURNALS; i++) {
        struct log_writer *writer = &failover->writers[i];

        *writer = (struct log_writer){
            failover,
            journals[i],
            etcd_create(settings, DATA_TIMEOUT * (double)settings->lease_s),
            { writer, 0, (size_t)settings->journal_bytes / 2, check, append, abandon },
        };
        journal_set_log(journals[i], &writer->log);
    }
    worker_submit(failover->lease_thread, keep_lease, NULL, failover);
    worker_submit(failover->roster_thread, read_rosters, NULL, failover);
    return failover;
}

void failover_destroy(struct failover *failover)
{
    if (failover == NULL)
        return;
    LOCKED(failover, failover->is_stopping = true);
    worker_destroy(failover->lease_thread);
    worker_destroy(failover->roster_thread);
    for (size_t i = 0; i < SHARED_JOURNALS; i++) {
        journal_set_log(failover->journals[i], NULL);
        etcd_destroy(failover->writers[i].etcd);
    }
    roster_destroy(failover->roster);
    free_texts(&failover->own);
    pthread_mutex_destroy(&failover->lock);
    free(failover);
}
