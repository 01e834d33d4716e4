/* macro_paths.c - $F(), $BASENAME() and $DIRNAME(), which take a path apart. */
#include "base/file.h"
#include "config/macro_functions.h"

/* What the letters after $F ask for. */
struct path_request {
    bool directory;   /* p */
    size_t parents;   /* d, once for each */
    bool name;        /* n */
    bool extension;   /* x */
    bool bare;        /* b: no dot before an extension, no slash after a directory */
    bool absolute;    /* f */
    char separator;   /* u or w */
    char quote;       /* q or qa */
    struct span drop; /* a suffix to take as the extension and leave out */
};

/* Where the component that ends at `end` starts. */
static size_t component_start(const char *path, size_t end)
{
    while (end > 0 && path[end - 1] != '/')
        end--;
    return end;
}

static struct span select_parts(const char *path, struct path_request request)
{
    size_t len = strlen(path);
    size_t name = component_start(path, len);
    const char *dot = strrchr(path + name, '.');
    size_t extension = dot != NULL && dot > path + name ? (size_t)(dot - path) : len;
    size_t start = name, end = len;
    bool wants_file = request.name || request.extension;

    if (request.drop.data != NULL && request.drop.len <= len - name &&
        span_equals_folded(request.drop, path + len - request.drop.len)) {
        extension = len - request.drop.len;
        request.extension = false;
    }
    if (request.parents > 0) {
        for (size_t i = 0; i < request.parents && start > 0; i++)
            start = component_start(path, start - 1);
    } else if (request.directory || !wants_file) {
        start = 0;
    }
    if (request.extension && !request.name && start == name)
        start = extension + (request.bare && extension < len);
    if (request.name && !request.extension)
        end = extension;
    else if (!wants_file && (request.directory || request.parents > 0))
        end = name - (request.bare && name > start);
    return (struct span){ path + start, end - start };
}

static struct span without_quotes(struct span text)
{
    if (text.len >= 2 && (text.data[0] == '"' || text.data[0] == '\'') &&
        text.data[text.len - 1] == text.data[0])
        return (struct span){ text.data + 1, text.len - 2 };
    return text;
}

static char *make_absolute(const struct macro_scope *scope, char *path)
{
    char *absolute = path_join(scope->cwd, text_starts(path, "./") ? path + 2 : path);

    free(path);
    return absolute;
}

static int add_parts(const struct macro_call *call, struct span argument,
                     struct path_request request)
{
    struct buf text = { 0 };
    int rc = macro_argument(call, argument, &text);
    char *path = span_dup(without_quotes(span_of(buf_text(&text))));
    struct span parts;

    if (request.absolute && call->scope->cwd != NULL)
        path = make_absolute(call->scope, path);
    for (char *c = path; request.separator != '\0' && *c != '\0'; c++) {
        if (*c == '/' || *c == '\\')
            *c = request.separator;
    }
    parts = select_parts(path, request);
    buf_repeat(call->out, request.quote, request.quote != '\0');
    buf_add(call->out, parts.data, parts.len);
    buf_repeat(call->out, request.quote, request.quote != '\0');
    free(path);
    buf_free(&text);
    return rc;
}

static size_t count_letter(struct span letters, char letter)
{
    size_t count = 0;

    for (size_t at = 0; at < letters.len; at++)
        count += ascii_lower(letters.data[at]) == letter;
    return count;
}

int macro_file_parts(const struct macro_call *call)
{
    struct span letters = span_after(call->function, 1);
    struct path_request request = {
        .directory = count_letter(letters, 'p') > 0,
        .parents = count_letter(letters, 'd'),
        .name = count_letter(letters, 'n') > 0,
        .extension = count_letter(letters, 'x') > 0,
        .bare = count_letter(letters, 'b') > 0,
        .absolute = count_letter(letters, 'f') > 0,
    };

    if (count_letter(letters, 'u') > 0)
        request.separator = '/';
    if (count_letter(letters, 'w') > 0)
        request.separator = '\\';
    if (count_letter(letters, 'q') > 0)
        request.quote = count_letter(letters, 'a') > 0 ? '\'' : '"';
    return add_parts(call, call->body, request);
}

int macro_basename(const struct macro_call *call)
{
    struct path_request request = { .name = true, .extension = true };
    struct span path = call->body;
    const char *comma = memrchr(path.data, ',', path.len);

    if (comma != NULL) {
        path.len = (size_t)(comma - path.data);
        request.drop = span_trim(span_after(call->body, path.len + 1));
    }
    return add_parts(call, path, request);
}

int macro_dirname(const struct macro_call *call)
{
    return add_parts(call, call->body, (struct path_request){ .directory = true });
}
