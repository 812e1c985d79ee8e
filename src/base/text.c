#include "base/text.h"

#include <stdio.h>
#include <string.h>

void text_trim(char *text, size_t capacity) {
  size_t length = strlen(text);
  if (length + 1 < capacity) return;
  for (size_t present = 1; present <= 3 && present <= length; present++) {
    unsigned char byte = (unsigned char)text[length - present];
    if ((byte & 0xc0) == 0x80) continue;
    /* The first byte of a character says how many bytes it has. */
    size_t needed = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
    if (present < needed) text[length - present] = '\0';
    return;
  }
}

void text_copy(char *destination, size_t capacity, const char *source) {
  snprintf(destination, capacity, "%s", source);
  text_trim(destination, capacity);
}
