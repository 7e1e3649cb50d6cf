#include "daemon/config.h"

#include <ctype.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>

#include "base/error.h"
#include "base/io.h"
#include "base/strv.h"
#include "base/text.h"
#include "daemon/config_ini.h"
#include "model/builtin.h"
#include "model/options.h"

#define FILE_MAX (4 * MIB)
#define LIST_MAX 256
/* Of the accounts that are compared with a misspelt one. A directory service may have millions. */
#define GUESSES_MAX 2000

/* In the order in which they override each other. */
enum scope {
	SCOPE_DAEMON,
	SCOPE_DEFAULT,
	SCOPE_GROUP,
	SCOPE_USER,
	SCOPE_COUNT,
};

static const char *const scope_names[] = {"stintd", "default", "group", "user"};

struct section {
	enum scope scope;
	id_t id;
	unsigned given; /* a bit for each row of keys[] */
	struct quota quota;
};

struct config {
	cpu_set_t cpus;
	struct buffer sections;
};

static size_t section_count(const struct config *config)
{
	return config->sections.size / sizeof(struct section);
}

static struct section *section_at(const struct config *config, size_t index)
{
	return (struct section *)config->sections.data + index;
}

static int refuse_word(const char *noun, const struct text_guess *guess, const char *choices)
{
	if (guess->best)
		return error_set(EINVAL, "unknown %s \"%.64s\". Did you mean \"%s\"?", noun,
				 guess->typed, guess->best);
	return error_set(EINVAL, "unknown %s \"%.64s\". %s", noun, guess->typed, choices);
}

static int check_policy(const char *name)
{
	struct text_guess guess = {.typed = name};

	text_guess_offer(&guess, POLICIES_FILES);
	text_guess_offer(&guess, POLICIES_NO_SANDBOX);
	for (const struct builtin_policy *policy = builtin_policies; policy->name; policy++)
		text_guess_offer(&guess, policy->name);
	if (guess.best && streq(guess.best, name))
		return 0;
	return refuse_word("policy", &guess,
			   "Use the names in \"stint policy list\", " POLICIES_FILES
			   " or " POLICIES_NO_SANDBOX "; or else any or none, alone");
}

static int check_device(const char *pattern)
{
	if (*pattern == '/')
		return 0;
	return error_set(EINVAL,
			 "\"%.64s\" is not a path such as /dev/nvidia*. Any and none stand alone",
			 pattern);
}

#define AT(field) offsetof(struct quota, field)

static const struct option_row keys[] = {
	{"cores", 0, OPTION_CORES, AT(cores), .max = CPU_SETSIZE},
	{"memory", 0, OPTION_SIZE, AT(memory_bytes), .min = MIB, .max = GIB * MIB},
	{"pids", 0, OPTION_COUNT, AT(pids), .max = 4 * MIB},
	{"boxes", 0, OPTION_COUNT, AT(boxes), .max = 64 * KIB},
	{"queue", 0, OPTION_COUNT, AT(queue), .max = MIB},
	{"time", 0, OPTION_DURATION, AT(time_ns), .min = STINT_MSEC,
	 .max = 365 * UINT64_C(86400) * STINT_SEC},
	{"policies", 0, OPTION_LIST, AT(policies), .check = check_policy},
	{"devices", 0, OPTION_LIST, AT(devices), .check = check_device},
	{"net", 0, OPTION_FLAG, .offset = AT(net)},
	{0},
};

static unsigned bit_of(const struct option_row *key)
{
	return 1U << (key - keys);
}

static char ***list_of(const struct option_row *key, struct section *section)
{
	return (char ***)option_list(key, &section->quota);
}

/* Takes off blanks, and then one pair of quotes. */
static char *unquote(char *text)
{
	size_t length;

	text += strspn(text, " \t");
	for (length = strlen(text); length > 0 && isblank((unsigned char)text[length - 1]);)
		text[--length] = '\0';
	if (length < 2 || !strchr("\"'", *text) || strchr(text + 1, *text) != text + length - 1)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

static const char *next_account(enum scope scope)
{
	const struct passwd *user = scope == SCOPE_USER ? getpwent() : NULL;
	const struct group *group = scope == SCOPE_GROUP ? getgrent() : NULL;

	return user ? user->pw_name : group ? group->gr_name : NULL;
}

static int refuse_account(enum scope scope, const char *typed)
{
	struct text_guess guess = {.typed = typed};
	char best[LOGIN_NAME_MAX];
	const char *name;

	for (int i = 0; i < GUESSES_MAX && (name = next_account(scope)); i++) {
		text_guess_offer(&guess, name);
		if (guess.best == name) {
			snprintf(best, sizeof best, "%s", name);
			guess.best = best;
		}
	}
	endpwent();
	endgrent();
	return refuse_word(scope_names[scope], &guess, "Give a name that exists, or a number");
}

static int find_account(enum scope scope, const char *name, id_t *ret)
{
	const struct passwd *user;
	const struct group *group;

	errno = 0;
	if (*name && !name[strspn(name, "0123456789")]) {
		const unsigned long long number = strtoull(name, NULL, 10);

		if (number >= UINT32_MAX)
			return error_set(ERANGE, "%.64s is too large for an id", name);
		*ret = (id_t)number;
	} else if (scope == SCOPE_USER && (user = getpwnam(name))) {
		*ret = user->pw_uid;
	} else if (scope == SCOPE_GROUP && (group = getgrnam(name))) {
		*ret = group->gr_gid;
	} else if (errno == EIO || errno == EMFILE || errno == ENFILE || errno == ENOMEM ||
		   errno == EINTR) {
		/* Any other may only mean that there is no such name. */
		return error_errno("cannot look up the %s %.64s", scope_names[scope], name);
	} else {
		return refuse_account(scope, name);
	}
	return 0;
}

int config_find_group(const char *name, gid_t *ret)
{
	return find_account(SCOPE_GROUP, name, ret);
}

static int open_section(void *data, char *title)
{
	struct config *config = data;
	char *rest = unquote(title);
	const char *word = strsep(&rest, " \t:"), *name = rest ? unquote(rest) : "";
	struct text_guess guess = {.typed = word};
	struct section section = {0};
	int r = 0;

	for (; section.scope < SCOPE_COUNT && strcasecmp(word, scope_names[section.scope]) != 0;
	     section.scope++)
		text_guess_offer(&guess, scope_names[section.scope]);
	if (section.scope == SCOPE_COUNT)
		return refuse_word("section", &guess,
				   "Use [stintd], [default], [group NAME] or [user NAME]");
	if (section.scope >= SCOPE_GROUP && !*name)
		r = error_set(EINVAL, "whose section is this? Write [%s NAME]",
			      scope_names[section.scope]);
	else if (section.scope >= SCOPE_GROUP)
		r = find_account(section.scope, name, &section.id);
	else if (*name)
		r = error_set(EINVAL, "[%s] takes no name", word);
	if (r < 0)
		return r;
	buffer_put(&config->sections, &section, sizeof section);
	return buffer_check(&config->sections);
}

static int parse_flag(const char *text, bool *ret)
{
	static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};

	for (size_t i = 0; i < LENGTH(words); i++)
		if (strcasecmp(text, words[i]) == 0) {
			*ret = i % 2;
			return 0;
		}
	return error_set(EINVAL, "\"%.64s\" is neither yes nor no", text);
}

/* A key that is repeated in its section adds to the list. */
static int parse_list(const struct option_row *key, struct section *section, char *text)
{
	const bool any = strcasecmp(text, "any") == 0 || strcasecmp(text, "all") == 0;
	const bool none = strcasecmp(text, "none") == 0;
	char ***list = list_of(key, section), *item;
	int r = 0;

	if (section->given & bit_of(key) && (any || none || !*list || !**list))
		return error_set(EINVAL, "any and none cannot be combined with another line");
	if (none)
		return (*list = strv_copy(NULL)) ? 0 : error_no_memory();
	while (!any && r >= 0 && (item = strsep(&text, ", \t"))) {
		item = unquote(item);
		if (strv_length(strv_const(*list)) == LIST_MAX && *item)
			r = error_set(E2BIG, "more than the limit of %d entries", LIST_MAX);
		else if (*item && (r = key->check(item)) >= 0)
			r = strv_append(list, item);
	}
	return r >= 0 && !any && !*list ? error_set(EINVAL, "the list is empty. Write none") : r;
}

/* As the command line does, but for the dashes in its messages. */
static int parse_number(const struct option_row *key, struct quota *quota, const char *text)
{
	char message[ERROR_MAX];
	int r = option_parse(key, quota, strcasecmp(text, "all") == 0 ? "all" : text);

	if (r < 0) {
		snprintf(message, sizeof message, "%s", error_message());
		error_format("%s", strchr(message, ' ') + 1);
	}
	return r;
}

static int parse_value(const struct option_row *key, struct config *config, struct section *section,
		       char *text)
{
	if (!*text)
		return error_set(EINVAL, "the value is empty. Give one, or leave the line out");
	if (key->kind == OPTION_LIST)
		return parse_list(key, section, text);
	if (section->given & bit_of(key))
		return error_set(EINVAL, "given twice in this section");
	if (section->scope == SCOPE_DAEMON)
		return cpus_parse(text, &config->cpus);
	if (key->kind == OPTION_FLAG)
		return parse_flag(text, &section->quota.net);
	if (key->kind == OPTION_CORES && strpbrk(text + 1, "-,"))
		return error_set(EINVAL,
				 "here it is a number of cores. The list of CPUs goes in [stintd]");
	return parse_number(key, &section->quota, text);
}

static int set_key(void *data, const char *name, char *value)
{
	struct config *config = data;
	struct text_guess guess = {.typed = name};
	const struct option_row *key = keys;
	struct section *section;
	int r;

	if (section_count(config) == 0)
		return error_set(EINVAL, "\"%.64s\" is in no section. Put [default] above it",
				 name);
	section = section_at(config, section_count(config) - 1);
	for (; key->name && strcasecmp(name, key->name) != 0; key++)
		text_guess_offer(&guess, key->name);
	if (!key->name)
		return refuse_word(
			"key", &guess,
			"Use cores, memory, pids, boxes, queue, time, policies, devices or net");
	if (section->scope == SCOPE_DAEMON && key->kind != OPTION_CORES)
		return error_set(EINVAL, "[stintd] takes only cores. Put %s in [default]",
				 key->name);
	r = parse_value(key, config, section, unquote(value));
	section->given |= bit_of(key);
	return r < 0 ? error_wrap(r, "%s", key->name) : 0;
}

int config_parse(const char *name, const char *text, size_t size, struct config **ret)
{
	struct config *config = calloc(1, sizeof *config);
	int r;

	if (!config)
		return error_no_memory();
	r = config_ini_parse(name, text, size,
			     &(struct ini_handlers){open_section, set_key, config});
	if (r < 0)
		config_free(config);
	else
		*ret = config;
	return r;
}

int config_load(const char *path, struct config **ret)
{
	AUTO_BUFFER struct buffer text = {0};
	int r = io_read_file(AT_FDCWD, path ?: CONFIG_PATH, FILE_MAX, &text);

	if (r < 0 && (path || r != -ENOENT))
		return r;
	return config_parse(path ?: CONFIG_PATH, text.size ? (const char *)text.data : "",
			    text.size, ret);
}

void config_free(struct config *config)
{
	if (!config)
		return;
	for (size_t i = 0; i < section_count(config); i++)
		FOR_EACH_OPTION (key, keys)
			if (key->kind == OPTION_LIST)
				strv_free(list_of(key, section_at(config, i)));
	buffer_free(&config->sections);
	free(config);
}

const cpu_set_t *config_cpus(const struct config *config)
{
	return &config->cpus;
}

static bool applies(const struct section *section, uid_t uid, const gid_t *groups, size_t count)
{
	for (size_t i = 0; section->scope == SCOPE_GROUP && i < count; i++)
		if (groups[i] == section->id)
			return true;
	return section->scope == SCOPE_DEFAULT ||
	       (section->scope == SCOPE_USER && section->id == uid);
}

static void override(struct quota *quota, const struct section *section)
{
	FOR_EACH_OPTION (key, keys) {
		if (!(section->given & bit_of(key)))
			continue;
		if (key->kind == OPTION_LIST)
			*option_list(key, quota) = *option_list(key, &section->quota);
		else
			option_set_number(key, quota, option_number(key, &section->quota));
	}
}

struct quota config_quota(const struct config *config, uid_t uid, const gid_t *groups,
			  size_t group_count)
{
	struct quota quota = {
		.cores = STINT_CORES_ALL,
		.pids = 4096,
		.boxes = 64,
		.queue = 1024,
		.time_ns = 3600 * STINT_SEC,
		.net = true,
	};

	for (enum scope scope = SCOPE_DEFAULT; scope < SCOPE_COUNT; scope++)
		for (size_t i = 0; i < section_count(config); i++)
			if (section_at(config, i)->scope == scope &&
			    applies(section_at(config, i), uid, groups, group_count))
				override(&quota, section_at(config, i));
	return quota;
}
