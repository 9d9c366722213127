/* FORWARD */
#include "harness/files/file_states.h"
