#include "tensorrt_llm/miniature.h"

int tensorrt_llm::requestsThatFit(int freeBlocks, int tokens)
{
    return freeBlocks / cacheBlocks(tokens);
}
