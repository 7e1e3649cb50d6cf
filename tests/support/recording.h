/* What the tests of --trace and --profile share. */
#pragma once

/* Starts a program named "secret" that spins on the last CPU, outside any box. */
struct run *rival_start(void);

/* An SVG's texts, a line each, as an XML parser has them. Fails on any element that is not inert.
 */
const char *picture_texts(const char *path);
