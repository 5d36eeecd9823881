#include "tensorrt_llm/miniature.h"

int tensorrt_llm::worldSize(int tensorRanks, int pipelineRanks)
{
    return tensorRanks * pipelineRanks;
}
