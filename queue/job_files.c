/* job_files.c - the names of a job's files. */
#include "queue/job_files.h"

#include <paths.h>
#include <sys/stat.h>

#include "base/file.h"
#include "classad/builder.h"
#include "pool/attr_names.h"

static const struct {
    const char *word;
    const char *attribute; /* that gives its path */
} kinds[FILE_KIND_COUNT] = {
    [FILE_PLAIN] = { "file", NULL },
    [FILE_FOLDER] = { "folder", NULL },
    [FILE_STDOUT] = { "stdout", ATTR_JOB_OUTPUT },
    [FILE_STDERR] = { "stderr", ATTR_JOB_ERROR },
    [FILE_LOG] = { "log", ATTR_USER_LOG },
};

int file_piece_read(const struct ad *fields, struct span body, struct file_piece *piece,
                    struct allot_err *err)
{
    enum file_kind kind = 0;

    while (kind < FILE_KIND_COUNT && strcmp(ad_text(fields, ATTR_KIND), kinds[kind].word) != 0)
        kind++;
    if (kind == FILE_KIND_COUNT)
        return err_set(err, "\"%s\" is no Kind of file", ad_text(fields, ATTR_KIND));
    *piece = (struct file_piece){
        .kind = kind,
        .name = kinds[kind].attribute == NULL ? ad_text(fields, ATTR_NAME) : "",
        .mode = (unsigned)(ad_int(fields, ATTR_MODE, DEFFILEMODE) & ACCESSPERMS),
        .offset = ad_int(fields, ATTR_OFFSET, 0),
        .bytes = body,
    };
    return 0;
}

struct ad_builder *file_piece_fields(struct ad_store *store, const struct file_piece *piece)
{
    struct ad_builder *fields = ad_begin(store);

    ad_set_string(fields, ATTR_KIND, kinds[piece->kind].word);
    ad_set_string(fields, ATTR_NAME, piece->name);
    ad_set_int(fields, ATTR_MODE, piece->mode);
    ad_set_int(fields, ATTR_OFFSET, piece->offset);
    return fields;
}

bool file_name_is_safe(const char *name)
{
    for (;;) {
        size_t len = strcspn(name, "/");

        if (len <= 2 && strncmp(name, "..", len) == 0)
            return false;
        if (name[len] == '\0')
            return true;
        name += len + 1;
    }
}

static char *in_iwd(const struct ad *job, const char *path)
{
    const char *iwd = ad_text(job, ATTR_IWD);

    return path_join(iwd[0] == '/' ? iwd : "/", path);
}

char *job_path(const struct ad *job, const char *attribute)
{
    const char *path = ad_text(job, attribute);

    return path[0] == '\0' || strcmp(path, _PATH_DEVNULL) == 0 ? NULL : in_iwd(job, path);
}

static const char *last_part(const char *absolute_path)
{
    return strrchr(absolute_path, '/') + 1;
}

/* Takes over the path. As with rsync, a slash after a folder's name means its content. */
static struct job_input input_at(char *path)
{
    const char *name = last_part(path);
    struct job_input input = { .path = path, .name = xstrdup(file_name_is_safe(name) ? name : "") };

    for (size_t len = strlen(path); len > 1 && path[len - 1] == '/'; len--)
        path[len - 1] = '\0';
    return input;
}

job_inputvec job_inputs(const struct ad *job)
{
    char *executable =
        ad_bool(job, ATTR_TRANSFER_EXECUTABLE, true) ? job_path(job, ATTR_CMD) : NULL;
    char *standard_input =
        ad_bool(job, ATTR_TRANSFER_IN, true) ? job_path(job, ATTR_JOB_INPUT) : NULL;
    struct span rest = span_of(ad_text(job, ATTR_TRANSFER_INPUT));
    job_inputvec inputs = { 0 };
    struct span word;

    if (executable != NULL) {
        vec_push(&inputs, input_at(executable));
        vec_last(&inputs).is_executable = true;
    }
    if (standard_input != NULL) {
        vec_push(&inputs, input_at(standard_input));
        vec_last(&inputs).is_stdin = true;
    }
    while (span_next_word(&rest, ",", &word)) {
        char *name = span_dup(span_trim(word));

        if (name[0] != '\0')
            vec_push(&inputs, input_at(in_iwd(job, name)));
        free(name);
    }
    return inputs;
}

void job_inputs_free(job_inputvec *inputs)
{
    vec_foreach (input, inputs) {
        free(input->path);
        free(input->name);
    }
    vec_free(inputs);
}

/* TransferOutputRemaps is "name = path; ...". A folder's content moves with it. */
static char *remapped(const struct ad *job, const char *name)
{
    struct span rest = span_of(ad_text(job, ATTR_TRANSFER_OUTPUT_REMAPS));
    struct span rule;
    struct span from;

    while (span_next_word(&rest, ";", &rule)) {
        struct span to;

        if (!span_next_word(&rule, "=", &from) || !span_next_word(&rule, "=", &to))
            continue;
        from = span_trim(from);
        if (strncmp(name, from.data, from.len) == 0 && strchr("/", name[from.len]) != NULL)
            return xasprintf("%.*s%s", SPAN_ARGS(span_trim(to)), name + from.len);
    }
    return xstrdup(name);
}

char *job_output_path(const struct ad *job, const struct file_piece *piece, const char *folder)
{
    const char *attribute = kinds[piece->kind].attribute;
    char *named;
    char *path;

    if (attribute != NULL) {
        named = job_path(job, attribute);
        if (named == NULL || folder == NULL)
            return named;
        path = path_join(folder, last_part(named));
    } else if (!file_name_is_safe(piece->name)) {
        return NULL;
    } else if (folder != NULL) {
        return path_join(folder, piece->name);
    } else {
        named = remapped(job, piece->name);
        path = in_iwd(job, named);
    }
    free(named);
    return path;
}
