/* FORWARD */
#include "harness/audit/scan.h"
