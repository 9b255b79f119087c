/* loop stat|write COUNT: makes that many calls, and then one each of other kinds for a point to match. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int writes = strcmp(argv[1], "write") == 0;
  const int file = open("file", O_WRONLY | O_CREAT, 0666);
  struct stat about;
  for (long left = strtol(argv[2], NULL, 10); left > 0; --left) {
    if (writes ? pwrite(file, "x", 1, 0) != 1 : stat("file", &about) != 0) return 1;
  }
  stat("last", &about);
  rmdir("last");
  return write(STDOUT_FILENO, "\n", 1) != 1;
}
