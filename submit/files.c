/* files.c - a job's program, its directory, and the files that travel with it. */
#include <fts.h>
#include <strings.h>
#include <sys/stat.h>

#include "config/condition.h"
#include "pool/attr_names.h"
#include "submit/draft.h"

#define NULL_DEVICE "/dev/null"

enum {
    KIB = 1024
};

static const char *under(struct draft *draft, const char *dir, const char *path)
{
    if (path[0] == '/')
        return path;
    while (text_starts(path, "./"))
        path += strlen("./");
    if (strcmp(path, ".") == 0 || *path == '\0')
        return dir;
    return draft_printf(draft, "%s%s%s", dir, text_ends(dir, "/") ? "" : "/", path);
}

static uint64_t tree_bytes(const char *path)
{
    char *roots[] = { (char *)path, NULL };
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    const FTSENT *entry;
    uint64_t bytes = 0;

    if (tree == NULL)
        return 0;
    while ((entry = fts_read(tree)) != NULL)
        bytes += entry->fts_info == FTS_F ? (uint64_t)entry->fts_statp->st_size : 0;
    fts_close(tree);
    return bytes;
}

static int64_t size_kib(struct draft *draft, const char *path)
{
    struct map_entry *entry = map_entry(&draft->description->input_bytes, path);

    if (entry->value == NULL) {
        uint64_t bytes = draft->description->is_sealed ? 0 : tree_bytes(path);

        entry->value = xmemdup(&bytes, sizeof(bytes));
    }
    return (int64_t)((*(const uint64_t *)entry->value + KIB - 1) / KIB);
}

/* Returns the size in KiB of what has to be sent. */
static int64_t set_executable(struct draft *draft)
{
    struct given executable = draft_get(draft, "executable", ATTR_CMD);
    bool is_shell = draft_get(draft, "shell", NULL).text != NULL;
    bool travels = draft_bool(
        draft, draft_get(draft, "transfer_executable", ATTR_TRANSFER_EXECUTABLE), !is_shell);
    const char *path = is_shell ? "/bin/sh" : executable.text;
    int64_t size;

    if (path == NULL) {
        draft_fail(draft, executable, "the job has no program to run");
        return 0;
    }
    /* As in HTCondor, it is found from where the user stands, and not from initialdir. */
    if (travels)
        path = under(draft, draft->context->cwd, path);
    else
        ad_set_bool(draft->builder, ATTR_TRANSFER_EXECUTABLE, false);
    size = size_kib(draft, path);
    ad_set_string(draft->builder, ATTR_CMD, path);
    ad_set_int(draft->builder, ATTR_EXECUTABLE_SIZE, size);
    ad_set_int(draft->builder, ATTR_IMAGE_SIZE, size);
    return travels ? size : 0;
}

/* Returns the file's name, or NULL if the stream goes nowhere. */
static const char *set_stream(struct draft *draft, const char *command, const char *alias,
                              const char *attribute)
{
    const char *path = draft_get(draft, command, alias).text;

    ad_set_string(draft->builder, attribute, path != NULL ? path : NULL_DEVICE);
    if (path != NULL && strcmp(path, NULL_DEVICE) != 0) {
        ad_set_bool(draft->builder, draft_printf(draft, "Stream%s", attribute), false);
        return path;
    }
    ad_set_bool(draft->builder, draft_printf(draft, "Transfer%s", attribute), false);
    return NULL;
}

/* Names are parted by commas alone, so they may hold spaces. Returns their size under `dir`. */
static int64_t set_file_list(struct draft *draft, struct given given, const char *attribute,
                             const char *dir)
{
    struct span rest, name;
    struct buf list = { 0 };
    int64_t size = 0;

    if (given.text == NULL)
        return 0;
    rest = span_of(strcmp(given.text, "\"\"") == 0 ? "" : given.text);
    while (span_next_word(&rest, ",", &name)) {
        const char *path = draft_printf(draft, "%.*s", SPAN_ARGS(span_trim(name)));

        if (*path == '\0')
            continue;
        if (strstr(path, "://") != NULL)
            draft_warn(draft, given, "names a URL, and Allot moves only local files");
        else if (dir != NULL)
            size += size_kib(draft, under(draft, dir, path));
        buf_printf(&list, "%s%s", list.len > 0 ? "," : "", path);
    }
    ad_set_string(draft->builder, attribute, buf_text(&list));
    buf_free(&list);
    return size;
}

/* `choices` ends in NULL. The first is the default, and the first `carried_out` are what Allot
 * does. */
static void set_choice(struct draft *draft, const char *command, const char *attribute,
                       const char *const *choices, ptrdiff_t carried_out)
{
    struct given given = draft_get(draft, command, attribute);
    const char *const *choice = choices;
    bool truth;

    if (given.text != NULL && condition_truth_word(span_of(given.text), &truth))
        given.text = truth ? "YES" : "NO";
    while (given.text != NULL && *choice != NULL && strcasecmp(*choice, given.text) != 0)
        choice++;
    if (*choice == NULL) {
        draft_fail(draft, given, "expected %s, %s or %s", choices[0], choices[1], choices[2]);
        return;
    }
    ad_set_string(draft->builder, attribute, *choice);
    if (choice - choices >= carried_out)
        draft_warn(draft, given,
                   "is not carried out: files go with the job, and return when it exits");
}

static const char *initial_dir(struct draft *draft)
{
    const char *dir = draft_get(draft, "initialdir", ATTR_IWD).text;

    if (dir == NULL)
        dir = draft_get(draft, "initial_dir", "job_iwd").text;
    return dir != NULL ? dir : ".";
}

void draft_files(struct draft *draft)
{
    static const char *const whether[] = { "IF_NEEDED", "YES", "NO", NULL };
    static const char *const when[] = { "ON_EXIT", "ON_EXIT_OR_EVICT", "ON_SUCCESS", NULL };
    const char *iwd = under(draft, draft->context->cwd, initial_dir(draft));
    const char *log = draft_get(draft, "log", ATTR_USER_LOG).text;
    const char *domain = config_string(draft->context->config, KNOB_FILESYSTEM_DOMAIN);
    const char *in = set_stream(draft, "input", "stdin", ATTR_JOB_INPUT);
    int64_t sent_kib = set_executable(draft);

    ad_set_string(draft->builder, ATTR_IWD, iwd);
    set_stream(draft, "output", "stdout", ATTR_JOB_OUTPUT);
    set_stream(draft, "error", "stderr", ATTR_JOB_ERROR);
    if (log != NULL)
        ad_set_string(draft->builder, ATTR_USER_LOG, under(draft, iwd, log));
    if (!draft_bool(draft, draft_get(draft, "transfer_input", ATTR_TRANSFER_IN), true))
        ad_set_bool(draft->builder, ATTR_TRANSFER_IN, false);
    else if (in != NULL)
        sent_kib += size_kib(draft, under(draft, iwd, in));
    sent_kib +=
        set_file_list(draft, draft_get(draft, "transfer_input_files", ATTR_TRANSFER_INPUT_FILES),
                      ATTR_TRANSFER_INPUT, iwd);
    set_file_list(draft, draft_get(draft, "transfer_output_files", ATTR_TRANSFER_OUTPUT_FILES),
                  ATTR_TRANSFER_OUTPUT, NULL);
    set_choice(draft, "should_transfer_files", ATTR_SHOULD_TRANSFER_FILES, whether, 2);
    set_choice(draft, "when_to_transfer_output", ATTR_WHEN_TO_TRANSFER_OUTPUT, when, 1);
    if (domain != NULL)
        ad_set_string(draft->builder, ATTR_FILE_SYSTEM_DOMAIN, domain);
    ad_set_int(draft->builder, ATTR_DISK_USAGE, sent_kib > 0 ? sent_kib : 1);
    ad_set_int(draft->builder, ATTR_TRANSFER_INPUT_SIZE_MB, (sent_kib + KIB - 1) / KIB);
}
