/* Reads the value of ADCC_MEMORY. */
#pragma once
#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define BAD_SIZE "ADCC_MEMORY must be a positive whole number, with K, M, G or T for powers of 1024"

/* 0 if it is not that. */
static size_t parse_size(const char *text) {
  static const char units[] = "KMGT";
  char *rest;
  int error = errno;
  size_t number = isdigit((unsigned char)*text) ? strtoul(text, &rest, 10) : 0;
  errno = error;
  const char *unit = number && *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
  int shift = unit ? 10 * (unit - units + 1) : 0;
  return !number || number > (size_t)PTRDIFF_MAX >> shift || rest[!!unit + strspn(rest + !!unit, "iIbB")] ? 0 : number << shift;
}
