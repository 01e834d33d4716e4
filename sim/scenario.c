#include "sim/scenario.h"

#include <stdio.h>

#include "base/file.h"
#include "classad/adfile.h"
#include "config/knob.h"
#include "report/units.h"

#define LONGEST_TIME_S (3650.0 * DAY_S)

/* A slip in one of these would quietly change the experiment. */
static int refuse_unknown_knobs(const struct config *config, struct allot_err *err)
{
    strvec names = config_names(config);
    int rc = 0;

    vec_foreach (name, &names) {
        if (rc == 0 && text_starts_folded(*name, "SIM_") && knob_find(*name) == NULL)
            rc = config_fail(config, *name, err, "there is no such knob; allot.conf(5) lists them");
    }
    strvec_free(&names);
    return rc;
}

static struct config *read_as(const struct scenario *scenario, const char *subsystems,
                              const char *facts, struct allot_err *err)
{
    struct config *config = config_create(subsystems);

    if (config_read_text(config, facts, "the simulator", err) == 0 &&
        config_read_file(config, scenario->path, err) == 0 &&
        (scenario->policy_path == NULL ||
         config_read_file(config, scenario->policy_path, err) == 0) &&
        config_validate(config, err) == 0 && refuse_unknown_knobs(config, err) == 0)
        return config;
    config_destroy(config);
    return NULL;
}

struct config *scenario_config(const struct scenario *scenario, struct allot_err *err)
{
    return read_as(scenario, "NEGOTIATOR COLLECTOR SCHEDD DEFRAG", "", err);
}

struct config *scenario_node_config(const struct scenario *scenario, const char *type, double cpus,
                                    double memory_mb, struct allot_err *err)
{
    char *subsystems = xasprintf("%s STARTD", type != NULL ? type : "");
    char *facts = xasprintf("DETECTED_CPUS = %.0f\nDETECTED_CPUS_LIMIT = $(DETECTED_CPUS)\n"
                            "DETECTED_MEMORY = %.0f\n",
                            cpus, memory_mb);
    struct config *config = read_as(scenario, subsystems, facts, err);

    free(facts);
    free(subsystems);
    return config;
}

char *scenario_resolve(const struct scenario *scenario, const char *path)
{
    char *dir = path_dir(scenario->path);
    char *resolved = path_join(dir, path);

    free(dir);
    return resolved;
}

const char *reader_knob(struct knob_reader *reader, const char *knob)
{
    const char *word = strchr(knob, '<');

    if (word == NULL)
        return knob;
    snprintf(reader->name, sizeof(reader->name), "%.*s%.128s%s", (int)(word - knob), knob,
             reader->member, strchr(word, '>') + 1);
    return reader->name;
}

void reader_fail(struct knob_reader *reader, const char *knob, const char *cause)
{
    if (!reader->failed)
        config_fail(reader->config, reader_knob(reader, knob), reader->err, "%s", cause);
    reader->failed = true;
}

double reader_real(struct knob_reader *reader, const char *knob)
{
    return config_real(reader->config, reader_knob(reader, knob));
}

int64_t reader_time(struct knob_reader *reader, const char *knob)
{
    static const struct {
        const char *name;
        int seconds;
    } units[] = { { "", 1 }, { "s", 1 }, { "m", MINUTE_S }, { "h", HOUR_S }, { "d", DAY_S } };
    const char *text = config_string(reader->config, reader_knob(reader, knob));
    char *unit;
    double number;

    if (text == NULL)
        return UNSET_TIME;
    number = strtod(text, &unit);
    for (size_t i = 0; unit != text && i < ARRAY_SIZE(units); i++) {
        double seconds = number * units[i].seconds;

        if (span_equals_folded(span_trim(span_of(unit)), units[i].name) && seconds >= 0 &&
            seconds <= LONGEST_TIME_S)
            return (int64_t)seconds;
    }
    reader_fail(reader, knob, "expected a time of at most ten years, such as 90s, 30m, 6h or 13d");
    return 0;
}

void reader_attributes(struct knob_reader *reader, const char *knob, struct ad_store *store,
                       struct ad_builder *ad)
{
    const char *text = config_string(reader->config, reader_knob(reader, knob));
    char *bracketed = xasprintf("[%s]", text != NULL ? text : "");
    struct allot_err cause;
    advec parsed = { 0 };

    if (ad_text_load(store, span_of(bracketed), "its line", FORM_NEW, &parsed, &cause) < 0)
        reader_fail(reader, knob, cause.text);
    vec_foreach (attributes, &parsed)
        ad_set_all(ad, *attributes);
    advec_free(&parsed);
    free(bracketed);
}
