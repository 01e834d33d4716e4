#include "base/spelling.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

enum {
    NAME_BYTES_MAX = 80,
    EDITS_MAX = 2,
    BYTES_PER_EDIT = 5, /* short names are near one another by chance */
};

/* Insertions, deletions, replacements, and swaps of neighbours. */
static size_t count_edits(struct span a, struct span b)
{
    size_t rows[3][NAME_BYTES_MAX + 1] = { 0 };

    for (size_t i = 0; i <= a.len; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

        for (size_t j = 0; j <= b.len; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = above[j - 1] + (ascii_lower(a.data[i - 1]) != ascii_lower(b.data[j - 1]));
            row[j] = MIN(row[j], MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && ascii_lower(a.data[i - 1]) == ascii_lower(b.data[j - 2]) &&
                ascii_lower(a.data[i - 2]) == ascii_lower(b.data[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.len % 3][b.len];
}

void spelling_consider(struct spelling *spelling, const char *candidate)
{
    struct span typed = span_of(spelling->typed), known = span_of(candidate);
    size_t longer = MAX(typed.len, known.len);
    size_t allowed = MIN(EDITS_MAX, longer / BYTES_PER_EDIT);
    size_t edits;

    if (longer > NAME_BYTES_MAX || longer - MIN(typed.len, known.len) > allowed)
        return;
    edits = count_edits(typed, known);
    if (edits <= allowed && (spelling->nearest == NULL || edits < spelling->edits)) {
        spelling->nearest = candidate;
        spelling->edits = edits;
    }
}
