/* FORWARD */
#include "analysis/decide/ticket.h"
