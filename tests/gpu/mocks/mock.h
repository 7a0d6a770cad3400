// What the mock drivers share. MOCK_FAIL="FUNCTION STATUS" makes one function fail.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "mock: `%s` does not hold\n", #condition), exit(3)))

static int planted_status(const char *function) {
  char name[64];
  int status;
  const char *wish = getenv("MOCK_FAIL");
  return wish && sscanf(wish, "%63s %d", name, &status) == 2 && strcmp(name, function) == 0 ? status : 0;
}
