/* FORWARD */
#include "harness/profile/profile_builder.h"
