/* What an object file says about how it was made. */
#pragma once

#include "analysis/study/side.h"
#include "harness/inspect/image.h"

/* Makes a compiler write its flags into each object, where copying, archiving and stripping keep
 * them. It changes no code. */
#define MAKER_FLAG "-frecord-gcc-switches"

struct maker {
    bool compiled;      /* it names a compiler or a source in C or C++, as assembly does not */
    bool recorded;      /* by MAKER_FLAG, with a section for each function */
    enum frames frames; /* that the record asks for */
    bool omits_leaves;
    bool joined; /* from several compiled objects, as by ld -r */
    bool mixed;  /* and some of those have no record */
    bool has_ir;
};

/* @object is as object_code_each() gives it. */
struct maker maker_of(const struct image *object);
