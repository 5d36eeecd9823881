#include "tensorrt_llm/miniature.h"

int tensorrt_llm::bytesForBits(int bits)
{
    return ceilDiv(bits, 8);
}
