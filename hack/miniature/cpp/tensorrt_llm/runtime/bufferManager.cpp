#include "tensorrt_llm/miniature.h"

int tensorrt_llm::bufferBytes(int elements, int bits)
{
    return alignUp(bytesForBits(elements * bits), 256);
}
