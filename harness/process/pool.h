/* FORWARD */
#include "harness/process/workers.h"
