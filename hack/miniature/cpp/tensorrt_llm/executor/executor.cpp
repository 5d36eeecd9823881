#include "tensorrt_llm/miniature.h"

int tensorrt_llm::iterations(int requests, int tokens)
{
    return microBatches(requests, 8) * tokens;
}
