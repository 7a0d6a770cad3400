// Prints the hardware of a back end, or else why it cannot be used.
#include <ad.h>
#include <stdio.h>

int main(int argc, char **argv) {
  const char *why_not = ad_device_use(argv[argc - 1]);
  puts(why_not ? why_not : ad_device_model());
  return why_not != NULL;
}
