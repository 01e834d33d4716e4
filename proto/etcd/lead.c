#include "proto/etcd/lead.h"

/* Parts of the lease. What the second leaves is for clocks that run at different rates. */
static const double RENEWED_AFTER = 0.1;
static const double RELIED_ON_FOR = 0.9;

static bool has_live_lease(const struct lead *lead, double now)
{
    return lead->lease != 0 && now < lead->renewed_at + RELIED_ON_FOR * lead->lease_s;
}

static bool is_fit(const struct lead *lead, double now)
{
    return has_live_lease(lead, now) && now < lead->alive_at + LEAD_HANG_S;
}

enum lead_state lead_advance(struct lead *lead, double now)
{
    if (!is_fit(lead, now))
        lead_give_up(lead);
    return lead->state;
}

void lead_note_alive(struct lead *lead, double now)
{
    lead_advance(lead, now);
    lead->alive_at = now;
}

enum lease_chore lead_next_chore(struct lead *lead, double now)
{
    if (lead_advance(lead, now) == LEAD_LAPSED)
        return CHORE_REVOKE;
    if (lead->lease == 0)
        return lead->state == LEAD_STANDBY ? CHORE_GRANT : CHORE_NONE;
    return now >= lead->renewed_at + RENEWED_AFTER * lead->lease_s ? CHORE_RENEW : CHORE_NONE;
}

void lead_note_lease(struct lead *lead, int64_t lease, double seconds, double asked_at, double now)
{
    lead_advance(lead, now);
    if (seconds > 0) {
        lead->lease = lease;
        lead->lease_s = seconds;
        lead->renewed_at = asked_at;
        return;
    }
    lead->lease = 0;
    if (lead->state != LEAD_STANDBY)
        lead->state = LEAD_ENDED;
}

void lead_note_holder(struct lead *lead, int64_t lease, int64_t epoch, double now)
{
    if (lease == 0 && !lead->is_vacant)
        lead->vacant_since = now;
    lead->is_vacant = lease == 0;
    if (lead->state == LEAD_STANDBY && lease != 0 && lease == lead->lease) {
        lead->state = LEAD_HELD;
        lead->epoch = epoch;
    } else if (lease != lead->lease) {
        lead_give_up(lead);
    }
    lead_advance(lead, now);
}

bool lead_may_claim(const struct lead *lead, bool defers, double now)
{
    return lead->state == LEAD_STANDBY && lead->is_vacant && is_fit(lead, now) &&
           now >= lead->rests_until && (!defers || now >= lead->vacant_since + LEAD_DEFER_S);
}

void lead_give_up(struct lead *lead)
{
    if (lead->state == LEAD_HELD)
        lead->state = LEAD_LAPSED;
}

void lead_rejoin(struct lead *lead, double now)
{
    if (lead->state != LEAD_ENDED)
        return;
    lead->state = LEAD_STANDBY;
    lead->rests_until = now + LEAD_REST_S;
}
