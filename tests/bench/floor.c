/* The least that any fake could cost: a static program that prints one line. */
#include <stdio.h>

int main(void) { return puts("hello") < 0; }
