#include "tensorrt_llm/miniature.h"

int tensorrt_llm::gemmTiles(int rows, int columns)
{
    return ceilDiv(rows, 64) * ceilDiv(columns, 64);
}
