#include "cli/bench/lineup.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/strv.h"
#include "base/words.h"

/* Of a scan's numbers, on each side of the point, so that they fit 64 bits at one scale. */
#define DIGITS_MAX 9
#define WHOLE_DIGITS_MAX 18
/* The kernel's limit on one argument. */
#define LINE_MAX_BYTES (128 * KIB - 1)

static int too_many(void)
{
	return error_set(E2BIG, "that makes more commands than the limit of %d",
			 STINT_CANDIDATES_MAX);
}

static int add_value(struct values *values, const char *text)
{
	if (values->count == STINT_CANDIDATES_MAX)
		return too_many();
	if (!values->texts)
		values->texts = calloc(STINT_CANDIDATES_MAX + 1, sizeof *values->texts);
	if (!values->texts || !(values->texts[values->count++] = strdup(text)))
		return error_no_memory();
	return 0;
}

static int split_list(const char *list, struct values *values)
{
	AUTO_FREE char *value = malloc(strlen(list) + 1);

	for (size_t length = 0; value; list++) {
		int r;

		if (*list && *list != ',') {
			list += list[0] == '\\' && (list[1] == ',' || list[1] == '\\');
			value[length++] = *list;
			continue;
		}
		value[length] = '\0';
		length = 0;
		r = add_value(values, value);
		if (r < 0 || !*list)
			return r;
	}
	return error_no_memory();
}

static int decimals_of(const char *number)
{
	const char *point = strchr(number, '.');

	return point ? (int)strnlen(point + 1, DIGITS_MAX) : 0;
}

/* In units of the last decimal place, so that steps of 0.1 add up exactly. */
static int parse_decimal(const char *text, int decimals, int64_t *ret)
{
	const char *at = text + (*text == '-'), *digits = "0123456789";
	const size_t whole = strspn(at, digits);
	const char *fraction = at + whole + (at[whole] == '.');
	const size_t places = strspn(fraction, digits);

	if (whole + places == 0 || fraction[places] || places > DIGITS_MAX ||
	    whole + (size_t)decimals > WHOLE_DIGITS_MAX)
		return error_set(
			EINVAL,
			"\"%.64s\" is not a number such as 8 or 0.25, of up to %d digits and %d decimals",
			text, WHOLE_DIGITS_MAX, DIGITS_MAX);
	*ret = 0;
	for (size_t i = 0; i < whole + (size_t)decimals; i++)
		*ret = 10 * *ret +
		       (i < whole            ? at[i]
			: i - whole < places ? fraction[i - whole]
					     : '0') -
		       '0';
	*ret = *text == '-' ? -*ret : *ret;
	return 0;
}

static int list_scan(const struct parameter *scan, const char *step_text, struct values *values)
{
	const int shown = MAX(decimals_of(scan->from), decimals_of(step_text ?: "1"));
	const int decimals = MAX(shown, decimals_of(scan->to));
	int64_t from, to, step, scale = 1;
	int r;

	if ((r = parse_decimal(scan->from, decimals, &from)) < 0 ||
	    (r = parse_decimal(scan->to, decimals, &to)) < 0 ||
	    (r = parse_decimal(step_text ?: "1", decimals, &step)) < 0)
		return r;
	for (int i = 0; i < decimals; i++)
		scale *= 10;
	if (decimals > 0 && !step_text)
		return error_set(EINVAL, "a scan of fractions needs its step: add -D DELTA");
	if (step <= 0 || from > to)
		return error_set(
			EINVAL,
			"a scan goes upwards: MIN may not exceed MAX, and the step must be more than 0");
	for (int64_t value = from; r >= 0 && value <= to; value += step) {
		char text[48];

		snprintf(text, sizeof text, "%s%" PRId64 "%s%.*" PRId64, value < 0 ? "-" : "",
			 imaxabs(value) / scale, decimals ? "." : "", MIN(decimals, DIGITS_MAX),
			 imaxabs(value) % scale);
		/* MAX may have more decimals than any value needs. */
		text[strlen(text) - (size_t)(decimals - shown + (decimals > 0 && shown == 0))] =
			'\0';
		r = add_value(values, value == from ? scan->from : text);
	}
	return r;
}

static int list_values(const struct settings *settings, struct lineup *lineup, size_t *ret_count)
{
	*ret_count = strv_length(settings->commands);
	for (size_t i = 0; i < settings->parameter_count; i++) {
		const struct parameter *parameter = &settings->parameters[i];
		int r = parameter->list ? split_list(parameter->list, &lineup->values[i])
					: list_scan(parameter, settings->step, &lineup->values[i]);

		for (size_t other = 0; r >= 0 && other < i; other++)
			if (streq(parameter->name, settings->parameters[other].name))
				r = error_set(EINVAL, "it is given twice");
		if (r < 0)
			return error_wrap(r, "the parameter \"%.64s\"", parameter->name);
		*ret_count *= lineup->values[i].count;
		if (*ret_count > STINT_CANDIDATES_MAX)
			break;
	}
	return *ret_count > STINT_CANDIDATES_MAX ? too_many() : 0;
}

/* In one pass, so that a value is never searched for a parameter. Marks those that it found. */
static int substitute(const struct settings *settings, const struct contender *contender,
		      const char *text, unsigned *used, char **ret)
{
	AUTO_BUFFER struct buffer to = {0};

	while (*text && to.size <= LINE_MAX_BYTES) {
		const char *rest = NULL;

		for (size_t i = 0; *text == '{' && !rest && i < settings->parameter_count; i++) {
			rest = after_prefix(text + 1, settings->parameters[i].name);
			rest = rest ? after_prefix(rest, "}") : NULL;
			*used |= (unsigned)!!rest << i;
			buffer_printf(&to, "%s", rest ? contender->values[i] : "");
		}
		if (!rest)
			buffer_put(&to, text, 1);
		text = rest ?: text + 1;
	}
	buffer_puts(&to, "");
	if (to.size > LINE_MAX_BYTES)
		return error_set(E2BIG, "a command is longer than the limit of 128 KiB");
	*ret = to.failed ? NULL : pointer_take(&to.data);
	return *ret ? 0 : error_no_memory();
}

int lineup_words(const struct settings *settings, const char *line, char ***ret)
{
	if (!settings->shell)
		return words_split(line, ret);
	*ret = strv_copy(strv_const(settings->shell));
	return !*ret || strv_append(ret, "-c") < 0 || strv_append(ret, line) < 0 ? error_no_memory()
										 : 0;
}

static int make_hook(const struct settings *settings, struct contender *contender, enum hook hook,
		     const char *text)
{
	AUTO_FREE char *line = NULL;
	int r = substitute(settings, contender, text, &(unsigned){0}, &line);

	if (r >= 0 && line[strspn(line, " \t\r\n")])
		r = lineup_words(settings, line, &contender->hooks[hook]);
	return r < 0 ? error_wrap(r, "--%s", hook_names[hook]) : 0;
}

static int make_label(const struct settings *settings, struct contender *contender,
		      const char *name)
{
	AUTO_BUFFER struct buffer label = {0};
	bool opened = false;
	unsigned used = 0;
	int r = substitute(settings, contender, name, &used, &contender->name);

	if (r < 0)
		return r;
	buffer_printf(&label, "%s", contender->name);
	for (size_t i = 0; i < settings->parameter_count; i++)
		if (!(used >> i & 1)) {
			buffer_printf(&label, "%s%s = %s", opened ? ", " : " (",
				      settings->parameters[i].name, contender->values[i]);
			opened = true;
		}
	buffer_printf(&label, "%s", opened ? ")" : "");
	contender->label = label.failed ? NULL : pointer_take(&label.data);
	return contender->label ? 0 : error_no_memory();
}

/* How often the options that go with a command were given. */
struct lengths {
	size_t commands, names, hooks[HOOKS];
};

/* The commands vary fastest, and then the first parameter. */
static int make_contender(const struct settings *settings, const struct lengths *lengths,
			  const struct lineup *lineup, size_t index)
{
	struct contender *contender = &lineup->contenders[index];
	const char *command = settings->commands[index % lengths->commands];
	const size_t name =
		settings->parameter_count && lengths->names ? index % lengths->names : index;
	int r;

	for (size_t i = 0, rest = index / lengths->commands; i < settings->parameter_count; i++) {
		const size_t count = lineup->values[i].count;

		contender->values[i] = lineup->values[i].texts[rest % count];
		rest /= count;
	}
	if ((r = substitute(settings, contender, command, &(unsigned){0}, &contender->line)) < 0 ||
	    (r = make_label(settings, contender,
			    name < lengths->names ? settings->names[name] : command)) < 0)
		return r;
	r = lineup_words(settings, contender->line, &contender->words);
	if (r < 0)
		return error_wrap(r, "\"%.64s\"", contender->line);
	for (enum hook hook = 0; r >= 0 && hook < HOOKS; hook++)
		if (lengths->hooks[hook] > 0)
			r = make_hook(settings, contender, hook,
				      settings->hooks[hook][index % lengths->hooks[hook]]);
	return r;
}

static int check_length(const char *option, size_t length, size_t typed, size_t count)
{
	if (length <= 1 || length == typed || length == count)
		return 0;
	return error_set(
		EINVAL, "--%s is given %zu times for %zu command%s: give it once, or once for each",
		option, length, count, count == 1 ? "" : "s");
}

int lineup_make(const struct settings *settings, struct lineup *lineup)
{
	struct lengths lengths = {.commands = strv_length(settings->commands),
				  .names = strv_length(settings->names)};
	size_t count;
	int r = list_values(settings, lineup, &count);

	for (enum hook hook = 0; r >= 0 && hook < HOOKS; hook++) {
		lengths.hooks[hook] = strv_length(settings->hooks[hook]);
		r = check_length(hook_names[hook], lengths.hooks[hook], lengths.commands, count);
	}
	if (r >= 0 && (settings->parameter_count || lengths.names > count))
		r = check_length("command-name", lengths.names, lengths.commands, count);
	if (r < 0)
		return r;
	lineup->contenders = calloc(count, sizeof *lineup->contenders);
	if (!lineup->contenders)
		return error_no_memory();
	while (r >= 0 && lineup->count < count)
		r = make_contender(settings, &lengths, lineup, lineup->count++);
	return r;
}

void lineup_free(struct lineup *lineup)
{
	for (size_t i = 0; i < lineup->count; i++) {
		struct contender *contender = &lineup->contenders[i];

		free(contender->line);
		free(contender->name);
		free(contender->label);
		strv_free(&contender->words);
		for (size_t hook = 0; hook < HOOKS; hook++)
			strv_free(&contender->hooks[hook]);
	}
	free(lineup->contenders);
	for (size_t i = 0; i < PARAMETERS_MAX; i++)
		strv_free(&lineup->values[i].texts);
}
