/* job_files.c - the lists of files in a job's ad: no output name may lead out of a given folder. */
#include "queue/job_files.h"
#include "classad/builder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const attributes[] = { "Iwd", "Cmd",           "In",
                                              "Out", "TransferInput", "TransferOutputRemaps" };
    struct ad_store *store = ad_store_create();
    struct ad_builder *builder = ad_begin(store);
    struct span rest = { (const char *)data, size };
    struct span line;
    job_inputvec inputs;
    const struct ad *job;
    char *name;
    char *path;

    for (size_t i = 0; i < ARRAY_SIZE(attributes) && span_next_line(&rest, &line); i++) {
        char *text = span_dup(line);

        ad_set_string(builder, attributes[i], text);
        free(text);
    }
    job = ad_finish(builder);
    inputs = job_inputs(job);
    job_inputs_free(&inputs);
    name = span_dup(rest);
    free(job_output_path(job, &(struct file_piece){ .kind = FILE_PLAIN, .name = name }, NULL));
    free(job_output_path(job, &(struct file_piece){ .kind = FILE_STDOUT, .name = "" }, "/to"));
    path = job_output_path(job, &(struct file_piece){ .kind = FILE_PLAIN, .name = name }, "/to");
    if (path != NULL && (!text_starts(path, "/to/") || strstr(path, "/../") != NULL))
        abort();
    free(path);
    free(name);
    ad_release(job);
    ad_store_destroy(store);
    return 0;
}
