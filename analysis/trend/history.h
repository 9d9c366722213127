/* FORWARD */
#include "analysis/trend/trend_output.h"
