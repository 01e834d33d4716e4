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
};

const struct knob_section knobs_network = { "Addresses, CCB and UDP", knobs, ARRAY_SIZE(knobs) };
