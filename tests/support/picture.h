#pragma once

/* An SVG's texts, a line each, as an XML parser has them. Fails on any element that is not inert.
 */
const char *picture_texts(const char *path);
