/* FORWARD */
#include "analysis/stats/estimate.h"
