#include "tensorrt_llm/miniature.h"

int tensorrt_llm::contextChunks(int tokens, int chunkSize)
{
    return ceilDiv(tokens, chunkSize);
}
