#include "tensorrt_llm/miniature.h"

int tensorrt_llm::microBatches(int requests, int batchSize)
{
    return ceilDiv(requests, batchSize);
}
