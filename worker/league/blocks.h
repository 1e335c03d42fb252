/* Each decodes one compressed block into 4 x 4 RGBA texels, row by row. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void bc1_decode(const uint8_t *block, uint8_t texels[16][4]); /* 8 bytes; the others 16 */
void bc3_decode(const uint8_t *block, uint8_t texels[16][4]);
void bc7_decode(const uint8_t *block, uint8_t texels[16][4]);
