#include "tensorrt_llm/miniature.h"

int tensorrt_llm::adapterWeights(int rank, int hiddenSize)
{
    return 2 * rank * hiddenSize;
}
