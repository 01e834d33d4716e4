/* endpoint.h - the HTTP port: read-only, bounded, and with TLS if it has a certificate. */
#ifndef ALLOT_ALLOTD_HTTP_ENDPOINT_H
#define ALLOT_ALLOTD_HTTP_ENDPOINT_H

#include <event2/http.h>

#include "base/buf.h"
#include "config/config.h"

#define TYPE_HTML "text/html; charset=utf-8"
#define TYPE_JSON "application/json"
#define TYPE_SCRIPT "text/javascript"
#define TYPE_TEXT "text/plain; charset=utf-8"

struct endpoint;
struct http_request; /* one GET or HEAD, until it is answered */

typedef void http_handler(void *context, struct http_request *request);

struct endpoint *endpoint_open(struct event_base *events, const struct config *config,
                               http_handler *handle, void *context, struct allot_err *err);
/* Every request must have been answered. Accepts NULL. */
void endpoint_close(struct endpoint *endpoint);

/* A reconfig, as in struct service: the certificate for new connections. `endpoint` may be NULL. */
struct endpoint_config;
struct endpoint_config *endpoint_prepare(const struct endpoint *endpoint,
                                         const struct config *config, struct allot_err *err);
void endpoint_commit(struct endpoint *endpoint, struct endpoint_config *next);
void endpoint_abort(struct endpoint_config *next);

/* Both are borrowed from the request. A parameter is trimmed, and "" if it is absent. */
const char *http_path(const struct http_request *request);
const char *http_parameter(const struct http_request *request, const char *name);

/* Both end the request, and the first frees `body`. */
void http_answer(struct http_request *request, int status, const char *type, struct buf *body);
void http_answer_text(struct http_request *request, int status, const char *line);

#endif
