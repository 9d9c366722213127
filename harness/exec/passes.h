/* FORWARD */
#include "harness/exec/counters.h"
