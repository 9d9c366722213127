/* FORWARD */
#include "analysis/trend/recent_nights.h"
