/* What every client's test program does: see clients_test.cpp. */
#include <pthread.h>

#include "miscue/point.h"

static void* left(void* unused) {
  MISCUE_SCOPE("left \"é\"");
  puts("left");
  return unused;
}

static void right(void) {
  MISCUE_SCOPE("right");
  puts("right");
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, left, NULL);
  right();
  pthread_join(thread, NULL);
  errno = EDOM;
  MISCUE_POINT("joined");
  MISCUE_HOLD("held");
  return errno != EDOM || puts("released") < 0;
}
