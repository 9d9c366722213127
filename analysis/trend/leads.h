/* FORWARD */
#include "analysis/trend/trend.h"
