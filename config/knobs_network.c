#include "base/alloc.h"
#include "config/knob.h"

#define PROTOCOL_CHOICES "false 0 auto true 1"

static const struct knob knobs[] = {
    { .name = KNOB_BIND_ALL_INTERFACES,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Listen on every address, so that NETWORK_INTERFACE only picks those that are "
              "advertised. HTCondor's default is true. A change needs a restart." },
    { .name = KNOB_ENABLE_IPV4,
      .type = KNOB_TYPE_CHOICE,
      .initial = "auto",
      .choices = PROTOCOL_CHOICES,
      .help = "If false, allotd neither listens on IPv4 addresses, nor advertises them, nor calls "
              "HTCondor's daemons at them. Otherwise it advertises the widest in scope that "
              "NETWORK_INTERFACE names. What it listens on changes only at a restart." },
    { .name = KNOB_ENABLE_IPV6,
      .type = KNOB_TYPE_CHOICE,
      .initial = "auto",
      .choices = PROTOCOL_CHOICES,
      .help = "The same for IPv6." },
    { .name = KNOB_PREFER_IPV4,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help = "The default of the next two." },
    { .name = KNOB_ADVERTISE_IPV4_FIRST,
      .type = KNOB_TYPE_BOOL,
      .initial = "$(PREFER_IPV4)",
      .help = "Which comes first in allotd's own address, if it has both IPv4 and IPv6." },
    { .name = KNOB_PREFER_OUTBOUND_IPV4,
      .type = KNOB_TYPE_BOOL,
      .initial = "$(PREFER_IPV4)",
      .help = "Which of a daemon's addresses is tried first, if IPv4's and IPv6's are both public "
              "or both private. If one fails, the next is tried." },
    { .name = KNOB_PRIVATE_NETWORK_NAME,
      .type = KNOB_TYPE_STRING,
      .initial = "$(FULL_HOSTNAME)",
      .help = "A daemon that advertises this name as its PrivNet is called directly, at its "
              "PrivAddr if it has one, and never through a broker." },
    { .name = KNOB_PRIVATE_NETWORK_INTERFACE,
      .type = KNOB_TYPE_LIST,
      .help = "The address or interface at which the daemons of that network reach allotd. It "
              "listens there too, and advertises it as its PrivAddr. A change needs a restart." },

    { .name = KNOB_ENABLE_CCB_SERVER,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help =
          "Be the connection broker of the daemons that name allotd in CCB_ADDRESS. They need "
          "DAEMON or any ADVERTISE level, and their callers READ. Each takes an open file, and "
          "may have 4,096 requests waiting. Whatever this says, allotd can call a daemon that is "
          "behind a broker; but it cannot be behind one itself." },
    { .name = KNOB_CCB_SWEEP_INTERVAL,
      .type = KNOB_TYPE_SECONDS,
      .initial = "1200",
      .min = 1,
      .max = 31536000,
      .help =
          "A daemon that comes back to the broker within twice this time keeps its CCB id, by "
          "which its running jobs are reached. The ids are in ccb.db, so a restart keeps them." },
    { .name = KNOB_CCB_RECONNECT_ALLOWED_FROM_ANY_IP,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Whether it keeps its id even if it comes back from another address." },
    { .name = KNOB_CCB_RECONNECT_FILE,
      .type = KNOB_TYPE_LIST,
      .initial = "$(SPOOL)/*-collector.ccb_reconnect $(SPOOL)/*-$(COLLECTOR_PORT).ccb_reconnect",
      .help = "Where a condor_collector has kept its CCB ids; * stands for any text. The broker "
              "takes them up when it starts, and never writes there." },

    { .name = KNOB_WANT_UDP_COMMAND_SOCKET,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help = "With HTCONDOR_PROTOCOL, also take updates and invalidations of up to 1 MB over UDP, "
              "as a condor_collector forwards them. They need a session that was made over TCP, "
              "and Blowfish, so not FIPS mode. HTCondor does not guard them against being altered "
              "or replayed: across a network that is not trusted, turn this off and give the "
              "senders UPDATE_VIEW_COLLECTOR_WITH_TCP." },
    { .name = KNOB_COLLECTOR_SOCKET_BUFSIZE,
      .type = KNOB_TYPE_INT,
      .initial = "10000*1024",
      .min = 1024,
      .max = 2147483647,
      .help = "The bytes of datagrams that may wait to be read. The kernel allows no more than "
              "net.core.rmem_max." },
};

const struct knob_section knobs_network = { "Addresses, CCB and UDP", knobs, ARRAY_SIZE(knobs) };
