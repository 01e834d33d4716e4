/* Any text is read as a configuration or refused, and every value expands or is refused. */
#include "config/inspect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct config *config = config_create("NEGOTIATOR");
    char *text = xstrndup((const char *)data, size);
    const char *value;
    strvec names;

    /* The host's name is given, so that the resolver is never asked. */
    config_read_text(config, "FULL_HOSTNAME = host.test", "fuzzer", NULL);
    config_read_text(config, text, "input", NULL);
    config_validate(config, NULL);
    names = config_names(config);
    vec_foreach (name, &names)
        config_expand(config, *name, &value, NULL);
    strvec_free(&names);
    config_destroy(config);
    free(text);
    return 0;
}
