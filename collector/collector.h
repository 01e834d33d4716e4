/*
 * collector.h - the newest ad of everything in the pool. No sockets and no clock; it lives on the
 * store's thread.
 *
 * ad_types.h says what an ad's key is. Machine ads are also the slots of the slot table, unless
 * they are absent: kept past their end, as a record of a machine that has vanished.
 */
#ifndef ALLOT_COLLECTOR_COLLECTOR_H
#define ALLOT_COLLECTOR_COLLECTOR_H

#include "classad/builder.h"
#include "classad/eval.h"
#include "pool/snapshot.h"

struct collector;

/* Who sends an update or an invalidation, and when. */
struct ad_sender {
    enum ad_origin origin; /* over Allot's protocol, a name in another case will do */
    const char *identity;  /* becomes AuthenticatedIdentity, and owns the ad */
    const char *method;    /* becomes AuthenticationMethod */
    bool may_replace_any; /* else another identity's ad is refused; Allot's always is to HTCondor */
    int64_t now;          /* epoch seconds, for LastHeardFrom */
    double steady_now;    /* expiry counts from this, so a step of the clock expires nothing */
    const char *type;     /* static, or NULL: files an update as this, whatever its MyType */
    /* Unless NULL, judges each new ad before it is stored: 0, or -1 with `err` filled. */
    int (*allows)(void *context, const struct ad *ad, struct allot_err *err);
    void *context;
};

struct ad_change {
    const struct ad *before;  /* NULL if it is new */
    const struct ad *after;   /* NULL if it was invalidated or expired */
    slot_id slot;             /* NO_SLOT unless it is a Machine ad */
    const struct ad *secrets; /* those of `after`, or NULL */
    enum ad_origin origin;    /* of `after` if there is one, else of `before` */
};

/* Hears of each update, even one that repeats the last, and each removal. It must not change the
 * collector. */
typedef void collector_listener(void *context, const struct ad_change *change);

struct collector_settings {
    int64_t lifetime_s;              /* for an ad without ClassAdLifetime */
    size_t ads_max;                  /* past it, new keys are refused */
    const struct expr *requirements; /* COLLECTOR_REQUIREMENTS, or NULL; the collector keeps it */
    const struct expr *absent_requirements; /* likewise */
    int64_t absent_lifetime_s;
    bool expires_invalidated; /* so that they too may become absent */
};

struct collector *collector_create(struct ad_store *store,
                                   const struct collector_settings *settings);
void collector_destroy(struct collector *collector); /* accepts NULL */
void collector_configure(struct collector *collector, const struct collector_settings *settings);
void collector_listen(struct collector *collector, collector_listener *listener, void *context);

/* Begins an update whose lines will probably repeat those of the previous one. */
struct ad_builder *collector_begin(struct collector *collector);
/* The same, but those of the stored ad with this type and name, if there is one. */
struct ad_builder *collector_begin_named(struct collector *collector, const char *type,
                                         struct span name);
/*
 * Ends `update`, and stores it whole in place of the ad with its key. Private attributes are moved
 * out of it, and join those of `secrets`, which may be NULL. Returns 0, or -1 with nothing changed.
 */
int collector_update(struct collector *collector, struct ad_builder *update,
                     const struct ad *secrets, const struct ad_sender *sender,
                     struct allot_err *err);
/* A partial update: lays `changes`, which hold the key, over the stored ad. That must exist. */
int collector_merge(struct collector *collector, const struct ad *changes,
                    const struct ad_sender *sender, struct allot_err *err);
/* Lays `marks` over a slot's ad, which keeps its sender and its expiry. */
void collector_mark(struct collector *collector, slot_id slot, const struct ad *marks);
/* The ad of the last update, stored or not. Borrowed until the next. */
const struct ad *collector_latest(const struct collector *collector);
/*
 * Removes the ad of this type with the key that `which` holds; if it holds none, each of the
 * sender's ads that meets its Requirements. Returns how many went, or -1.
 */
int collector_invalidate(struct collector *collector, const char *type, const struct ad *which,
                         const struct ad_sender *sender, struct allot_err *err);
/* Removes what has outlived its lifetime, at the cost of what is due. Returns how many went. */
size_t collector_expire(struct collector *collector, double steady_now, int64_t now);

/* What is stored under one key. Borrowed until the collector next changes. */
struct stored_ad {
    const struct ad *ad;      /* holds no private attribute */
    const struct ad *secrets; /* only private attributes; NULL if there are none */
    const char *owner;
    enum ad_origin origin; /* of the last whole update */
    slot_id slot;
    bool is_absent;
};

/* The newest ad with this name, or else with it in another case, that is not absent; or NULL. */
const struct stored_ad *collector_find(const struct collector *collector, const char *type,
                                       const char *name);
const struct stored_ad *collector_slot(const struct collector *collector, slot_id slot);
/* The slots whose Machine is this, in any case and order. Borrowed until the collector changes. */
const slot_id *collector_slots_of(const struct collector *collector, const char *machine,
                                  size_t *count);
/* Borrowed. The caller only reads it, and takes its snapshots. */
struct slot_table *collector_slots(struct collector *collector);

/* A walk through the ads that outlasts updates: one that stays is seen once, in its newest form. */
struct collector_cursor;

/* `type` is copied, and NULL for all. With a type, `name` may narrow it, in any case. */
struct collector_cursor *collector_cursor_create(const struct collector *collector,
                                                 const char *type, const char *name);
void collector_cursor_destroy(struct collector_cursor *cursor);
/* Takes one short step, which may find NULL or an absent ad. False at the end. */
bool collector_cursor_step(struct collector_cursor *cursor, const struct stored_ad **found);
/* The ad that it will come to after so many more steps, below ADS_AHEAD / 2; or NULL. */
const struct ad *collector_cursor_ahead(const struct collector_cursor *cursor, size_t steps);

struct collector_counts {
    size_t ads;
    size_t slots;
    uint64_t updates;
    uint64_t refusals;
    uint64_t expired;
};

struct collector_counts collector_counts(const struct collector *collector);

#endif
