/* FORWARD */
#include "harness/inspect/object_code.h"
