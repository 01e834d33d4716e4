#include "base/alloc.h"
#include "config/knob.h"

static const struct knob knobs[] = {
    { .name = KNOB_ETCD_ENDPOINTS,
      .type = KNOB_TYPE_LIST,
      .help =
          "The members of an etcd cluster, each as https://HOST:PORT, or with http on loopback. "
          "If it is set, allotd is one of a pair of managers, and leads only while it holds a "
          "lease there. A change of any ETCD_* knob needs a restart." },
    { .name = KNOB_ETCD_PREFIX,
      .type = KNOB_TYPE_STRING,
      .initial = "allot",
      .help = "Begins the pool's keys in etcd, and must be the same on both managers. A daemon "
              "with a local name adds a dot and that name." },
    { .name = KNOB_ETCD_CA_FILE,
      .type = KNOB_TYPE_PATH,
      .help = "The CA of etcd's certificates, as PEM." },
    { .name = KNOB_ETCD_CERT,
      .type = KNOB_TYPE_PATH,
      .help = "The certificate that allotd shows to etcd, as PEM. It is read again for new "
              "connections, "
              "so it can be replaced in place, and allotd's own account must be able to read it." },
    { .name = KNOB_ETCD_KEY,
      .type = KNOB_TYPE_PATH,
      .help = "Its key, unless that is in the same file." },
    { .name = KNOB_ETCD_LEASE_DURATION,
      .type = KNOB_TYPE_SECONDS,
      .initial = "5",
      .min = 2,
      .max = 600,
      .help = "How long after the leader's last renewal the standby may take over. The leader "
              "renews after a tenth of it, and stops by itself after nine tenths." },
    { .name = KNOB_ETCD_JOURNAL_MB,
      .type = KNOB_TYPE_INT,
      .initial = "128",
      .min = 1,
      .max = 4096,
      .help = "How much of the queue's journal etcd keeps, and as much of the ledger's. A standby "
              "that is further behind gets a copy of the file. One submit may take half of it "
              "before compression, at about 70 bytes for a plain job. etcd's quota should be six "
              "times this or more." },
    { .name = KNOB_FAILOVER_WAIT,
      .type = KNOB_TYPE_SECONDS,
      .initial = "20",
      .min = 0,
      .max = 86400,
      .help = "How long a command waits for one of a pair of managers to lead." },
};

const struct knob_section knobs_failover = { "Two managers", knobs, ARRAY_SIZE(knobs) };
