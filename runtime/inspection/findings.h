/* The file in which a run leaves what it has measured, for `adcc --ad-show`. Each line is a kind, some numbers, and the
 * frames of a stack from the innermost, all apart by the character 31. */
#pragma once
#include "../runtime.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each library of a process adds its own. Null if the file cannot be written. */
static inline FILE *open_findings(void) {
  char name[32];
  snprintf(name, sizeof name, "adcc.out.%d", getpid());
  FILE *file = fopen(name, "a");
  if (!file) fprintf(stderr, "adcc: error: cannot write %s: %s\n", name, strerror(errno));
  else if (!ftell(file)) fprintf(stderr, "adcc: to see what this run measured: adcc --ad-show %s\n", name);
  return file;
}
