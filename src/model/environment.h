/* The environment that a program gets. */
#pragma once

#include <stint/spec.h>

/* The caller frees the array. Its strings belong to the spec and to this process's environment. */
int environment_make(const struct stint_spec *spec, const char ***ret);

/* As getenv, in such an array. */
const char *environment_get(const char *const *entries, const char *name);
