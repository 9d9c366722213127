/* Runs a build's own link command again, with gaps after the sections of its objects. */
#pragma once

#include "harness/inspect/object_code.h"
#include "harness/sandbox/view.h"
#include "harness/shim/link.h"

/* A gap puts the next function anywhere in a cache line. An offset before the first function puts
 * all of them anywhere in a page. */
enum { CACHE_LINE = 64, PAGE = 4096, OFFSET_STEP = 16 };

/* The name of the linked file in a request's folder. */
#define LINKER_OUTPUT "output"

struct linker_input {
    char *path; /* as the linker is given it when it has no gaps */
    struct object_code code;
    size_t first; /* the sections of all inputs are numbered together; this is its first */
};

/* It starts with only its @link and its @view. */
struct linker {
    const struct link *link;
    const struct view *view;     /* in which the build linked */
    struct linker_input *inputs; /* one for each of the link's objects */
    size_t input_count;
    size_t section_count;
};

struct link_request {
    const char *folder;   /* takes the padded inputs and the output */
    const uint32_t *gaps; /* by the number of the section; NULL: none */
    struct strlist first; /* arguments to put before the first object */
    struct strlist last;  /* and after all others */
    double seconds;       /* the result: how long the linker itself ran */
};

void link_request_release(struct link_request *request);

/* Reads the link's inputs. It may keep files in @folder, which must then outlast the @linker. Fails
 * if the link cannot be repeated. */
bool linker_open(struct linker *linker, const char *folder, struct error *err);
/* Several processes may call this at once, for requests with different folders. */
bool linker_run(const struct linker *linker, struct link_request *request, struct error *err);
void linker_release(struct linker *linker);
