/* A JSON text whose faults are reported as NAME:LINE:COLUMN. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/error.h"

struct document {
	const char *name;
	const char *text;
	size_t size;
	json_t *root;
	/* Takes a line for each warning, unless it is NULL. */
	struct buffer *warnings;
	unsigned warning_count;
};

/* A value, or NULL for one that is absent. The parent tells apart true and false, which are shared.
 */
struct item {
	struct document *document;
	json_t *parent;
	json_t *value;
	/* What messages call it: its key, or that of the array that it is in. */
	const char *key;
};

/* Fills in the root, which document_free releases. */
int document_parse(struct document *document, struct item *ret_root);
void document_free(struct document *document);

/* A member that is null counts as absent, as does any member of what is not an object. */
struct item item_member(struct item object, const char *key);
struct item item_element(struct item array, size_t index);

/* These accept an absent item, but for item_require. Keys are separated by spaces. */
int item_require(struct item item, json_type type);
int item_expect(struct item item, json_type type);
int item_expect_array(struct item item, json_type element);
int item_expect_object(struct item item, const char *keys);

/* Puts the item's position before the current message. An absent item has its parent's. */
void item_locate_error(struct item item);
#define item_error(item, ...) (error_format(__VA_ARGS__), item_locate_error(item), -EINVAL)

/* Whether anyone would see one more warning. */
bool document_warns(const struct document *document);
void item_warn(struct item item, const char *format, ...) PRINTF_LIKE(2, 3);
