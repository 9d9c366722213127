/* FORWARD */
#include "harness/profile/perf_record.h"
