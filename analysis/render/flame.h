/* FORWARD */
#include "analysis/report/flames.h"
