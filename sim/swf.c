#include "sim/swf.h"

#include <math.h>
#include <string.h>

enum swf_field {
    SWF_SUBMITTED = 1,
    SWF_RUN_TIME = 3,
    SWF_CORES,
    SWF_CPU_TIME,
    SWF_MEMORY,
    SWF_REQUESTED_CORES,
    SWF_REQUESTED_TIME,
    SWF_REQUESTED_MEMORY,
    SWF_USER = 11,
    SWF_GROUP,
    SWF_FIELDS = 18,
};

#define FIELD_MAX 1e12

static bool read_number(struct span word, double *number)
{
    char text[32] = "";

    if (word.len >= sizeof(text))
        return false;
    memcpy(text, word.data, word.len);
    return text_to_real(text, number) && fabs(*number) <= FIELD_MAX;
}

static double first_known(double preferred, double otherwise)
{
    return preferred > 0 ? preferred : otherwise;
}

int swf_read_line(struct span line, struct swf_job *job, struct allot_err *err)
{
    double fields[SWF_FIELDS];
    struct span word;

    line = span_trim(line);
    if (line.len == 0 || line.data[0] == ';')
        return 0;
    for (size_t i = 0; i < SWF_FIELDS; i++) { /* some archives add fields of their own */
        if (!span_next_word(&line, " \t", &word))
            return err_set(err, "%zu fields, where a job has %d", i, SWF_FIELDS);
        if (!read_number(word, &fields[i]))
            return err_set(err, "field %zu is not a number", i + 1);
    }
    *job = (struct swf_job){
        .submitted_s = fields[SWF_SUBMITTED],
        .run_s = fields[SWF_RUN_TIME],
        .cores = first_known(fields[SWF_REQUESTED_CORES], fields[SWF_CORES]),
        .cpu_s = fields[SWF_CPU_TIME],
        .memory_kb_per_core = first_known(fields[SWF_REQUESTED_MEMORY], fields[SWF_MEMORY]),
        .requested_s = fields[SWF_REQUESTED_TIME],
        .user = fields[SWF_USER],
        .group = fields[SWF_GROUP],
    };
    if (job->submitted_s < 0)
        return err_set(err, "the job has no submit time");
    if (job->run_s < 0)
        return err_set(err, "the job has no run time");
    return job->cores > 0 ? 1 : err_set(err, "the job has no processors");
}
