#include "base/words.h"

#include "base/error.h"
#include "base/strv.h"

#define SPACES " \t\r\n"

/* Gives where the word ends, or NULL. */
static const char *take_word(const char *at, char *to)
{
	char quote = '\0';

	for (; *at && (quote || !strchr(SPACES, *at)); at++) {
		if (*at == quote) {
			quote = '\0';
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = *at;
		} else if (!quote && strchr("|&;<>", *at)) {
			error_format(
				"\"%c\" needs a shell: write sh -c '...' sh, or put it in a script",
				*at);
			return NULL;
		} else {
			if (*at == '\\' && at[1] &&
			    (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
				at++;
			*to++ = *at;
		}
	}
	*to = '\0';
	if (quote)
		error_format("a %c is not closed", quote);
	return quote ? NULL : at;
}

int words_split(const char *line, char ***ret)
{
	AUTO_FREE char *word = malloc(strlen(line) + 1);
	AUTO_STRV char **words = NULL;

	while (*(line += strspn(line, SPACES))) {
		if (word && !(line = take_word(line, word)))
			return -EINVAL;
		if (!word || strv_append(&words, word) < 0)
			return error_no_memory();
	}
	if (!words)
		return error_set(EINVAL, "the command is empty");
	*ret = pointer_take(&words);
	return 0;
}
