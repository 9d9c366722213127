/* FORWARD */
#include "analysis/stopping/goal.h"
