#include "sandbox/system.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>

#include "base/error.h"
#include "base/io.h"
#include "base/path.h"
#include "base/strv.h"

static const char *const directories[] = {
	"/usr",
	"/bin",
	"/sbin",
	"/lib",
	"/lib32",
	"/lib64",
	"/libx32",
	"/nix/store",
	"/gnu/store",
	"/sys/devices/system/cpu",
	"/etc/ssl/certs",
	"/etc/ssl/openssl.cnf",
	"/etc/pki/ca-trust/extracted",
	"/etc/pki/tls/certs",
	NULL,
};

/* Patterns for what programs need in /etc. It holds secrets too, so the rest is left out. */
static const char *const settings[] = {
	"ld.so.cache",     "alternatives", "localtime", "os-release", "java*", "python3*", "perl",
	"fonts",           "fpc*",         "gnucobol",  "mono",       "R",     "php",      "texmf",
	"crypto-policies", NULL,
};
static const char *const network_settings[] = {
	"hosts", "resolv.conf", "gai.conf", "services", "protocols", NULL,
};

static bool matches(const char *const *patterns, const char *name)
{
	FOR_EACH_STRING (pattern, patterns)
		if (**pattern == *name && fnmatch(*pattern, name, 0) == 0)
			return true;
	return false;
}

static bool is_setting(const char *name, bool net)
{
	return matches(settings, name) || (net && matches(network_settings, name));
}

bool system_shows(const char *path, bool net)
{
	const char *rest = path_beneath(path, "/etc");
	char name[PATH_MAX];

	FOR_EACH_STRING (directory, directories)
		if (path_beneath(path, *directory))
			return true;
	return rest && path_next(&rest, name) && is_setting(name, net);
}

static int make_parents(const char *path)
{
	char parent[PATH_MAX];

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*(char *)mempcpy(parent, path, (size_t)(slash - path)) = '\0';
		if (mkdir(parent, 0755) < 0 && errno != EEXIST)
			return -1;
	}
	return 0;
}

/* A link has a target. Most parents exist, so they are made only when that has failed. */
static int make_entry(const char *here, mode_t type, const char *target)
{
	for (int tries = 0;; tries++) {
		int r = target            ? symlink(target, here)
			: type == S_IFDIR ? mkdir(here, 0755)
					  : mknod(here, S_IFREG | 0444, 0);

		if (r == 0 || errno != ENOENT || tries > 0 || make_parents(here) < 0)
			return r;
	}
}

static int bind_here(const char *source, const char *path, mode_t type)
{
	if (make_entry(path + 1, type, NULL) < 0 ||
	    mount(source, path + 1, NULL, MS_BIND | MS_REC, NULL) < 0)
		return error_errno("cannot show %s", path);
	return 0;
}

/* A link into /usr stays one: /bin needs no mount then, and localtime keeps its zone's name. */
static bool leads_into_usr(const char *path, char target[PATH_MAX])
{
	ssize_t length = readlink(path, target, PATH_MAX - 1);
	char absolute[PATH_MAX];

	target[MAX(length, 0)] = '\0';
	return length > 0 && path_join(path, "..", absolute) >= 0 &&
	       path_join(absolute, target, absolute) >= 0 && path_beneath(absolute, "/usr");
}

static int add_if_present(const char *path)
{
	char target[PATH_MAX];
	struct stat status;
	const bool found = lstat(path, &status) == 0;

	if (found && !S_ISLNK(status.st_mode))
		return bind_here(path, path, status.st_mode & S_IFMT);
	if (found && leads_into_usr(path, target))
		return make_entry(path + 1, S_IFLNK, target) < 0
			       ? error_errno("cannot show %s", path)
			       : 0;
	/* The kernel would follow a link such as "../run/x" up to "/", and there into the new root.
	 */
	if (!realpath(path, target) || stat(target, &status) < 0)
		return errno == ENOENT || errno == EACCES ? 0 : error_errno("cannot show %s", path);
	return bind_here(target, path, status.st_mode & S_IFMT);
}

static int add_settings(bool net)
{
	DIR *etc = opendir("/etc");
	const struct dirent *entry;
	char path[PATH_MAX];
	int r = 0;

	if (!etc)
		return error_errno("cannot read /etc");
	while (r >= 0 && (errno = 0, entry = readdir(etc)))
		if (is_setting(entry->d_name, net)) {
			snprintf(path, sizeof path, "/etc/%s", entry->d_name);
			r = add_if_present(path);
		}
	if (r >= 0 && errno)
		r = error_errno("cannot read /etc");
	closedir(etc);
	return r;
}

static int add_file(const char *path, const char *text)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	if (fd < 0 || io_write_all(fd, text, strlen(text)) < 0)
		return error_errno("cannot make /%s", path);
	return 0;
}

/* The host's lists would name its users and its neighbours. */
int system_write_names(const struct identity *identity)
{
	char users[160], groups[80];
	int r;

	snprintf(
		users, sizeof users,
		"root:x:0:0::/:/bin/sh\nbox:x:%u:%u::/tmp:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n",
		identity->uid, identity->gid);
	snprintf(groups, sizeof groups, "root:x:0:\nbox:x:%u:\nnogroup:x:65534:\n", identity->gid);
	r = add_file("etc/passwd", users);
	return r < 0 ? r : add_file("etc/group", groups);
}

int system_add_host_files(const struct identity *identity, bool net)
{
	int r = mkdir("etc", 0755) < 0 ? error_errno("cannot make /etc")
				       : system_write_names(identity);

	if (r >= 0 && !net)
		r = add_file("etc/hosts",
			     "127.0.0.1 localhost " SYSTEM_HOSTNAME "\n::1 localhost\n");
	FOR_EACH_STRING (directory, directories)
		if (r >= 0)
			r = add_if_present(*directory);
	return r < 0 ? r : add_settings(net);
}

static int add_nodes(const struct identity *identity)
{
	static const struct {
		const char *path;
		unsigned major, minor;
	} devices[] = {{"/dev/null", 1, 3},   {"/dev/zero", 1, 5},    {"/dev/full", 1, 7},
		       {"/dev/random", 1, 8}, {"/dev/urandom", 1, 9}, {"/dev/tty", 5, 0}};
	int r = 0;

	for (size_t i = 0; r >= 0 && i < LENGTH(devices); i++)
		if (!identity->own_uid || mknod(devices[i].path + 1, S_IFCHR | 0666,
						makedev(devices[i].major, devices[i].minor)) < 0)
			r = bind_here(devices[i].path, devices[i].path, S_IFCHR);
	return r;
}

int system_add_devices(const struct identity *identity)
{
	static const char *const links[][2] = {
		{"/proc/self/fd", "dev/fd"},       {"/proc/self/fd/0", "dev/stdin"},
		{"/proc/self/fd/1", "dev/stdout"}, {"/proc/self/fd/2", "dev/stderr"},
		{"pts/ptmx", "dev/ptmx"},
	};

	if (mkdir("dev", 0755) < 0 || mkdir("dev/pts", 0755) < 0 || mkdir("proc", 0755) < 0)
		return error_errno("cannot make /dev and /proc");
	for (size_t i = 0; i < LENGTH(links); i++)
		if (symlink(links[i][0], links[i][1]) < 0)
			return error_errno("cannot make /%s", links[i][1]);
	return add_nodes(identity);
}

int system_mount_kernel_files(void)
{
	if (mount("devpts", "dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "ptmxmode=666,max=64") < 0)
		return error_errno("cannot make /dev/pts");
	/* hidepid keeps init, and so stint's command line, out of sight. */
	if (mount("proc", "proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, "hidepid=ptraceable") ==
	    0)
		return 0;
	if (errno != EPERM)
		return error_errno("cannot mount /proc");
	return error_set(ENOTSUP,
			 "cannot mount a private /proc, since parts of this one are covered. "
			 "Start the container with --security-opt systempaths=unconfined "
			 "(Podman: unmask=ALL), or use --no-sandbox");
}
