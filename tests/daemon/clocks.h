/* The files whose sizes steer the clocks of $BUILD/tests/stintd-steered. */
#pragma once

#define CLOCK_SECONDS_AHEAD "seconds-ahead"
#define CLOCK_CPU_FACTOR "cpu-factor"
