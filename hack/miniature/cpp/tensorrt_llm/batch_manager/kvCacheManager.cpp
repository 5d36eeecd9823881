#include "tensorrt_llm/miniature.h"

int tensorrt_llm::cacheBlocks(int tokens)
{
    return ceilDiv(tokens, 32);
}
