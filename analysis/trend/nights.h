/* FORWARD */
#include "analysis/trend/summary.h"
