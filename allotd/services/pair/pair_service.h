/* pair_service.h - allotd as one of two: whether it has the ads, and what it shows of both. */
#ifndef ALLOT_ALLOTD_SERVICES_PAIR_PAIR_SERVICE_H
#define ALLOT_ALLOTD_SERVICES_PAIR_PAIR_SERVICE_H

#include "allotd/server/server.h"

/* As far as this manager knows. */
struct pair_figures {
    bool leads;
    int64_t epoch;
    size_t ready_standbys;
    int64_t batches_behind; /* of the standby that is furthest */
    size_t etcd_members;
    size_t healthy_etcd_members;
};

/* A manager that is alone leads, and the rest is zero. */
struct pair_figures pair_figures(const struct server *server);

#endif
