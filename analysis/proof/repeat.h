/* FORWARD */
#include "analysis/study/command_line.h"
