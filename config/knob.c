#include "config/knob.h"

#include <string.h>

#include "base/text.h"

const struct knob_section *knob_section_at(size_t index)
{
    static const struct knob_section *const sections[] = {
        &knobs_general,  &knobs_daemon,    &knobs_htcondor, &knobs_security,
        &knobs_network,  &knobs_failover,  &knobs_role,     &knobs_negotiator,
        &knobs_matching, &knobs_multicore, &knobs_ledger,   &knobs_queue,
        &knobs_submit,   &knobs_node,      &knobs_http,     &knobs_sim,
    };

    return index < ARRAY_SIZE(sections) ? sections[index] : NULL;
}

/* In `pattern`, <word> stands for one or more characters. */
static bool knob_name_fits(const char *pattern, const char *name)
{
    const char *after_word = NULL; /* where to try again, with the last <word> one longer */
    const char *word_end = NULL;

    while (*name != '\0') {
        if (*pattern == '<') {
            pattern = after_word = strchr(pattern, '>') + 1;
            word_end = ++name;
        } else if (ascii_lower(*pattern) == ascii_lower(*name)) {
            pattern++;
            name++;
        } else if (after_word != NULL) {
            pattern = after_word;
            name = ++word_end;
        } else {
            return false;
        }
    }
    return *pattern == '\0';
}

/* The characters outside <words>, those before the first counting twice. */
static size_t specificity(const char *pattern)
{
    size_t count = strcspn(pattern, "<");

    for (; *pattern != '\0'; pattern++) {
        if (*pattern == '<')
            pattern = strchr(pattern, '>');
        else
            count++;
    }
    return count;
}

const struct knob *knob_find(const char *name)
{
    const struct knob_section *section;
    const struct knob *best = NULL;

    for (size_t i = 0; (section = knob_section_at(i)) != NULL; i++) {
        for (const struct knob *knob = section->knobs; knob < section->knobs + section->count;
             knob++) {
            if (knob_name_fits(knob->name, name) &&
                (best == NULL || specificity(knob->name) > specificity(best->name)))
                best = knob;
        }
    }
    return best;
}
