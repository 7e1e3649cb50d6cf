#include "base/words.h"

#include "base/error.h"
#include "base/strv.h"

#define SPACES " \t\r\n"
#define SPECIAL SPACES "'\"\\|&;<>()$`*?[#~"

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
	AUTO_STRV char **words = calloc(howmany(strlen(line), 2) + 1, sizeof *words);

	if (!word || !words)
		return error_no_memory();
	for (char **next = words; *(line += strspn(line, SPACES)); next++) {
		if (!(line = take_word(line, word)))
			return -EINVAL;
		if (!(*next = strdup(word)))
			return error_no_memory();
	}
	if (!words[0])
		return error_set(EINVAL, "the command is empty");
	*ret = pointer_take(&words);
	return 0;
}

static void put_quoted(struct buffer *to, const char *word)
{
	buffer_puts(to, "'");
	for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
		buffer_append(to, word, (size_t)(quote - word));
		buffer_puts(to, "'\\''");
	}
	buffer_printf(to, "%s'", word);
}

const char *words_join(const char *const *words, struct buffer *to)
{
	buffer_puts(to, "");
	FOR_EACH_STRING (word, words) {
		buffer_puts(to, word > words ? " " : "");
		if (!**word || strpbrk(*word, SPECIAL))
			put_quoted(to, *word);
		else
			buffer_puts(to, *word);
	}
	return to->failed ? "" : (const char *)to->data;
}
