/* What the build knows. The Makefile generates the values. */
#pragma once

extern const char config_version[];
extern const char config_private_dir[];
extern const char config_private_dir_from_library[];
/* These change with the sources, so that two builds never share a cached result or a pin. */
extern const char config_source_hash[];
extern const char config_bpf_hash[];
