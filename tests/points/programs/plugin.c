/* A library that a test loads late. Its constructor runs before dlopen returns. */
static volatile int ready;

__attribute__((constructor)) static void plugin_starts(void) { ready = 1; }

int plugin_answer(void) { return ready; }
