/* UTF-8 text in buffers of a fixed size. */
#ifndef LUNACL_TEXT_H
#define LUNACL_TEXT_H

#include <stddef.h>

/* Text that fills its buffer may have been cut inside a character. This removes that piece. */
void text_trim(char *text, size_t capacity);

/* Copies as many whole characters as fit. */
void text_copy(char *destination, size_t capacity, const char *source);

#endif
