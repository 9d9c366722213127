/* FORWARD */
#include "analysis/stats/geomean.h"
