/* commands.c - the commands that each set one attribute, and those that ask for retries. */
#include <signal.h>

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
    { "allowed_execute_duration", "AllowedExecuteDuration", AS_EXPRESSION, false },
    { "allowed_job_duration", "AllowedJobDuration", AS_EXPRESSION, false },
    { "batch_name", "JobBatchName", AS_STRING, false },
    { "description", "JobDescription", AS_STRING, false },
    { "job_lease_duration", "JobLeaseDuration", AS_EXPRESSION, false },
    { "job_max_vacate_time", "JobMaxVacateTime", AS_EXPRESSION, false },
    { "kill_sig", "KillSig", AS_SIGNAL, false },
    { "leave_in_queue", "LeaveJobInQueue", AS_EXPRESSION, true },
    { "max_job_retirement_time", "MaxJobRetirementTime", AS_EXPRESSION, false },
    { "notify_user", "NotifyUser", AS_STRING, true },
    { "on_exit_hold", "OnExitHold", AS_EXPRESSION, false },
    { "on_exit_hold_reason", "OnExitHoldReason", AS_EXPRESSION, false },
    { "on_exit_hold_subcode", "OnExitHoldSubCode", AS_EXPRESSION, false },
    { "on_exit_remove", "OnExitRemove", AS_EXPRESSION, false },
    { "periodic_hold", "PeriodicHold", AS_EXPRESSION, false },
    { "periodic_hold_reason", "PeriodicHoldReason", AS_EXPRESSION, false },
    { "periodic_hold_subcode", "PeriodicHoldSubCode", AS_EXPRESSION, false },
    { "periodic_release", "PeriodicRelease", AS_EXPRESSION, false },
    { "periodic_remove", "PeriodicRemove", AS_EXPRESSION, false },
    { "preserve_relative_paths", "PreserveRelativePaths", AS_BOOL, true },
    { "prio", "JobPrio", AS_INT, false },
    { "priority", "JobPrio", AS_INT, false },
    { "project_name", "ProjectName", AS_STRING, false },
    { "stream_error", "StreamErr", AS_BOOL, true },
    { "stream_output", "StreamOut", AS_BOOL, true },
    { "transfer_output_remaps", "TransferOutputRemaps", AS_STRING, false },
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
    struct given mail = draft_get(draft, "notification", "JobNotification");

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
    struct given retries = draft_get(draft, "max_retries", "JobMaxRetries");
    struct given success = draft_get(draft, "success_exit_code", "JobSuccessExitCode");
    struct given until = draft_get(draft, "retry_until", NULL);
    const char *also = draft_get(draft, "on_exit_remove", "OnExitRemove").text;
    const char *done = "NumJobCompletions > JobMaxRetries || ExitCode =?= 0";
    int64_t code;

    if (retries.text == NULL && success.text == NULL && until.text == NULL)
        return;
    ad_set_int(
        draft->builder, "JobMaxRetries",
        draft_int(draft, retries, config_int(draft->context->config, "DEFAULT_JOB_MAX_RETRIES")));
    if (success.text != NULL) {
        ad_set_int(draft->builder, "JobSuccessExitCode", draft_int(draft, success, 0));
        done = "NumJobCompletions > JobMaxRetries || ExitCode =?= JobSuccessExitCode";
    }
    if (until.text != NULL && text_to_int(until.text, &code))
        done = draft_printf(draft, "%s || ExitCode =?= %s", done, until.text);
    else if (until.text != NULL)
        done = or_else(draft, done, until.text);
    until.text = also != NULL ? or_else(draft, done, also) : done;
    if (draft_get(draft, "on_exit_hold", "OnExitHold").text == NULL)
        ad_set_bool(draft->builder, "OnExitHold", false);
    draft_set(draft, "OnExitRemove", until);
}
