/* The old names, until the last caller uses harness/profile/job_sampler.h. */
#include "harness/profile/file_samples.h"
#define tally file_samples
#define tally_release file_samples_release
#define ticks total
#define stops_sample file_samples_take_by_stopping
