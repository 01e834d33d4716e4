#include "classad/ad_log.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

/* 0 if the line starts with none. */
static int cut_operation(struct span *line)
{
    struct span word;

    if (!span_next_word(line, BLANKS, &word) || word.len != 3 || memcmp(word.data, "10", 2) != 0 ||
        word.data[2] < '1' || word.data[2] > '7')
        return 0;
    return 100 + (word.data[2] - '0');
}

static struct span committed_part(struct span text)
{
    struct span rest = text, line;
    const char *open_at = NULL;

    while (span_next_line(&rest, &line)) {
        const char *start = line.data;
        int operation = cut_operation(&line);

        if (operation == AD_LOG_END_TRANSACTION)
            open_at = NULL;
        else if (operation == AD_LOG_BEGIN_TRANSACTION && open_at == NULL)
            open_at = start;
    }
    return open_at != NULL ? (struct span){ text.data, (size_t)(open_at - text.data) } : text;
}

static int replay_line(struct span line, ad_log_receiver *receive, void *context,
                       struct allot_err *err)
{
    int operation = cut_operation(&line), rc;
    struct span key, attribute = { 0 };
    char *texts[3];

    if (operation == 0)
        return err_set(err, "expected an operation from %d to %d, as in an Accountantnew.log",
                       AD_LOG_NEW_AD, AD_LOG_SEQUENCE_NUMBER);
    if (operation >= AD_LOG_BEGIN_TRANSACTION)
        return 0;
    if (!span_next_word(&line, BLANKS, &key))
        return err_set(err, "the record's key is missing");
    if (operation >= AD_LOG_SET_ATTRIBUTE && !span_next_word(&line, BLANKS, &attribute))
        return err_set(err, "the attribute's name is missing");
    texts[0] = span_dup(key);
    texts[1] = attribute.len > 0 ? span_dup(attribute) : NULL;
    texts[2] = span_dup(span_trim(line));
    rc = receive(context, &(struct ad_log_change){ operation, texts[0], texts[1], texts[2] }, err);
    for (size_t i = 0; i < 3; i++)
        free(texts[i]);
    return rc;
}

int ad_log_replay(struct span text, const char *origin, ad_log_receiver *receive, void *context,
                  struct allot_err *err)
{
    struct span rest = committed_part(span_without_bom(text)), line;

    for (size_t number = 1; span_next_line(&rest, &line); number++) {
        if (span_trim(line).len > 0 && replay_line(line, receive, context, err) < 0)
            return err_prefix(err, "%s:%zu", origin, number);
    }
    return 0;
}
