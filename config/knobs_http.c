/* knobs_http.c - the dashboard, metrics and JSON API. */
#include "base/alloc.h"
#include "config/knob.h"

static const struct knob knobs[] = {
    { .name = KNOB_HTTP_PORT,
      .type = KNOB_TYPE_INT,
      .initial = "0",
      .max = 65535,
      .help = "If above 0, allotd serves its dashboard, /healthz, /metrics and a JSON API on this "
              "port. They change nothing, and ask nobody who they are. A change takes a restart." },
    { .name = KNOB_HTTP_ADDRESS,
      .initial = "127.0.0.1",
      .help = "The address on which it does so; 0.0.0.0 or :: for all. A change takes a restart." },
    { .name = KNOB_HTTP_TLS_CERT,
      .type = KNOB_TYPE_PATH,
      .help = "If set, it speaks HTTPS with this certificate and its chain. `allot reconfig` reads "
              "the file again." },
    { .name = KNOB_HTTP_TLS_KEY,
      .type = KNOB_TYPE_PATH,
      .initial = "$(HTTP_TLS_CERT)",
      .help = "That certificate's key." },
};

const struct knob_section knobs_http = { "HTTP", knobs, ARRAY_SIZE(knobs) };
