/* Uses of the kernel that the languages on a test machine do not make. The first argument picks one. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/aio_abi.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kUnavailable = 77 };

static int leave(void* unused) { _exit(unused != NULL); }

static int clone_child(int exit_signal) {
  static char stack[1 << 16];
  int child = -1;
  clone(leave, stack + sizeof stack, CLONE_VFORK | CLONE_VM | CLONE_PIDFD | exit_signal, NULL, &child);
  return child;
}

static void reap(int child) {
  siginfo_t info;
  syscall(SYS_waitid, P_PIDFD, child, &info, WEXITED | __WALL, NULL);
}

/* What os.checkPidfd does in some version of Go, with an exit signal of -1 for no clone. Then it makes a
 * folder, and does the same things to a child of its own. */
static int like_go(int exit_signal) {
  const int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
  reap(self);
  syscall(SYS_pidfd_send_signal, self, 0, NULL, 0);
  if (exit_signal >= 0) {
    const int probe = clone_child(exit_signal);
    reap(probe);
    close(probe);
  }
  close(self);

  mkdir("tested", 0700);
  const int child = clone_child(SIGCHLD);
  syscall(SYS_pidfd_send_signal, child, 0, NULL, 0);
  reap(child);
  return close(child);
}

/* Sleeps on an eventfd that a time-out on a ring signals. */
static int await_ring(void) {
  struct io_uring_params layout = {0};
  const int ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
  const int bell = eventfd(0, 0);
  if (ring < 0 || syscall(SYS_io_uring_register, ring, IORING_REGISTER_EVENTFD, &bell, 1) != 0) return kUnavailable;
  char* queue = mmap(NULL, layout.sq_off.array + sizeof(int), PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
  struct io_uring_sqe* entry = mmap(NULL, sizeof *entry, PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
  const struct __kernel_timespec delay = {.tv_nsec = 200000000};
  *entry = (struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT, .addr = (size_t)&delay, .len = 1};
  __atomic_store_n((unsigned*)(queue + layout.sq_off.tail), 1, __ATOMIC_RELEASE);
  syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0);
  close(ring);
  eventfd_t count = 0;
  return eventfd_read(bell, &count);
}

/* The same with AIO, which polls a timer. */
static int await_aio(void) {
  aio_context_t context = 0;
  const int bell = eventfd(0, 0);
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  const struct itimerspec delay = {.it_value.tv_nsec = 200000000};
  struct iocb request = {.aio_lio_opcode = IOCB_CMD_POLL,
                         .aio_fildes = timer,
                         .aio_buf = POLLIN,
                         .aio_flags = IOCB_FLAG_RESFD,
                         .aio_resfd = bell};
  struct iocb* requests = &request;
  if (syscall(SYS_io_setup, 1, &context) != 0 || syscall(SYS_io_submit, context, 1, &requests) != 1)
    return kUnavailable;
  timerfd_settime(timer, 0, &delay, NULL);
  eventfd_t count = 0;
  return eventfd_read(bell, &count);
}

static void on_signal(int number) { (void)number; }

/* Leaves an ignored signal to be taken just as the handler returns. */
static void raise_ignored(int number) {
  (void)number;
  raise(SIGHUP);
}

/* Lets in a signal that is ignored and one that is caught, both at once and in that order, for the time of a wait. */
static int wait_with_both_pending(int set, int timeout) {
  sigset_t both;
  sigset_t before;
  sigemptyset(&both);
  sigaddset(&both, SIGHUP);
  sigaddset(&both, SIGUSR1);
  sigprocmask(SIG_BLOCK, &both, &before);
  raise(SIGHUP);
  raise(SIGUSR1);
  struct epoll_event event;
  return epoll_pwait(set, &event, 1, timeout, &before);
}

/* Makes one wait for stdin, or for SIGUSR2, and prints how it ended. It catches SIGUSR1 and SIGPWR, and ignores SIGHUP.
 */
static int wait_once(const char* how, int timeout) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGUSR2);
  sigprocmask(SIG_BLOCK, &awaited, NULL);
  signal(SIGHUP, SIG_IGN);
  signal(SIGUSR1, on_signal);
  struct sigaction raising = {.sa_handler = raise_ignored};
  sigfillset(&raising.sa_mask);
  sigaction(SIGPWR, &raising, NULL);
  const int set = epoll_create1(0);
  struct epoll_event event = {.events = EPOLLIN};
  epoll_ctl(set, EPOLL_CTL_ADD, STDIN_FILENO, &event);
  struct pollfd input = {STDIN_FILENO, POLLIN, 0};
  printf("%d\n", getpid());
  fflush(stdout);
  const int result = strcmp(how, "epoll") == 0  ? epoll_wait(set, &event, 1, timeout)
                     : strcmp(how, "poll") == 0 ? poll(&input, 1, timeout)
                     : strcmp(how, "both") == 0 ? wait_with_both_pending(set, timeout)
                                                : sigwaitinfo(&awaited, NULL);
  printf("ended with %s\n", result < 0 ? strerrorname_np(errno) : result == 0 ? "a time-out" : "news");
  return 0;
}

/* Runs a command to which one system call is refused, as it is in some containers. */
static int refuse(unsigned number, char** command) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
    execvp(command[0], command);
  return 127;
}

int main(int count, char** args) {
  const char* what = count > 1 ? args[1] : "";
  const int number = count > 2 ? (int)strtol(args[2], NULL, 10) : -1;
  if (strcmp(what, "like-go") == 0) return like_go(number);
  if (strcmp(what, "ring") == 0) return await_ring();
  if (strcmp(what, "aio") == 0) return await_aio();
  if (strcmp(what, "no-pidfd-getfd") == 0) return refuse(SYS_pidfd_getfd, args + 2);
  if (strcmp(what, "no-pidfd-open") == 0) return refuse(SYS_pidfd_open, args + 2);
  return wait_once(what, number);
}
