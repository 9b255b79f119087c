/* Two threads each make a file of their own if nobody has claimed the job yet. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static void* claim(void* name) {
  if (access("claimed", F_OK) != 0) {
    close(open("claimed", O_CREAT | O_WRONLY, 0600));
    close(open(name, O_CREAT | O_WRONLY, 0600));
  }
  return NULL;
}

int main(void) {
  pthread_t other;
  if (pthread_create(&other, NULL, claim, "a") != 0) return 1;
  claim("b");
  return pthread_join(other, NULL);
}
