/* Makes the system calls that are hard to get from a shell. The first argument picks which. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static void* nothing(void* unused) { return unused; }

/* One call of each family. */
static int families(void) {
  struct stat about;
  char bytes[256];
  struct flock lock = {.l_type = F_WRLCK};
  struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "socket"};
  pthread_t thread;
  int failed = mkdir("folder", 0700);
  const int file = open("folder/one", O_CREAT | O_RDWR, 0600);
  failed |= fstat(file, &about) | stat("folder/one", &about);
  failed |= write(file, "abc", 3) != 3 || pread(file, bytes, 3, 0) != 3;
  failed |= ftruncate(file, 1) || fchmod(file, 0644) || fsync(file) || fcntl(file, F_SETLKW, &lock);
  lock.l_type = F_UNLCK;
  failed |= fcntl(file, F_SETLK, &lock) || close(file);
  const int folder = open("folder", O_DIRECTORY);
  failed |= syscall(SYS_getdents64, folder, bytes, sizeof bytes) < 0;
  failed |= renameat(folder, "one", folder, "two") || symlinkat("two", folder, "three");
  failed |= unlinkat(folder, "three", 0) || unlinkat(folder, "two", 0) || unlinkat(AT_FDCWD, "folder", AT_REMOVEDIR);
  const int server = socket(AF_UNIX, SOCK_STREAM, 0);
  failed |= bind(server, (struct sockaddr*)&address, sizeof address) || listen(server, 1);
  failed |= connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr*)&address, sizeof address) ||
            accept(server, NULL, NULL) < 0;
  failed |= pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL);
  if (fork() == 0) _exit(execlp("true", "true", NULL));
  return failed || wait(NULL) < 0 || kill(getpid(), 0) || usleep(1);
}

/* Writes a vector that lies in read-only memory, as writev and as sendmsg, and says what came of it. */
static int vectors(void) {
  static const struct iovec pieces[] = {{"abc", 3}, {"defg", 4}, {"hi", 2}};
  const struct msghdr message = {.msg_iov = (struct iovec*)pieces, .msg_iovlen = 3};
  int ends[2];
  char bytes[32] = "";
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return 1;
  const ssize_t first = writev(ends[0], pieces, 3);
  const ssize_t second = sendmsg(ends[0], &message, 0);
  if (read(ends[1], bytes, sizeof bytes - 1) < 0) return 1;
  const volatile size_t* length = &pieces[1].iov_len;
  return printf("%zd %zd %s, still %zu and %zu\n", first, second, bytes, *length, message.msg_iovlen) < 0;
}

static void on_signal(int number) { (void)!write(STDERR_FILENO, &number, 0); }

/* Reads stdin twice, with a handler that does or does not restart the read. */
static int interrupted(int flags) {
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = flags};
  sigaction(SIGUSR1, &action, NULL);
  for (int i = 0; i < 2; ++i) {
    char letter = '-';
    const ssize_t size = read(STDIN_FILENO, &letter, 1);
    printf("%c%s\n", letter, size < 0 ? strerrorname_np(errno) : "");
  }
  return 0;
}

static void* exec_echo(void* unused) {
  execl("/bin/echo", "echo", "from a thread", NULL);
  return unused;
}

static int exec_from_thread(void) {
  pthread_t thread;
  return pthread_create(&thread, NULL, exec_echo, NULL) || pause();
}

/* Talks to itself through a loopback port. */
static int port(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(4242), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  char letter = 0;
  if (bind(server, (struct sockaddr*)&address, sizeof address) || listen(server, 1) ||
      connect(client, (struct sockaddr*)&address, sizeof address)) {
    printf("%s\n", strerrorname_np(errno));
    return 0;
  }
  const int accepted = accept(server, NULL, NULL);
  return write(client, "x", 1) != 1 || read(accepted, &letter, 1) != 1;
}

static int ring(void) {
  char parameters[256] = "";
  return printf("%s\n", syscall(SYS_io_uring_setup, 1, parameters) < 0 ? strerrorname_np(errno) : "ok") < 0;
}

/* Waits for a signal that only its own alarm will send, and then makes a folder. */
static int alarmed(void) {
  const struct sigaction action = {.sa_handler = on_signal};
  sigset_t alarms;
  sigset_t none;
  sigemptyset(&none);
  sigemptyset(&alarms);
  sigaddset(&alarms, SIGALRM);
  sigprocmask(SIG_BLOCK, &alarms, NULL);
  sigaction(SIGALRM, &action, NULL);
  ualarm(200000, 0);
  sigsuspend(&none);
  return mkdir("first", 0700);
}

int main(int argc, char** argv) {
  const char* what = argc > 1 ? argv[1] : "";
  if (strcmp(what, "families") == 0) return families();
  if (strcmp(what, "vectors") == 0) return vectors();
  if (strcmp(what, "restart") == 0) return interrupted(SA_RESTART);
  if (strcmp(what, "no-restart") == 0) return interrupted(0);
  if (strcmp(what, "exec-from-thread") == 0) return exec_from_thread();
  if (strcmp(what, "port") == 0) return port();
  if (strcmp(what, "ring") == 0) return ring();
  if (strcmp(what, "alarmed") == 0) return alarmed();
  return 2;
}
