/* simple_commands.c - the commands that each set one attribute, and those that ask for retries. */
#include <signal.h>

#include "pool/attr_names.h"
#include "submit/draft.h"

enum value_form {
    AS_EXPRESSION,
    AS_STRING, /* without the quotes that may stand around it */
    AS_INT,
    AS_SIGNAL,
    AS_BOOL,
};

static const struct plain_command {
    const char *name;
    const char *attribute; /* which also serves as the command's name */
    enum value_form form;
    bool is_ignored; /* the attribute is there for policies to read, but nothing acts on it */
} commands[] = {
    { "allowed_execute_duration", ATTR_ALLOWED_EXECUTE_DURATION, AS_EXPRESSION, false },
    { "allowed_job_duration", ATTR_ALLOWED_JOB_DURATION, AS_EXPRESSION, false },
    { "batch_name", ATTR_JOB_BATCH_NAME, AS_STRING, false },
    { "description", ATTR_JOB_DESCRIPTION, AS_STRING, false },
    { "job_lease_duration", ATTR_JOB_LEASE_DURATION, AS_EXPRESSION, false },
    { "job_machine_attrs", ATTR_JOB_MACHINE_ATTRS, AS_STRING, false },
    { "job_machine_attrs_history_length", ATTR_JOB_MACHINE_ATTRS_HISTORY_LENGTH, AS_INT, false },
    { "job_max_vacate_time", ATTR_JOB_MAX_VACATE_TIME, AS_EXPRESSION, false },
    { "kill_sig", ATTR_KILL_SIG, AS_SIGNAL, false },
    { "leave_in_queue", ATTR_LEAVE_JOB_IN_QUEUE, AS_EXPRESSION, true },
    { "match_list_length", ATTR_LAST_MATCH_LIST_LENGTH, AS_INT, false },
    { "max_job_retirement_time", ATTR_MAX_JOB_RETIREMENT_TIME, AS_EXPRESSION, false },
    { "notify_user", ATTR_NOTIFY_USER, AS_STRING, true },
    { "on_exit_hold", ATTR_ON_EXIT_HOLD, AS_EXPRESSION, false },
    { "on_exit_hold_reason", ATTR_ON_EXIT_HOLD_REASON, AS_EXPRESSION, false },
    { "on_exit_hold_subcode", ATTR_ON_EXIT_HOLD_SUB_CODE, AS_EXPRESSION, false },
    { "on_exit_remove", ATTR_ON_EXIT_REMOVE, AS_EXPRESSION, false },
    { "periodic_hold", ATTR_PERIODIC_HOLD, AS_EXPRESSION, false },
    { "periodic_hold_reason", ATTR_PERIODIC_HOLD_REASON, AS_EXPRESSION, false },
    { "periodic_hold_subcode", ATTR_PERIODIC_HOLD_SUB_CODE, AS_EXPRESSION, false },
    { "periodic_release", ATTR_PERIODIC_RELEASE, AS_EXPRESSION, false },
    { "periodic_remove", ATTR_PERIODIC_REMOVE, AS_EXPRESSION, false },
    { "preserve_relative_paths", ATTR_PRESERVE_RELATIVE_PATHS, AS_BOOL, true },
    { "prio", ATTR_JOB_PRIO, AS_INT, false },
    { "priority", ATTR_JOB_PRIO, AS_INT, false },
    { "project_name", ATTR_PROJECT_NAME, AS_STRING, false },
    { "stream_error", ATTR_STREAM_ERR, AS_BOOL, true },
    { "stream_output", ATTR_STREAM_OUT, AS_BOOL, true },
    { "transfer_output_remaps", ATTR_TRANSFER_OUTPUT_REMAPS, AS_STRING, false },
};

/* A number, or a name such as sigterm. The ad has the name in capitals. */
static void set_signal(struct draft *draft, const char *attribute, struct given given)
{
    int64_t number = 0;

    text_to_int(given.text, &number);
    for (int known = 1; known < NSIG; known++) {
        const char *name = sigabbrev_np(known);

        if (name != NULL &&
            (known == number || (text_starts_folded(given.text, "SIG") &&
                                 strcasecmp(given.text + strlen("SIG"), name) == 0))) {
            ad_set_string(draft->builder, attribute, draft_printf(draft, "SIG%s", name));
            return;
        }
    }
    draft_fail(draft, given, "expected a signal's number, or a name such as SIGTERM");
}

static void set_plain(struct draft *draft, const struct plain_command *command, struct given given)
{
    size_t len = strlen(given.text);
    bool is_quoted = len >= 2 && given.text[0] == '"' && given.text[len - 1] == '"';
    bool asks_nothing = false;

    switch (command->form) {
    case AS_EXPRESSION:
        draft_set(draft, command->attribute, given);
        break;
    case AS_SIGNAL:
        set_signal(draft, command->attribute, given);
        break;
    case AS_STRING:
        ad_set_string(draft->builder, command->attribute,
                      is_quoted ? arena_strndup(&draft->scratch, given.text + 1, len - 2)
                                : given.text);
        break;
    case AS_INT:
        ad_set_int(draft->builder, command->attribute, draft_int(draft, given, 0));
        break;
    case AS_BOOL:
        asks_nothing = !draft_bool(draft, given, false);
        ad_set_bool(draft->builder, command->attribute, !asks_nothing);
        break;
    }
    if (command->is_ignored && !asks_nothing)
        draft_warn(draft, given, "is not carried out by Allot");
}

void draft_plain_commands(struct draft *draft)
{
    struct given mail = draft_get(draft, "notification", ATTR_JOB_NOTIFICATION);

    if (mail.text != NULL && !span_equals_folded(span_of(mail.text), "never"))
        draft_warn(draft, mail, "is not carried out: Allot sends no mail");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        struct given given = draft_get(draft, commands[i].name, commands[i].attribute);

        if (given.text != NULL)
            set_plain(draft, &commands[i], given);
    }
}

/* Only a conditional binds more loosely than ||. */
static const char *or_else(struct draft *draft, const char *first, const char *second)
{
    const char *mark = strchr(second, '?');

    while (mark != NULL && mark[1] == '=')
        mark = strchr(mark + 1, '?');
    return draft_printf(draft, mark != NULL ? "%s || (%s)" : "%s || %s", first, second);
}

/* A job is retried by staying in the queue when it exits. */
void draft_retries(struct draft *draft)
{
    struct given retries = draft_get(draft, "max_retries", ATTR_JOB_MAX_RETRIES);
    struct given success = draft_get(draft, "success_exit_code", ATTR_JOB_SUCCESS_EXIT_CODE);
    struct given until = draft_get(draft, "retry_until", NULL);
    const char *also = draft_get(draft, "on_exit_remove", ATTR_ON_EXIT_REMOVE).text;
    const char *done = "NumJobCompletions > JobMaxRetries || ExitCode =?= 0";
    int64_t code;

    if (retries.text == NULL && success.text == NULL && until.text == NULL)
        return;
    ad_set_int(draft->builder, ATTR_JOB_MAX_RETRIES,
               draft_int(draft, retries,
                         config_int(draft->context->config, KNOB_DEFAULT_JOB_MAX_RETRIES)));
    if (success.text != NULL) {
        ad_set_int(draft->builder, ATTR_JOB_SUCCESS_EXIT_CODE, draft_int(draft, success, 0));
        done = "NumJobCompletions > JobMaxRetries || ExitCode =?= JobSuccessExitCode";
    }
    if (until.text != NULL && text_to_int(until.text, &code))
        done = draft_printf(draft, "%s || ExitCode =?= %s", done, until.text);
    else if (until.text != NULL)
        done = or_else(draft, done, until.text);
    until.text = also != NULL ? or_else(draft, done, also) : done;
    if (draft_get(draft, "on_exit_hold", ATTR_ON_EXIT_HOLD).text == NULL)
        ad_set_bool(draft->builder, ATTR_ON_EXIT_HOLD, false);
    draft_set(draft, ATTR_ON_EXIT_REMOVE, until);
}
