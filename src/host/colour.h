/* Whether a stream takes colour. */
#pragma once

#include <stdbool.h>

bool colour_wanted(int fd);
