#include "tensorrt_llm/miniature.h"

int tensorrt_llm::gridSize(int elements)
{
    return ceilDiv(elements, 128);
}
